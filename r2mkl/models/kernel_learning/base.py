"""What exact and approximate kernel learning share: their problem, and the record of its fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from r2mkl.core.threads import thread_team
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.kernels.learning.nystrom_weighting import NystromFit
from r2mkl.kernels.learning.weighting import KernelFit
from r2mkl.models.feature_budget import BudgetedSelector

AnyObjective = TypeVar("AnyObjective")
AnyFit = TypeVar("AnyFit", KernelFit, NystromFit)


@dataclass(frozen=True)
class KernelSolution(Generic[AnyFit]):
    """What was learnt for each objective, and the `rows` (n, D) that its SVMs have weights for."""

    parts: Sequence[AnyFit]
    rows: Floats

    @property
    def importances(self) -> Floats:
        return np.sum([np.abs(part.d) for part in self.parts], axis=0)

    @property
    def converged(self) -> bool:
        return all(part.converged for part in self.parts)


@dataclass(frozen=True)
class KernelProblem(Generic[AnyObjective, AnyFit]):
    """One objective for each set of kernel weights, all over the same kernels.

    Attributes
    ----------
    learn : callable
        Chooses an objective's weights. What it learnt on more kernels is a warm start.
    narrow : callable
        Gives the objectives on the kept kernels alone.
    """

    objectives: Sequence[AnyObjective]
    learn: Callable[[AnyObjective, AnyFit | None], AnyFit]
    narrow: Callable[[Sequence[AnyObjective], Ints], Sequence[AnyObjective]]
    rows: Floats

    def solve(self) -> KernelSolution[AnyFit]:
        return self._learn([(objective, None) for objective in self.objectives])

    def restrict(self, previous: KernelSolution[AnyFit], kept: Ints) -> KernelSolution[AnyFit]:
        objectives = self.narrow(self.objectives, kept)
        return self._learn(list(zip(objectives, previous.parts, strict=True)))

    def _learn(self, tasks: Sequence[tuple[AnyObjective, AnyFit | None]]) -> KernelSolution[AnyFit]:
        with thread_team() as team:
            return KernelSolution(team.map(lambda task: self.learn(*task), tasks), self.rows)


class KernelSelector(BudgetedSelector[KernelSolution[AnyFit]]):
    """A selector whose candidates are kernels.

    Attributes
    ----------
    kernel_weights_ : ndarray of shape (n_problems, n_kernels)
        The weights d. There is one problem for two classes or a regression, and otherwise one for
        each class.
    kernel_names_ : ndarray of shape (n_kernels,)
        The name of each kernel's column or group. A group's several kernels are numbered, as in
        "texture[2]".
    sigma_ : ndarray of shape (n_sets,)
        The weight of the regulariser for each set of kernel weights. There is one set for each
        problem, or one in all with `share_weights`.
    objective_ : ndarray of shape (n_sets,)
        The objective T at the end.
    stationarity_ : ndarray of shape (n_sets,)
        The relative fall of T per relative change of d along the projected gradient, at the end.
        At a kink, the shortest average of the gradients within a relative distance of
        ``tol / 10`` stands for the gradient. It is NaN where the weights come from a rule.
    objective_history_ : list of ndarray of shape (n_steps + 1,)
        For each set, T along its last descent.
    n_iter_ : int
        The length of the longest history.
    converged_ : bool
        Whether every descent reached a stationarity of at most `tol`, and its SVMs converged.
    """

    kernel_names_: Array
    kernel_weights_: Floats
    sigma_: Floats

    def _record_descents(self, parts: Sequence[AnyFit]) -> None:
        self.objective_history_ = [part.values for part in parts]
        self.objective_ = np.array([part.values[-1] for part in parts])
        self.stationarity_ = np.array([part.stationarity for part in parts])
        self.n_iter_ = max(len(part.values) for part in parts)

    def _weights(self, solution: KernelSolution[AnyFit]) -> tuple[Floats, Sequence[str]]:
        return self.kernel_weights_, self.kernel_names_.tolist()
