"""Columns of numbers that only count the rows.

A setting such as a dose also runs in even steps, and a file may be sorted by a measurement. So
unless a column is plainly a counter, it passes for one only where it would give the labels away.
"""

from math import factorial

import numpy as np

from r2mkl.core.types import Array, Floats
from r2mkl.datasets.screening.columns import MAX_ROWS, NAMES_ROWS, Column, Meaning

MIN_COUNTED = 8  # rows, for their order to mean anything
_FALSE_ALARM = 1e-4  # the chance that a measurement passes for shuffled row numbers
_FEW_CHANGES = 0.2  # of the class from one row to the next, in units of what chance gives


def counts_rows(column: Column, y: Array) -> bool:
    """Whether its numbers run in steps, or are whole and distinct as no measurement would be."""
    meaning, examined = column.meaning, np.argsort(column.table.places[:MAX_ROWS], kind="stable")
    rows = examined[np.isfinite(column.numbers(examined))]
    if meaning is Meaning.QUANTITY or len(rows) < max(MIN_COUNTED, len(examined) / 2):
        return False
    numbers = column.numbers(rows)
    steps, gaps = np.diff(numbers), np.diff(np.unique(numbers))
    step, are_whole = np.median(steps), not (numbers % 1).any()
    is_usual_step = np.isclose(steps, step, rtol=1e-3, atol=0) & (steps != 0)
    if is_usual_step.mean() > 0.9 and len(gaps) >= len(numbers) / 4:  # it may start again
        is_plain = are_whole and (abs(step) == 1 or y.dtype.kind != "f")
    elif len(gaps) < len(steps) or not are_whole:
        return False
    elif meaning in NAMES_ROWS or _is_too_dense(gaps):
        is_plain = True
    elif _is_sorted(steps, len(column.table.names)):
        is_plain = False
    else:
        return False
    if meaning in NAMES_ROWS or (is_plain and meaning is not Meaning.TIME):
        return True
    if y.dtype.kind == "f" and meaning is Meaning.TIME:  # a series may well rise throughout
        return False
    return _are_in_order(y[rows]) or _are_in_order(y[rows[np.argsort(numbers)]])


def _is_too_dense(gaps: Floats) -> bool:
    """Whether a measurement would have tied, as it does once for two neighbouring values."""
    return bool((2 / 3) ** np.count_nonzero(gaps == gaps.min()) < _FALSE_ALARM)


def _is_sorted(steps: Floats, n_columns: int) -> bool:
    """Whether values are in strict order, beyond the chance of 2 in n! that each column has."""
    by_chance = 2 * n_columns / factorial(min(len(steps) + 1, 20))
    return bool((steps > 0).all() or (steps < 0).all()) and by_chance < 10 * _FALSE_ALARM


def _are_in_order(y: Array) -> bool:
    """Whether numbers are sorted, or classes lie in long runs."""
    if y.dtype.kind == "f":
        return bool((np.diff(y) >= 0).all() or (np.diff(y) <= 0).all())
    shares = np.unique(y, return_counts=True)[1] / len(y)
    n_spare_changes = np.count_nonzero(y[1:] != y[:-1]) - (len(shares) - 1)
    return bool(n_spare_changes <= _FEW_CHANGES * len(y) * (1 - shares @ shares))
