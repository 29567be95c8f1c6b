"""Kernel learning, exact or approximate, as a problem that can be solved again on fewer kernels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.learning.nystrom_weighting import NystromLearnt
from r2mkl.kernels.learning.weighting import Learnt

Goal = TypeVar("Goal")
Part = TypeVar("Part", Learnt, NystromLearnt)


@dataclass(frozen=True)
class KernelSolution(Generic[Part]):
    """What was learnt for each objective, and the `rows` (n, D) that its SVMs have weights for."""

    parts: Sequence[Part]
    rows: Floats

    @property
    def importances(self) -> Floats:
        return np.sum([np.abs(part.d) for part in self.parts], axis=0)

    @property
    def converged(self) -> bool:
        return all(part.converged for part in self.parts)


@dataclass(frozen=True)
class KernelProblem(Generic[Goal, Part]):
    """One objective per set of kernel weights, all over the same kernels.

    Attributes
    ----------
    learn
        Chooses an objective's weights; what it learnt on more kernels is a warm start.
    narrow
        Gives the objectives on the kept kernels alone.
    """

    objectives: Sequence[Goal]
    learn: Callable[[Goal, Part | None], Part]
    narrow: Callable[[Sequence[Goal], Ints], Sequence[Goal]]
    rows: Floats

    def solve(self) -> KernelSolution[Part]:
        return self._learn([(objective, None) for objective in self.objectives])

    def restrict(self, previous: KernelSolution[Part], kept: Ints) -> KernelSolution[Part]:
        objectives = self.narrow(self.objectives, kept)
        return self._learn(list(zip(objectives, previous.parts, strict=True)))

    def _learn(self, tasks: Sequence[tuple[Goal, Part | None]]) -> KernelSolution[Part]:
        with thread_team() as team:
            return KernelSolution(team.map(lambda task: self.learn(*task), tasks), self.rows)
