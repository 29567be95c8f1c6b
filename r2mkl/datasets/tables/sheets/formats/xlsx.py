"""Excel workbooks. A formula gives the value that was saved with it."""

import io
import warnings
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from r2mkl.core import limits
from r2mkl.core.errors import InputError, suspecting_damage, unknown
from r2mkl.core.text import option, quoted
from r2mkl.datasets.tables.names import folded
from r2mkl.datasets.tables.sheets.cells import Cells, as_arrow
from r2mkl.datasets.tables.sheets.content import Content, require_room
from r2mkl.datasets.tables.sheets.grid import Rows, find_table
from r2mkl.datasets.tables.sheets.numerals import Notation, number_text
from r2mkl.datasets.tables.sheets.sheet import Sheet

_ROWS_CONSULTED = 100  # to tell a table, and between checks of the memory


def read(content: Content) -> Sheet:
    from openpyxl import load_workbook

    with suspecting_damage(), warnings.catch_warnings(action="ignore"):  # which are of styles
        book = load_workbook(io.BytesIO(content.read()), read_only=True, data_only=True)
        sheet = _choose(content, {each.title: each for each in book.worksheets})
        n_skipped = content.options.skip or 0
        rows = {n: row for n, row in enumerate(_rows(sheet), 1) if row and n > n_skipped}
    left = min((next(n for n, v in enumerate(row) if v != "") for row in rows.values()), default=0)
    right = max(map(len, rows.values()), default=0) + 1  # with a spare cell after each row
    require_room(len(rows) * (right - left))
    values = ["", *chain(*(row[left:] + [""] * (right - len(row)) for row in rows.values()))]
    words = as_arrow([value for value in values if isinstance(value, str)])
    mark = (notation := Notation.of(words, content.options.decimal)).decimal
    texts = [number_text(v).replace(".", mark) if isinstance(v, float) else str(v) for v in values]
    bounds, places = np.arange(0, len(texts), right - left), np.array(list(rows), int)
    found = Rows.between(Cells.of_texts(texts, notation), bounds, places)
    return find_table(content, found, {"format": "xlsx", "sheet": sheet.title}, "row")


def _choose(content: Content, sheets: dict[str, Any]) -> Any:
    if (wanted := content.options.sheet) is not None:
        by_key = {str(number): sheet for number, sheet in enumerate(sheets.values(), 1)}
        by_key |= {folded(title): sheet for title, sheet in sheets.items()}
        if folded(str(wanted)) not in by_key:
            raise InputError(unknown("sheet", str(wanted), sheets))
        return by_key[folded(str(wanted))]
    tables = [sheet for sheet in sheets.values() if len(sheets) == 1 or _holds_a_table(sheet)]
    if len(tables) != 1:
        raise InputError(f"it has the sheets {quoted(sheets)}; choose one with {option('sheet')}")
    if len(sheets) > 1:
        content.note(f"read the sheet {tables[0].title!r}, since no other holds a table")
    return tables[0]


def _holds_a_table(sheet: Any) -> bool:
    return sum(len(row) - row.count("") > 1 for row in islice(_rows(sheet), _ROWS_CONSULTED)) > 2


def _rows(sheet: Any) -> Iterator[list[Any]]:
    """Yield every row, without the empty cells at its end."""
    sheet.reset_dimensions()  # some programs store wrong ones
    n_cells = 0
    for place, values in enumerate(sheet.iter_rows(values_only=True), 1):
        row = ["" if value is None else value for value in values]
        while row and row[-1] == "":
            row.pop()
        n_cells += len(row)  # one cell far to the right stands for thousands
        if place > limits.SHEET_ROWS:
            raise InputError(f"it has a row beyond {limits.SHEET_ROWS:,}; save it as CSV")
        if place % _ROWS_CONSULTED == 0:
            require_room(n_cells)
        yield row
