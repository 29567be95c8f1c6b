"""Cells as the numbers and category codes that training gives them, then and later."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import quoted
from r2mkl.core.types import Floats
from r2mkl.datasets.tables.columns.schema import POOLED
from r2mkl.datasets.tables.columns.values import Unit, read_amounts, require_numbers
from r2mkl.datasets.tables.names import folded, matches
from r2mkl.datasets.tables.sheets.cells import DASH, Cells
from r2mkl.datasets.tables.sheets.numerals import number_text
from r2mkl.datasets.tables.sheets.sheet import Sheet

_UNSEEN = -1
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Coding:
    """The features to take from a sheet, each with its column, and how they become numbers."""

    columns: dict[str, int]
    categories: dict[str, list[str]] = field(default_factory=dict)
    units: dict[str, Unit] = field(default_factory=dict)


def recoded(sheet: Sheet, coding: Coding) -> Floats:
    """Return shape (rows, features), with NaN for gaps and codes for categories."""
    places, converted = list(coding.columns.values()), {}
    for position, (name, column) in enumerate(coding.columns.items()):
        if name in coding.categories:
            converted[position] = _codes(sheet, column, coding.categories[name])
        elif sheet.has_words[column]:
            amounts = read_amounts(sheet.cells[:, column], coding.units.get(name))
            if amounts and (name in coding.units or amounts[1][0] != "%"):
                converted[position] = amounts[0]
            else:
                require_numbers(sheet, [column])
    if places and not converted and (np.diff(places) == 1).all():  # which needs no copy
        return sheet.cells.numbers[:, places[0] : places[-1] + 1]
    values = sheet.cells.numbers[:, np.array(places, int)]
    for position, numbers in converted.items():
        values[:, position] = numbers
    return values


def _codes(sheet: Sheet, column: int, levels: Sequence[str]) -> Floats:
    cells = sheet.cells[:, column]
    texts, positions = cells.distinct()
    _refuse_lost_spellings(sheet, column, levels)
    otherwise = levels.index(POOLED) if POOLED in levels else _UNSEEN
    found = matches(texts, levels, partial(_loosely, decimal=cells.decimal))
    own = [otherwise if code is None else code for code in found]
    codes = np.array(own, float)[positions]
    # What the rows beside a cell hold must not decide whether "NA" or "-" is a category.
    is_level = np.isin(np.array(texts, str), np.array(levels, str))[positions]
    codes[(cells.kinds <= DASH) & ~is_level] = np.nan
    if unseen := sorted(cells[codes == _UNSEEN].distinct()[0]):
        message = "%s: in the column %r, %s did not occur in training, which had %s"
        _log.warning(message, sheet.path, sheet.names[column], quoted(unseen), quoted(levels))
    return codes


def _refuse_lost_spellings(sheet: Sheet, column: int, levels: Sequence[str]) -> None:
    """A frame's number 250.1 may have been written 250.10, which is another category."""
    if sheet.details["format"] != "data frame" or column in sheet.textual | sheet.categorical:
        return
    numbers = set(map(number_text, np.unique(sheet.cells.numbers[:, column]).tolist()))
    keys = _loosely(levels, sheet.cells.decimal)
    shared = {key for key, count in Counter(keys).items() if count > 1 and key in numbers}
    if alike := [level for level, key in zip(levels, keys, strict=True) if key in shared]:
        raise InputError(
            f"{sheet.path}: the column {sheet.names[column]!r} holds numbers, which cannot tell "
            f"the categories {quoted(alike)} apart; read it as text, with dtype=str"
        )


def _loosely(texts: Sequence[str], decimal: str) -> list[str]:
    """Spell texts without what a frame or a spreadsheet changes: 1.0 into 1, TRUE into True."""
    numbers = Cells.of_texts(texts, decimal).numbers.tolist()
    return [
        number_text(number) or folded(text) for text, number in zip(texts, numbers, strict=True)
    ]
