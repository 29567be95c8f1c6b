"""New cells as the numbers and category codes that training gave them."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np

from r2mkl.core.text import quoted
from r2mkl.core.types import Floats
from r2mkl.datasets.tables.columns.kinds import require_numbers, values_as_text
from r2mkl.datasets.tables.names import folded
from r2mkl.datasets.tables.sheets.cells import DASH
from r2mkl.datasets.tables.sheets.sheet import Sheet

UNSEEN = -1
_log = logging.getLogger(__name__)


def recoded(
    sheet: Sheet, columns: Sequence[int], categories: Mapping[int, Sequence[str]]
) -> Floats:
    """Return shape (rows, columns). `categories` is keyed by position in `columns`."""
    require_numbers(sheet, [column for n, column in enumerate(columns) if n not in categories])
    values = sheet.cells.numbers.take(np.array(columns, int), axis=1)
    for position, levels in categories.items():
        values[:, position] = _codes(sheet, columns[position], levels)
    return values


def _codes(sheet: Sheet, column: int, levels: Sequence[str]) -> list[float]:
    cells = sheet.cells[:, column]
    code: dict[str, float] = {level: number for number, level in enumerate(levels)}
    # What the rows beside a cell hold must not decide whether "NA" or "-" is a category.
    texts = [
        written if written in code else "" if kind <= DASH else value
        for written, value, kind in zip(
            cells.texts(), values_as_text(cells), cells.kinds, strict=True
        )
    ]
    by_folded = {folded(level): number for level, number in code.items()}
    if len(by_folded) < len(code):
        by_folded = {}
    code[""] = np.nan
    code |= {text: by_folded.get(folded(text), UNSEEN) for text in set(texts) - code.keys()}
    if unseen := sorted(text for text, number in code.items() if number == UNSEEN):
        _log.warning(
            "%s: in the column %r, %s did not occur in training, which had %s",
            sheet.path,
            sheet.names[column],
            quoted(unseen),
            quoted(levels),
        )
    return [code[text] for text in texts]
