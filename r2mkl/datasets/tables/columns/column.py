"""One column of a sheet: its text as it was written, its numbers, or its amounts of money."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted, option
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.datasets.screening import columns as screening
from r2mkl.datasets.tables.columns.schema import Unit
from r2mkl.datasets.tables.sheets.cells import DASH, NUMBER, WORD, Cells
from r2mkl.datasets.tables.sheets.numerals import two_ways
from r2mkl.datasets.tables.sheets.sheet import Sheet

TWO_WAYS = re.compile(two_ways(".,"))
INFINITY = re.compile(r"(?i)[-+]?(inf(inity)?|∞)")
SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#{3,}")
_SYMBOL = re.compile(r"\s*([A-Z]{0,2}[$£¥\u20a0-\u20bf]|USD|EUR|GBP|CHF|JPY|CNY|INR|kr\.?|zł|%)\s*")
_FAULTS = {  # of a word among numbers
    TWO_WAYS: "may have a thousands separator or a decimal mark",
    re.compile(r"[-+]?\d*[.,][\d.,]+"): "is not a number with the decimal mark {decimal!r}",
    SPREADSHEET_ERROR: "is a spreadsheet's error",
    INFINITY: "is infinite",
    re.compile(r"(?s).*"): "is not a finite number",
}


@dataclass(frozen=True)
class Column(screening.Column):
    """A sheet, and a position in it."""

    table: Sheet

    @cached_property
    def cells(self) -> Cells:
        return self.table.cells[:, self.position]

    @cached_property
    def coded(self) -> tuple[list[str], Ints]:
        """The distinct texts as written, and each cell's position among them; -1 if missing."""
        return _coded(self.cells)

    @property
    def is_categorical(self) -> bool:
        return self.position in self.table.categorical

    def categories(self, rows: Ints) -> tuple[list[str], Ints] | None:
        return _coded(self.cells[rows]) if WORD in self.cells.kinds[rows] else None

    def rows(self, chosen: Ints) -> Self:
        table = self.table.rows(chosen)
        return self if table is self.table else replace(self, table=table)

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.table.path}: {self.table.place(row, self.position)}: {problem}")

    def amounts(self, unit: Unit | None = None) -> tuple[Floats, Unit] | None:
        """Read words such as $45,146 or 12%, if they are amounts in one unit, or in `unit`."""
        is_word = self.cells.kinds == WORD
        if unit is None and is_word.sum() <= np.count_nonzero(self.cells.kinds == NUMBER):
            return None
        texts, codes = self.cells[is_word].distinct()
        symbols = [unit[0]] if unit else _SYMBOL.findall(texts[0])
        if len(symbols) != 1 or any(_SYMBOL.findall(text) != symbols for text in texts):
            return None
        # Accountants put a negative amount in brackets.
        bare = [re.sub(r"^\((.*)\)$", r"-\1", _SYMBOL.sub("", text)) for text in texts]
        for decimal in [unit[1]] if unit else [self.cells.decimal, ",", "."]:
            if ((amounts := Cells.of_texts(bare, decimal)).kinds != WORD).all():
                numbers = self.cells.numbers.copy()
                numbers[is_word] = amounts.numbers[codes]
                return numbers, (symbols[0], decimal)
        return None

    def require_numbers(self, otherwise: str = "") -> None:
        """Refuse the first word. `otherwise` ends the remedies that are offered."""
        if not len(rows := np.flatnonzero(self.cells.kinds == WORD)):
            return
        (text,) = self.cells[rows[:1]].texts()
        fault = next(fault for pattern, fault in _FAULTS.items() if pattern.fullmatch(text))
        problem = f"{text!r} {fault.format(decimal=self.cells.decimal)}"
        if len(rows) > 1:
            problem += f" (and {counted(len(rows) - 1, 'more cell')} there)"
        remedy = f"list it under {option('missing')} if it marks a missing value"
        if "decimal mark" in fault:
            remedy = f"name the decimal mark with {option('decimal')}"
        elif rows[-1] == 0 and self.table.has_header:
            remedy += f", or set {option('header_rows', '2')} if that row holds units"
        raise self.error(rows[0], f"{problem}. Mend it, or {remedy}{otherwise}")


def are_known(cells: Cells) -> Array:
    """Tell which cells of a column are not missing. A dash is missing among numbers only."""
    return cells.kinds > DASH if cells.kinds.max(initial=0) == NUMBER else cells.kinds >= DASH


def _coded(cells: Cells) -> tuple[list[str], Ints]:
    if (is_known := are_known(cells)).all():
        return cells.distinct()
    codes = np.full(len(cells), -1)
    texts, codes[is_known] = cells[is_known].distinct()
    return texts, codes
