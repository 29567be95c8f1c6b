"""Approximate GMKL as a problem that can be solved again on fewer groups of columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.nystrom_objective import NystromObjective, NystromPoint
from r2mkl.solvers.constraints import Orthant
from r2mkl.solvers.projected_gradient import minimise, spectral_steps, stationarity

_LIGHT = 0.25  # of a typical weight


@dataclass(frozen=True)
class NystromFit:
    """The weights `d` (groups,), and the SVMs that use them: `coef` (SVMs, landmarks).

    `values` (steps + 1,) is the objective along the descent.
    """

    d: Floats
    coef: Floats
    intercept: Floats
    values: Floats
    stationarity: float
    converged: bool


@dataclass(frozen=True)
class NystromSolution:
    """What was learnt for each objective."""

    parts: Sequence[NystromFit]

    @property
    def importances(self) -> Floats:
        return np.sum([part.d for part in self.parts], axis=0)

    @property
    def converged(self) -> bool:
        return all(part.converged for part in self.parts)


@dataclass(frozen=True)
class NystromProblem:
    """One objective per set of weights, all on the same rows and landmarks."""

    objectives: Sequence[NystromObjective]
    tol: float
    max_iter: int

    def solve(self) -> NystromSolution:
        return self._learn([(objective, objective.units) for objective in self.objectives])

    def restrict(self, previous: NystromSolution, kept: Ints) -> NystromSolution:
        pairs = zip(self.objectives, previous.parts, strict=True)
        return self._learn([(replace(objective, kept=kept), part.d) for objective, part in pairs])

    def _learn(self, tasks: Sequence[tuple[NystromObjective, Floats]]) -> NystromSolution:
        with thread_team() as team:
            return NystromSolution(team.map(lambda task: self._descend(*task), tasks))

    def _descend(self, objective: NystromObjective, start: Floats) -> NystromFit:
        point: NystromPoint | None = objective(start[objective.kept])
        values: list[float] = []
        while point:
            steps_left = self.max_iter - len(values)
            descent = minimise(point, Orthant(), spectral_steps, self.tol, steps_left)
            end, values = descent.point, [*values, *descent.values]
            point = _jump(end) if len(values) <= self.max_iter else None
        return NystromFit(
            objective.widen(end.d),
            end.coef.T,
            end.svms.intercept,
            np.array(values),
            stationarity(end, Orthant()),
            descent.converged and end.svms.converged,
        )


def _jump(point: NystromPoint) -> NystromPoint | None:
    """Give the most promising light group a typical weight, if that lowers the objective.

    A little weight on a new column spreads the landmarks thinner and explains nothing yet. So zero
    can be a local minimum for a column that matters, which no gradient step would leave.
    """
    relative = point.d / point.units
    typical = relative @ relative / relative.sum() if relative.any() else len(relative)
    if not len(light := np.flatnonzero(relative < _LIGHT * typical)):
        return None
    d, best = point.d.copy(), light[point.promise()[light].argmax()]
    d[best] = typical * point.units[best]
    trial = point.moved_to(d)
    return trial if trial.value < point.value else None
