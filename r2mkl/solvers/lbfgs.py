"""Limited-memory BFGS with a preconditioner that may change at every point."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from r2mkl.core.types import Floats

_MEMORY = 10
_SUFFICIENT_FALL = 1e-4  # of what the slope promises
_NEGLIGIBLE_FALL = 1e-6  # of the objective; float32 sums cannot show less
_MAX_PROBES = 10


class PreconditionedPoint(Protocol):
    """An objective at one position. Every vector has shape (n_parameters,)."""

    @property
    def value(self) -> float: ...

    @property
    def gradient(self) -> Floats: ...

    def precondition(self, vector: Floats) -> Floats:
        """Multiply by a positive definite guess at the inverse Hessian."""
        ...


AnyPoint = TypeVar("AnyPoint", bound=PreconditionedPoint)


@dataclass(frozen=True)
class _Secant:
    move: Floats
    change: Floats  # of the gradient
    curvature: float  # move'change


def descend(evaluate: Callable[[Floats], AnyPoint], position: Floats) -> Iterator[AnyPoint]:
    """Yield the start, and then ever lower points for as long as one can be found."""
    secants: deque[_Secant] = deque(maxlen=_MEMORY)
    point = evaluate(position)
    while True:
        yield point
        found = _backtrack(evaluate, position, point, -_newton_step(point, secants))
        if found is None:
            return
        move, lower = found
        change = lower.gradient - point.gradient
        # Negative curvature would make the inverse Hessian indefinite.
        if (curvature := float(move @ change)) > 0:
            secants.append(_Secant(move, change, curvature))
        position, point = position + move, lower


def _newton_step(point: PreconditionedPoint, secants: Sequence[_Secant]) -> Floats:
    """The inverse Hessian times the gradient, by the two-loop recursion."""
    rest, shares = point.gradient.copy(), []
    for secant in reversed(secants):
        shares.append(secant.move @ rest / secant.curvature)
        rest -= shares[-1] * secant.change
    step = point.precondition(rest)
    if secants:
        latest = secants[-1]
        step *= latest.curvature / (latest.change @ point.precondition(latest.change))
    for secant in secants:
        step += (shares.pop() - secant.change @ step / secant.curvature) * secant.move
    return step


def _backtrack(
    evaluate: Callable[[Floats], AnyPoint],
    position: Floats,
    point: PreconditionedPoint,
    move: Floats,
) -> tuple[Floats, AnyPoint] | None:
    """Shorten `move` until the objective falls enough; return it and the point that it reaches."""
    for _ in range(_MAX_PROBES):
        promised = -float(point.gradient @ move)
        if promised <= _NEGLIGIBLE_FALL * abs(point.value):
            break
        trial = evaluate(position + move)
        fall = point.value - trial.value
        if fall >= _SUFFICIENT_FALL * promised:
            return move, trial
        # The minimum of the parabola that has both values and the first slope.
        move = move * max(0.1, promised / (promised - fall) / 2)
    return None
