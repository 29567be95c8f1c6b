"""Kernel learning as a problem that can be solved again on fewer kernels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.objective import Objective
from r2mkl.kernels.weighting import Learnt, Weighting


@dataclass(frozen=True)
class KernelSolution:
    """What was learnt for each objective, and the training rows `X` of shape (n, D)."""

    parts: Sequence[Learnt]
    X: Floats

    @property
    def importances(self) -> Floats:
        return np.sum([np.abs(part.d) for part in self.parts], axis=0)

    @property
    def converged(self) -> bool:
        return all(part.converged for part in self.parts)


@dataclass(frozen=True)
class KernelProblem:
    """One objective per set of kernel weights, all over the same terms."""

    objectives: Sequence[Objective]
    weighting: Weighting
    X: Floats

    def solve(self) -> KernelSolution:
        return self._learn([(objective, None) for objective in self.objectives])

    def restrict(self, previous: KernelSolution, kept: Ints) -> KernelSolution:
        terms = self.objectives[0].terms.only(kept)
        objectives = [replace(each, terms=terms, kept=kept) for each in self.objectives]
        return self._learn(list(zip(objectives, previous.parts, strict=True)))

    def value(self, d: Floats) -> float:
        """The sum of the objectives at `d`, of shape (kernels,)."""
        d, n_kernels = np.asarray(d, dtype=np.float64), len(self.objectives[0].terms)
        if d.shape != (n_kernels,) or not np.all(d >= 0):
            raise InputError(f"d must be {n_kernels} non-negative weights; got {d}")
        return sum(objective(d).value for objective in self.objectives)

    def _learn(self, tasks: Sequence[tuple[Objective, Learnt | None]]) -> KernelSolution:
        with thread_team() as team:
            return KernelSolution(team.map(lambda task: self.weighting(*task), tasks), self.X)
