"""Excel workbooks. A formula gives the value that was saved with it."""

import io
import logging
import warnings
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

_ROWS_CONSULTED = 100
_CELLS_BETWEEN_CHECKS = 1_000_000
_log = logging.getLogger(__name__)


def recognises(content: Content) -> bool:
    return "xl/workbook.xml" in content.members


def read(content: Content) -> Sheet:
    from openpyxl import load_workbook

    # The warnings are of styles.
    with suspecting_damage(), warnings.catch_warnings(action="ignore", category=UserWarning):
        book = load_workbook(io.BytesIO(content.read()), read_only=True, data_only=True)
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        title = _choose(content.path, sheets, content.options.sheet)
        rows = _filled_rows(sheets[title])
    rows = {place: row for place, row in rows.items() if place > (content.options.skip or 0)}
    cells = _as_rows(rows, content.options.decimal)
    return find_table(content, cells, {"format": "xlsx", "sheet": title}, "row")


def _choose(path: str, sheets: dict[str, Any], wanted: str | int | None) -> str:
    if wanted is not None:
        titles = {str(number): title for number, title in enumerate(sheets, 1)}
        titles |= {folded(title): title for title in sheets}
        if folded(str(wanted)) not in titles:
            raise InputError(unknown("sheet", str(wanted), sheets))
        return titles[folded(str(wanted))]
    if len(sheets) == 1:
        return next(iter(sheets))
    tables = [title for title, sheet in sheets.items() if _holds_a_table(sheet)]
    if len(tables) != 1:
        raise InputError(f"it has the sheets {quoted(sheets)}; choose one with {option('sheet')}")
    _log.info("%s: read the sheet %r, since no other holds a table", path, tables[0])
    return tables[0]


def _holds_a_table(sheet: Any) -> bool:
    rows = _filled_rows(sheet, _ROWS_CONSULTED).values()
    return sum(len(row) - row.count(None) > 1 for row in rows) > 2


def _filled_rows(sheet: Any, limit: int | None = None) -> dict[int, list[Any]]:
    """Return the rows that are not blank, by number, without the empty cells at their ends."""
    sheet.reset_dimensions()  # some programs store wrong ones
    rows, n_cells, n_allowed = {}, 0, _CELLS_BETWEEN_CHECKS
    for place, values in enumerate(islice(sheet.iter_rows(values_only=True), limit), 1):
        if place > limits.SHEET_ROWS:
            raise InputError(f"it has a row beyond {limits.SHEET_ROWS:,}; save it as CSV")
        if filled := [column for column, value in enumerate(values) if value is not None]:
            rows[place] = list(values[: filled[-1] + 1])
            n_cells += filled[-1] + 1  # one cell far to the right stands for thousands
        if n_cells > n_allowed:
            require_room(n_cells)
            n_allowed += _CELLS_BETWEEN_CHECKS
    return rows


def _as_rows(rows: dict[int, list[Any]], decimal: str | None) -> Rows:
    left = min(
        (next(n for n, v in enumerate(row) if v is not None) for row in rows.values()), default=0
    )
    right = max(map(len, rows.values()), default=0) + 1  # with a spare cell after each row
    require_room(len(rows) * (right - left))
    padded = (row[left:] + [None] * (right - len(row)) for row in rows.values())
    values = [None, *chain.from_iterable(padded)]
    notation = Notation.of(as_arrow([v for v in values if isinstance(v, str)]), decimal)
    cells = Cells.of_texts([_text(value, notation.decimal) for value in values], notation)
    return Rows.between(cells, np.arange(0, len(values), right - left), np.array(list(rows), int))


def _text(value: object, decimal: str) -> str:
    if isinstance(value, float):
        return number_text(value).replace(".", decimal)
    return "" if value is None else str(value)
