"""CSV in which a spreadsheet finds no formula.

A text that starts like a formula gets a leading apostrophe. So does one that has only apostrophes
before such a start, which lets `unguarded` tell the two apart.
"""

import csv
import re
from collections.abc import Callable
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

_FORMULA = re.compile(r"'*\s*[=+\-@].", re.DOTALL)  # a lone sign, a common label, is harmless
_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def csv_text(frame: pd.DataFrame, float_format: str | None = None) -> str:
    """Write `frame` with its header and without its index. Numbers stay as they are."""
    frame = _with_texts_changed(frame, _guarded)
    text = frame.to_csv(index=False, lineterminator="\n", float_format=float_format)
    if "\r" not in text:
        return text
    # Before Python 3.13 the writer leaves a carriage return unquoted, and it would end the row.
    return frame.to_csv(
        index=False, lineterminator="\n", float_format=float_format, quoting=csv.QUOTE_ALL
    )


def unguarded(frame: pd.DataFrame) -> pd.DataFrame:
    """Restore the texts of a frame that was read from `csv_text`."""
    return _with_texts_changed(frame, _restored)


def _guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _restored(text: str) -> str:
    return text.removeprefix("'") if _FORMULA.match(text) else text


def _with_texts_changed(frame: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    def changed(cell: Any) -> Any:
        return change(cell) if isinstance(cell, str) else cell

    frame = frame.rename(columns=changed)
    for at, (_, cells) in enumerate(frame.items()):
        if not is_numeric_dtype(cells) and any(
            isinstance(cell, str) and change(cell) != cell for cell in cells.unique()
        ):
            frame.isetitem(at, cells.map(changed))
    return frame
