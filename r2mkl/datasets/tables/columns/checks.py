"""What would make a result misleading: constant columns, IDs, leaks and repeated rows."""

import re
from math import lgamma, log, prod

import numpy as np

from r2mkl.core.text import counted, quoted
from r2mkl.core.types import Array, Floats
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.tables.wording import option

_ID_NAME = re.compile(
    r"(?i)(^|[\W_])(id|index|no|nr|number|key|subject|patient|sample)$|(?-i:I[Dd])$"
)
_LEAST_ROWS = 10  # for distinct values to mean anything
_LEAKED_VARIANCE = 0.98
_CHANCE = 0.01  # of a false alarm about a leak, over all columns
_MOST_REPEATED = 0.05  # of the rows
_MISSING_CODES = (-99, -999, -9999, -99999, 999, 9999, 99999)


def column_warnings(dataset: Dataset) -> list[str]:
    """Return a sentence for each kind of suspect column. Only training rows are looked at."""
    layout = dataset.layout
    if not isinstance(dataset.X, np.ndarray) or dataset.X.ndim != 2:
        return []
    rows = slice(None) if dataset.is_test is None else ~dataset.is_test
    X, y = dataset.X[rows].astype(np.float64, copy=False), dataset.y[rows]
    is_feature = np.ones(X.shape[1], bool)
    is_feature[[*layout.confounds, *(n for view in layout.kernels for n in layout.views[view])]] = (
        False
    )
    names = np.array(layout.names or [str(n + 1) for n in range(X.shape[1])], object)
    low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    is_id = _are_like_ids(X, names, dataset)
    leaks = _track_the_number(X, y) if dataset.is_numeric else _tell_the_class(X, y, dataset)
    drop = option("drop")
    findings = (
        (np.isnan(low), "without any value", f"useless, so best named under {drop}"),
        (low == high, "with one constant value", f"useless, so best named under {drop}"),
        (
            is_id,
            "like an ID",
            f"an ID belongs under {option('id')}, {option('groups')} or {drop}",
        ),
        (
            _have_missing_codes(X, low, high),
            "with a stray value such as -999",
            f"if that stands for a missing cell, name it under {option('missing')}",
        ),
        (
            leaks & (low < high),
            "that may leak the label",
            f"each alone gives it away; unless it is known beforehand, name it under {drop}",
        ),
    )
    sentences = [
        f"{counted(found.sum(), 'column')} {kind} ({quoted(names[found])}): {advice}"
        for flagged, kind, advice in findings
        if (found := flagged & is_feature).any()
    ]
    if dataset.groups is None and (n_repeats := _count_repeats(X[:, is_feature])):
        sentences.append(
            f"{n_repeats:,} of the {len(X):,} rows repeat others, which flatters every score; "
            f"remove them, or keep the copies together with {option('groups')}"
        )
    return sentences


def _count_repeats(X: Floats) -> int:
    """Give 0 if they are few, or if the columns have so few values that rows would coincide."""
    n_repeats = len(X) - len({hash(row.tobytes()) for row in X})
    if n_repeats <= _MOST_REPEATED * len(X):
        return 0
    shares = (np.unique(column, return_counts=True)[1] / len(X) for column in X.T)
    by_chance = len(X) ** 2 / 2 * prod(own @ own for own in shares)
    return n_repeats if n_repeats > 10 * by_chance else 0


def _have_missing_codes(X: Floats, low: Floats, high: Floats) -> Array:
    """Find a code at either end that is further from the other values than they are apart."""
    found = np.isin(low, _MISSING_CODES) | np.isin(high, _MISSING_CODES)
    for column in np.flatnonzero(found):
        values = X[:, column]
        others = values[~np.isin(values, _MISSING_CODES) & ~np.isnan(values)]
        found[column] = len(others) and high[column] - low[column] > 2 * np.ptp(others)
    return found


def _are_like_ids(X: Floats, names: Array, dataset: Dataset) -> Array:
    """Find whole numbers that count up or are named like an ID, and nearly unique categories."""
    is_id = np.zeros(X.shape[1], bool)
    if len(X) < _LEAST_ROWS:
        return is_id
    for column in np.flatnonzero((np.round(X) == X).all(axis=0)).tolist():
        values = X[:, column]
        is_named = bool(_ID_NAME.search(names[column]))
        if is_named or np.ptp(values) == len(X) - 1 or (values[1:] > values[:-1]).all():
            n_distinct = len(np.unique(values))
            is_id[column] = n_distinct == len(X) or (is_named and n_distinct >= _LEAST_ROWS)
    for column, levels in dataset.layout.categories.items():
        is_id[column] |= len(levels) > max(len(X) / 2, _LEAST_ROWS)
    return is_id


def _track_the_number(X: Floats, y: Floats) -> Array:
    if len(y) < _LEAST_ROWS:
        return np.zeros(X.shape[1], bool)
    centred, target = _centred(X), y - y.mean()
    spread = np.einsum("ij,ij->j", centred, centred) * ((target**2) @ ~np.isnan(X))
    is_mostly_known = 2 * np.isnan(X).sum(axis=0) < len(X)
    return ((target @ centred) ** 2 > _LEAKED_VARIANCE * spread) & is_mostly_known


def _tell_the_class(X: Floats, y: Array, dataset: Dataset) -> Array:
    """Find columns that the classes divide into ranges, or all but explain, or share out."""
    _, classes, counts = np.unique(y, return_inverse=True, return_counts=True)
    # Of the n! / prod(n_c!) orders of the labels, k! sort them into ranges.
    log_chance = sum(map(lgamma, counts + 1)) + lgamma(len(counts) + 1) - lgamma(len(y) + 1)
    if log_chance + log(X.shape[1]) > log(_CHANCE):
        return np.zeros(X.shape[1], bool)
    rows, starts = X[np.argsort(classes, kind="stable")], np.cumsum(counts) - counts
    lows, highs = np.fmin.reduceat(rows, starts), np.fmax.reduceat(rows, starts)
    leaks = (np.sort(lows, axis=0)[1:] > np.sort(highs, axis=0)[:-1]).all(axis=0)
    centred = _centred(rows)
    between = (np.add.reduceat(centred, starts) ** 2 / counts[:, None]).sum(axis=0)
    leaks |= between > _LEAKED_VARIANCE * np.einsum("ij,ij->j", centred, centred)
    for column, levels in dataset.layout.categories.items():
        is_known = ~np.isnan(X[:, column])
        codes = X[is_known, column]
        is_pure = len(np.unique(codes * len(counts) + classes[is_known])) == len(np.unique(codes))
        leaks[column] = is_pure and len(levels) <= len(codes) / 4
    return leaks & (2 * np.isnan(X).sum(axis=0) < len(X))


def _centred(X: Floats) -> Floats:
    """Subtract each column's mean, and put zero for a missing cell."""
    is_known = ~np.isnan(X)
    means = np.sum(X, axis=0, where=is_known) / np.maximum(is_known.sum(axis=0), 1)
    return np.where(is_known, X - means, 0.0)
