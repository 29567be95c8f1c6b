"""Strongly regularised linear SVMs on many wide rows, by dual coordinate ascent.

With t = x - mean, the weights are w = sum_i a_i y_i t_i, where a_i is 2 C c_i times the row's slack
at the optimum. Setting each a_i in turn cuts the error by a factor that depends only on
2 C c |t|^2. Where that is about 1, as in an R2SVM's upper layers, a few sweeps do the work of
twenty conjugate steps, and need no preconditioner.

The intercept acts as the weight of a constant column whose penalty is about its latest value.
"""

from functools import partial
from math import ceil

import numpy as np
from numba import uintp  # an unsigned index needs no test for wrapping around

from r2mkl.core.compiled import compiled
from r2mkl.core.threads import stop_if_abandoned, thread_team
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.rows.blocks import Blocks, LocalBlocks
from r2mkl.rows.lazy import for_loops, tiles
from r2mkl.solvers.linear_svm.problem import LabelledRows, LinearFit, Settings, Sizes
from r2mkl.solvers.linear_svm.products import products
from r2mkl.solvers.panels import aligned_zeros

_MOST_COUPLING = 2.5  # the mean of 2 C c |t|^2 up to which sweeps are the quicker way
_LEAST_TOL = 1e-5  # which the rounding of float32 weights allows
_MAX_SWEEPS = 20
_GAIN_PER_GAP = 2  # about what a sweep has gained, over the gap that it leaves
_SAMPLE_ROWS = 256
_CLEAR = 0.3  # a row this far beyond the margin is passed over, until all slacks are renewed
_CONSTANT_SHARE = 0.01  # the constant column's square, over that of a row's length
# Rows are visited in runs from one block. Long runs converge slowly, since each settles the stiff
# directions by itself, and a short one pays for its call only if its rows are wide.
_RUN_ROWS, _LEAST_WIDTH = 32, 4000
_TINY = np.finfo(np.float32).tiny
# A problem's state: the sum of a y, w'mean, the score of the mean, and the sweep's gain.
_BALANCE, _LEAN, _LEVEL, _GAIN = range(4)
_kernel = compiled(fastmath=True, _nrt=False)


class _Block:
    """Rows with their dual variables and latest slacks, of shape (n_problems, n_rows)."""

    def __init__(self, rows: LabelledRows, mean: Floats, C: float) -> None:
        X = for_loops(rows.X)
        assert X is not None
        self.X, self.signs, self.costs = X, rows.signs, C * rows.weights.astype(float)
        self.values, self.starts = X.values, X.starts
        self.geometry = np.empty((2, len(X)))  # |t|^2 and t'mean
        _measure(self.values, self.starts, (mean / X.unit).astype(np.float32), self.geometry)
        self.geometry *= X.unit**2
        self.slacks, self.duals = np.zeros(rows.signs.shape), np.zeros(rows.signs.shape)

    def primal_sums(self, coef: Floats, intercepts: Floats) -> Floats:
        """Return the loss, its part of the duality gap, and its curvature along the intercept."""
        self.slacks[:] = 1 - self.signs * (products(self.X, coef) + intercepts[:, None])
        slacks, duals, costs = self.slacks, self.duals, self.costs
        loss = np.square(slacks.clip(min=0)) @ costs
        gap = loss + np.vecdot(duals, duals / np.where(costs > 0, 4 * costs, 1) - slacks)
        return np.stack([loss, gap, 2 * (slacks > 0) @ costs])


class _Ascent:
    """The dual variables of all problems, and the weights that they stand for."""

    def __init__(
        self, blocks: LocalBlocks[_Block], mean: Floats, constant: float, sizes: Sizes
    ) -> None:
        self._blocks, self._mean, self._constant = blocks, mean, constant
        self._sums = aligned_zeros(sizes.n_problems, sizes.width)  # of a y x
        self._state = np.zeros((sizes.n_problems, 4))
        total_cost = sum(block.costs.sum() for block in blocks.blocks)
        self._state[:, _LEVEL] = blocks.sum(lambda block: block.signs @ block.costs) / total_cost

    def sweep(self, rng: np.random.Generator) -> Floats:
        """Visit every row, and return what each dual objective has gained."""
        state = self._state
        state[:, _LEVEL] += self._constant * state[:, _BALANCE]  # the method of multipliers
        state[:, _GAIN] = 0
        with thread_team() as team:  # no problem depends on another, so any grouping will do
            groups = list(tiles(len(state), ceil(len(state) / team.size)))
            team.map(partial(self._visit_runs, self._shuffled_runs(rng)), groups)
        return state[:, _GAIN]

    def solution(self, tol: float, n_iter: int) -> LinearFit:
        """Return the present weights, which have converged if their duality gaps say so."""
        balance = self._state[:, _BALANCE]
        coef = self._sums - np.outer(balance, self._mean)
        intercept = self._state[:, _LEVEL] - coef @ self._mean
        measure = partial(_Block.primal_sums, coef=coef.astype(np.float32), intercepts=intercept)
        loss, gap, curvature = self._blocks.sum(measure)
        objective = np.vecdot(coef, coef) / 2 + loss
        gap += balance**2 / (2 * curvature + _TINY)  # what a better intercept could gain
        converged = bool(np.all(gap <= tol * (objective - gap)))
        return LinearFit(
            coef=coef, intercept=intercept, objective=objective, n_iter=n_iter, converged=converged
        )

    def _shuffled_runs(self, rng: np.random.Generator) -> list[tuple[_Block, Ints]]:
        """Deal the rows that carry weight into short runs within blocks, in a random order."""
        runs = []
        for block in self._blocks.blocks:
            order = rng.permutation(np.flatnonzero(block.costs))
            runs += [(block, order[run]) for run in tiles(len(order), _RUN_ROWS)]
        return [runs[at] for at in rng.permutation(len(runs))]

    def _visit_runs(self, runs: list[tuple[_Block, Ints]], problems: slice) -> None:
        centre = float(self._mean @ self._mean), self._constant
        weights = self._sums[problems], self._state[problems]
        for block, chosen in runs:
            stop_if_abandoned()
            rows = block.values, block.starts, block.X.unit, chosen, block.geometry, block.costs
            margins = block.signs[problems], block.slacks[problems], block.duals[problems]
            _visit(*rows, *centre, *margins, *weights)


def solve_dense_dual(
    blocks: Blocks[LabelledRows], sizes: Sizes, settings: Settings
) -> LinearFit | None:
    """Return the weights after a limited number of sweeps, or None where sweeps do not suit."""
    is_plain = settings.loss != "hinge" and settings.fit_intercept and settings.ridges is None
    if not (is_plain and settings.tol >= _LEAST_TOL and isinstance(blocks, LocalBlocks)):
        return None
    if sizes.width < _LEAST_WIDTH or any(for_loops(rows.X) is None for rows in blocks.blocks):
        return None
    if 16 * (sizes.n_rows * sizes.n_problems + _SAMPLE_ROWS * sizes.width) > settings.memory:
        return None
    sample = blocks.gather(lambda rows: rows.sample(_SAMPLE_ROWS / sizes.n_rows))
    mean, spread = sample.mean(axis=0, dtype=float), float(sample.var(axis=0).sum())
    if not 0 < 2 * settings.C * sizes.mean_weight * spread < _MOST_COUPLING:
        return None
    prepared = blocks.map(partial(_Block, mean=mean, C=settings.C))
    ascent = _Ascent(prepared, mean, _CONSTANT_SHARE * spread, sizes)
    rng = np.random.default_rng(settings.seed)
    objective: Floats = np.zeros(sizes.n_problems)
    last = min(_MAX_SWEEPS, settings.max_iter)
    for n_iter in range(1, last + 1):
        is_near = np.all(ascent.sweep(rng) <= _GAIN_PER_GAP * settings.tol * objective)
        if is_near or n_iter % 2 == 0 or n_iter == last:
            if (fit := ascent.solution(settings.tol, n_iter)).converged:
                break
            objective = fit.objective
    return fit


@_kernel
def _measure(values: Array, starts: Ints, mean: Floats, geometry: Floats) -> None:
    for i in range(len(starts)):
        square = lean = np.float32(0)
        for j in range(len(mean)):
            t = np.float32(values[uintp(starts[i] + j)]) - mean[j]
            square += t * t
            lean += t * mean[j]
        geometry[0, i], geometry[1, i] = square, lean


@_kernel
def _visit(
    values: Array,
    starts: Ints,
    unit: float,
    chosen: Ints,
    geometry: Floats,
    costs: Floats,
    mean_square: float,
    constant: float,
    signs: Ints,
    slacks: Floats,
    duals: Floats,
    sums: Floats,
    state: Floats,
) -> None:
    """Maximise the dual objective in the variable of each `chosen` row, for every problem."""
    width = sums.shape[1]
    for at in range(len(chosen)):
        i, start = chosen[at], starts[chosen[at]]
        square, lean, softness = geometry[0, i], geometry[1, i], 0.5 / costs[i]
        for k in range(len(sums)):
            if slacks[k, i] < -_CLEAR and duals[k, i] == 0:
                continue
            product = np.float32(0)
            for j in range(width):
                product += np.float32(values[uintp(start + j)]) * sums[k, j]
            centring = state[k, _BALANCE] * (lean + mean_square) + state[k, _LEAN]
            score = unit * product - centring + state[k, _LEVEL]
            slacks[k, i] = 1 - signs[k, i] * score
            rise = slacks[k, i] - softness * duals[k, i]
            change = max(rise / (square + constant + softness), -duals[k, i])
            if change != 0:
                duals[k, i] += change
                state[k, _GAIN] += change * rise / 2
                change *= signs[k, i]
                state[k, _BALANCE] += change
                state[k, _LEAN] += change * lean
                state[k, _LEVEL] += change * constant
                factor = np.float32(unit * change)
                for j in range(width):
                    sums[k, j] += factor * np.float32(values[uintp(start + j)])
