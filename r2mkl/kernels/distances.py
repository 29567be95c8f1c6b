"""Distances between all the rows of `X` (n, D) and of `Z` (m, D), with no copy as large as they."""

import numpy as np

from r2mkl.core.compiled import compiled
from r2mkl.core.lazy import tiles
from r2mkl.core.types import Floats
from r2mkl.kernels.elementwise import gram_to_distances

_BATCH_COLUMNS = 1024  # which are centred and multiplied within the cache
_ORIGIN_ROWS = 16
_BLOCK_ROWS = 16


def squared_euclidean(X: Floats, Z: Floats) -> Floats:
    """|x - z|^2"""
    if X.shape[1] == 1:
        return np.square(X - Z.T)
    # Far from the origin, |x|^2 + |z|^2 - 2 x'z would lose its digits. Taking the mean relative
    # to a row turns a constant column into exact zeros.
    origin = Z[0] + (Z[:: len(Z) // _ORIGIN_ROWS + 1] - Z[0]).mean(axis=0)

    def products(columns: slice) -> tuple[Floats, Floats, Floats]:
        left = X[:, columns] - origin[columns]
        right = left if Z is X else Z[:, columns] - origin[columns]  # lets BLAS use the symmetry
        return left @ right.T, np.vecdot(left, left), np.vecdot(right, right)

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
    return _chi_squared(left, right, np.finfo(dtype).tiny, Z is X)


@compiled(fastmath={"reassoc", "nnan", "nsz"}, error_model="numpy")
def _chi_squared(X: Floats, Z: Floats, tiny: float, symmetric: bool) -> Floats:
    distances = np.empty((len(X), len(Z)), X.dtype)
    for start in range(0, len(X), _BLOCK_ROWS):  # a block of X stays in the cache as Z passes
        stop = min(start + _BLOCK_ROWS, len(X))
        for j in range(stop if symmetric else len(Z)):
            for i in range(start, stop):
                x, z, total = X[i], Z[j], X.dtype.type(0)
                for k in range(len(x)):
                    difference = x[k] - z[k]
                    total += difference * difference / max(x[k] + z[k], tiny)
                distances[i, j] = total
                if symmetric:
                    distances[j, i] = total
    return distances
