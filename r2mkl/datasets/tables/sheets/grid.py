"""Find the table among rows that people typed: below any title, above any totals."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted, quoted
from r2mkl.core.types import Ints
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheets.cells import EMPTY, NUMBER, WORD, Cells
from r2mkl.datasets.tables.sheets.header import are_names, has_header, holds_names, mostly_numbers
from r2mkl.datasets.tables.sheets.sheet import Sheet, counting, numbered
from r2mkl.datasets.tables.sheets.totals import without_totals
from r2mkl.datasets.tables.wording import IF_TURNED, option

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rows:
    """Rows of any lengths, none of them blank.

    Attributes
    ----------
    cells
        Of all rows, end to end.
    starts
        Where each row begins in `cells`.
    widths
        How many cells it has.
    extents
        How many without the empty ones at its end.
    places
        Where it is in the file.
    """

    cells: Cells
    starts: Ints
    widths: Ints
    extents: Ints
    places: Ints

    @classmethod
    def of(cls, cells: Cells, widths: Ints, places: Ints) -> Self:
        ends = np.cumsum(widths)
        filled = np.append(-1, np.flatnonzero(cells.kinds != EMPTY))
        extents = filled[np.searchsorted(filled, ends) - 1] + 1 - (ends - widths)
        return cls(cells, ends - widths, widths, extents, places)[extents > 0]

    def __getitem__(self, key: slice | np.ndarray) -> Self:
        parts = self.starts, self.widths, self.extents, self.places
        return type(self)(self.cells, *(part[key] for part in parts))

    def __len__(self) -> int:
        return len(self.starts)

    def row(self, number: int) -> Cells:
        return self.cells[self.starts[number] : self.starts[number] + self.extents[number]]


def find_table(
    path: str,
    rows: Rows,
    options: Format,
    expected: Collection[str],
    details: Mapping[str, str],
    unit: str = "line",
) -> Sheet:
    rows = rows[: max(len(rows) - (options.skip_footer or 0), 0)]
    if not len(rows):
        raise InputError("it has no rows")
    if options.skip is None and (n_title := _count_title_rows(rows, expected)):
        titles = quoted(" ".join(rows.row(n).texts()).strip()[:60] for n in range(n_title))
        _log.info("%s: skipped the title %s; %s changes that", path, titles, option("skip"))
        rows = rows[n_title:]
    lacks_corner = _lacks_corner(rows, options, expected)
    cells, places = _rectangle(rows, lacks_corner, unit), rows.places
    n_blank_after = int(rows.widths.min()) - cells.kinds.shape[1]
    if options.skip_footer is None:
        cells = without_totals(path, cells, f"{unit} {places[-1]}")
    if options.transpose:
        cells, places, unit = cells.T, counting(cells.kinds.shape[1]), "column"
        used = (cells.kinds != EMPTY).any(axis=1)
        cells, places = cells[used], places[used]
    cells = cells.marking(options.missing)
    details = {**details, "decimal": cells.decimal}
    sheet = Sheet(path, numbered(cells.kinds.shape[1]), cells, places[: len(cells)], details, unit)
    is_named = options.header
    if is_named is None:
        is_named = lacks_corner or has_header(cells, expected)
    if not is_named:
        return replace(sheet, has_header=False, n_blank_after=max(n_blank_after, 0))
    return _with_header(sheet, options)


def _count_title_rows(rows: Rows, expected: Collection[str]) -> int:
    """Count the rows at the top that begin with a word and are too short for the table."""
    full = int(np.median(rows.extents[len(rows) // 2 :]))
    count, has_numbers = 0, False
    while count < len(rows) - 1 and rows.extents[count] < full:
        kinds, following = rows.row(count).kinds, rows.row(count + 1).kinds
        filled = kinds[kinds != EMPTY]
        if filled[0] == NUMBER or (len(kinds) == full - 1 and NUMBER in following):
            break  # a row of data, or a header without a name for the row names
        if len(filled) > max(full / 2, 2) and rows.widths[count] >= full:
            break
        count, has_numbers = count + 1, has_numbers or NUMBER in filled
    # With numbers in them and no header below, they are more likely rows with cells missing.
    below = rows.row(count)
    might_be_data = has_numbers and NUMBER in below.kinds and not holds_names(below, expected)
    return 0 if might_be_data else count


def _lacks_corner(rows: Rows, options: Format, expected: Collection[str]) -> bool:
    """Whether the header is one cell short, as R writes it above row names."""
    if len(rows) < 2 or options.header is False or rows.widths[0] != rows.extents[1:].max() - 1:
        return False
    top, row_names = rows.row(0), rows.cells[rows.starts[1:]]
    if (rows.widths[1:] <= rows.widths[0]).any() or not are_names(row_names):
        return False
    is_known = set(top.texts()) <= {*expected, *row_names.texts()}
    return bool(options.header or is_known or NUMBER not in top.kinds)


def _rectangle(rows: Rows, lacks_corner: bool, unit: str) -> Cells:
    shift = np.zeros(len(rows), int)
    shift[0] = lacks_corner
    widths, extents = rows.widths + shift, rows.extents + shift
    if widths.min() < extents.max():
        lengths, counts = np.unique(widths, return_counts=True)
        usual = widths[np.isin(widths, lengths[counts == counts.max()])][0]
        row = np.flatnonzero((widths < usual) | (extents > usual))[0]
        raise InputError(
            f"{unit} {rows.places[row]}: {counted(widths[row], 'cell')}, where the others have "
            f"{usual}. Mend it, leave it out with {option('skip')} or {option('skip_footer')} if "
            f"it is no part of the table, or name the {option('separator')}"
        )
    cells = rows.cells[(rows.starts - shift)[:, None] + np.arange(extents.max())]
    return cells.emptied((0, 0)) if lacks_corner else cells


def _with_header(sheet: Sheet, options: Format) -> Sheet:
    names, cells = sheet.cells[0].texts(), sheet.cells[1:]
    is_used = (sheet.cells.kinds != EMPTY).any(axis=0)
    if not is_used.all():
        names, cells = [names[column] for column in np.flatnonzero(is_used)], cells[:, is_used]
    if len(cells) > 2:
        tops = cells.kinds[0, (cells.kinds[1:] != WORD).all(axis=0) & mostly_numbers(cells[1:])]
        # One word in a row that is otherwise full is a stray, which is reported with its column.
        least_words = 1 if 2 * np.count_nonzero(cells.kinds[0] == EMPTY) > len(names) else 2
        if NUMBER not in tops and np.count_nonzero(tops == WORD) >= least_words:
            raise InputError(
                f"{sheet.place(0)} and {sheet.place(1)} both look like headers. Remove a row of "
                f"units, or leave out the upper one with {option('skip', str(sheet.places[0]))}"
                + f"; {IF_TURNED}"
                * (not options.transpose)
            )
    is_corner = names[0] in ("", "Unnamed: 0") or (options.transpose and are_names(cells[:, 0]))
    if unnamed := [str(n) for n, name in enumerate(names, 1) if not name and n > 1]:
        _log.warning("%s: the columns %s have no name but that", sheet.path, quoted(unnamed))
    names = [name or str(number) for number, name in enumerate(names, 1)]
    return replace(
        sheet, names=names, cells=cells, places=sheet.places[1:], has_row_names=is_corner
    )
