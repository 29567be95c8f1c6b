"""Repeated rows, and the groups that a split must keep whole so that no copy is on both sides."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from r2mkl.core.errors import InputError
from r2mkl.core.types import Array, Ints
from r2mkl.rows.dask_arrays import is_dask_array, map_rows
from r2mkl.rows.lazy import LazyRows, tiles

_TILE_VALUES = 2**16
_SCREENED_COLUMNS = 16
_FEW_COLUMNS = 200
_FEWEST_DISTINCT_ROWS = 10  # for folds within folds
LARGEST_SHARE = 0.2  # of the rows that one set of copies can have: a fold's
_SAMPLED_ROWS = 2000


def split_groups(X: Any, groups: Any = None) -> Ints | None:
    """Return the groups that a split must keep whole: `groups`, joined wherever rows repeat.

    Rows that are equal by nature are not joined. New samples would equal training rows as often,
    so keeping them together would distort a score.

    Parameters
    ----------
    X : array, sparse matrix, Dask array or LazyRows of shape (n_rows, ...)
        Numbers. NaN equals NaN, and -0.0 equals 0.0.
    groups : array-like of shape (n_rows,), optional
        The group of each row, such as its subject.

    Returns
    -------
    ndarray of shape (n_rows,) or None
        Group numbers from 0, or None if there are neither `groups` nor copies.
    """
    if groups is not None and np.shape(groups) != X.shape[:1]:
        raise InputError(f"groups must have shape {X.shape[:1]}; got {np.shape(groups)}")
    return joined_groups(groups, copies(X, first_equal_rows(X)))


def joined_groups(groups: Any, others: Ints | None) -> Ints | None:
    """Number the finest groups that part neither one of `groups` nor one of `others`."""
    given = [
        np.unique(each, return_inverse=True)[1] for each in (groups, others) if each is not None
    ]
    if len(given) < 2:
        return given[0] if given else None
    first, second = given[0], given[1] + given[0].max() + 1
    links = sparse.coo_array((np.ones(len(first)), (first, second)), shape=[second.max() + 1] * 2)
    return connected_components(links, directed=False)[1][first].astype(np.intp)


def first_equal_rows(X: Any) -> Ints:
    """Return for each row the index of the first row that equals it, which may be itself."""
    _, firsts, members = np.unique(_row_hashes(X), return_index=True, return_inverse=True)
    return firsts[members]


def copies(X: Any, first_equal: Ints) -> Ints | None:
    """Return `first_equal` without the rows that are equal by nature, or None if that is all."""
    n_rows = len(first_equal)
    sizes = np.bincount(first_equal, minlength=n_rows)
    n_distinct = np.count_nonzero(sizes)
    if n_distinct == n_rows or n_distinct < _FEWEST_DISTINCT_ROWS or _equal_by_chance(X, sizes):
        return None
    # A row that would fill a fold alone, such as one of zeros, is a common value and no sample.
    is_common = sizes > max(LARGEST_SHARE * n_rows, _FEWEST_DISTINCT_ROWS)
    if sizes[~is_common].max() == 1:
        return None
    return np.where(is_common[first_equal], np.arange(n_rows), first_equal)


def _equal_by_chance(X: Any, sizes: Ints) -> bool:
    """Whether few columns of few values explain the sets of equal rows, which have `sizes`.

    If the columns were independent, two rows would be equal with probability prod_j sum_v p_jv^2,
    where p_jv is the share of the value v in column j.
    """
    n_rows = len(sizes)
    if np.prod(X.shape[1:]) > _FEW_COLUMNS:
        return False
    sample = _dense_sample(X)
    counts = [np.unique(column, return_counts=True)[1] for column in sample.T]
    if max(map(len, counts)) > 2 * np.sqrt(len(sample)):
        return False
    expected_equals = (n_rows - 1) * np.prod([each @ each / len(sample) ** 2 for each in counts])
    observed_equals = int(sizes @ (sizes - 1)) / n_rows
    # Dependent columns give more equals than expected, so two expected for each row are enough.
    return bool(expected_equals >= min(observed_equals / 2, 2))


def _dense_sample(X: Any) -> Array:
    n_rows = X.shape[0]
    rows = np.sort(np.random.default_rng(0).choice(n_rows, min(n_rows, _SAMPLED_ROWS), False))
    sample = X.tocsr()[rows].toarray() if sparse.issparse(X) else np.asarray(X[rows])
    return sample.reshape(len(rows), -1)


def _row_hashes(X: Any) -> Array:
    """Return a 64-bit hash of each row. Rows that differ share one with probability 2^-64."""
    if sparse.issparse(X):
        return _sparse_hashes(X.tocsr())
    if is_dask_array(X):
        columns = map_rows(lambda chunk: _row_hashes(chunk)[:, None], X, 1, np.uint64)
        return columns.compute()[:, 0]
    width = int(np.prod(X.shape[1:]))
    every_row, every_column = np.arange(len(X)), np.arange(width)
    if isinstance(X, LazyRows) or width <= _SCREENED_COLUMNS:
        return _dense_hashes(X, every_row, every_column)
    # A few columns tell most rows apart, so only the others are read in full.
    spread = np.linspace(0, width - 1, _SCREENED_COLUMNS).astype(int)
    hashes = _dense_hashes(X[:, *np.unravel_index(spread, X.shape[1:])], every_row, spread)
    _, members, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    suspects = np.flatnonzero(counts[members] > 1)
    hashes[suspects] = _dense_hashes(X, suspects, every_column)
    return hashes


def _dense_hashes(X: Any, rows: Ints, columns: Ints) -> Array:
    """Hash some `rows` of `X`, whose cells stand in these `columns` of the whole matrix."""
    hashes, width = np.empty(len(rows), np.uint64), len(columns)
    for tile in tiles(len(rows), max(_TILE_VALUES // max(width, 1), 64)):
        values = np.asarray(X[rows[tile]]).reshape(tile.stop - tile.start, width)
        hashes[tile] = _cell_hashes(values, columns).sum(axis=1)
    return hashes


def _sparse_hashes(X: Any) -> Array:
    hashes = np.empty(X.shape[0], np.uint64)
    for tile in tiles(X.shape[0], max(_TILE_VALUES * X.shape[0] // max(X.nnz, 1), 1)):
        part = X[tile].copy()
        part.sum_duplicates()
        totals = np.cumulative_sum(_cell_hashes(part.data, part.indices), include_initial=True)
        hashes[tile] = np.diff(totals[part.indptr])
    return hashes


def _cell_hashes(values: Array, columns: Ints) -> Array:
    """Hash each value with its column, as splitmix64 mixes. Zero gives 0, stored or not."""
    numbers = np.add(values, 0.0, dtype=np.float64)  # -0.0 + 0.0 is 0.0
    numbers[np.isnan(numbers)] = np.nan  # NaN has many bit patterns
    bits = numbers.view(np.uint64)
    odd_for_column = (2 * columns.astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)
    for factor in (odd_for_column, np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)):
        bits ^= bits >> 31
        bits *= factor
    return bits ^ (bits >> 31)
