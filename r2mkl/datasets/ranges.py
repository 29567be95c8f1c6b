"""Values that lie far from the rest of their column: codes for missing cells, and other units."""

import logging
from collections.abc import Mapping

import numpy as np

from r2mkl.core.layout import Layout
from r2mkl.core.text import counted, some
from r2mkl.core.types import Array, Floats

_NINES = [10**digits - 1 for digits in range(2, 11)]
_LARGE_CODES = [
    *_NINES,
    *(code + fraction for code in _NINES[:4] for fraction in (0.9, 0.99)),
    *(777, 888, 997, 998, 7777, 8888, 9997, 9998, 999.25, 32767, 32768, 65535),
    *(2**31 - 1, 2**31, 1e20, 1e30, 1e99),
]
_CODES = np.array([*_LARGE_CODES, *(-code for code in _LARGE_CODES), -98, -88, -77, -66])
_MAX_NAMED = 20  # rows, for each column
_MAX_ROWS = 2000  # for the quartiles
_NARROW, _BLOCK_ROWS = 30, 4096
_NEAR, _FAR = 0.5, 2.0  # margins on either side of a range, in lengths of that range
_OTHER_UNIT = 8  # the least factor between typical sizes
_FALSE_ALARM = 1e-3  # the chance that rows like the training rows are taken to have other units
_log = logging.getLogger(__name__)


def extremes(X: Floats) -> Floats:
    """Return each column's lowest and highest value, in shape (2, columns)."""
    if X.shape[1] < _NARROW and len(X) > _BLOCK_ROWS:  # NumPy is slow across many short rows
        blocks = np.array_split(X, len(X) // _BLOCK_ROWS + 1)
        X = np.vstack([extremes(np.asfortranarray(block)) for block in blocks])
    return np.array([np.fmin.reduce(X), np.fmax.reduce(X)], float)


def column_ranges(X: Floats) -> dict[str, Floats]:
    """Describe each column of `X`, with NaN for one that has no values.

    `ranges` has shape (2, columns), for the lowest and highest value, `means` (columns,), and
    `sizes` (3, columns), for the quartiles of the absolute values that are not zero.
    """
    is_known = ~np.isnan(X)
    counts = is_known.sum(axis=0)
    return {
        "ranges": extremes(X),
        "means": X.sum(axis=0, dtype=float, where=is_known) / np.where(counts, counts, np.nan),
        "sizes": _size_quartiles(X),
    }


def far_outside(
    X: Floats, training: Mapping[str, Floats], layout: Layout, row_names: Array
) -> Array:
    """Tell which cells of `X` are unlike the `column_ranges` of training, and warn of them."""
    low, high = np.where(np.less(*training["ranges"]), training["ranges"], np.nan)

    def is_beyond(margin: float) -> Array:
        return (low - margin * (high - low) > X) | (high + margin * (high - low) < X)

    is_near = is_beyond(_NEAR)
    is_far = is_beyond(_FAR * max(np.log10(X.shape[1]), 1))  # among many, some tail is long
    is_far |= is_near & (2 * is_near.sum(axis=0) > (~np.isnan(X)).sum(axis=0))
    # A range such as 20,000 to 90,000 has -999 and 50 within its margin.
    is_negative = (X < 0) & (low >= 0)
    is_far[is_negative] |= are_codes(X[is_negative])
    is_far |= (high < 20 * low) & (X > 0) & (low / 30 > X)
    if "sizes" in training:
        is_far |= _has_other_unit(X, training["sizes"]) & ((X > 0) | (X < 0)) & (low < high)
    is_far[:, [*layout.categories, *layout.kernel_columns]] = False
    if columns := np.flatnonzero(is_far.any(axis=0)).tolist():
        found = (
            f"{layout.names[n]!r} in {_rows(row_names[is_far[:, n]])} is "
            f"{some(f'{x:.6g}' for x in X[is_far[:, n], n])}, against {low[n]:g} to {high[n]:g}"
            for n in columns
        )
        _log.warning(
            "%s values far outside those of training, or of another size, so do not rely on "
            "those predictions: %s. Check the units, the order of the columns and any codes for "
            "missing cells, which --missing names",
            counted(len(columns), "column") + (" has" if len(columns) == 1 else " have"),
            some(found, "; "),
        )
    return is_far


def as_in_training(X: Floats, training: Mapping[str, Floats], layout: Layout) -> Floats:
    """Give each column that was constant in training its one value, so that it has no effect."""
    low, high = training["ranges"]
    is_constant = low == high
    is_constant[layout.kernel_columns] = False
    differs = is_constant & ((low > X) | (low < X))
    return np.where(differs, low, X).astype(np.result_type(X, "f4")) if differs.any() else X


def are_codes(values: Floats) -> Array:
    """Tell which values are commonly used to mark a missing cell."""
    return np.isin(values, _CODES)


def _rows(names: Array) -> str:
    listed = ", ".join(map(repr, names[:_MAX_NAMED].tolist()))
    listed += ", ..." if len(names) > _MAX_NAMED else ""
    return f"row {listed}" if len(names) == 1 else f"{len(names):,} rows (rows {listed})"


def _has_other_unit(X: Floats, sizes: Floats) -> Array:
    """Tell which columns are of another typical size, with nearly all beyond one quartile."""
    lower, median, upper = _size_quartiles(X)
    is_smaller = (upper < sizes[0]) & (_OTHER_UNIT * median < sizes[1])
    is_larger = (lower > sizes[2]) & (median > _OTHER_UNIT * sizes[1])
    # By Hoeffding, three in four of n values fall where one in four should with p < exp(-0.55 n).
    ordered = np.sort(np.abs(X[:_MAX_ROWS]), axis=0)
    n_distinct = (np.diff(ordered, axis=0, prepend=0) > 0).sum(axis=0)
    is_sure = 0.55 * n_distinct > np.log(X.shape[1] / _FALSE_ALARM)
    # Fewer values will do, if even the largest is tiny: each is so with p < 1 / 100 or so.
    is_tiny = 20 * np.fmax.reduce(ordered) < sizes[0]
    is_tiny &= 4.4 * n_distinct > np.log(X.shape[1] / _FALSE_ALARM)
    return ((is_smaller | is_larger) & is_sure) | is_tiny


def _size_quartiles(X: Floats) -> Floats:
    sizes = np.abs(X[:: len(X) // _MAX_ROWS + 1], dtype=float)
    sizes[sizes == 0] = np.nan
    sizes.sort(axis=0)  # NaN goes last
    counts = (~np.isnan(sizes)).sum(axis=0)
    return np.take_along_axis(sizes, np.outer([1, 2, 3], counts) // 4, axis=0)
