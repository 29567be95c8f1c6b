"""Minimise a positive function of non-negative weights by projected gradient steps.

A step rule generates ever better points, and ends if it finds none; `minimise` says when to stop.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, Protocol, Self, TypeVar

import numpy as np

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Floats
from r2mkl.solvers.constraints import Constraint

_MAX_TRIALS = 20  # in one line search
_SECANTS = 8  # past steps whose curvature is remembered
_PATIENCE = 10  # steps over which a standstill is judged


class Point(Protocol):
    """The objective at the weights `d`, of shape (M,)."""

    @property
    def d(self) -> Floats: ...

    @property
    def units(self) -> Floats:
        """A typical size of each weight, in which steps are measured."""

    @property
    def value(self) -> float: ...

    @property
    def gradient(self) -> Floats: ...

    def moved_to(self, d: Floats) -> Self:
        """Evaluate the objective nearby, starting from what is known here."""


P = TypeVar("P", bound=Point)


@dataclass(frozen=True)
class Descent(Generic[P]):
    """The last point, and the way there: `values` (steps + 1,) and `path` (steps + 1, M)."""

    point: P
    values: Floats
    path: Floats
    stationarity: float
    converged: bool


def minimise(
    point: P,
    constraint: Constraint,
    step_rule: Callable[[P, Constraint], Iterator[P]],
    tol: float,
    max_iter: int,
) -> Descent[P]:
    """Descend from the feasible `point` until its `stationarity` is at most `tol`.

    Only that is convergence. The descent also ends after `max_iter` steps, and at a standstill:
    when no step helps, or ten together gain next to nothing.
    """
    values, path = [point.value], [point.d]
    steps, negligible = step_rule(point, constraint), min(tol, 0.01) ** 2
    while True:
        is_zero = abs(point.value) <= 1e-15 * values[0]  # the least that the function can be
        residual = 0.0 if is_zero else stationarity(point, constraint)
        if residual <= tol or len(values) > max_iter:
            break
        gain = values[-_PATIENCE - 1] - point.value if len(values) > _PATIENCE else np.inf
        if gain < negligible * abs(point.value) or not (reached := next(steps, None)):
            break
        point = reached
        values.append(point.value)
        path.append(point.d)
    return Descent(
        point=point,
        values=np.array(values),
        path=np.array(path),
        stationarity=residual,
        converged=residual <= tol,
    )


def stationarity(point: Point, constraint: Constraint) -> float:
    """Return the norm of the projected gradient, as relative gain per relative change of d."""
    return stationarity_of(constraint.tangent(point.d, point.gradient), point)


def stationarity_of(gradient: Floats, point: Point) -> float:
    """Return `stationarity` for any `gradient` at `point` that is tangent to the constraint."""
    d, gradient = point.d / point.units, gradient * point.units
    size = _norm(d) or 1.0
    return _norm(np.minimum(size**2 / (abs(point.value) or 1.0) * gradient, d)) / size


def spectral_steps(point: P, constraint: Constraint) -> Iterator[P]:
    """Spectral projected gradient, with two refinements for ill-conditioned problems.

    Large weights move faster than small ones, because the curvature along a weight falls as it
    grows. And the Barzilai-Borwein step is corrected by the last few secants, as in L-BFGS.
    """
    secants: deque[tuple[Floats, Floats]] = deque(maxlen=_SECANTS)
    units, gradient = point.units, constraint.tangent(point.d, point.gradient)
    while True:
        history = np.array(secants).reshape(-1, 2, len(units))
        step = _spectral_step(point.d / units, gradient * units, history) * units
        if reached := _backtrack(point, gradient, step, constraint):
            yield reached
            previous, gradient = gradient, constraint.tangent(reached.d, reached.gradient)
            secants.append(((reached.d - point.d) / units, (gradient - previous) * units))
            point = reached
        elif secants:
            secants.clear()
        else:
            return


@compiled()
def _spectral_step(d: Floats, gradient: Floats, secants: Floats) -> Floats:
    """Return the step to subtract. `secants` (k, 2, M) holds past changes of d and the gradient."""
    free = (d > 0) | (gradient < 0)
    mobility = 0.3 + d * (len(d) / (d.sum() or 1.0))
    size = np.linalg.norm(d) or 1.0
    moves, changes = secants[:, 0] * free, secants[:, 1] * free
    curvatures = (moves * changes).sum(axis=1)
    usable = np.flatnonzero(curvatures > 0)
    step, shares = gradient * free, np.zeros(len(secants))
    for k in usable[::-1]:
        shares[k] = (moves[k] * step).sum() / curvatures[k]
        step -= shares[k] * changes[k]
    step *= mobility
    if not len(usable):
        return step * (size / 2 / np.linalg.norm(step))
    step *= curvatures[usable[-1]] / (mobility * changes[usable[-1]] ** 2).sum()
    for k in usable:
        step += (shares[k] - (changes[k] * step).sum() / curvatures[k]) * moves[k]
    # Never move by more than the size of d: far away, a kernel is flat and misleads.
    return step / max(np.linalg.norm(np.minimum(step, d)) / size, 1.0)


def _backtrack(point: P, gradient: Floats, step: Floats, constraint: Constraint) -> P | None:
    for shrinkage in range(_MAX_TRIALS // 2):
        d = constraint.project(point.d - 0.3**shrinkage * step)
        if (promised := gradient @ (point.d - d)) > 0:
            trial = point.moved_to(d)
            if point.value - trial.value > 1e-4 * promised:
                return trial
    return None


def armijo_steps(point: P, constraint: Constraint) -> Iterator[P]:
    """The slides' projected gradient: the step length grows while Armijo's rule holds."""
    length = 1.0
    while True:
        reached = _armijo_trial(point, constraint, length)
        factor = 2.1 if reached else 0.3
        for _ in range(_MAX_TRIALS):
            trial = _armijo_trial(point, constraint, length * factor)
            if reached and not (trial and trial.value < reached.value):
                break
            reached, length = trial, length * factor
            if reached and factor < 1:
                break
        if reached is None:
            return
        point = reached
        yield point


def _armijo_trial(point: P, constraint: Constraint, length: float) -> P | None:
    gradient = constraint.tangent(point.d, point.gradient)
    trial = point.moved_to(constraint.project(point.d - length * gradient))
    promised = max(float(gradient @ (point.d - trial.d)), 0.0)
    return trial if point.value - trial.value > 0.3 * promised else None


def _norm(vector: Floats) -> float:
    return float(vector @ vector) ** 0.5
