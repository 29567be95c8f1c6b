"""Values such as -999, which may stand for a missing cell."""

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import option, some
from r2mkl.core.types import Array, Floats
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.ranges import are_codes, extremes

_SMALL_CODES = (-1, -7, -8, -9)  # which are codes only where nothing else is negative
_MIN_DISTINCT = 10  # values, to show that a column is never negative
_MANY_COLUMNS = 100  # among which some count is bound to be 99 or 999 by chance


def refuse_missing_codes(data: Dataset) -> None:
    """Stop at values such as -999, until the user says whether they are real."""
    if sentence := missing_codes_warning(data, extremes(np.asarray(data.X))):
        raise InputError(sentence)


def missing_codes_warning(data: Dataset, ends: Floats) -> str:
    """Name the codes in the columns, whose `extremes` are `ends`, and in a measured label."""
    is_checked, names = checked_columns(data), data.layout.names
    is_checked[list(data.layout.categories)] = False
    found = _missing_codes(np.asarray(data.X), np.where(is_checked, ends, np.nan))
    codes = {names[column]: code for column, code in found.items()}
    label, y = (data.schema or {}).get("label", "label"), data.y[:, None]
    is_measured = data.is_numeric and label not in data.as_is
    if is_measured and (in_label := _missing_codes(y, extremes(y))):
        codes[label] = in_label[0]
    if not codes:
        return ""
    listed = some(f"{code:.10g} in the column {name!r}" for name, code in codes.items())
    name, code = next(iter(codes.items()))
    return (
        f"{data.name} has {listed}, far from the other values. If that marks a missing cell, set "
        f"{option('missing', f'[{code:.10g}]', f'--missing={code:.10g}')}; if it is real, set "
        f"{option('as_is', f'[{name}]', f'--as-is {name}')}"
    )


def checked_columns(data: Dataset) -> Array:
    """Tell which columns are no kernel's, and not vouched for."""
    is_checked = ~data.layout.are_named(data.as_is)
    is_checked[data.layout.kernel_columns] = False
    return is_checked


def _missing_codes(X: Array, ends: Floats) -> dict[int, float]:
    """Find the columns that end in a code, apart from their other values."""
    is_suspect = are_codes(ends) | (np.isin(ends, _SMALL_CODES) & (ends[1] > _MIN_DISTINCT))
    found = {
        int(column): float(ends[end, column])
        for end, column in np.argwhere(is_suspect)[::-1]
        if _stands_apart(X[:, column].astype(float), ends[end, column], X.shape[1])
    }
    ordinary = {code for code in set(found.values()) if _is_ordinary_count(code, X)}
    return {column: found[column] for column in sorted(found) if found[column] not in ordinary}


def _stands_apart(values: Floats, code: float, n_columns: int) -> bool:
    is_small = code in _SMALL_CODES
    is_code = np.isin(values, _SMALL_CODES) if is_small else are_codes(values)
    # A code's neighbours, such as 998 beside 999, are codes too, but a 99 beside -999 may be real.
    is_code &= np.abs(values - code) <= abs(code) * (0.25 if code > 0 else 1)
    others = np.unique(values[~is_code & ~np.isnan(values)])
    if len(others) < 2:
        return False
    gap, is_repeated = np.abs(others - code).min(), np.count_nonzero(is_code) > 1
    if code < 0 <= others[0] and len(others) >= _MIN_DISTINCT:
        return bool(not is_small or (is_repeated and gap > 5 * np.median(np.diff(others[:10]))))
    is_near = gap < abs(code) * (0.1 if code > 0 else 0.5)
    if is_small or is_near or (code > 0 and _are_prices(others)):
        return False
    if code > 0 and not (is_repeated or (others % 1).any()):  # one high count may well be real
        is_beyond_tail = gap > max(2 * np.ptp(others), 10 * np.diff(others).max())
        return bool(code > 99 and n_columns < _MANY_COLUMNS and is_beyond_tail)
    return bool(gap > np.ptp(others))


def _are_prices(values: Floats) -> bool:
    """Whether most end in a nine, as 19.99 and 499 do."""
    return 2 * sum(f"{value:.6g}".endswith("9") for value in values[-100:]) > len(values[-100:])


def _is_ordinary_count(code: float, X: Array) -> bool:
    """Whether, in a wide table, a positive code is hardly commoner than a value just below it."""
    if code < 0 or X.shape[1] < _MANY_COLUMNS:
        return False
    return bool(np.count_nonzero(code == X) <= 3 * np.count_nonzero(code - 10 == X))
