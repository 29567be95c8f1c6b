"""Cut a table into blocks that fit the text of a page, at a size that can be read.

Widths are in ems and heights in lines, of 9-point type. The page is that of LaTeX's `article`,
345 by 550 points, which is narrower than most journals'.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil, inf
from typing import TypeAlias

from r2mkl.report.latex.text import width, wrapped
from r2mkl.report.table import Table

Cell: TypeAlias = list[str]  # its lines

PAGE_WIDTH, PAGE_LINES = 38.0, 45
_GUTTER = 0.9
_WIDEST = 13.0  # of a cell that is wrapped
# The widths at which labels and figures are wrapped, from the loosest to the tightest.
_WRAPPINGS = ((_WIDEST, _WIDEST), (10.0, 10.0), (7.0, 8.0), (4.0, 8.0))
_HEADING_LINES = 2
_BOLD_EXTRA = 0.04  # of a cell's width, for its first number
_RULES = 2  # the lines that a block's rules and the space under it take


@dataclass(frozen=True)
class Column:
    """A column's `heading` and `cells`, and the indices of those cells that are the `best`."""

    heading: Cell
    cells: Sequence[Cell]
    best: frozenset[int]
    is_label: bool

    @property
    def width(self) -> float:
        lines = [line for cell in (self.heading, *self.cells) for line in cell]
        return _GUTTER + max(map(width, lines), default=0) * (1 + _BOLD_EXTRA * bool(self.best))


@dataclass(frozen=True)
class Block:
    """Some `rows` of some of a table's `columns`, which include all of its labels."""

    columns: Sequence[Column]
    rows: Sequence[int]

    @property
    def heading_height(self) -> int:
        return max(len(column.heading) for column in self.columns)

    @property
    def height(self) -> int:
        return _RULES + self.heading_height + sum(map(self.height_of, self.rows))

    def height_of(self, row: int) -> int:
        return max(len(column.cells[row]) for column in self.columns)


def pages_of(table: Table, caption_lines: int) -> list[list[Block]]:
    """Give the blocks of each page. The first page also holds a caption of so many lines."""
    room = max(PAGE_LINES - caption_lines, PAGE_LINES // 4)
    pages: list[list[Block]] = [[]]
    for columns in _column_groups(table):
        for block in _down(Block(columns, range(len(table.rows))), room):
            height = sum(each.height for each in (*pages[-1], block))
            if pages[-1] and height > (room if len(pages) == 1 else PAGE_LINES):
                pages.append([])
            pages[-1].append(block)
    return pages


def _column_groups(table: Table) -> list[list[Column]]:
    """Wrap the cells only as tightly as it takes to split the table least."""
    indices = range(len(table.header))
    whole = [_column(table, index) for index in indices]
    if sum(column.width for column in whole) <= PAGE_WIDTH + _GUTTER:
        return [whole]
    choices = (
        _across([_column(table, at, labels if at < table.n_labels else figures) for at in indices])
        for labels, figures in _WRAPPINGS
    )
    return min(choices, key=len)


def _column(table: Table, index: int, wrap_at: float = inf) -> Column:
    is_label, heading = index < table.n_labels, table.in_words(table.header[index])
    texts = [row[index] for row in table.rows]
    texts = [table.in_words(text) if is_label else text.replace(" ± ", "±") for text in texts]
    best = frozenset(row for row, column in table.best if column == index)
    if wrap_at == inf:
        return Column([heading], [wrapped(text, inf) for text in texts], best, is_label)
    # The labels together must leave room for any one column of figures.
    most = (PAGE_WIDTH - _WIDEST - 1) / table.n_labels - _GUTTER if is_label else _WIDEST
    longest_word = max(map(width, " ".join([heading, *texts]).split()), default=0)
    limit = min(max(wrap_at, longest_word), most, _WIDEST)
    cells = [wrapped(text, limit) if is_label else _figures(text, limit) for text in texts]
    # A heading widens its column only for a whole word, or to keep to a few lines.
    needs = [longest_word, width(heading) / _HEADING_LINES]
    needs += [width(line) for cell in cells for line in cell]
    return Column(wrapped(heading, min(limit, max(needs))), cells, best, is_label)


def _figures(text: str, limit: float) -> Cell:
    """Put a published figure, which is in parentheses, under ours."""
    parts = text.replace(" (", "\n(").splitlines()
    return [line for part in parts for line in wrapped(part, limit)]


def _across(columns: Sequence[Column]) -> list[list[Column]]:
    """Share the columns of figures among the fewest groups that fit beside the labels."""
    labels = [column for column in columns if column.is_label]
    figures = [column for column in columns if not column.is_label]
    room = PAGE_WIDTH + _GUTTER - sum(column.width for column in labels)
    groups = _filled(figures, room, len(figures))
    # As even as they can be, so that no group is left with a lone column.
    even = _filled(figures, room, ceil(len(figures) / len(groups)))
    return [labels + group for group in (even if len(even) == len(groups) else groups)]


def _filled(columns: Sequence[Column], room: float, most: int) -> list[list[Column]]:
    groups: list[list[Column]] = [[]]
    for column in columns:
        is_too_wide = sum(each.width for each in (*groups[-1], column)) > room
        if groups[-1] and (is_too_wide or len(groups[-1]) == most):
            groups.append([])
        groups[-1].append(column)
    return groups


def _down(whole: Block, room: int) -> Iterator[Block]:
    """Cut the rows into about equal blocks of at most `room` lines. Empty rows are left out."""
    figures = [column for column in whole.columns if not column.is_label] or whole.columns
    rows = [row for row in whole.rows if any(column.cells[row] for column in figures)]
    whole = replace(whole, rows=rows or whole.rows)
    for_rows = max(room - _RULES - whole.heading_height, 1)
    n_lines = sum(map(whole.height_of, whole.rows))
    share = n_lines / max(ceil(n_lines / for_rows), 1)
    taken: list[int] = []
    for row in whole.rows:
        height = sum(map(whole.height_of, taken))
        if taken and (height >= share or height + whole.height_of(row) > for_rows):
            yield replace(whole, rows=taken)
            taken = []
        taken.append(row)
    yield replace(whole, rows=taken)
