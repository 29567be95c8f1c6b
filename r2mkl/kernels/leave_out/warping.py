"""Monotone, piecewise-linear maps of each column, whose steps can be learnt.

A column's range is cut at knots into `N_BINS` bins. A value's *position* counts bins from the first
knot, so 2.5 lies halfway through the third. A warp rises by its own *step* across each bin. Where a
step is large, a kernel on the warped values tells rows apart, as a tree does at a threshold.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Floats, Ints

N_BINS = 16
_STRIP_COLUMNS = 256  # whose steps stay in the cache as the rows pass
# Shares of a column that lie below its knots. They crowd at the ends, where values are far apart.
_LEVELS = (1 - np.cos(np.linspace(0, np.pi, N_BINS + 1))) / 2


@dataclass(frozen=True)
class Knots:
    """The knots of M columns. A column with few distinct values repeats its last knot.

    Attributes
    ----------
    values : ndarray of shape (M, N_BINS + 1)
        Values that occur in each column, from its least to its greatest.
    ranks : ndarray of shape (M, N_BINS + 1)
        The share of the column below each value, with equal values counting half.
    """

    values: Floats
    ranks: Floats

    @classmethod
    def of(cls, X: Floats) -> Self:
        """Place knots in the columns of `X` (n, M), each of which has a value that is not NaN."""
        by_column = np.array(X.T, np.float64, order="C")
        by_column.sort()
        values, ranks = (np.empty((len(by_column), N_BINS + 1)) for _ in range(2))
        starts, mass = np.empty(len(X) + 1, np.intp), np.empty(len(X))
        _place(by_column, starts, mass, values, ranks)
        return cls(values=values, ranks=ranks)

    def positions(self, X: Floats) -> Floats:
        """Locate `X` (n, M). NaN is at the median, and a value beyond the knots is at their end."""
        if not self.values.shape == self.ranks.shape == (X.shape[1], N_BINS + 1):
            raise ValueError(f"knots of shape {self.values.shape} do not fit rows {X.shape}")
        positions = np.empty(X.shape, np.float32)
        _locate(np.ascontiguousarray(X, np.float64), self.values, self.ranks, positions)
        return positions


@compiled()
def _place(ordered: Floats, starts: Ints, mass: Floats, values: Floats, ranks: Floats) -> None:
    """Fill `values` and `ranks`. Each row of `ordered` is a sorted column, with NaN last.

    `starts` and `mass` are scratch space, for where each distinct value starts and what lies below.
    """
    for m in range(len(ordered)):
        column, n_present, n_distinct = ordered[m], 0, 0
        while n_present < len(column) and not np.isnan(column[n_present]):
            if n_present == 0 or column[n_present] > column[n_present - 1]:
                starts[n_distinct] = n_present
                n_distinct += 1
            n_present += 1
        starts[n_distinct] = n_present
        # By the square roots of counts, so that one very common value leaves knots for the others.
        mass[0] = 0
        for k in range(1, n_distinct):
            mass[k] = mass[k - 1] + np.sqrt(starts[k + 1] - starts[k])
        k = 0
        for b in range(len(_LEVELS)):
            values[m, b] = column[starts[k]]
            ranks[m, b] = (starts[k] + starts[k + 1]) / (2 * n_present)
            k = _next_knot(mass[:n_distinct], k, _LEVELS[b + 1 :])


@compiled(inline="always")
def _next_knot(mass: Floats, previous: int, levels: Floats) -> int:
    """Move on to the first of `levels`, but leave a distinct value for each of the others."""
    k = min(previous + 1, len(mass) - 1)
    while len(levels) and k < len(mass) - len(levels) and mass[k] < levels[0] * mass[-1]:
        k += 1
    return k


@compiled()
def _locate(X: Floats, values: Floats, ranks: Floats, positions: Floats) -> None:
    for i in range(len(X)):
        for m in range(X.shape[1]):
            if np.isnan(X[i, m]):
                positions[i, m] = _position(0.5, ranks[m])
            else:
                positions[i, m] = _position(X[i, m], values[m])


@compiled(inline="always", error_model="numpy")
def _position(x: float, knots: Floats) -> float:
    x = min(x, knots[N_BINS])
    n_below = 0
    for b in range(N_BINS):
        n_below += knots[b] < x
    if n_below == 0:
        return 0.0
    lower, upper = knots[n_below - 1], knots[n_below]
    return n_below - 1 + (x / 2 - lower / 2) / (upper / 2 - lower / 2)  # halves cannot overflow


def warp(positions: Floats, steps: Floats, dtype: DTypeLike) -> Floats:
    """Return the heights (n, M) at `positions` (n, M) of warps with these `steps` (M, N_BINS).

    Each warp is centred on zero, which saves digits.
    """
    if steps.shape != (positions.shape[1], N_BINS):
        raise ValueError(f"steps of shape {steps.shape} do not fit rows {positions.shape}")
    floors = steps @ (np.triu(np.ones((N_BINS, N_BINS)), 1) - 0.5)
    heights = np.empty(positions.shape, dtype)
    _warp(np.ascontiguousarray(positions), floors.astype(dtype), steps.astype(dtype), heights)
    return heights


@compiled()
def _warp(positions: Floats, floors: Floats, steps: Floats, heights: Floats) -> None:
    real = steps.dtype.type
    for start in range(0, len(steps), _STRIP_COLUMNS):
        strip = slice(start, start + _STRIP_COLUMNS)
        own_floors, own_steps = floors[strip], steps[strip]
        for i in range(len(positions)):
            row, out = positions[i, strip], heights[i, strip]
            for m in range(len(row)):
                b = _bin(row[m])
                out[m] = own_floors[m, b] + (row[m] - real(b)) * own_steps[m, b]


def step_gradient(positions: Floats, height_gradient: Floats) -> Floats:
    """Turn a gradient in the heights (n, M) into one in the steps (M, N_BINS).

    The function must depend only on differences between rows, and so not on the centring.
    """
    whole, partial = np.zeros((2, positions.shape[1], N_BINS))
    _add_by_bin(positions, height_gradient, whole, partial)
    above = np.cumsum(whole[:, ::-1], axis=1)[:, ::-1] - whole
    return partial + above


@compiled()
def _add_by_bin(positions: Floats, values: Floats, whole: Floats, partial: Floats) -> None:
    """Sum the values in each bin: as they are, and times how far through the bin they lie."""
    for i in range(len(positions)):
        for m in range(positions.shape[1]):
            b = _bin(positions[i, m])
            whole[m, b] += values[i, m]
            partial[m, b] += values[i, m] * (positions[i, m] - b)


@compiled(inline="always")
def _bin(position: float) -> np.uint64:
    return np.uint64(max(min(int(position), N_BINS - 1), 0))  # unsigned: no test for wrapping
