"""From an array or a data frame to numbers: categories become codes, and gaps NaN."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy.sparse import issparse
from sklearn.utils import check_array

from r2mkl.core.errors import InputError
from r2mkl.core.types import Array, Floats, Ints

# Kinds of column, as pandas infers them.
_TEXT = ("string", "bytes", "mixed", "mixed-integer")
_LEVELS = ("categorical", "interval", "time")
_DATES = ("datetime64", "datetime", "date")
_DURATIONS = ("timedelta64", "timedelta")
_FEW_WORDS, _MANY_NUMBERS = 3, 20  # distinct ones: such a column is no category


def as_table(X: Any) -> Any:
    """Return a data frame as it is, and anything else as an array of two axes and any type."""
    if isinstance(X, pd.DataFrame):
        return X
    if not issparse(X) and np.asarray(X).dtype.kind in "US":  # NumPy turns mixed lists into text
        X = np.array(X, dtype=object)
    return check_array(X, dtype=None, ensure_all_finite=False, input_name="X")


@dataclass(frozen=True)
class Categories:
    """The `levels` of each categorical column, as text, by the column's index."""

    levels: dict[int, Array]

    @classmethod
    def of(cls, table: Any, named: Ints | Sequence[int]) -> Self:
        """Find the levels of the `named` columns, and of all that hold text or categories."""
        columns = set(map(int, named))
        others = set(_other_than_numbers(table)) - columns
        columns |= {index for index in sorted(others) if _holds_categories(_column(table, index))}
        return cls({index: np.unique(_factorised(_column(table, index))[1]) for index in columns})

    def cells(self, table: Any) -> Floats:
        """Return the table as float64. A level becomes its index, or -1 if it is new."""
        special = sorted({*self.levels, *_other_than_numbers(table)})
        if special:
            plain = np.setdiff1d(np.arange(table.shape[1]), special)
            cells = np.empty(table.shape)
            cells[:, plain] = np.asarray(table.take(plain, axis=1), dtype=np.float64)
            for index in special:
                column, levels = _column(table, index), self.levels.get(index)
                cells[:, index] = _numbers(column) if levels is None else _codes(column, levels)
            table = cells
        return check_array(table, dtype=np.float64, ensure_all_finite="allow-nan", input_name="X")


def _other_than_numbers(table: Any) -> list[int]:
    """The columns whose type is not one of NumPy's for numbers."""
    if isinstance(table, np.ndarray):
        return [] if table.dtype.kind in "biuf" else list(range(table.shape[1]))
    return [
        index
        for index, dtype in enumerate(table.dtypes)
        if not (isinstance(dtype, np.dtype) and dtype.kind in "biufc")
    ]


def _column(table: Any, index: int) -> pd.Series:
    if isinstance(table, np.ndarray):
        return pd.Series(table[:, index], name=index)
    return table.iloc[:, index]


def _holds_categories(column: pd.Series) -> bool:
    """Text does, unless all of it reads as numbers and some have fractions: those are measured."""
    kind = infer_dtype(column)
    if kind not in _TEXT or not any(isinstance(cell, str | bytes) for cell in column):
        return kind in _LEVELS
    distinct = column.dropna().drop_duplicates().astype(object)
    numbers = pd.to_numeric(distinct, errors="coerce")
    words = distinct[numbers.isna().to_numpy()].tolist()
    if 0 < len(words) <= _FEW_WORDS and numbers.count() >= _MANY_NUMBERS:
        raise InputError(
            f"column {column.name!r} holds numbers, and also {words[0]!r}; replace that by NaN if "
            "it is a gap, or name the column in `categorical`"
        )
    return bool(words or (numbers % 1 == 0).all())


def _factorised(column: pd.Series) -> tuple[Ints, Array]:
    """Return each cell's index among the distinct values, or -1 for a gap, and their names."""
    codes, values = pd.factorize(column)
    return codes, np.array([_level_name(value) for value in values], dtype=str)


def _level_name(value: object) -> str:
    """1, 1.0 and "1" are one level, since a gap or a word in a file changes its column's type."""
    if isinstance(value, Real) and not isinstance(value, bool) and float(value).is_integer():
        return str(int(np.asarray(value)))
    return str(value)


def _codes(column: pd.Series, levels: Array) -> Floats:
    codes, names = _factorised(column)
    return np.append(pd.Index(levels).get_indexer(names), np.nan)[codes]


def _numbers(column: pd.Series) -> Floats:
    """Dates and durations count seconds."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    kind = infer_dtype(column)
    if kind in _DATES:
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if kind in _DATES + _DURATIONS:
        column = pd.to_timedelta(column).dt.total_seconds()
    try:
        return column.astype(object).where(column.notna(), np.nan).to_numpy(np.float64)
    except ValueError as error:
        raise InputError(f"column {column.name!r} held numbers in training, but {error}") from None
