"""What would make a result misleading: codes for missing values, and leaks of the label."""

from math import lgamma, log

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted, quoted, some
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.ranges import extremes, missing_codes
from r2mkl.datasets.tables.wording import option

_MIN_ROWS = 10  # for a correlation to mean anything
_SAMPLED_ROWS, _SAMPLED_CELLS = (300, 5000), 2**20  # that are searched for leaks
_BLOCK_CELLS = 2**18
_LEAKED_VARIANCE = 0.98
_CHANCE = 0.01  # of a false alarm about a leak, over all columns


def refuse_missing_codes(data: Dataset) -> None:
    """Stop at values such as -999, until the user says whether they are real."""
    if sentence := _missing_codes(data, extremes(np.asarray(data.X))):
        raise InputError(sentence)


def column_warnings(data: Dataset) -> list[str]:
    """Return a sentence for each kind of suspect column. Only training rows show a leak."""
    rows = np.arange(len(data.y)) if data.is_test is None else np.flatnonzero(~data.is_test)
    names, is_checked = np.array(data.layout.names, object), _is_checked(data)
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
    return list(filter(None, [*sentences, _missing_codes(data, ends)]))


def _is_checked(data: Dataset) -> Array:
    """Tell which columns are no kernel's, and not vouched for."""
    is_checked = ~data.layout.are_named((data.schema or {}).get("as_is", ()))
    is_checked[data.layout.kernel_columns] = False
    return is_checked


def _missing_codes(data: Dataset, ends: Floats) -> str:
    is_checked, schema = _is_checked(data), data.schema or {}
    is_checked[list(data.layout.categories)] = False
    found = missing_codes(np.asarray(data.X), ends)
    codes = {data.layout.names[n]: code for n, code in found.items() if is_checked[n]}
    y = data.y[:, None]
    is_measured = data.is_numeric and schema and schema["label"] not in schema["as_is"]
    if is_measured and (in_label := missing_codes(y, extremes(y))):
        codes[schema["label"]] = in_label[0]
    if not codes:
        return ""
    listed = some(f"{code:.10g} in the column {name!r}" for name, code in codes.items())
    name, code = next(iter(codes.items()))
    return (
        f"{data.name} has {listed}, far from the other values. If that marks a missing cell, set "
        f"{option('missing', f'[{code:.10g}]', f'--missing={code:.10g}')}; if it is real, set "
        f"{option('as_is', f'[{name}]', f'--as-is {name}')}"
    )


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
