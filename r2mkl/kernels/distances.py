"""Distances between all the rows of `X` (n, D) and of `Z` (m, D), with no copy as large as they."""

import numpy as np

from r2mkl.core.compiled import compiled
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats
from r2mkl.kernels.elementwise import gram_to_distances
from r2mkl.rows.devices import Tensor, device_of
from r2mkl.rows.lazy import tiles

_BATCH_COLUMNS = 1024  # which are centred and multiplied within the cache
_ORIGIN_ROWS = 16
_BLOCK_ROWS = 16
_SORTED_COLUMNS = 64


def squared_euclidean(X: Tensor, Z: Tensor) -> Tensor:
    """|x - z|^2"""
    xp = device_of(X).xp
    if X.shape[1] == 1:
        return xp.square(X - Z.T)
    # Far from the origin, |x|^2 + |z|^2 - 2 x'z would lose its digits. Taking the mean relative
    # to a row turns a constant column into exact zeros.
    origin = Z[0] + (Z[:: len(Z) // _ORIGIN_ROWS + 1] - Z[0]).mean(axis=0)

    def products(columns: slice) -> tuple[Tensor, Tensor, Tensor]:
        left = X[:, columns] - origin[columns]
        right = left if Z is X else Z[:, columns] - origin[columns]  # lets BLAS use the symmetry
        return left @ right.T, xp.linalg.vecdot(left, left), xp.linalg.vecdot(right, right)

    first, *others = tiles(X.shape[1], _BATCH_COLUMNS)
    sums = products(first)
    for columns in others:
        for total, part in zip(sums, products(columns), strict=True):
            total += part
    return gram_to_distances(*sums)


@compiled(fastmath=True)
def mean_squared_euclidean(X: Floats) -> float:
    """The mean of |x - z|^2 over all pairs of rows, which is twice the total variance."""
    sums, squares, first = np.zeros(X.shape[1]), 0.0, X[0]
    for row in X:
        for k in range(len(row)):
            offset = np.float64(row[k]) - first[k]
            sums[k] += offset
            squares += offset * offset
    return 2 * (squares / len(X) - np.square(sums / len(X)).sum())


def chi_squared(X: Floats, Z: Floats) -> Floats:
    """sum((x - z)^2 / (x + z)) for non-negative rows, where 0 / 0 is 0"""
    dtype = np.result_type(X, Z, np.float32)
    left = np.ascontiguousarray(X, dtype)
    right = left if Z is X else np.ascontiguousarray(Z, dtype)
    distances, tiny = np.empty((len(X), len(Z)), dtype), np.finfo(dtype).tiny

    def fill(rows: slice) -> None:
        _chi_squared(distances, left, right, rows.start, rows.stop, tiny, Z is X)

    with thread_team() as team:
        team.map(fill, list(tiles(len(X), _BLOCK_ROWS)))
    return distances


@compiled(fastmath={"reassoc", "nnan", "nsz"}, error_model="numpy")
def _chi_squared(
    distances: Floats, X: Floats, Z: Floats, start: int, stop: int, tiny: float, symmetric: bool
) -> None:
    """Fill the rows from `start` to `stop`, which stay in the cache as `Z` passes."""
    for j in range(stop if symmetric else len(Z)):
        for i in range(start, stop):
            x, z, total = X[i], Z[j], X.dtype.type(0)
            for k in range(len(x)):
                difference = x[k] - z[k]
                total += difference * difference / max(x[k] + z[k], tiny)
            distances[i, j] = total
            if symmetric:
                distances[j, i] = total


def mean_chi_squared(X: Floats) -> float:
    """The mean of `chi_squared(X, X)`, from each column's distinct values: histograms have few."""

    def total(columns: slice) -> float:
        ordered = np.array(X[:, columns].T, np.float64, order="C")
        ordered.sort()
        return _sum_over_pairs(ordered)

    with thread_team() as team:
        return 2 * sum(team.map(total, list(tiles(X.shape[1], _SORTED_COLUMNS)))) / len(X) ** 2


@compiled(fastmath={"reassoc", "nnan", "nsz"}, error_model="numpy")
def _sum_over_pairs(ordered: Floats) -> float:
    """Sum (x - z)^2 / (x + z) over the pairs z < x within each sorted row."""
    values, counts, total = np.empty(ordered.shape[1]), np.empty(ordered.shape[1]), 0.0
    for row in ordered:
        n_distinct = 0
        for x in row:
            if not n_distinct or x > values[n_distinct - 1]:
                values[n_distinct], counts[n_distinct] = x, 0
                n_distinct += 1
            counts[n_distinct - 1] += 1
        for i in range(n_distinct):
            x, own = values[i], 0.0
            for j in range(i):
                own += counts[j] * (x - values[j]) ** 2 / (x + values[j])
            total += counts[i] * own
    return total
