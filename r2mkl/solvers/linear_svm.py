"""Squared-hinge linear SVMs, many at once, by preconditioned non-linear conjugate gradient.

Each problem minimises  1/2 |w|^2 + C sum_i c_i max(0, 1 - y_i (w'x_i + b))^2  over w and b.
An iteration reads the rows twice for all problems together: for the scores of the direction, and
for the gradient.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from r2mkl.core.cost import Cost
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats
from r2mkl.solvers.blocks import Blocks
from r2mkl.solvers.margins import LabelledRows, Margins
from r2mkl.solvers.preconditioner import Preconditioner
from r2mkl.solvers.spectrum import sample_size

_LINE_TOLERANCE = 1e-2  # of the slope at step 0
_MAX_PROBES = 30
_TINY = np.finfo(float).tiny


@dataclass(frozen=True)
class LinearFit:
    """Shapes: coef (n_problems, width); intercept and objective (n_problems,)."""

    coef: Floats
    intercept: Floats
    objective: Floats
    n_iter: int
    converged: bool

    def scores(self, X: Floats) -> Floats:
        """Return shape (n_rows, n_problems), in the precision of `X`."""
        return X @ self.coef.T.astype(X.dtype) + self.intercept.astype(X.dtype)


@thread_team()
def solve_linear_svm(
    blocks: Blocks[LabelledRows], C: float, tol: float, max_iter: int
) -> LinearFit:
    """Iterate until every objective is within a share `tol` of its optimum, by `_has_converged`."""
    sizes = blocks.gather(lambda rows: np.array([[*rows.X.shape, len(rows.signs)]]))
    n_rows, (width, n_problems) = int(sizes[:, 0].sum()), sizes[0, 1:].tolist()
    total_weight = float(blocks.sum(lambda rows: rows.weights.sum(keepdims=True))[0])
    preconditioner = Preconditioner(blocks, n_rows, width, C)

    margins = blocks.map(Margins)
    weights = np.zeros((n_problems, width + 1))
    steps = np.zeros(n_problems)
    directions = _ConjugateDirections()
    history: list[Floats] = []
    while True:
        gradient, objective, active_weight = _move(margins, weights, steps, C)
        history.append(objective)
        if preconditioner.update(margins, active_weight / total_weight):
            directions = _ConjugateDirections()
        scaled = preconditioner.solve(gradient, np.maximum(active_weight, total_weight / n_rows))
        converged = _has_converged(history, promised=_dot(gradient, scaled) / 2, tol=tol)
        if converged or len(history) > max_iter:
            coef, intercept = weights[:, :-1].copy(), weights[:, -1].copy()
            return LinearFit(coef, intercept, objective, len(history) - 1, converged)
        direction = directions.next(gradient, scaled)
        steps = _line_search(margins, weights, direction, C)
        weights += steps[:, None] * direction


def solver_cost(n_rows: int, width: int, n_problems: int) -> Cost:
    """Assume 30 iterations at a third of the speed of a matrix product."""
    sample = min(n_rows, sample_size(width)) * width
    return Cost(
        flops=30 * 12.0 * n_rows * width * max(n_problems, 5) + 10.0 * sample * min(width, 512),
        memory=16.0 * (n_rows * n_problems + sample),
    )


def _move(
    margins: Blocks[Margins], weights: Floats, steps: Floats, C: float
) -> tuple[Floats, Floats, Floats]:
    """Bring the margins to `weights`; return the gradient, objective and active weight there."""
    sums = margins.sum(lambda block: block.move(steps))
    slopes = weights[:, :-1]
    gradient = -2 * C * sums[:, :-2]
    gradient[:, :-1] += slopes
    return gradient, _dot(slopes, slopes) / 2 + C * sums[:, -2], sums[:, -1]


def _has_converged(history: list[Floats], promised: Floats, tol: float) -> bool:
    """Judge the distance to the optimum by two estimates, each with a margin of safety.

    The fall that the preconditioner's quadratic model promises is too little when that model is
    poor. The fall that the history extrapolates to is too little when changes of the active set cut
    the steps short. The duality gap would be a proof, but closes only at twice the iterations.
    """
    window = max(1, len(history) // 4)
    if len(history) <= 2 * window:
        return False
    older, old, now = history[-1 - 2 * window], history[-1 - window], history[-1]
    fall, earlier_fall = np.abs(old - now), np.abs(older - old)
    # If each window's fall is the same share r of the one before, r / (1 - r) of it is to come.
    to_come = fall * fall / np.maximum(earlier_fall - fall, fall / 3 + _TINY)
    return bool(np.all(4 * np.maximum(to_come, promised) <= tol * now))


class _ConjugateDirections:
    """Polak-Ribiere directions, which restart by themselves where conjugacy is lost."""

    def __init__(self) -> None:
        self._previous: tuple[Floats, Floats, Floats] | None = None

    def next(self, gradient: Floats, scaled: Floats) -> Floats:
        direction = -scaled
        if self._previous is not None:
            old_gradient, old_norm, old_direction = self._previous
            beta = np.maximum(_dot(scaled, gradient - old_gradient), 0) / old_norm
            mixed = direction + beta[:, None] * old_direction
            direction = np.where(_dot(mixed, gradient)[:, None] < 0, mixed, direction)
        norm = _dot(gradient, scaled)
        self._previous = gradient, np.where(norm > 0, norm, np.inf), direction
        return direction


def _line_search(margins: Blocks[Margins], weights: Floats, direction: Floats, C: float) -> Floats:
    """Minimise each piecewise quadratic along its direction, by Newton steps within a bracket."""
    slopes, intercepts = (
        direction[:, :-1].astype(np.float32, order="C"),
        direction[:, -1:].astype(np.float32),
    )
    lean, length = (
        _dot(weights[:, :-1], direction[:, :-1]),
        _dot(direction[:, :-1], direction[:, :-1]),
    )
    steps, low, high = np.zeros_like(lean), np.zeros_like(lean), np.full_like(lean, np.inf)
    pull, stiffness = 2 * C * margins.sum(lambda block: block.aim(slopes, intercepts))
    slope = lean - pull
    flat_enough = _LINE_TOLERANCE * np.abs(slope)
    searching = slope < 0
    for _ in range(_MAX_PROBES):
        if not searching.any():
            break
        newton = steps - slope / np.maximum(length + stiffness, _TINY)
        inside = (low < newton) & (newton < high)
        steps = np.where(searching, np.where(inside, newton, (low + high) / 2), steps)
        pull, stiffness = 2 * C * margins.sum(partial(Margins.probe, steps=steps))
        slope = lean + steps * length - pull
        low, high = np.where(slope < 0, steps, low), np.where(slope < 0, high, steps)
        searching &= (np.abs(slope) > flat_enough) & (high - low > 1e-6 * steps)
    return steps


def _dot(A: Floats, B: Floats) -> Floats:
    return np.einsum("ij,ij->i", A, B)
