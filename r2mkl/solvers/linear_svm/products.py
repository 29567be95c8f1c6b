"""The linear SVM's two products with the rows, each by the routine that suits its shape."""

import numpy as np

from r2mkl.rows.devices import Tensor, is_tensor
from r2mkl.solvers import skinny

_MANY = 24  # vectors, from which BLAS makes up for repacking the rows
_DENSE = 0.3  # the share of non-zeros from which BLAS is quicker than skipping the zeros


def products(X: Tensor, W: Tensor) -> Tensor:
    """Return W @ X.T, for X of shape (n_rows, width) and W of shape (n_vectors, width)."""
    return W @ X.T if is_tensor(X) or len(W) >= _MANY else skinny.products(X, W)


def weighted_sums(X: Tensor, R: Tensor) -> Tensor:
    """Return R @ X, for R of shape (n_vectors, n_rows).

    Among many one-vs-all problems a row violates the margin in only a few, so R is mostly zeros.
    """
    if is_tensor(X) or (len(R) >= _MANY and np.mean(R[:, ::8] != 0) > _DENSE):
        return R @ X
    return skinny.weighted_sums(X, np.ascontiguousarray(R))
