"""Inner products and distances between sparse rows: `X` (n, D) and `Z` (m, D), in CSR format.

Each is a sum over the columns in which both rows have a value, plus what each row gives by itself.
So the work is that of a sparse matrix product, and only the result of shape (n, m) is dense.
"""

from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Floats, Ints
from r2mkl.rows.sparse import CSR, SparseRows

DenseOrSparse: TypeAlias = Any  # what `canonical_rows` gives, or a NumPy array of any numbers
_Compressed: TypeAlias = tuple[Ints, Ints, Floats]  # `indptr`, `indices` and `data`

_PRODUCT, _OVERLAP, _HARMONIC = range(3)


def canonical_rows(X: Any) -> CSR:
    """Return a user's sparse matrix in float64, sorted and checked. `X` is not changed."""
    rows = SparseRows.checked(csr_array(X, dtype=np.float64)).matrix
    return rows if rows.has_sorted_indices else rows.sorted_indices()


def inner_products(X: CSR, Z: CSR) -> Floats:
    """x'z"""
    return _shared_sums(X, Z, _PRODUCT)


def squared_norms(X: CSR) -> Floats:
    """|x|^2, of shape (n,)"""
    return X.power(2).sum(axis=1)


def manhattan(X: CSR, Z: CSR) -> Floats:
    """sum(|x - z|), which is |x|_1 + |z|_1 less what the rows have in common"""
    return _norms_less(_shared_sums(X, Z, _OVERLAP), X, Z)


def chi_squared(X: CSR, Z: CSR) -> Floats:
    """sum((x - z)^2 / (x + z)), which is |x|_1 + |z|_1 - sum(4 x z / (x + z))"""
    return _norms_less(_shared_sums(X, Z, _HARMONIC), X, Z)


def _norms_less(shared: Floats, X: CSR, Z: CSR) -> Floats:
    distances = np.subtract(abs(X).sum(axis=1)[:, None], shared, out=shared)
    distances += abs(Z).sum(axis=1)
    return np.maximum(distances, 0, out=distances)


def _shared_sums(X: CSR, Z: CSR, term: int) -> Floats:
    sums = np.zeros((X.shape[0], Z.shape[0]))
    _add_shared(sums, _compressed(X), _compressed(Z.tocsc()), term)
    return sums


def _compressed(X: CSR) -> _Compressed:
    return X.indptr, X.indices, X.data


@compiled(fastmath={"contract"}, error_model="numpy")
def _add_shared(sums: Floats, by_row: _Compressed, by_column: _Compressed, term: int) -> None:
    row_starts, columns, left_values = by_row
    column_starts, rows, right_values = by_column
    for i, total in enumerate(sums):
        for entry in range(row_starts[i], row_starts[i + 1]):
            x, column = left_values[entry], columns[entry]
            others = slice(column_starts[column], column_starts[column + 1])
            places, values = rows[others], right_values[others]
            for k in range(len(places)):
                total[np.uint64(places[k])] += _term(x, values[k], term)


@compiled(fastmath={"contract"}, error_model="numpy")
def _term(x: float, z: float, term: int) -> float:
    if term == _PRODUCT:
        return x * z
    if term == _OVERLAP:
        return abs(x) + abs(z) - abs(x - z)
    return 4 * x * z / (x + z) if x + z > 0 else 0.0
