"""Gram matrices given as `X`, as scikit-learn's SVMs take them: a column for each training row.

The training rows are then represented by their indices, in arrays of shape (n, 1).
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array

from r2mkl.core.errors import InputError
from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.base import BaseKernel
from r2mkl.kernels.elementwise import submatrix
from r2mkl.kernels.precomputed import ROUNDING, is_symmetric
from r2mkl.kernels.widths import sample_rows

_CHECKED_ROWS = 256


@dataclass(frozen=True)
class GramEntries(BaseKernel):
    """matrix[x, z], between the indices of training rows"""

    matrix: Floats

    @classmethod
    def checked(cls, matrix: Floats) -> Self:
        """Refuse what is plainly no kernel. One that is slightly indefinite still trains an SVM."""
        if matrix.shape[0] != matrix.shape[1]:
            raise InputError(
                "with kernel='precomputed', X must be the square Gram matrix of the training rows; "
                f"got shape {matrix.shape}. For row indices of shape (n, 1), give `store`"
            )
        rows = sample_rows(np.arange(len(matrix)), _CHECKED_ROWS)
        block = submatrix(matrix, rows, rows)
        if not is_symmetric(block):
            raise InputError("the Gram matrix is not symmetric; it may hold features, not a kernel")
        if block.mean() - block.diagonal().mean() > ROUNDING * np.abs(block).max():
            raise InputError(
                "the Gram matrix is not positive semi-definite: rows are less like themselves than "
                "like the others. If it holds distances d, give exp(-gamma * d)"
            )
        return cls(matrix)

    def __call__(self, X: Floats, Z: Floats) -> Floats:
        return submatrix(self.matrix, _indices(X), _indices(Z)).astype(X.dtype, copy=False)


@dataclass(frozen=True)
class GramColumns(BaseKernel):
    """x[z], between a new row of the Gram matrix and the index of a training row"""

    def __call__(self, X: Floats, Z: Floats) -> Floats:
        return X.take(_indices(Z), axis=1)


def expect_gram_columns(X: Any, n_training_rows: int) -> None:
    """Refuse features, or the kernel among new rows, where a model was trained on a Gram matrix."""
    if len(shape := np.shape(X)) == 2 and shape[1] != n_training_rows:
        raise InputError(
            "with kernel='precomputed', X must be the kernel between new rows and the training "
            f"rows, of shape (n, {n_training_rows}); got shape {shape}"
        )


def called_kernel(function: Any, X: Any, Z: Any) -> Floats:
    """Return `function(X, Z)`, checked to be a Gram matrix. The rows may be any objects."""
    values = function(X, Z)
    expected = tuple(rows.shape[0] if issparse(rows) else len(rows) for rows in (X, Z))
    if np.shape(values) != expected:
        raise InputError(
            f"the kernel function must return shape {expected}, a value for each pair of rows; "
            f"got shape {np.shape(values)}"
        )
    dense = values.toarray() if issparse(values) else np.asarray(values)
    return check_array(dense, dtype=[np.float64, np.float32], input_name="the kernel's result")


def _indices(rows: Floats) -> Ints:
    return rows[:, 0].astype(np.intp)
