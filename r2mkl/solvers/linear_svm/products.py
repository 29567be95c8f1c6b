"""The linear SVM's products with the rows, each by the routine that suits their kind and shape."""

import numpy as np
from numba import uintp  # an unsigned index needs no test for wrapping around

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Floats, Ints
from r2mkl.rows.devices import Tensor, device_of
from r2mkl.rows.lazy import ArrayRows, LazyRows, Rows, for_loops, read_tiles
from r2mkl.rows.sparse import CSR, SparseRows
from r2mkl.solvers import skinny

_MANY = 96  # vectors times bytes of a value, from which BLAS makes up for repacking the rows
_DENSE = 0.3  # the share of non-zeros from which BLAS is quicker than skipping the zeros


def products(X: Rows, W: Tensor) -> Tensor:
    """Return W @ X.T, for X of shape (n_rows, width) and W of shape (n_vectors, width)."""
    if isinstance(X, SparseRows):
        return (X.matrix @ W.T).T
    if (rows := for_loops(X)) is not None and not _are_many(W, rows):
        return skinny.products(rows, W)
    if isinstance(X, LazyRows):
        return device_of(X).xp.hstack([products(tile, W) for _, tile in read_tiles(X)])
    return W @ X.T


def weighted_sums(X: Rows, R: Tensor) -> Tensor:
    """Return R @ X, for R of shape (n_vectors, n_rows).

    Among many one-vs-all problems a row violates the margin in only a few, so R is mostly zeros.
    """
    if isinstance(X, SparseRows):
        S = X.matrix
        return _sparse_sums(S.indptr, S.indices, S.data, S.shape[1], np.ascontiguousarray(R))
    rows = for_loops(X)
    if rows is not None and not (_are_many(R, rows) and np.mean(R[:, ::8] != 0) > _DENSE):
        return skinny.weighted_sums(rows, R)
    if isinstance(X, LazyRows):
        return sum(weighted_sums(tile, R[:, at]) for at, tile in read_tiles(X))
    return R @ X


def _are_many(vectors: Floats, rows: ArrayRows) -> bool:
    return len(vectors) * rows.array.itemsize >= _MANY


@compiled()
def _sparse_sums(indptr: Ints, indices: Ints, values: Floats, width: int, R: Floats) -> Floats:
    sums = np.zeros((len(R), width))
    for k in range(len(R)):
        total = sums[k]
        for i in range(R.shape[1]):
            factor = np.float64(R[k, i])
            if factor != 0:
                for at in range(uintp(indptr[i]), uintp(indptr[i + 1])):
                    total[uintp(indices[at])] += factor * values[at]
    return sums


def sparse_scatter(X: CSR, weights: Floats, mean: Floats) -> Floats:
    """Return the sum of c t t' over sparse rows x with weights c, where t = [x - mean, 1]."""
    half = _half_scatter(X.indptr, X.indices, X.data, X.shape[1], weights)
    scatter = half + half.T
    # t is [x, 1] less its last entry times [mean, 0]; that applies to rows and to columns.
    scatter[:-1] -= np.outer(mean, scatter[-1])
    scatter[:, :-1] -= np.outer(scatter[:, -1], mean)
    return scatter


@compiled()
def _half_scatter(
    indptr: Ints, indices: Ints, values: Floats, width: int, weights: Floats
) -> Floats:
    """Return H such that H + H' is the sum of c [x, 1] [x, 1]'. Each pair is visited once."""
    half = np.zeros((width + 1, width + 1))
    for i in range(len(weights)):
        if weights[i] == 0:
            continue
        weight, start = np.float64(weights[i]), uintp(indptr[i])
        half[width, width] += weight / 2
        for at in range(start, uintp(indptr[i + 1])):
            j, factor = uintp(indices[at]), weight * values[at]
            half[j, width] += factor
            half[j, j] += factor * values[at] / 2
            for before in range(start, at):
                half[j, uintp(indices[before])] += factor * values[before]
    return half
