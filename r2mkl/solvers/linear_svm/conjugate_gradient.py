"""Linear SVMs, many at once, by preconditioned non-linear conjugate gradient.

An iteration reads the rows twice for all problems together: for the scores of the direction, and
for the gradient.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np

from r2mkl.core.cost import Cost
from r2mkl.core.types import Array, Floats
from r2mkl.rows.blocks import Blocks
from r2mkl.rows.devices import HOST, Device
from r2mkl.rows.lazy import tile_rows
from r2mkl.solvers.linear_svm.hard_margin import is_hard
from r2mkl.solvers.linear_svm.margins import Margins, ShiftedMargins
from r2mkl.solvers.linear_svm.preconditioner import ActiveRows, Preconditioner, n_sampled
from r2mkl.solvers.linear_svm.problem import LabelledRows, LinearFit, Loss, Settings, Sizes

_USUAL_ITERATIONS = {"squared_hinge": 30, "hinge": 100}
_SAFETY = 4  # a factor on every estimate of the fall still to come
# Below this objective, over C, no slack is far from 0. Rows that cross 0 then cut steps short.
_SEPARATED, _SEPARATED_STREAK = 0.1, 4
_FIRST_CAP, _CAP_FACTOR, _LAST_CAP = 1.0, 0.6, 3e-4  # the width of the rounded kink
_LINE_TOLERANCE = 1e-2  # of the slope at step 0
_MAX_PROBES = 30
_MAX_GROWTH = 1000
_TINY = np.finfo(float).tiny


@dataclass(frozen=True)
class _Iterate:
    """A point on the way. `promised` is each objective's fall under the preconditioner's model."""

    weights: Floats
    objective: Floats
    promised: Floats
    is_separated: Array

    def as_fit(self, objective: Floats, n_iter: int, converged: bool) -> LinearFit:
        return LinearFit(
            coef=self.weights[:, :-1].copy(),
            intercept=self.weights[:, -1].copy(),
            objective=objective,
            n_iter=n_iter,
            converged=converged,
        )


class _Descent:
    """Minimises the smooth loss of `margins`, from zero weights or by a warm start."""

    def __init__(
        self,
        preconditioner: Preconditioner,
        margins: Blocks[Margins],
        sizes: Sizes,
        settings: Settings,
    ) -> None:
        self._preconditioner, self._margins = preconditioner, margins
        self._sizes, self._settings = sizes, settings
        self._weights = np.zeros((sizes.n_problems, sizes.width + 1))

    def _warm_up(self, guess: Floats) -> Floats:
        """Approach the rows' expected scores, given a `guess` at the slopes; return steps to take.

        From the mean scores it searches along the guess. Then it searches along the quasi-Newton
        step of the loss's model about the expected scores, whose active rows are nearer to the
        solution's than the guess's are. So poor hints can waste three passes, but no more.
        """
        margins, weights, settings = self._margins, self._weights, self._settings
        total_weight = self._sizes.total_weight
        mean_scores, active_shares = margins.sum(Margins.expected_sums) / total_weight
        weights[:, -1] = mean_scores
        margins.map(partial(Margins.start_at, intercepts=mean_scores))
        margins.remember(partial(_catch_up, _single(weights), None))
        direction = np.column_stack([guess, -guess @ self._preconditioner.mean])
        steps = _line_search(margins, weights, direction, settings)
        weights += steps[:, None] * direction
        move = partial(Margins.move_as_expected, steps=steps, active_shares=active_shares)
        gradient = -2 * settings.C * margins.sum(move)
        margins.remember(partial(_catch_up, _single(weights), None))
        gradient[:, :-1] += settings.ridged(weights[:, :-1])
        direction = -self._preconditioner.solve(gradient, active_shares * total_weight, settings.C)
        steps = _line_search(margins, weights, direction, settings)
        weights += steps[:, None] * direction
        return steps

    def iterates(self, C: float) -> Iterator[_Iterate]:
        """Yield the present point, and then those of conjugate steps from it, without end."""
        margins, preconditioner, weights = self._margins, self._preconditioner, self._weights
        sizes, settings = self._sizes, replace(self._settings, C=C)
        steps = np.zeros(len(weights)) if settings.guess is None else self._warm_up(settings.guess)
        directions = _ConjugateDirections()
        while True:
            gradient, objective, active = _move(margins, weights, steps, settings)
            is_separated = objective < _SEPARATED * self._settings.C * sizes.mean_weight
            active_share = active.weight / sizes.total_weight
            if preconditioner.update(margins, active_share, C, eagerly=bool(is_separated.any())):
                directions = _ConjugateDirections()
            scaled = preconditioner.solve_at(weights, gradient, active, C)
            yield _Iterate(
                weights=weights,
                objective=objective,
                promised=_dot(gradient, scaled) / 2,
                is_separated=is_separated,
            )
            direction = directions.next(gradient, scaled)
            steps = _line_search(margins, weights, direction, settings)
            weights += steps[:, None] * direction


def solve_primal(blocks: Blocks[LabelledRows], sizes: Sizes, settings: Settings) -> LinearFit:
    """Iterate until every objective is judged to be within a share `tol` of its optimum.

    One that `is_hard` is left to the caller.
    """
    solve = _solve_hinge if settings.loss == "hinge" else _solve_squared_hinge
    return solve(blocks, sizes, settings)


def _solve_squared_hinge(
    blocks: Blocks[LabelledRows], sizes: Sizes, settings: Settings
) -> LinearFit:
    preconditioner = Preconditioner(blocks, sizes, settings)
    iterates = _Descent(preconditioner, blocks.map(Margins), sizes, settings).iterates(settings.C)
    history: list[Floats] = []
    streaks = np.zeros(sizes.n_problems, int)  # of iterations that seemed close enough
    while True:
        point = next(iterates)
        history.append(point.objective)
        streaks = (streaks + 1) * _are_close(history, point.promised, settings.tol)
        are_close = streaks >= np.where(point.is_separated, _SEPARATED_STREAK, 1)
        converged = bool(np.all(are_close | is_hard(point.objective, sizes, settings)))
        if converged or len(history) > settings.max_iter:
            return point.as_fit(point.objective, len(history) - 1, converged)


def _solve_hinge(blocks: Blocks[LabelledRows], sizes: Sizes, settings: Settings) -> LinearFit:
    """The method of multipliers: minimise a rounded hinge, correct its shifts, and sharpen it."""
    C, tol, cap = settings.C, settings.tol, _FIRST_CAP
    margins = blocks.map(partial(ShiftedMargins, cap=cap))
    descent = _Descent(Preconditioner(blocks, sizes, settings), margins, sizes, settings)
    iterates, recomputed = descent.iterates(C / (2 * cap)), False
    for n_iter in count():
        point = next(iterates)
        loss, gap = C * margins.sum(ShiftedMargins.hinge_sums)
        slopes = point.weights[:, :-1]
        objective = _dot(slopes, settings.ridged(slopes)) / 2 + loss
        converged = bool(np.all(gap + _SAFETY * point.promised <= tol * objective))
        if (converged and recomputed) or n_iter >= settings.max_iter:
            break
        if converged:  # the hinge is not flat enough to forgive the slacks' drift
            margins.map(partial(ShiftedMargins.recompute, weights=_single(point.weights)))
            iterates, recomputed = descent.iterates(C / (2 * cap)), True
        elif np.all(_SAFETY * point.promised <= np.maximum(gap, tol * objective) / 2):
            cap = max(cap * _CAP_FACTOR, _LAST_CAP)
            margins.map(partial(ShiftedMargins.reshift, cap=cap))
            margins.remember(partial(_reshift_at, _single(point.weights), cap), keep=True)
            iterates = descent.iterates(C / (2 * cap))
    return point.as_fit(objective, n_iter, converged)


def solver_cost(
    n_rows: int, width: int, n_problems: int, max_iter: int, loss: Loss, device: Device = HOST
) -> Cost:
    """Return what solving on dense rows takes, in the memory of `device`.

    Of two passes, one is a full matrix product and one skips most margins.
    """
    sample = n_sampled(n_rows, width) * width
    passes = 1 + 2 * min(max_iter, _USUAL_ITERATIONS[loss])
    per_value = 20 + 1.5 * max(n_problems, 20)
    per_margin = 14 if loss == "hinge" else 10  # bytes
    tiles = 16 * device.tiles_at_once() * min(n_rows, device.tile_scale * tile_rows(width)) * width
    return Cost(
        flops=passes * per_value * n_rows * width + 10.0 * sample * min(width, 512),
        memory=n_problems * (per_margin * n_rows + 100.0 * width) + max(16 * sample, tiles),
        passes=passes,
    )


def _move(
    margins: Blocks[Margins], weights: Floats, steps: Floats, settings: Settings
) -> tuple[Floats, Floats, ActiveRows]:
    """Bring the margins to `weights`; return the gradient, objective and active rows there."""
    sums = margins.sum(partial(Margins.move, steps=steps))
    margins.remember(partial(_catch_up, _single(weights), None))
    slopes, ridged = weights[:, :-1], settings.ridged(weights[:, :-1])
    gradient = -2 * settings.C * sums[:, :-4]
    gradient[:, :-1] += ridged
    if not settings.fit_intercept:
        gradient[:, -1] = 0
    objective = _dot(slopes, ridged) / 2 + settings.C * sums[:, -4]
    return gradient, objective, ActiveRows.of(sums[:, -3:], settings.fit_intercept)


def _are_close(history: list[Floats], promised: Floats, tol: float) -> Array:
    """Return which problems are within `tol`, by two estimates with a margin of safety.

    The fall that the preconditioner's quadratic model promises is too little when that model is
    poor. The fall that the history extrapolates to is too little when changes of the active set cut
    the steps short. The duality gap would be a proof, but closes only at twice the iterations.
    """
    window = max(1, len(history) // 4)
    if len(history) <= 2 * window:
        return np.zeros(len(promised), bool)
    older, old, now = history[-1 - 2 * window], history[-1 - window], history[-1]
    fall, earlier_fall = np.abs(old - now), np.abs(older - old)
    # If each window's fall is the same share r of the one before, r / (1 - r) of it is to come.
    to_come = fall * fall / np.maximum(earlier_fall - fall, fall / 3 + _TINY)
    return _SAFETY * np.maximum(to_come, promised) <= tol * now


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


def _line_search(
    margins: Blocks[Margins], weights: Floats, direction: Floats, settings: Settings
) -> Floats:
    """Minimise each piecewise quadratic along its direction, by Newton steps within a bracket."""
    C, ridged = settings.C, settings.ridged(direction[:, :-1])
    lean, length = _dot(weights[:, :-1], ridged), _dot(direction[:, :-1], ridged)
    steps, low, high = np.zeros_like(lean), np.zeros_like(lean), np.full_like(lean, np.inf)
    aimed = _single(direction)
    pull, stiffness = 2 * C * margins.sum(partial(Margins.aim, direction=aimed))
    margins.remember(partial(_catch_up, _single(weights), aimed))
    slope = lean - pull
    flat_enough = _LINE_TOLERANCE * np.abs(slope)
    searching = slope < 0
    for _ in range(_MAX_PROBES):
        if not searching.any():
            break
        # Where the loss is straight there is no curvature to go by, and the step just grows.
        flattest = np.abs(slope) / (_MAX_GROWTH * (1 + steps)) + _TINY
        newton = steps - slope / np.maximum(length + stiffness, flattest)
        inside = (low < newton) & (newton < high)
        steps = np.where(searching, np.where(inside, newton, (low + high) / 2), steps)
        pull, stiffness = 2 * C * margins.sum(partial(Margins.probe, steps=steps))
        slope = lean + steps * length - pull
        low, high = np.where(slope < 0, steps, low), np.where(slope < 0, high, steps)
        searching &= (np.abs(slope) > flat_enough) & (high - low > 1e-6 * steps)
    return steps


def _catch_up(weights: Floats, direction: Floats | None, margins: Blocks[Margins]) -> None:
    margins.map(lambda block: block.recompute(weights))
    if direction is not None:
        margins.map(partial(Margins.aim, direction=direction))


def _reshift_at(weights: Floats, cap: float, margins: Blocks[ShiftedMargins]) -> None:
    _catch_up(weights, None, margins)
    margins.map(partial(ShiftedMargins.reshift, cap=cap))


def _single(weights: Floats) -> Floats:
    return weights.astype(np.float32, order="C")


def _dot(A: Floats, B: Floats) -> Floats:
    return np.einsum("ij,ij->i", A, B)
