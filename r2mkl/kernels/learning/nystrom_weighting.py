"""Choose the weights of approximate GMKL: by descent, with jumps out of its false minima."""

from dataclasses import dataclass

import numpy as np

from r2mkl.core.types import Floats
from r2mkl.kernels.learning.nystrom_objective import NystromObjective, NystromPoint
from r2mkl.solvers.constraints import Orthant
from r2mkl.solvers.projected_gradient import minimise, spectral_steps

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


def learn_weights(
    objective: NystromObjective, previous: NystromFit | None, *, tol: float, max_iter: int
) -> NystromFit:
    """Minimise the objective. `previous`, learnt on more groups, is a warm start."""
    start = previous.d if previous else objective.units
    point: NystromPoint | None = objective(start[objective.kept])
    values: list[float] = []
    while point is not None:
        descent = minimise(point, Orthant(), spectral_steps, tol, max_iter - len(values))
        end = descent.point
        values.extend(descent.values)
        point = _jump(end) if len(values) <= max_iter else None
    return NystromFit(
        d=objective.widen(end.d),
        coef=end.coef.T,
        intercept=end.svms.intercept,
        values=np.array(values),
        stationarity=descent.stationarity,
        converged=descent.converged and end.svms.converged,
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
    best = light[point.explained_errors()[light].argmax()]
    d = point.d.copy()
    d[best] = typical * point.units[best]
    trial = point.moved_to(d)
    return trial if trial.value < point.value else None
