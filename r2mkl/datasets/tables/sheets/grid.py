"""Find the table among rows that people typed: below any title, above any totals or notes."""

import logging
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted, option, quoted
from r2mkl.core.types import Floats, Ints
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheets.cells import EMPTY, NUMBER, WORD, Cells
from r2mkl.datasets.tables.sheets.content import Content
from r2mkl.datasets.tables.sheets.header import are_names, has_header, holds_names, with_header
from r2mkl.datasets.tables.sheets.sheet import Sheet, counting, numbered

_TOTAL = re.compile(r"(?i)((grand |sub)?total[se]?|sum(me|a)?|gesamt|mean|average):?")
_ROUNDING = 5e-3  # of a total
_LEAST_TERMS = 6  # in a total without a caption, lest it be chance
_LEAST_ROWS = 20  # below a line of their number, likewise
_KEEP_FOOTER = option("skip_footer", "0")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rows:
    """Rows of any lengths, none of them blank.

    Row i has `widths[i]` of the flat `cells` from `starts[i]` on, or `extents[i]` without the empty
    ones at its end. It is at `places[i]` in the file.
    """

    cells: Cells
    starts: Ints
    widths: Ints
    extents: Ints
    places: Ints

    @classmethod
    def between(cls, cells: Cells, bounds: Ints, places: Ints) -> Self:
        """Take the rows between `bounds`, which are the positions of spare empty cells."""
        is_filled, starts = cells.kinds != EMPTY, bounds[:-1] + 1
        run_ends = np.append(0, np.flatnonzero(is_filled[:-1] & ~is_filled[1:]) + 1)
        extents = run_ends[np.searchsorted(run_ends, bounds[1:], "right") - 1] - starts
        return cls(cells, starts, bounds[1:] - starts, extents, places)[extents > 0]

    def __getitem__(self, key: slice | np.ndarray) -> Self:
        parts = self.starts, self.widths, self.extents, self.places
        return type(self)(self.cells, *(part[key] for part in parts))

    def __len__(self) -> int:
        return len(self.starts)

    def row(self, number: int) -> Cells:
        return self.cells[self.starts[number] : self.starts[number] + self.extents[number]]

    def quoted(self) -> str:
        return quoted(" ".join(self.row(n).texts()).strip()[:60] for n in range(len(self)))


def find_table(content: Content, rows: Rows, details: Mapping[str, str], unit: str) -> Sheet:
    """Make a sheet of a file's `rows`, which messages count in `unit`s."""
    path, options, expected = content.path, content.options, content.expected
    rows = _without_margins(content, rows)
    lacks_corner = _lacks_corner(rows, options, expected)
    cells, places = _rectangle(rows, lacks_corner, unit), rows.places
    n_blank_after = max(int(rows.widths.min()) - cells.kinds.shape[1], 0)
    if options.skip_footer is None and _ends_in_totals(cells, place := f"{unit} {places[-1]}"):
        _log.warning(
            "%s: left out %s, which totals the others; %s keeps it", path, place, _KEEP_FOOTER
        )
        cells, places = cells[:-1], places[:-1]
    if options.transpose:
        cells, places, unit = cells.T, counting(cells.kinds.shape[1]), "column"
        if not (is_used := (cells.kinds != EMPTY).any(axis=1)).all():
            cells, places = cells[is_used], places[is_used]
    cells = cells.marking(options.missing)
    details = {**details, "decimal": cells.decimal}
    sheet = Sheet(path, numbered(cells.kinds.shape[1]), cells, places, details, unit)
    if options.is_named or (
        options.is_named is None and (lacks_corner or has_header(cells, expected))
    ):
        return with_header(sheet, options)
    return replace(sheet, has_header=False, n_blank_after=n_blank_after)


def _without_margins(content: Content, rows: Rows) -> Rows:
    path, options = content.path, content.options
    rows = rows[: max(len(rows) - (options.skip_footer or 0), 0)]
    if not len(rows):
        raise InputError("it has no rows")
    full = int(np.median(rows.extents[len(rows) // 2 :]))
    if options.skip is None and (n_title := _count_title_rows(rows, full, content.expected)):
        title, rows = rows[:n_title], rows[n_title:]
        _log.info("%s: skipped the title %s; %s changes that", path, title.quoted(), option("skip"))
    if options.skip_footer is None and (n_notes := _count_notes(rows, full)):
        rows, notes = rows[:-n_notes], rows[-n_notes:]
        _log.info("%s: skipped the footer %s; %s keeps it", path, notes.quoted(), _KEEP_FOOTER)
    return rows


def _count_title_rows(rows: Rows, full: int, expected: Collection[str]) -> int:
    """Count the rows above a table of `full` columns: its size, or those that are too short."""
    if rows.row(0).numbers[:2].tolist() == [len(rows) - 1, full - 1] and len(rows) > _LEAST_ROWS:
        return 1
    count, has_numbers = 0, False
    while count < len(rows) - 1 and rows.extents[count] < full:
        kinds, following = rows.row(count).kinds, rows.row(count + 1).kinds
        if len(kinds) == full - 1 and NUMBER in following:
            break  # a header without a name for the row names
        if np.count_nonzero(kinds != EMPTY) > max(full / 2, 2) and rows.widths[count] >= full:
            break
        count, has_numbers = count + 1, has_numbers or NUMBER in kinds
    # With numbers in them and no header below, they are more likely rows with cells missing.
    below = rows.row(count)
    might_be_data = has_numbers and NUMBER in below.kinds and not holds_names(below, expected)
    return 0 if might_be_data else count


def _count_notes(rows: Rows, full: int) -> int:
    """Count the last rows that are one phrase, on a line too short or below a blank one."""
    is_phrase = (rows.extents == 1) & (rows.cells.kinds[rows.starts] == WORD)
    count = int(np.argmin(is_phrase[::-1]))
    if full < 2 or not count:
        return 0
    is_apart = rows.places[-count] > rows.places[-count - 1] + 1
    return count if is_apart or rows.widths[-count:].max() < full else 0


def _lacks_corner(rows: Rows, options: Format, expected: Collection[str]) -> bool:
    """Whether the header is one cell short, as R writes it above row names."""
    if len(rows) < 2 or options.is_named is False or rows.widths[0] != rows.extents[1:].max() - 1:
        return False
    top, row_names = rows.row(0), rows.cells[rows.starts[1:]]
    if (rows.widths[1:] <= rows.widths[0]).any() or not are_names(row_names):
        return False
    if options.is_named or NUMBER not in top.kinds:
        return True
    return set(top.texts()) <= {*expected, *row_names.texts()}


def _rectangle(rows: Rows, lacks_corner: bool, unit: str) -> Cells:
    shift = np.zeros(len(rows), int)
    shift[0] = lacks_corner  # the spare cell before the header is the corner
    starts, widths, extents = rows.starts - shift, rows.widths + shift, rows.extents + shift
    if widths.min() < (width := extents.max()):
        lengths, counts = np.unique(widths, return_counts=True)
        usual = widths[np.isin(widths, lengths[counts == counts.max()])][0]
        row = np.flatnonzero((widths < usual) | (extents > usual))[0]
        raise InputError(
            f"{unit} {rows.places[row]}: {counted(widths[row], 'cell')}, where the others have "
            f"{usual}. Mend it, leave it out with {option('skip')} or {option('skip_footer')} if "
            f"it is no part of the table, or name the {option('separator')}"
        )
    windows = rows.cells.rearranged(lambda flat: sliding_window_view(flat, width, writeable=True))
    steps = np.diff(starts)
    are_even = len(steps) and steps.min() == steps.max()  # such rows need no copy
    return windows[starts[0] : starts[-1] + 1 : steps[0]] if are_even else windows[starts]


def _ends_in_totals(cells: Cells, place: str) -> bool:
    """Whether the last row, which is at `place`, adds up the rows above."""
    if len(cells) < 3:
        return False
    last, above = cells[-1], cells[:-1]
    first, columns = np.argmax(last.kinds != EMPTY), np.flatnonzero(last.kinds == NUMBER).tolist()

    def terms(column: int) -> Floats:
        return above.numbers[above.kinds[:, column] == NUMBER, column]

    def is_total(column: int, is_mean: bool = False) -> bool:
        stated = last.numbers[column] * (len(terms(column)) if is_mean else 1)
        return bool(np.isclose(stated, terms(column).sum(), rtol=_ROUNDING))

    (caption,) = last[[first]].texts()
    if not _TOTAL.fullmatch(caption) or caption in above[:, first].distinct()[0]:
        are_long = (np.count_nonzero(terms(column)) >= _LEAST_TERMS for column in columns)
        return all(map(is_total, columns)) and bool(sum(are_long) > 1)
    if any(is_total(n) or is_total(n, is_mean=True) for n in columns if last.numbers[n]):
        return True
    raise InputError(
        f"{place} begins with {caption!r}, like a row of totals; leave it out with "
        f"{option('skip_footer', '1')}, or keep it with {_KEEP_FOOTER}"
    )
