"""A table as one file holds it, before any column has a role."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.text import printable
from r2mkl.core.types import Floats, Ints
from r2mkl.datasets.tables.names import folded
from r2mkl.datasets.tables.sheets.cells import EMPTY, WORD, Cells


@dataclass(frozen=True, eq=False)
class Sheet:
    """Named columns of cells, and what the file's format declares about them."""

    path: str
    names: list[str]  # "1", "2" and so on if the file has no header
    cells: Cells  # of shape (rows, columns)
    places: Ints  # where each row is in the file, counted from 1 in `unit`s
    details: Mapping[str, str]  # what was understood of the file, such as its separator
    unit: str = "line"
    has_header: bool = True
    has_row_names: bool = False  # in the first column
    aliases: Mapping[str, int] = field(default_factory=dict)  # the label, as `first` or `last`
    categorical: frozenset[int] = frozenset()
    textual: frozenset[int] = frozenset()  # the columns stored as text, whatever they look like
    annotations: frozenset[str] = frozenset()  # the columns that are no features
    groups: str | None = None  # the column that ties rows together
    is_sparse: bool = False  # whether a column that the file never mentions is zero
    n_blank_after: int = 0  # the columns without a name or a value that followed the last

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def numbers(self) -> Floats:
        return self.cells.numbers

    @cached_property
    def has_words(self) -> list[bool]:
        """For each column, whether any cell is neither a number nor missing."""
        return list(self.cells.kinds.max(axis=0) == WORD)

    def position(self, name: str) -> int:
        """Find the one column that `name`, `first` or `last` means."""
        found = self.find(name) or self.find_end(name)
        if not found and self.has_header:
            raise InputError(f"{self.path}: {unknown('column', name, map(printable, self.names))}")
        if not found:
            raise InputError(
                f"{self.path}: unknown column {name!r}; no header was found, so the columns are "
                f"first, last and the numbers 1 to {len(self.names)}"
            )
        if len(found) > 1:
            raise self.repeats(name, len(found))
        return found[0]

    def find(self, name: str) -> list[int]:
        """Find the columns of this name, or else those of this name but for case and spaces."""
        alike = self._by_folded_name.get(folded(name), [])
        return [column for column in alike if self.names[column] == name.strip()] or alike

    def find_end(self, name: str) -> list[int]:
        ends = {"first": 0, "last": len(self.names) - 1, **self.aliases}
        return [ends[name]] if name in ends else []

    def repeats(self, name: str, count: int) -> InputError:
        return InputError(
            f"{self.path}: {count} columns are named {name!r}; rename or remove all but one"
        )

    def place(self, row: int, column: int | None = None) -> str:
        where = f"{self.unit} {self.places[row]}" if self.places[row] else "a subject that it lacks"
        noun = "row" if self.unit == "column" else "column"
        return where if column is None else f"{where}, {noun} {self.names[column]!r}"

    def rows(self, chosen: Ints) -> Self:
        """Keep these rows, in this order. -1 gives an empty row, whose place is 0."""
        if np.array_equal(chosen, np.arange(len(self))):
            return self
        cells, is_new = self.cells[chosen], chosen < 0
        cells.numbers[is_new], cells.kinds[is_new], cells.index[is_new] = np.nan, EMPTY, -1
        return replace(self, cells=cells, places=np.where(is_new, 0, self.places[chosen]))

    @cached_property
    def _by_folded_name(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, name in enumerate(self.names):
            columns.setdefault(folded(name), []).append(column)
        return columns


def numbered(n_columns: int) -> list[str]:
    return [str(number) for number in range(1, n_columns + 1)]


def counting(n_rows: int) -> Ints:
    return np.arange(1, n_rows + 1)
