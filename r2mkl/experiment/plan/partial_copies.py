"""Copies of a row that differ in a few cells, such as a barcode, a replicate's number or a gap.

This is record linkage with frequency weights (Fellegi and Sunter, 1969). A cell whose value the
share p of the other rows has carries the weight -log p. Two rows are copies if the cells in which
they agree have most of each row's weight, and if the rare values among those weigh more than chance
would give to any pair of rows. Common values prove nothing, since columns depend on each other.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from r2mkl.core.types import Array, Floats, Ints

_FEWEST_VALUES = 20  # a column with fewer holds grades or counts, which agree by nature
_SAMPLED_ROWS, _SAMPLED_COLUMNS = 2000, 256
_COMPARED_COLUMNS = 32
_SORT_COLUMNS = 3
_MOST_COPIES = 10  # of a row, so a value that more rows have is common
_AGREEING_SHARE = 0.75
_FALSE_PAIRS = 1e-3  # expected in a whole table, were its columns independent


def partial_copies(X: Array) -> Ints | None:
    """Return a number for each row of `X` (n, D) that only its copies share; None if none has."""
    if len(columns := _fine_columns(X)) < _SORT_COLUMNS:
        return None
    values = _single(X[:, columns])
    n_others = np.column_stack([_n_equal(column) for column in values.T]) - 1
    weights = np.where(np.isnan(values), 0, np.log((len(X) - 1) / np.maximum(n_others, 1)))
    evidence = np.where((n_others > 0) & (n_others < _MOST_COPIES), weights, 0)
    least_evidence = np.log(len(X) ** 2 / 2 / _FALSE_PAIRS)
    pairs = _candidate_pairs(values, np.flatnonzero(evidence.sum(axis=1) >= least_evidence))
    agrees = values[pairs[0]] == values[pairs[1]]
    are_known = ~np.isnan(values[pairs]).any(axis=0)
    least_weight = _AGREEING_SHARE * weights[pairs].sum(axis=2, where=are_known).max(axis=0)
    is_most = weights[pairs[0]].sum(axis=1, where=agrees) >= least_weight
    is_no_chance = evidence[pairs[0]].sum(axis=1, where=agrees) >= least_evidence
    return _linked_sets(pairs[:, is_most & is_no_chance], len(X))


def _fine_columns(X: Array) -> Ints:
    """Choose some columns of many values, spread over the table."""
    columns = _spread(np.arange(X.shape[1]), _SAMPLED_COLUMNS)
    sample = X[np.ix_(_spread(np.arange(len(X)), _SAMPLED_ROWS), columns)]
    n_values = np.array([len(np.unique(column)) for column in sample.T])
    return _spread(columns[n_values >= _FEWEST_VALUES], _COMPARED_COLUMNS)


def _spread(items: Ints, most: int) -> Ints:
    return items[np.linspace(0, len(items) - 1, min(most, len(items))).astype(np.intp)]


def _single(values: Array) -> Floats:
    """Round to float32, as one of two copies may have been."""
    with np.errstate(over="ignore"):
        return values.astype(np.float32)


def _n_equal(column: Floats) -> Ints:
    """Count for each cell those that have its value, itself included."""
    _, members, counts = np.unique(column, return_inverse=True, return_counts=True)
    return counts[members]


def _candidate_pairs(values: Floats, rows: Ints) -> Ints:
    """Return those of `rows` that are neighbours once sorted by a few columns, as (2, n_pairs)."""
    pairs = []
    for start in range(values.shape[1]):
        keys = values[rows].take(range(start, start + _SORT_COLUMNS), axis=1, mode="wrap")
        order = rows[np.lexsort(keys.T[::-1])]
        is_tied = values[order[:-1], start] == values[order[1:], start]
        pairs.append(np.array([order[:-1], order[1:]])[:, is_tied])
    return np.unique(np.hstack(pairs), axis=1)


def _linked_sets(pairs: Ints, n_rows: int) -> Ints | None:
    if not pairs.size:
        return None
    links = sparse.coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(n_rows, n_rows))
    return connected_components(links, directed=False)[1].astype(np.intp)
