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
_SECANTS = 12  # past steps whose curvature is remembered
_FLOOR = 0.1  # of the mean weight: it is added under the root, so that a zero can move
_BOLDNESS = 1.5  # the short Barzilai-Borwein step suits only the stiffest direction
_PATIENCE = 10  # steps over which a standstill is judged
_FIRST_STEP = 1.3  # times the size of the weights
_CLEAR_GAIN = 1e-4  # of the value; a smaller one may be mostly the error of its evaluation
_MAX_CORRECTION = 5.0  # of a secant's curvature

_loop = compiled(error_model="numpy")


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

    Steps are taken in the square roots of the weights, because the curvature along a weight falls
    as it grows. And the Barzilai-Borwein step is corrected by the last few secants, as in L-BFGS.
    """
    history: deque[tuple[Floats, Floats]] = deque(maxlen=_SECANTS + 1)
    values: deque[float] = deque(maxlen=_SECANTS + 1)
    units = point.units
    while True:
        gradient = constraint.tangent(point.d, point.gradient)
        values.append(point.value)
        history.append((point.d / units, gradient * units))
        roots, step = _spectral_step(np.array(history), np.array(values))
        if reached := _backtrack(point, gradient, roots, step, constraint):
            yield (point := reached)
        elif len(history) > 1:
            history.clear()
            values.clear()
        else:
            return


def _spectral_step(history: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Return the roots of the last weights, and the step to subtract from them.

    `history`, of shape (k, 2, M), holds past weights and their gradients, and `values` (k,) the
    objective there.
    """
    d, secants = history[-1, 0], np.zeros(history.shape)
    roots, step = np.zeros(len(d)), np.zeros(len(d))
    _change_to_roots(history, values, _FLOOR * (d.sum() / len(d) or 1.0), roots, step, secants)
    has_curvature = _precondition(step, secants[1:], np.empty(len(history)), np.empty(len(history)))
    # No step is much longer than d: far away, a kernel is flat and misleads.
    size, fall = _norm(d) or 1.0, 2 * roots * step
    if has_curvature:
        return roots, step / max(_norm(np.minimum(fall, d)) / size, 1.0)
    return roots, step * (_FIRST_STEP * size / (_norm(fall) or 1.0))


@_loop
def _change_to_roots(
    history: Floats, values: Floats, floor: float, roots: Floats, slopes: Floats, secants: Floats
) -> None:
    """Write the last `roots`, the `slopes` along them, and the changes of both at each point.

    A weight that is held at zero has no slope and no changes.
    """
    for k in range(len(history)):
        before = after = 0.0  # the derivatives along the step to this point, at its two ends
        for m in range(len(roots)):
            root = np.sqrt(history[k, 0, m] + floor)
            slope, move = history[k, 1, m] * root, root - roots[m]
            before += 2 * move * history[k - 1, 1, m] * roots[m]
            after += 2 * move * slope
            if history[-1, 0, m] > 0 or history[-1, 1, m] < 0:
                secants[k, 0, m], secants[k, 1, m] = move, slope - slopes[m]
                slopes[m] = slope
            roots[m] = root
        correction = _correction(values[k - 1], values[k], before, after) if k else 1.0
        for m in range(len(roots)):
            secants[k, 1, m] *= correction


@_loop
def _correction(start: float, end: float, before: float, after: float) -> float:
    """Return the curvature near the end of a step, over its mean along the step.

    It is that of the cubic with these values and derivatives, five sixths of the way along.
    """
    if after <= before or start - end < _CLEAR_GAIN * abs(end):
        return 1.0
    ratio = 1 + 2 * (2 * (start - end) + before + after) / (after - before)
    return min(max(ratio, 1 / _MAX_CORRECTION), _MAX_CORRECTION)


@_loop
def _precondition(step: Floats, secants: Floats, curvatures: Floats, shares: Floats) -> bool:
    """Multiply `step` by L-BFGS's inverse Hessian. Return whether any secant showed a curvature."""
    length = 0.0
    for k in range(len(secants) - 1, -1, -1):
        move, change = secants[k, 0], secants[k, 1]
        curvatures[k] = _dot(move, change)
        if curvatures[k] > 0:
            length = length or _BOLDNESS * curvatures[k] / _dot(change, change)
            shares[k] = _dot(move, step) / curvatures[k]
            _add(step, -shares[k], change)
    for m in range(len(step)):
        step[m] *= length or 1.0
    for k in range(len(secants)):
        if curvatures[k] > 0:
            _add(step, shares[k] - _dot(secants[k, 1], step) / curvatures[k], secants[k, 0])
    return length > 0


@_loop
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for m in range(len(left)):
        total += left[m] * right[m]
    return total


@_loop
def _add(total: Floats, factor: float, values: Floats) -> None:
    for m in range(len(total)):
        total[m] += factor * values[m]


def _backtrack(
    point: P, gradient: Floats, roots: Floats, step: Floats, constraint: Constraint
) -> P | None:
    for shrinkage in range(_MAX_TRIALS // 2):
        fall = np.minimum(0.3**shrinkage * step, roots)
        d = constraint.project(point.d - fall * (2 * roots - fall) * point.units)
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
