"""Line up the rows of several files, by ID or by position."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted, option, quoted, some
from r2mkl.core.types import Array, Ints
from r2mkl.datasets.tables.columns.values import is_known
from r2mkl.datasets.tables.names import simplified
from r2mkl.datasets.tables.sheets.cells import WORD, Cells
from r2mkl.datasets.tables.sheets.sheet import Sheet

_NAME_THE_ID = f"name the column that joins them with {option('id')}"
_log = logging.getLogger(__name__)


def id_column(sheet: Sheet, name: str) -> int | None:
    """Find the ID column. In a file without one of that name, the row names serve."""
    if sheet.find(name) or sheet.find_end(name):
        return sheet.position(name)
    return 0 if sheet.has_row_names else None


def read_ids(sheet: Sheet, column: int, may_repeat: bool = False) -> list[str]:
    ids = sheet.cells[:, column].texts()
    if "" in ids:
        raise InputError(f"{sheet.path}: {sheet.place(ids.index(''), column)}: the ID is missing")
    if not may_repeat and len(set(ids)) < len(ids):
        repeated = [text for text, count in Counter(ids).items() if count > 1]
        places = some(sheet.place(row) for row, text in enumerate(ids) if text == repeated[0])
        raise InputError(
            f"{sheet.path}: IDs occur more than once: {quoted(repeated)} (the first at {places}). "
            f"An ID names one row; a column that ties rows together goes under {option('groups')}"
        )
    return ids


def join(
    sheets: Sequence[Sheet], ids: Sequence[list[str] | None]
) -> tuple[list[Ints], Array | None]:
    """Return each sheet's row for every subject, or -1, and the subjects' IDs.

    Subjects are in the order that they are met in. A sheet without `ids` is taken to have the rows
    of the first sheet that has them.
    """
    first, first_ids = next(
        ((sheet, own) for sheet, own in zip(sheets, ids, strict=True) if own), (sheets[0], None)
    )
    if unnamed := [s for s, own in zip(sheets, ids, strict=True) if own is None and s is not first]:
        _require_same_rows(first, unnamed)
    if first_ids is None or len(sheets) == 1:
        return [np.arange(len(first))] * len(sheets), np.array(first_ids) if first_ids else None
    listed = [own or first_ids for own in ids]
    subjects = list(dict.fromkeys(text for own in listed for text in own))
    rows = []
    for sheet, own in zip(sheets, listed, strict=True):
        row_of = {text: row for row, text in enumerate(own)}
        if row_of.keys().isdisjoint(first_ids):
            stack = ". Several files are views of the same subjects; stack batches into one file"
            raise InputError(
                f"{sheet.path} and {first.path} have no ID in common: {quoted(own)} against "
                f"{quoted(first_ids)}{_near_matches(first_ids, own)}"
                + (stack if sheet.names == first.names else "")
            )
        if absent := [text for text in subjects if text not in row_of]:
            lack = f"{counted(len(absent), 'ID')} of the other files: {quoted(absent)}"
            _log.warning("%s lacks %s%s", sheet.path, lack, _near_matches(absent, own))
        rows.append(np.array([row_of.get(text, -1) for text in subjects]))
    return rows, np.array(subjects)


def merged(copies: Sequence[tuple[Sheet, int]], is_categorical: bool = False) -> Sheet:
    """Make a sheet of one column from its copies in joined sheets, which must agree."""
    sheet, column = copies[0]
    cells = sheet.cells[:, column : column + 1]
    if len(copies) > 1:
        cells = Cells.beside([each.cells[:, own] for each, own in copies])
        cells = cells[np.arange(len(sheet)), _first_known(cells, copies)][:, None]
    return replace(
        sheet,
        names=[sheet.names[column]],
        cells=cells,
        categorical=frozenset([0] if is_categorical or column in sheet.categorical else []),
        textual=frozenset([0] if column in sheet.textual else []),
    )


def _first_known(cells: Cells, copies: Sequence[tuple[Sheet, int]]) -> Ints:
    """Return which copy to take in each row, once the others are found to be equal to it."""
    known = np.column_stack([is_known(cells[:, n]) for n in range(len(copies))])
    texts = np.array([cells[:, n].texts() for n in range(len(copies))], object).T
    chosen = known.argmax(axis=1)
    taken = np.arange(len(cells))[:, None], chosen[:, None]
    differs = known & (texts != texts[taken]) & (cells.numbers != cells.numbers[taken])
    if differs.any():
        row, other = np.argwhere(differs)[0]
        first, second = (
            f"{texts[row, n]!r} in {copies[n][0].path} ({copies[n][0].place(row)})"
            for n in (chosen[row], other)
        )
        raise InputError(
            f"the column {copies[0][0].names[copies[0][1]]!r} is {first} and {second}; make them "
            "agree, or name one of them as VIEW:COLUMN and drop the other"
        )
    return chosen


def refuse_other_order(sheet: Sheet, ids: list[str], others: Iterable[Sheet]) -> None:
    """Rows must not be joined by position when their names show that it would mix them up."""
    own = set(ids)
    for other in others:
        alike = [each for each in _likely_ids(other) if len(own.intersection(each)) > len(own) / 2]
        if alike and not any(_line_up(ids, theirs) for theirs in alike):
            raise InputError(
                f"{other.path} and {sheet.path} order their subjects differently; {_NAME_THE_ID}"
            )


def _line_up(ids: list[str], theirs: list[str]) -> bool:
    """No shared ID is in another row, or both only number their rows, from 0 or from 1."""
    numbers = [str(number) for number in range(len(ids) + 1)]
    if all(each in (numbers[:-1], numbers[1:]) for each in (ids, theirs)):
        return True
    row_of = {text: row for row, text in enumerate(ids)}
    return all(row_of.get(text, row) == row for row, text in enumerate(theirs))


def _near_matches(absent: Sequence[str], present: Sequence[str]) -> str:
    near = {simplified(text): text for text in present}
    pairs = some(f"{a!r} and {b!r}" for a in absent if (b := near.get(simplified(a))))
    return f". IDs are compared as text, and these nearly match: {pairs}" if pairs else ""


def _require_same_rows(first: Sheet, others: Sequence[Sheet]) -> None:
    for sheet in others:
        if len(sheet) != len(first):
            raise InputError(
                f"{first.path} has {counted(len(first), 'row')} and {sheet.path} has "
                f"{len(sheet):,}, so they cannot be joined by position; {_NAME_THE_ID}"
            )
        for own in _likely_ids(sheet):
            refuse_other_order(sheet, own, [first, *others])
    paths = ", ".join(sheet.path for sheet in others)
    _log.info(
        "%s: joined to %s by position, row for row; otherwise %s", paths, first.path, _NAME_THE_ID
    )


def _likely_ids(sheet: Sheet) -> list[list[str]]:
    """Return the columns of distinct values that are words, row names or called an ID."""
    is_likely = (sheet.cells.kinds == WORD).all(axis=0)
    is_likely[0] |= sheet.has_row_names
    is_likely |= [name.lower().endswith("id") for name in sheet.names]
    columns = (sheet.cells[:, column].texts() for column in np.flatnonzero(is_likely))
    return [texts for texts in columns if len(set(texts)) == len(texts) > 2]
