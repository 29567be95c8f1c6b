"""New cells as the numbers and category codes that training gave them."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import quoted
from r2mkl.core.types import Floats
from r2mkl.datasets.tables.columns.schema import POOLED, FileSchema
from r2mkl.datasets.tables.columns.values import numbers_of, read_amounts, require_numbers
from r2mkl.datasets.tables.names import folded
from r2mkl.datasets.tables.sheets.cells import DASH, WORD, Cells, number_text
from r2mkl.datasets.tables.sheets.sheet import Sheet

UNSEEN = -1
_log = logging.getLogger(__name__)


def recoded(sheet: Sheet, columns: Mapping[str, int], view: FileSchema) -> Floats:
    """Return shape (rows, columns), for some features of `view` and their places in `sheet`."""
    has_words, converted = (sheet.cells.kinds == WORD).any(axis=0), {}
    for name, column in columns.items():
        if name in view.categories:
            converted[column] = _codes(sheet, column, view.categories[name])
        elif has_words[column]:
            amounts = read_amounts(sheet.cells[:, column], view.units.get(name))
            if amounts and (name in view.units or amounts[1][0] != "%"):
                converted[column] = amounts[0]
            else:
                require_numbers(sheet, [column])
    return numbers_of(sheet, list(columns.values()), converted)


def _codes(sheet: Sheet, column: int, levels: Sequence[str]) -> Floats:
    cells = sheet.cells[:, column]
    texts, positions = cells.distinct()
    code_of = {level: code for code, level in enumerate(levels)}
    # A frame or a spreadsheet turns 1.0 into 1 and TRUE into True, which matters only if
    # training told such spellings apart.
    keys = _loosely(levels, cells.decimal)
    loose = {key: code for code, key in enumerate(keys)}
    if len(loose) < len(levels):
        loose = {}
        _refuse_lost_spellings(sheet, column, levels, keys)
    otherwise = code_of.get(POOLED, UNSEEN)
    own = [
        code_of.get(text, loose.get(key, otherwise))
        for text, key in zip(texts, _loosely(texts, cells.decimal), strict=True)
    ]
    codes = np.array(own, float)[positions]
    # What the rows beside a cell hold must not decide whether "NA" or "-" is a category.
    is_level = np.array([text in code_of for text in texts])[positions]
    codes[(cells.kinds <= DASH) & ~is_level] = np.nan
    if unseen := sorted(cells[codes == UNSEEN].distinct()[0]):
        message = "%s: in the column %r, %s did not occur in training, which had %s"
        _log.warning(message, sheet.path, sheet.names[column], quoted(unseen), quoted(levels))
    return codes


def _refuse_lost_spellings(
    sheet: Sheet, column: int, levels: Sequence[str], keys: Sequence[str]
) -> None:
    """A frame's number 250.1 may have been written 250.10, which is another category."""
    if sheet.details["format"] != "data frame" or column in sheet.textual:
        return
    numbers = set(map(number_text, np.unique(sheet.cells.numbers[:, column]).tolist()))
    alike = [
        a for a, key in zip(levels, keys, strict=True) if key in numbers and keys.count(key) > 1
    ]
    if alike and column not in sheet.categorical:
        raise InputError(
            f"{sheet.path}: the column {sheet.names[column]!r} holds numbers, which cannot tell "
            f"the categories {quoted(alike)} apart; read it as text, with dtype=str"
        )


def _loosely(texts: Sequence[str], decimal: str) -> list[str]:
    numbers = Cells.of_texts(texts, decimal).numbers.tolist()
    return [
        number_text(number) or folded(text) for text, number in zip(texts, numbers, strict=True)
    ]
