"""Signs that a table's subjects are in its columns, though `transpose` was not set."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from r2mkl.core.errors import InputError
from r2mkl.datasets.tables.names import is_called_a_label
from r2mkl.datasets.tables.options import IF_TURNED
from r2mkl.datasets.tables.sheets.cells import NUMBER, WORD
from r2mkl.datasets.tables.sheets.sheet import Sheet

_COLUMNS_CONSULTED = 20  # of another file, for its IDs
_END_ROWS = 100  # at the top and the bottom, where a row of labels would be
_log = logging.getLogger(__name__)


@contextmanager
def suggesting_transpose(sheets: Collection[Sheet], upright: Collection[Sheet]) -> Iterator[None]:
    """Add a sign from the `upright` sheets to any fault in this scope, or else warn of one."""
    upright = [sheet for sheet in upright if len(sheet.names) > 2]
    try:
        yield
    except InputError as error:
        signs = (
            _sign(sheet, [other for other in sheets if other is not sheet]) for sheet in upright
        )
        if IF_TURNED in str(error) or not (sign := next(filter(None, signs), "")):
            raise
        raise InputError(f"{error}. {sign}; {IF_TURNED}") from None
    for sign in filter(None, map(_label_row, upright)):
        _log.warning("%s; %s", sign, IF_TURNED)


def _sign(sheet: Sheet, others: Collection[Sheet]) -> str:
    return next(
        filter(None, (_beside(sheet, other) for other in others)),
        _label_row(sheet) or _row_of_words(sheet),
    )


def _beside(sheet: Sheet, other: Sheet) -> str:
    names = set(sheet.names[1:] if sheet.has_header else ())
    for column in range(min(len(other.names), _COLUMNS_CONSULTED)):
        if 2 * len(names.intersection(other.cells[:, column].texts())) > len(sheet.names) - 1:
            return f"The columns of {sheet.path} are named like the rows of {other.path}"
    if len(sheet) != len(other) and len(sheet.names) - len(other) in (0, 1):
        return f"{sheet.path} has a column for each row of {other.path}"
    return ""


def _label_row(sheet: Sheet) -> str:
    rows = range(len(sheet))
    first = sheet.cells[sorted({*rows[:_END_ROWS], *rows[-_END_ROWS:]}), 0]
    texts = first.texts() if (first.kinds == WORD).all() else []
    found = list(filter(is_called_a_label, texts))
    is_sign = found and len(set(texts)) == len(texts)
    return f"{sheet.path} has a row called {found[0]!r}" if is_sign else ""


def _row_of_words(sheet: Sheet) -> str:
    kinds = sheet.cells.kinds[:, 1:]
    is_worded = (kinds == WORD).all(axis=1)
    if not (is_worded.any() and (kinds == NUMBER).all(axis=1).any()):
        return ""
    return f"{sheet.path} has only words in {sheet.place(int(is_worded.argmax()))}"
