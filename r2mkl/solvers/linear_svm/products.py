"""The linear SVM's products with the rows, each by the routine that suits their kind and shape."""

import numpy as np
from numba import uintp  # an unsigned index needs no test for wrapping around
from scipy.sparse import issparse

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Floats, Ints
from r2mkl.rows.devices import Tensor, is_tensor
from r2mkl.rows.sparse import CSR
from r2mkl.solvers import skinny

_MANY = 24  # vectors, from which BLAS makes up for repacking the rows
_DENSE = 0.3  # the share of non-zeros from which BLAS is quicker than skipping the zeros


def products(X: Tensor, W: Tensor) -> Tensor:
    """Return W @ X.T, for X of shape (n_rows, width) and W of shape (n_vectors, width)."""
    if issparse(X):
        return (X @ W.T).T
    return W @ X.T if is_tensor(X) or len(W) >= _MANY else skinny.products(X, W)


def weighted_sums(X: Tensor, R: Tensor) -> Tensor:
    """Return R @ X, for R of shape (n_vectors, n_rows).

    Among many one-vs-all problems a row violates the margin in only a few, so R is mostly zeros.
    """
    if issparse(X):
        return _sparse_sums(X.indptr, X.indices, X.data, X.shape[1], np.ascontiguousarray(R))
    if is_tensor(X) or (len(R) >= _MANY and np.mean(R[:, ::8] != 0) > _DENSE):
        return R @ X
    return skinny.weighted_sums(X, np.ascontiguousarray(R))


@compiled()
def _sparse_sums(indptr: Ints, indices: Ints, values: Floats, width: int, R: Floats) -> Floats:
    sums = np.zeros((len(R), width))
    for k in range(len(R)):
        total = sums[k]
        for i in np.flatnonzero(R[k]):
            factor = np.float64(R[k, i])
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
    for i in np.flatnonzero(weights):
        weight, start = np.float64(weights[i]), uintp(indptr[i])
        half[width, width] += weight / 2
        for at in range(start, uintp(indptr[i + 1])):
            j, factor = uintp(indices[at]), weight * values[at]
            half[j, width] += factor
            half[j, j] += factor * values[at] / 2
            for before in range(start, at):
                half[j, uintp(indices[before])] += factor * values[before]
    return half
