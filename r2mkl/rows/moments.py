"""Means and second moments of row blocks, accurate for float32 data."""

from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numba import uintp  # an unsigned index needs no test for wrapping around
from scipy.sparse import issparse

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.rows.blocks import Blocks
from r2mkl.rows.lazy import ArrayRows, Rows, read_tiles
from r2mkl.rows.sparse import CSR, SparseRows

WeightedRows: TypeAlias = tuple[Any, ...]  # it begins with rows, and ends with their weights


@dataclass(frozen=True)
class Moments:
    """Weighted statistics of each column, of shape (width,). A constant one has variance exactly 0.

    `density` is the share of the `total_weight` in the rows where the column is not zero.
    """

    total_weight: float
    mean: Floats
    variance: Floats
    density: Floats

    def squares(self, *, about_mean: bool) -> Floats:
        """Return the mean square of each column, about its mean or about zero."""
        return self.variance if about_mean else self.variance + self.mean**2


def weighted_moments(blocks: Blocks[WeightedRows]) -> Moments:
    """Describe blocks of float rows and their weights. A row of weight zero has no effect."""
    # Sums about a data row, not about zero, lose no digits to a large offset.
    origin = blocks.gather(_first_weighted_row)[0].astype(float)
    return _from_sums(origin, blocks.sum(partial(_block_sums, origin)))


def matrix_moments(X: Array | CSR, weights: Floats | None = None) -> Moments:
    """Describe one matrix of any numbers on this thread, with none of the overhead of blocks."""
    weights = np.ones(X.shape[0]) if weights is None else weights
    rows = SparseRows(X) if issparse(X) else X
    origin = _first_weighted_row((rows, weights))[0].astype(float)
    sums = _sparse_sums(X, weights, origin) if issparse(X) else _power_sums(X, weights, origin)
    return _from_sums(origin, sums)


def _from_sums(origin: Floats, sums: Floats) -> Moments:
    total, first, second, present = sums
    with np.errstate(over="ignore", invalid="ignore"):
        variance = np.maximum(second / total - (first / total) ** 2, 0)
    return Moments(
        total_weight=float(total[0]),
        mean=origin + first / total,
        variance=variance,
        density=present / total,
    )


def column_moments(blocks: Blocks[Rows]) -> tuple[Floats, Floats]:
    """Return the mean and the variance of each column; a constant one has variance exactly 0."""
    moments = weighted_moments(blocks.map(lambda X: (X, np.ones(len(X)))))
    return moments.mean, moments.variance


def _first_weighted_row(block: WeightedRows) -> Floats:
    X, *_, weights = block
    first = np.flatnonzero(weights)[:1]
    if not len(first):
        return np.empty((0, X.shape[1]))
    return X.dense_row(first[0])[None] if isinstance(X, SparseRows) else np.asarray(X[first])


def _block_sums(origin: Floats, block: WeightedRows) -> Floats:
    """Return the weighted sums of 1, x - origin, its square and x != 0, in shape (4, width)."""
    X, weights = block[0], np.asarray(block[-1], float)
    if isinstance(X, SparseRows):
        return _sparse_sums(X.matrix, weights, origin)
    if isinstance(X, ArrayRows) and X.unit == 1:
        return _power_sums(X.array, weights, origin, X.indices)
    return np.sum([_power_sums(rows, weights[at], origin) for at, rows in read_tiles(X)], axis=0)


def _power_sums(X: Floats, weights: Floats, origin: Floats, rows: Ints | None = None) -> Floats:
    sums = np.zeros((4, X.shape[1]))
    sums[0] = weights.sum(dtype=float)
    _add_power_sums(X, np.arange(len(X)) if rows is None else rows, weights, origin, *sums[1:])
    return sums


@compiled(fastmath={"contract"})
def _add_power_sums(
    X: Floats,
    rows: Ints,
    weights: Floats,
    origin: Floats,
    first: Floats,
    second: Floats,
    present: Floats,
) -> None:
    for i in range(len(rows)):
        row, weight = X[rows[i]], weights[i]
        if weight == 0:
            continue
        for j in range(len(row)):
            offset = row[j] - origin[j]
            first[j] += weight * offset
            second[j] += weight * offset * offset
            present[j] += weight if row[j] != 0 else 0.0


def _sparse_sums(X: CSR, weights: Floats, origin: Floats) -> Floats:
    sums = np.zeros((len(origin), 4))  # NumPy asks for large pages, which random access needs
    sums[:, 0] = origin
    _add_sparse_sums(X.indptr, X.indices, X.data, weights, origin, sums)
    return sums.T


@compiled()
def _add_sparse_sums(
    indptr: Ints, indices: Ints, values: Floats, weights: Floats, origin: Floats, sums: Floats
) -> None:
    # A column's sums share a cache line with its origin, whose place the total takes at the end.
    total = 0.0
    for i in range(len(weights)):
        weight = weights[i]
        if weight == 0:
            continue
        total += weight
        for at in range(uintp(indptr[i]), uintp(indptr[i + 1])):
            if values[at] != 0:
                j = uintp(indices[at])
                offset = values[at] - sums[j, 0]
                sums[j, 1] += weight * offset
                sums[j, 2] += weight * offset * offset
                sums[j, 3] += weight
    for j in range(len(origin)):
        absent = total - sums[j, 3]
        sums[j, 0] = total
        sums[j, 1] -= absent * origin[j]
        sums[j, 2] += absent * origin[j] ** 2
