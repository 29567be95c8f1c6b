"""The values of one column: text as it was written, numbers, or amounts of money."""

import re
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted, option
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.datasets.tables.sheets.cells import DASH, NUMBER, WORD, Cells
from r2mkl.datasets.tables.sheets.numerals import two_ways
from r2mkl.datasets.tables.sheets.sheet import Sheet

Unit: TypeAlias = tuple[str, str]  # a symbol such as $, and the decimal mark that goes with it

TWO_WAYS = re.compile(two_ways(".,"))
INFINITY = re.compile(r"(?i)[-+]?(inf(inity)?|∞)")
SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#{3,}")
_SYMBOL = re.compile(r"\s*([A-Z]{0,2}[$£¥\u20a0-\u20bf]|USD|EUR|GBP|CHF|JPY|CNY|INR|kr\.?|zł|%)\s*")


def is_known(column: Cells) -> Array:
    """Tell which cells are not missing. A dash is missing among numbers only."""
    are_numbers = WORD not in column.kinds and NUMBER in column.kinds
    return column.kinds > DASH if are_numbers else column.kinds >= DASH


def coded(column: Cells) -> tuple[list[str], Ints]:
    """Return the distinct texts as written, and each cell's position among them; -1 if missing."""
    known, codes = is_known(column), np.full(len(column), -1)
    texts, codes[known] = column[known].distinct()
    return texts, codes


def plain_spelling(text: str) -> str:
    """Return `1` for `+1` and `1.0`. The zeros of `007` and `1.10` may be part of a code."""
    found = re.fullmatch(r"\+?(-?\d+)([.,]0*)?", text)
    return found[1] if found else text


def read_amounts(column: Cells, unit: Unit | None = None) -> tuple[Floats, Unit] | None:
    """Read a column such as $45,146 or 12%, if its words are amounts in one unit, or in `unit`."""
    is_word = column.kinds == WORD
    texts, codes = column[is_word].distinct()
    if unit is None:
        found = _SYMBOL.search(texts[0]) if texts else None
        if not found or len(codes) <= np.count_nonzero(column.kinds == NUMBER):
            return None
    symbol = unit[0] if unit else _SYMBOL.findall(texts[0])[0]
    if any(_SYMBOL.findall(text) != [symbol] for text in texts):
        return None
    # Accountants put a negative amount in brackets.
    bare = [re.sub(r"^\((.*)\)$", r"-\1", _SYMBOL.sub("", text)) for text in texts]
    for decimal in [unit[1]] if unit else [column.decimal, ",", "."]:
        if ((amounts := Cells.of_texts(bare, decimal)).kinds != WORD).all():
            numbers = column.numbers.copy()
            numbers[is_word] = amounts.numbers[codes]
            return numbers, (symbol, decimal)
    return None


def require_numbers(sheet: Sheet, columns: Sequence[int], otherwise: str = "") -> None:
    """Refuse the first word in these columns. `otherwise` ends the remedies that are offered."""
    is_word = sheet.cells.kinds[:, columns] == WORD
    if not is_word.any():
        return
    row, position = np.argwhere(is_word)[0]
    (text,) = sheet.cells[[row], columns[position]].texts()
    remedy = f"list it under {option('missing')} if it marks a missing value"
    if TWO_WAYS.fullmatch(text):
        problem = "may have a thousands separator or a decimal mark"
        remedy = f"name the decimal mark with {option('decimal')}"
    elif re.fullmatch(r"[-+]?\d*[.,][\d.,]+", text):
        problem = f"is not a number with the decimal mark {sheet.cells.decimal!r}"
        remedy = f"name the decimal mark with {option('decimal')}"
    elif SPREADSHEET_ERROR.fullmatch(text):
        problem = "is a spreadsheet's error"
    else:
        problem = "is infinite" if INFINITY.fullmatch(text) else "is not a finite number"
    if n_more := int(is_word[:, position].sum()) - 1:
        problem += f" (and {counted(n_more, 'more cell')} there)"
    elif row == 0 and sheet.has_header and not TWO_WAYS.fullmatch(text):
        remedy += f", or set {option('header_rows', '2')} if that row holds units"
    place = sheet.place(row, columns[position])
    raise InputError(f"{sheet.path}: {place}: {text!r} {problem}. Mend it, or {remedy}{otherwise}")
