"""Whether a table's first row names its columns."""

from collections.abc import Collection

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import quoted
from r2mkl.core.types import Array
from r2mkl.datasets.tables.names import folded
from r2mkl.datasets.tables.sheets.cells import NUMBER, WORD, Cells
from r2mkl.datasets.tables.wording import HEADER_OR_NOT

_ROWS_CONSULTED = 1000
_COLUMNS_CONSULTED = 200
_LEAST_COUNTING = 4  # 0, 1, 2, 3 is how pandas names columns


def has_header(cells: Cells, expected: Collection[str]) -> bool:
    """`expected` are names that the user or a model gave, and that a header would hold."""
    top, below = cells[0], cells[1:_ROWS_CONSULTED]
    if holds_names(top, expected) or _names_a_square(cells):
        return True
    numbers = top.numbers[top.kinds == NUMBER]
    if len(numbers) >= _LEAST_COUNTING and np.array_equal(numbers, np.arange(len(numbers))):
        return True
    if not len(below):
        return not len(numbers)
    is_numeric = mostly_numbers(below)
    n_words = np.count_nonzero(top.kinds[is_numeric] == WORD)
    if n_words > 1 or (n_words and len(numbers) < 2):
        return True
    novel = _novel_tops(cells, np.flatnonzero(~is_numeric & (top.kinds == WORD)))
    if not len(numbers):
        return all(novel) and (not is_numeric.any() or bool(novel))
    if n_words or (novel and all(novel)):
        raise InputError(
            f"the first row ({quoted(top.texts())}) is partly like the others; say whether it "
            f"names the columns with {HEADER_OR_NOT}"
        )
    return False


def mostly_numbers(cells: Cells) -> Array:
    """Tell for each column whether it has numbers, and no more words than numbers."""
    kinds = cells.kinds[:_ROWS_CONSULTED]
    return (kinds == NUMBER).sum(axis=0) >= np.maximum((kinds == WORD).sum(axis=0), 1)


def are_names(column: Cells) -> bool:
    """Whether a row or column holds distinct words or whole numbers."""
    numbers = column.numbers[column.kinds == NUMBER]
    return not (numbers % 1).any() and len(set(column.texts()) - {""}) == len(column)


def holds_names(top: Cells, expected: Collection[str]) -> bool:
    wanted = set(map(folded, expected)) - {"first", "last"}
    if not wanted:
        return False
    texts = list(map(folded, top.texts()))
    found = np.array([text in wanted for text in texts])
    are_all_found = len(texts) > 2 and found[1:].all() and len(set(texts)) == len(texts)
    return bool((found & (top.kinds == WORD)).any() or are_all_found)


def _names_a_square(cells: Cells) -> bool:
    """Whether the first row and column list the same subjects, as a kernel's do."""
    n_rows, n_columns = cells.kinds.shape
    if n_rows != n_columns or n_rows < 3 or cells.kinds[0, 0] == NUMBER:
        return False
    return set(cells[0, 1:].texts()) == set(cells[1:, 0].texts())


def _novel_tops(cells: Cells, columns: Array) -> list[bool]:
    """For each column of repeated words, tell whether its first occurs nowhere else."""
    novel = []
    for column in columns[:_COLUMNS_CONSULTED]:
        top, *below = cells[:, column].texts()
        if top in (levels := set(below)) or len(levels) < len(below) / 2:
            novel.append(top not in levels)
    return novel
