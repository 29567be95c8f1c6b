"""One linear SVM on sparse rows, by coordinate descent in the dual (Hsieh et al., ICML 2008).

The weights are w = sum_i a_i y_i x_i, and a step takes one a_i a little past its best. The squared
hinge has 0 <= a_i and adds a_i^2 / (4 C c_i) to the dual's cost; the hinge has 0 <= a_i <= C c_i.
Rows that stay at a bound are set aside until the duality gap is next measured.

A free intercept needs sum_i a_i y_i = 0. That sum gets a quadratic penalty, which acts as one more
column, and the intercept is its Lagrange multiplier.
"""

from math import ceil
from typing import NamedTuple

import numpy as np
from numba import uintp  # an unsigned index needs no test for wrapping around

from r2mkl.core.compiled import compiled
from r2mkl.core.threads import stop_if_abandoned
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.rows.lazy import read
from r2mkl.solvers.linear_svm.problem import LabelledRows, LinearFit, Settings
from r2mkl.solvers.simd import prefetch

# These loops allocate nothing, and so need not count references to arrays at every row.
_kernel = compiled(fastmath={"contract", "reassoc"}, error_model="numpy", _nrt=False)
_step = compiled(inline="always")

# A large penalty on the imbalance slows every step, and a small one the intercept.
_ROW_PENALTY, _DUAL_PENALTY = 0.01, 8.0
_CHECK_FACTOR = 0.01  # the fall of the estimated gap after which rows set aside are looked at
_CLEARANCE = 0.1  # of the steepest slope in the sweep before
_RELAXATION = 1.3  # overshooting saves a quarter of the sweeps on hard problems
_LEAST_SHARE = 20  # a sweep counts as at least a 20th of an iteration
_AHEAD = 4  # rows, that are being fetched
_CACHED_WEIGHTS = 2**16
_LINE = 16  # four-byte values in a cache line
# The columns of the table of rows, each of which lies within one cache line.
_DUAL, _SIGN, _COST, _SQUARE = range(4)
_INTERCEPT, _IMBALANCE, _SUM = range(3)


class _Matrix(NamedTuple):
    indptr: Ints
    indices: Ints
    values: Floats


class _Dual(NamedTuple):
    """The state that compiled loops change in place.

    `table` has for each row a_i, y_i, C c_i and |x_i|^2. `totals` has b, sum a_i y_i and sum a_i.
    That imbalance, squared, adds `imbalance_cost` times itself to the duality gap.
    """

    table: Floats
    coef: Floats
    totals: Floats
    penalty: float
    imbalance_cost: float
    is_squared: bool


def solve_dual(rows: LabelledRows, settings: Settings) -> LinearFit:
    """Solve the one problem of `rows`. An iteration visits about as many rows as there are."""
    matrix = read(rows.X)
    X = _Matrix(matrix.indptr, matrix.indices, matrix.data)
    dual = _start(X, rows, settings)
    active: Ints = np.flatnonzero(rows.weights)
    n_rows, n_visits = len(active), 0
    objective = gap = float(dual.table[:, _COST].sum())
    budget = settings.max_iter * n_rows
    while gap > settings.tol * objective and n_visits < budget:
        floor, is_due, clearance = _CHECK_FACTOR * gap, False, np.inf
        while not is_due and n_visits < budget:
            stop_if_abandoned()
            n_visits += max(len(active), n_rows // _LEAST_SHARE, 1)
            _shuffle(active, settings.seed + n_visits)
            n_kept, estimate, steepest = _sweep(X, dual, active, clearance)
            active, clearance = active[:n_kept], _CLEARANCE * steepest
            # Half the sum of the a_i tends to between half the optimum and all of it.
            is_due = estimate <= max(settings.tol * dual.totals[_SUM] / 2, floor)
        objective, gap, active = _measure(X, dual, clearance)
    return LinearFit(
        coef=dual.coef[None],
        intercept=dual.totals[[_INTERCEPT]],
        objective=np.array([objective]),
        n_iter=min(ceil(n_visits / n_rows), settings.max_iter),
        converged=bool(gap <= settings.tol * objective),
    )


def _start(X: _Matrix, rows: LabelledRows, settings: Settings) -> _Dual:
    table = np.zeros((len(rows.X), 4))
    table[:, _SIGN] = rows.signs[0]
    table[:, _COST] = settings.C * rows.weights.astype(float)
    _add_squared_lengths(X, table)
    # Balancing the classes moves w by that many mean rows, and spreads the change over the a_i.
    by_rows = np.average(table[:, _SQUARE], weights=rows.weights)
    by_duals = _DUAL_PENALTY / table[:, _COST].sum()
    return _Dual(
        table=table,
        coef=np.zeros(rows.X.shape[1]),
        totals=np.zeros(3),
        penalty=float((_ROW_PENALTY * by_rows + by_duals) * settings.fit_intercept),
        imbalance_cost=float((by_rows + by_duals) / 2 * settings.fit_intercept),
        is_squared=settings.loss == "squared_hinge",
    )


@_kernel
def _shuffle(order: Ints, seed: int) -> None:
    """Fisher and Yates, on a linear congruential stream: several times as quick as NumPy's."""
    state = np.uint64(seed) * np.uint64(0x9E3779B97F4A7C15)  # so that near seeds differ widely
    for last in range(len(order) - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = ((state >> np.uint64(32)) * np.uint64(last + 1)) >> np.uint64(32)
        order[last], order[other] = order[other], order[last]


@_kernel
def _add_squared_lengths(X: _Matrix, table: Floats) -> None:
    for i in range(len(table)):
        total = 0.0
        for at in range(uintp(X.indptr[i]), uintp(X.indptr[i + 1])):
            total += np.float64(X.values[at]) * X.values[at]
        table[i, _SQUARE] += total


@_kernel
def _sweep(X: _Matrix, dual: _Dual, order: Ints, clearance: float) -> tuple[int, float, float]:
    """Step on each row of `order`, and move to its front those that are not set aside.

    A row is set aside if a slope beyond `clearance` holds it at a bound. Returns how many rows are
    kept, the sum of the gaps that they had when visited, and the steepest slope that was followed.
    """
    table, coef, (intercept, imbalance, total) = dual.table, dual.coef, dual.totals
    n_kept, gap, steepest = 0, 0.0, 0.0
    for position in range(len(order)):
        _fetch_ahead(X, table, coef, order, position)
        i = order[position]
        a, sign, cost = table[i, _DUAL], table[i, _SIGN], table[i, _COST]
        slack = 1 - sign * (_product(X, i, coef) + intercept)
        damping, upper = (0.5 / cost, np.inf) if dual.is_squared else (0.0, cost)
        slope = slack - damping * a
        if (a == 0 and slope < -clearance) or (a == upper and slope > clearance):
            continue
        order[n_kept] = i
        n_kept += 1
        curvature = max(table[i, _SQUARE] + dual.penalty + damping, 1e-300)
        best = min(max(a + _RELAXATION * slope / curvature, 0.0), upper)
        if best != a:
            gap += _row_gap(slack, a, cost, dual.is_squared)
            steepest = max(steepest, abs(slope))
            table[i, _DUAL], change = best, (best - a) * sign
            for at in range(uintp(X.indptr[i]), uintp(X.indptr[i + 1])):
                coef[uintp(X.indices[at])] += change * X.values[at]
            intercept += dual.penalty * change
            imbalance += change
            total += best - a
    dual.totals[_INTERCEPT] = intercept + dual.penalty * imbalance
    dual.totals[_IMBALANCE], dual.totals[_SUM] = imbalance, total
    return n_kept, gap + dual.imbalance_cost * imbalance**2, steepest


def _measure(X: _Matrix, dual: _Dual, clearance: float) -> tuple[float, float, Ints]:
    """Return the objective, the duality gap, and the rows that are not to be set aside."""
    is_kept = np.zeros(len(dual.table), bool)
    loss, gap = _sum_over_rows(X, dual, clearance, is_kept)
    gap += dual.imbalance_cost * dual.totals[_IMBALANCE] ** 2
    return float(dual.coef @ dual.coef) / 2 + loss, gap, np.flatnonzero(is_kept)


@_kernel
def _sum_over_rows(
    X: _Matrix, dual: _Dual, clearance: float, is_kept: Array
) -> tuple[float, float]:
    """Return the rows' loss and their share of the duality gap, and fill `is_kept`."""
    table, intercept, loss, gap = dual.table, dual.totals[_INTERCEPT], 0.0, 0.0
    for i in range(len(table)):
        a, cost = table[i, _DUAL], table[i, _COST]
        if cost == 0:
            continue
        slack = 1 - table[i, _SIGN] * (_product(X, i, dual.coef) + intercept)
        loss += cost * max(slack, 0.0) * (slack if dual.is_squared else 1.0)
        gap += _row_gap(slack, a, cost, dual.is_squared)
        is_capped = not dual.is_squared and a == cost and slack > clearance
        is_kept[i] = not is_capped and (a > 0 or slack >= -clearance)
    return loss, gap


@_step
def _row_gap(slack: float, a: float, cost: float, is_squared: bool) -> float:
    """Return the row's share of the duality gap, which is never negative."""
    if is_squared:
        return cost * max(slack, 0.0) ** 2 - a * slack + a * a / (4 * cost)
    return cost * max(slack, 0.0) - a * slack


@_step
def _product(X: _Matrix, i: int, coef: Floats) -> float:
    total = 0.0
    for at in range(uintp(X.indptr[i]), uintp(X.indptr[i + 1])):
        total += X.values[at] * coef[uintp(X.indices[at])]
    return total


@_step
def _fetch_ahead(X: _Matrix, table: Floats, coef: Floats, order: Ints, position: int) -> None:
    """Rows come in random order, so the processor cannot foresee them, nor their weights."""
    if position + 2 * _AHEAD >= len(order):
        return
    later, soon, next_row = (
        order[position + 2 * _AHEAD],
        order[position + _AHEAD],
        order[position + 1],
    )
    prefetch(X.indptr, later)
    prefetch(table, 4 * later)
    for at in range(X.indptr[soon], X.indptr[soon + 1] + _LINE - 1, _LINE):
        prefetch(X.indices, at)
        prefetch(X.values, at)
    if len(coef) > _CACHED_WEIGHTS:
        for at in range(uintp(X.indptr[next_row]), uintp(X.indptr[next_row + 1])):
            prefetch(coef, X.indices[at])
