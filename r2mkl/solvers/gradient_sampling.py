"""Judge and leave a point where projected gradient steps stand still, by gradient sampling.

At a kink no single gradient vanishes or shows a way down. The shortest average of the gradients
around the point does one or the other (Goldstein 1977). Each failed trial adds its gradient.
"""

import numpy as np
from scipy.optimize import nnls

from r2mkl.core.types import Array, Floats
from r2mkl.solvers.constraints import Constraint
from r2mkl.solvers.projected_gradient import P, stationarity_of

_MAX_SAMPLES = 30
_RADIUS = 0.1  # of tol: how far from the point gradients are sampled, relative to its size
_MAX_GROWTHS = 6


def leave_kink(point: P, constraint: Constraint, tol: float) -> tuple[P, float]:
    """Return a lower point, or else `point`, and the shortest average's stationarity at `point`.

    There is no search for a lower point once that stationarity is at most `tol`.
    """
    units = point.units
    radius = _RADIUS * tol * (float(np.linalg.norm(point.d / units)) or 1.0)
    at_bound = point.d / units <= radius
    gradients = [constraint.tangent(point.d, point.gradient) * units]
    while True:
        average = _shortest_average(np.array(gradients), at_bound)
        residual = stationarity_of(average / units, point)
        direction = np.where(at_bound, np.minimum(average, 0), average)
        if residual <= tol or len(gradients) > _MAX_SAMPLES or not direction.any():
            return point, residual
        length = float(np.linalg.norm(direction))
        step = radius / length * direction * units
        trial = point.moved_to(constraint.project(point.d - step))
        if point.value - trial.value > radius * length / 2:
            return _furthest_descent(trial, step, constraint), residual
        gradients.append(constraint.tangent(trial.d, trial.gradient) * units)


def _shortest_average(gradients: Floats, at_bound: Array) -> Floats:
    """Return the convex combination of the rows of `gradients` (k, M) whose projection is shortest.

    A weight at its bound may have any positive slope, so a slack takes that up.
    """
    counts = ~at_bound | (gradients.min(axis=0) < 0)
    slopes = gradients[:, counts].T / (np.abs(gradients).max() or 1.0)
    slacks = -np.eye(len(slopes))[:, at_bound[counts]]
    # The last row asks the shares to sum to one. It only changes their scale at the optimum.
    system = np.block([[slopes, slacks], [np.ones(len(gradients)), np.zeros(slacks.shape[1])]])
    goal = np.append(np.zeros(len(slopes)), 1.0)
    shares = nnls(system, goal, maxiter=100 * system.shape[1])[0][: len(gradients)]
    return shares @ gradients / shares.sum()


def _furthest_descent(point: P, step: Floats, constraint: Constraint) -> P:
    """Take ever longer steps for as long as they lead down."""
    for growth in range(1, _MAX_GROWTHS + 1):
        trial = point.moved_to(constraint.project(point.d - 3**growth * step))
        if trial.value >= point.value:
            break
        point = trial
    return point
