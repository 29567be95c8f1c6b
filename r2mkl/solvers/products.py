"""The linear SVM's two products with the rows, each by the routine that suits its shape."""

import numpy as np

from r2mkl.core.types import Floats
from r2mkl.solvers import skinny

_MANY = 24  # vectors, from which BLAS makes up for repacking the rows
_DENSE = 0.3  # the share of non-zeros from which BLAS is quicker than skipping the zeros


def products(X: Floats, W: Floats) -> Floats:
    """Return W @ X.T, for X of shape (n_rows, width) and W of shape (n_vectors, width)."""
    return skinny.products(X, W) if len(W) < _MANY else W @ X.T


def weighted_sums(X: Floats, R: Floats) -> Floats:
    """Return R @ X, for R of shape (n_vectors, n_rows).

    Among many one-vs-all problems a row violates the margin in only a few, so R is mostly zeros.
    """
    if len(R) >= _MANY and np.mean(R[:, ::8] != 0) > _DENSE:
        return R @ X
    return skinny.weighted_sums(X, np.ascontiguousarray(R))
