"""Signs that a table's subjects are in its columns, though `transpose` was not set."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from r2mkl.core.errors import InputError
from r2mkl.datasets.tables.columns.roles import Tables
from r2mkl.datasets.tables.names import is_called_a_label
from r2mkl.datasets.tables.options import IF_TURNED
from r2mkl.datasets.tables.sheets.cells import NUMBER, WORD
from r2mkl.datasets.tables.sheets.sheet import Sheet

_COLUMNS_CONSULTED = 20  # of another file, for its IDs
_END_ROWS = 100  # at the top and the bottom, where a row of labels would be
_log = logging.getLogger(__name__)


@contextmanager
def suggesting_transpose(tables: Tables, turned: Collection[str]) -> Iterator[None]:
    """Add a sign from the files that are not `turned` to any fault in this scope, or else warn."""
    upright = [s for view, s in tables.sheets.items() if view not in turned and len(s.names) > 2]
    try:
        yield
    except InputError as error:
        if sign := next((sign for sheet in upright for sign in _signs(sheet, tables)), None):
            raise InputError(f"{error}. {sign}; {IF_TURNED}") from None
        raise
    for sign in filter(None, map(_label_row, upright)):
        _log.warning("%s; %s", sign, IF_TURNED)


def _signs(sheet: Sheet, tables: Tables) -> Iterator[str]:
    names = set(sheet.names[1:] if sheet.has_header else ())
    for other in (other for other in tables.sheets.values() if other is not sheet):
        for column in range(min(len(other.names), _COLUMNS_CONSULTED)):
            if 2 * len(names.intersection(other.cells[:, column].texts())) >= len(sheet.names):
                yield f"The columns of {sheet.path} are named like the rows of {other.path}"
        if len(sheet) != len(other) and len(sheet.names) - len(other) in (0, 1):
            yield f"{sheet.path} has a column for each row of {other.path}"
    if sign := _label_row(sheet, tables.roles.names):
        yield sign
    kinds = sheet.cells.kinds[:, 1:]
    if (is_worded := (kinds == WORD).all(axis=1)).any() and (kinds == NUMBER).all(axis=1).any():
        yield f"{sheet.path} has only words in {sheet.place(int(is_worded.argmax()))}"


def _label_row(sheet: Sheet, named: Collection[str] = ()) -> str:
    """Name a row that is called like a label, or like a column that the user has `named`."""
    rows = range(len(sheet))
    first = sheet.cells[sorted({*rows[:_END_ROWS], *rows[-_END_ROWS:]}), 0]
    texts = first.texts() if (first.kinds == WORD).all() else []
    found = [text for text in texts if text in named or is_called_a_label(text)]
    is_sign = found and len(set(texts)) == len(texts)
    return f"{sheet.path} has a row called {found[0]!r}" if is_sign else ""
