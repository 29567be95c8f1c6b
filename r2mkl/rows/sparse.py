"""Sparse matrices as rows, and arithmetic on columns that takes sparse and dense rows alike."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numba import uintp  # an unsigned index needs no test for wrapping around
from scipy import sparse

from r2mkl.core.compiled import compiled
from r2mkl.core.errors import InputError
from r2mkl.core.types import Floats, Ints

CSR: TypeAlias = Any  # a `scipy.sparse.csr_array`


@dataclass(frozen=True)
class SparseRows:
    """A CSR matrix that stores no cell twice, with the length and slicing of an array.

    It is one block and one tile, and reading it gives `matrix`.
    """

    matrix: CSR

    @classmethod
    def checked(cls, X: Any) -> "SparseRows":
        """Wrap a user's CSR matrix. It is left as it is, and copied only to add up duplicates."""
        matrix = sparse.csr_array(X)
        try:
            matrix.check_format(full_check=True)  # compiled loops trust the indices
        except ValueError as error:
            raise InputError(f"the sparse matrix is malformed: {error}") from None
        width = matrix.shape[1]
        if not matrix.has_canonical_format and _has_duplicates(
            matrix.indptr, matrix.indices, width
        ):
            matrix = matrix.copy()
            matrix.sum_duplicates()
        return cls(matrix)

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.matrix.dtype

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | Ints) -> "SparseRows":
        if isinstance(rows, slice) and range(len(self))[rows] == range(len(self)):
            return self
        return SparseRows(self.matrix[rows])

    def dense_row(self, index: int) -> Floats:
        """Return one row, of shape (width,)."""
        matrix, row = self.matrix, np.zeros(self.shape[1])
        stored = slice(matrix.indptr[index], matrix.indptr[index + 1])
        row[matrix.indices[stored]] = matrix.data[stored]
        return row

    def without_empty_columns(self) -> tuple["SparseRows", Ints]:
        """Return the columns that store a value, at least one, and their indices."""
        matrix = self.matrix
        is_used = np.zeros(matrix.shape[1], bool)
        is_used[matrix.indices] = is_used[0] = True
        used = np.flatnonzero(is_used)
        renumbered = np.empty(len(is_used), matrix.indices.dtype)
        renumbered[used] = np.arange(len(used))
        parts = matrix.data, renumbered[matrix.indices], matrix.indptr
        return SparseRows(sparse.csr_array(parts, shape=(len(self), len(used)))), used


@compiled()
def _has_duplicates(indptr: Ints, indices: Ints, width: int) -> bool:
    """One pass finds them, where sorting the indices would take several."""
    last_seen = np.zeros(width, indptr.dtype)  # where the last row that has the column ends
    for i in range(len(indptr) - 1):
        for j in indices[indptr[i] : indptr[i + 1]]:
            if last_seen[uintp(j)] == indptr[i + 1]:
                return True
            last_seen[uintp(j)] = indptr[i + 1]
    return False


def dense(rows: Floats | CSR) -> Floats:
    """Return a few rows as an array."""
    return rows.toarray() if isinstance(rows, sparse.sparray) else rows


def converted(rows: Floats | CSR, dtype: Any) -> Floats | CSR:
    """Return C-ordered rows of `dtype`. Sparse ones share their indices with the result."""
    if isinstance(rows, sparse.sparray):
        return _with_values(rows, rows.data.astype(dtype, copy=False))
    return np.ascontiguousarray(rows, dtype)


def shifted(rows: Floats | CSR, origin: Floats) -> Floats | CSR:
    """Return rows - origin. Sparse rows fill up only in the columns where `origin` is not zero."""
    if not origin.any():
        return rows
    if isinstance(rows, sparse.sparray):
        ones = sparse.csr_array(np.ones((rows.shape[0], 1)))
        return rows - ones @ sparse.csr_array(origin[None])
    return rows - origin


def scaled(rows: Floats | CSR, factors: Floats) -> Floats | CSR:
    """Return the rows with each column times its factor."""
    if np.all(factors == 1):
        return rows
    if isinstance(rows, sparse.sparray):
        return _with_values(rows, rows.data * factors[rows.indices])
    return rows * factors


def with_columns(rows: Floats | CSR, columns: Floats) -> Floats | CSR:
    """Return the rows with dense `columns` after their own."""
    if isinstance(rows, sparse.sparray):
        return sparse.hstack([rows, sparse.csr_array(columns)], format="csr")
    return np.hstack([rows, columns])


def _with_values(matrix: CSR, values: Floats) -> CSR:
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)
