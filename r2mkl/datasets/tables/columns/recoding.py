"""Apply a schema: the one way in which cells become a matrix, for training rows and new ones."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import partial

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted, quoted
from r2mkl.core.types import Floats
from r2mkl.datasets.tables.columns.column import Column
from r2mkl.datasets.tables.columns.schema import POOLED, FileSchema, Schema, Unit
from r2mkl.datasets.tables.names import folded, matches
from r2mkl.datasets.tables.sheets.cells import DASH, Cells
from r2mkl.datasets.tables.sheets.numerals import number_text
from r2mkl.datasets.tables.sheets.sheet import Sheet

_UNSEEN = -1
_log = logging.getLogger(__name__)


def matrix(schema: Schema, sheets: Mapping[str, Sheet], confounds: Sequence[Column]) -> Floats:
    """Return shape (rows, columns), with codes for categories and NaN for gaps and absent views."""
    gaps = np.full((len(next(iter(sheets.values()))), 1), np.nan)
    blocks = [
        view_values(sheets[view.name], view) if view.name in sheets else gaps.repeat(view.width, 1)
        for view in schema.views
    ]
    for column, (name, levels) in zip(confounds, schema.confounds, strict=True):
        blocks.append(_values(column, levels, schema.units.get(name)))
    return blocks[0] if len(blocks) == 1 else np.column_stack(blocks)


def view_values(sheet: Sheet, view: FileSchema) -> Floats:
    """Return a view's columns. One that the model does not use is not read, and is NaN."""
    if view.is_kernel:
        return sheet.numbers[:, 1:]
    found, unused = feature_columns(sheet, view), set(view.unused)
    absent = [name for name in view.features if name not in found and name not in unused]
    if absent and not (sheet.is_sparse and all(map(str.isdigit, absent))):
        raise lacks_columns(sheet, absent, view.columns)
    converted: dict[int, Floats | float] = {}
    for n, name in enumerate(view.features):
        if name in unused or name not in found:
            converted[n] = np.nan if name in unused else 0.0
        elif name in view.categories or sheet.has_words[found[name]]:
            column = Column(sheet, found[name])
            converted[n] = _values(column, view.categories.get(name), view.units.get(name))
    places = np.array([found.get(name, 0) for name in view.features])
    if not converted and (np.diff(places) == 1).all():  # which needs no copy
        return sheet.numbers[:, places[0] : places[-1] + 1]
    values = sheet.numbers[:, places]
    for n, own in converted.items():
        values[:, n] = own
    return values


def feature_columns(sheet: Sheet, view: FileSchema) -> dict[str, int]:
    """Find the features that a sheet has, each as `view:name` or as `name`."""
    if sheet.names == view.columns:
        positions = {name: n for n, name in enumerate(sheet.names)}
        return {name: positions[name] for name in view.features}
    prefixed = {name: f"{view.name}:{name}" for name in view.features}
    spellings = {name: own if sheet.find(own) else name for name, own in prefixed.items()}
    return {name: sheet.position(own) for name, own in spellings.items() if sheet.find(own)}


def lacks_columns(sheet: Sheet, names: Sequence[str], known: Sequence[str] = ()) -> InputError:
    """Word the error. A misspelt name would be none of those that training has `known`."""
    near = get_close_matches(names[0], set(sheet.names) - set(known), n=1)
    return InputError(
        f"{sheet.path} lacks {counted(len(names), 'column')} that the model was trained on: "
        + quoted(names)
        + (f" (did you mean {near[0]!r}?)" if near else "")
    )


def _values(column: Column, levels: Sequence[str] | None, unit: Unit | None) -> Floats:
    if levels is not None:
        return _codes(column, levels)
    # Where training had bare numbers, 12% could be 12 or 0.12.
    if (amounts := column.amounts(unit)) and (unit or amounts[1][0] != "%"):
        return amounts[0]
    column.require_numbers()
    return column.cells.numbers


def _codes(column: Column, levels: Sequence[str]) -> Floats:
    cells, (texts, positions) = column.cells, column.cells.distinct()
    _refuse_lost_spellings(column, levels)
    otherwise = levels.index(POOLED) if POOLED in levels else _UNSEEN
    found = matches(texts, levels, partial(_loosely, decimal=cells.decimal))
    codes = np.array([otherwise if code is None else code for code in found], float)[positions]
    # What the rows beside a cell hold must not decide whether "NA" or "-" is a category.
    is_level = np.isin(np.array(texts, str), np.array(levels, str))[positions]
    codes[(cells.kinds <= DASH) & ~is_level] = np.nan
    if unseen := sorted(cells[codes == _UNSEEN].distinct()[0]):
        message = "%s has values that training did not: %s did not occur among %s"
        _log.warning(message, column.title, quoted(unseen), quoted(levels))
    return codes


def _refuse_lost_spellings(column: Column, levels: Sequence[str]) -> None:
    """A frame's number 250.1 may have been written 250.10, which is another category."""
    is_text = column.is_categorical or column.position in column.table.textual
    if is_text or column.table.details["format"] != "data frame":
        return
    numbers = set(map(number_text, np.unique(column.cells.numbers).tolist()))
    counts = Counter(keys := _loosely(levels, column.cells.decimal))
    pairs = zip(levels, keys, strict=True)
    if alike := [level for level, key in pairs if counts[key] > 1 and key in numbers]:
        raise InputError(
            f"{column.title} holds numbers, which cannot tell the categories {quoted(alike)} "
            "apart; read it as text, with dtype=str"
        )


def _loosely(texts: Sequence[str], decimal: str) -> list[str]:
    """Spell texts without what a frame or a spreadsheet changes: 1.0 into 1, TRUE into True."""
    pairs = zip(texts, Cells.of_texts(texts, decimal).numbers.tolist(), strict=True)
    return [number_text(number) or folded(text) for text, number in pairs]
