"""Warnings of suspect columns, above all of those that alone give the label away."""

from math import lgamma, log

import numpy as np

from r2mkl.core.text import counted, option, quoted
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.ranges import extremes
from r2mkl.datasets.screening.codes import checked_columns, missing_codes_warning

_MIN_ROWS = 10  # for a correlation to mean anything
_SAMPLED_ROWS, _SAMPLED_CELLS = (300, 5000), 2**20  # that are searched for leaks
_BLOCK_CELLS = 2**18
_LEAKED_VARIANCE = 0.98
_CHANCE = 0.01  # of a false alarm about a leak, over all columns


def column_warnings(data: Dataset) -> list[str]:
    """Return a sentence for each kind of suspect column. Only training rows show a leak."""
    rows = np.arange(len(data.y)) if data.is_test is None else np.flatnonzero(~data.is_test)
    names, is_checked = np.array(data.layout.names, object), checked_columns(data)
    is_checked[list(data.layout.confounds)] = False
    low, high = ends = extremes(np.asarray(data.X))
    n_sampled = min(len(rows), np.clip(_SAMPLED_CELLS // len(names), *_SAMPLED_ROWS))
    leaks = _leaks(data, np.random.default_rng(0).choice(rows, n_sampled, replace=False))
    findings = {
        "without any value ({}): it has no effect": np.isnan(low),
        "with one constant value ({}): it has no effect": low == high,
        "that may leak the label ({}): each alone gives it away; unless it is known beforehand, "
        f"name it under {option('drop')}": leaks & (low < high),
    }
    sentences = [
        f"{counted(found.sum(), 'column')} {finding.format(quoted(names[found]))}"
        for finding, flagged in findings.items()
        if (found := flagged & is_checked).any()
    ]
    return list(filter(None, [*sentences, missing_codes_warning(data, ends)]))


def _leaks(data: Dataset, rows: Ints) -> Array:
    """Tell which columns alone give the label of these rows away."""
    y, width = data.y[rows], data.X.shape[1]
    _, classes, counts = np.unique(y, return_inverse=True, return_counts=True)
    # Of the n! / prod(n_c!) orders of the labels, k! sort them into ranges.
    log_chance = sum(map(lgamma, counts + 1)) + lgamma(len(counts) + 1) - lgamma(len(y) + 1)
    is_telling = len(y) >= _MIN_ROWS if data.is_numeric else log_chance < log(_CHANCE / width)
    if not is_telling:
        return np.zeros(width, bool)
    order = np.argsort(classes, kind="stable")
    rows, y, classes = rows[order], y[order], classes[order]
    leaks, step = np.zeros(width, bool), _BLOCK_CELLS // len(rows)
    for columns in (slice(start, start + step) for start in range(0, width, step)):
        X = np.asarray(data.X)[rows, columns].astype(float, copy=False)
        leaks[columns] = _track_the_number(X, y) if data.is_numeric else _tell_the_class(X, counts)
        leaks[columns] &= 2 * np.isnan(X).sum(axis=0) < len(X)
    for column in () if data.is_numeric else data.layout.categories:
        codes = np.asarray(data.X)[rows, column]
        codes, own = codes[codes >= 0], classes[codes >= 0]
        n_codes, n_pairs = len(np.unique(codes)), len(np.unique(codes * len(counts) + own))
        leaks[column] = n_pairs == n_codes <= len(codes) / 4 and 2 * len(codes) > len(rows)
    return leaks


def _track_the_number(X: Floats, y: Floats) -> Array:
    centred, target = _centred(X), y - y.mean()
    spread = np.einsum("ij,ij->j", centred, centred) * ((target**2) @ ~np.isnan(X))
    return (target @ centred) ** 2 > _LEAKED_VARIANCE * spread


def _tell_the_class(X: Floats, counts: Ints) -> Array:
    """Find the columns that the classes, in whose order `X` is, divide or all but explain."""
    starts, centred = np.cumsum(counts) - counts, _centred(X)
    lows, highs = np.fmin.reduceat(X, starts), np.fmax.reduceat(X, starts)
    are_divided = (np.sort(lows, axis=0)[1:] > np.sort(highs, axis=0)[:-1]).all(axis=0)
    between = (np.add.reduceat(centred, starts) ** 2 / counts[:, None]).sum(axis=0)
    return are_divided | (between > _LEAKED_VARIANCE * np.einsum("ij,ij->j", centred, centred))


def _centred(X: Floats) -> Floats:
    """Subtract each column's mean, and put zero for a missing cell."""
    is_known = ~np.isnan(X)
    means = np.sum(X, axis=0, where=is_known) / np.maximum(is_known.sum(axis=0), 1)
    return np.where(is_known, X - means, 0.0)
