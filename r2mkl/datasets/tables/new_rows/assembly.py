"""Put new sheets together into exactly the columns that a model was trained on."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted, option, quoted
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.datasets.tables.columns.joining import id_column, join, merged, read_ids
from r2mkl.datasets.tables.columns.kernel import kernel_to_training
from r2mkl.datasets.tables.columns.recoding import Coding, recoded
from r2mkl.datasets.tables.columns.schema import FileSchema, Schema
from r2mkl.datasets.tables.new_rows.matching import (
    feature_columns,
    files_in,
    lacks_columns,
    with_training_names,
)
from r2mkl.datasets.tables.sheets.sheet import Sheet

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MatchedSheet:
    """A new sheet, the training files that it stands for, and what it holds of them."""

    sheet: Sheet
    files: list[FileSchema]
    values: dict[str, Floats]  # each view's columns of the matrix
    spare: list[str]  # the columns that training did not know
    id_column: int | None = None
    ids: list[str] | None = None


@dataclass(frozen=True)
class NewRows:
    """`X` has the training columns. `ids` is text of shape (rows,), if the files have IDs."""

    X: Any  # an array, or SciPy's compressed rows
    sheets: Sequence[Sheet]  # each with a row for every row of `X`
    ids: Array | None = None
    id_name: str | None = None
    spare: Sequence[str] = ()

    def column(self, name: str) -> Sheet:
        """Return a column that is no feature, such as the label, from the files that have it."""
        copies = [(sheet, sheet.position(name)) for sheet in self.sheets if sheet.find(name)]
        if not copies:
            raise lacks_columns(self.sheets[0], [name], self.spare)
        return merged(copies)


def match_sheet(
    schema: Schema, sheet: Sheet, candidates: Sequence[FileSchema], id: str | None = None
) -> MatchedSheet:
    """Match a sheet to some of the `candidates`, and read its cells as they were read."""
    files = files_in(sheet, candidates)
    if files and (kernel := files[0]).is_kernel:
        sheet, ids = kernel_to_training(sheet, kernel.name, kernel.features, kernel.has_header)
        return MatchedSheet(sheet, files, {kernel.name: sheet.cells.numbers}, spare=[], ids=ids)
    if files:
        sheet = with_training_names(sheet, files[0])
    elif not any(map(sheet.find, [schema.label, *dict(schema.confounds)])):
        raise _holds_no_view(schema, sheet)
    if marks := [mark for file in files for mark in file.missing or ()]:
        sheet = replace(sheet, cells=sheet.cells.marking(marks))
    name = id or next((file.id for file in files if file.id and sheet.find(file.id)), schema.id)
    column = id_column(sheet, name) if name else None
    if column is None and id:
        raise InputError(f"{sheet.path}: {sheet.lacks(id)}")
    spare = _spare_columns(schema, sheet, files, column)
    values = {view.name: _view_values(sheet, view, spare) for view in files if view.features}
    ids = None if column is None else read_ids(sheet, column, may_repeat=True)
    return MatchedSheet(sheet, files, values=values, spare=spare, id_column=column, ids=ids)


def assemble(schema: Schema, parts: Sequence[MatchedSheet], id: str | None = None) -> NewRows:
    """Join the parts, and lay their views and the confounds side by side."""
    if not any(part.values for part in parts):
        raise _holds_no_view(schema, parts[0].sheet)
    for part in parts:
        if len(parts) > 1 and part.id_column is not None:
            read_ids(part.sheet, part.id_column)  # to be joined, they must not repeat
        if part.spare:
            ignored = counted(len(part.spare), "column")
            _log.info("%s: ignored %s: %s", part.sheet.path, ignored, quoted(part.spare))
    rows, ids = join([part.sheet for part in parts], [part.ids for part in parts])
    blocks = [_joined_view(view, parts, rows) for view in schema.views]
    id_name = None if ids is None else _id_name(schema, parts, id)
    sheets = [part.sheet.rows(own) for part, own in zip(parts, rows, strict=True)]
    new = NewRows(np.hstack(blocks), sheets, ids=ids, id_name=id_name, spare=parts[0].spare)
    for name, levels in schema.confounds:
        coding = Coding({name: 0}, {} if levels is None else {name: levels})
        new = replace(new, X=np.hstack([new.X, recoded(new.column(name), coding)]))
    return new


def _view_values(sheet: Sheet, view: FileSchema, spare: Sequence[str]) -> Floats:
    """Return a view's columns. One that the model does not use is not read, and is NaN."""
    unused, found = set(view.unused), feature_columns(sheet, view)
    absent = [name for name in view.features if name not in found and name not in unused]
    if absent and not (sheet.is_sparse and all(map(str.isdigit, absent))):
        raise lacks_columns(sheet, absent, spare)
    read = {name: column for name, column in found.items() if name not in unused}
    values = np.zeros((len(sheet), view.width))
    coding = Coding(read, view.categories, view.units)
    values[:, [name in read for name in view.features]] = recoded(sheet, coding)
    values[:, [name in unused for name in view.features]] = np.nan
    return values


def _joined_view(view: FileSchema, parts: Sequence[MatchedSheet], rows: Sequence[Ints]) -> Floats:
    holders = [number for number, part in enumerate(parts) if view.name in part.values]
    if len(holders) > 1:
        raise InputError(
            f"{parts[holders[0]].sheet.path} and {parts[holders[1]].sheet.path} both hold the "
            f"view {view.name!r}; give one file for each view, as VIEW=FILE if need be"
        )
    if holders:
        own = rows[holders[0]]
        return np.where(own[:, None] < 0, np.nan, parts[holders[0]].values[view.name][own])
    if view.unused != view.features:
        _refuse_misspelt_view(view, parts)
        _log.warning("no file holds the view %r, so all of its cells count as missing", view.name)
    return np.full((len(rows[0]), view.width), np.nan)


def _holds_no_view(schema: Schema, sheet: Sheet) -> InputError:
    wanted = "; ".join(f"{view.name!r} has {quoted(view.features)}" for view in schema.views)
    return InputError(
        f"{sheet.path} holds none of the model's views: its columns are {quoted(sheet.names)}, "
        f"while {wanted}. Name its view as VIEW=FILE, or set "
        f"{option('transpose', flag='--transpose FILE')} if its columns are the subjects"
    )


def _refuse_misspelt_view(view: FileSchema, parts: Sequence[MatchedSheet]) -> None:
    def letters(name: str) -> str:
        return "".join(filter(str.isalnum, name.casefold()))

    wanted = {letters(name): name for name in view.features} if view.has_header else {}
    for part in parts:
        for name in part.spare:
            if letters(name) in wanted:
                raise InputError(
                    f"{part.sheet.path} lacks the view {view.name!r}, but its column {name!r} "
                    f"looks like {wanted[letters(name)]!r}; name the columns as in training"
                )


def _spare_columns(
    schema: Schema, sheet: Sheet, files: Sequence[FileSchema], id_column: int | None
) -> list[str]:
    used = {id_column, *sheet.find(schema.label)}
    for file in schema.files:
        if file in files or not file.features:
            used.update(feature_columns(sheet, file).values())
            used.update(column for name in file.columns for column in sheet.find(name))
    return [name for column, name in enumerate(sheet.names) if column not in used]


def _id_name(schema: Schema, parts: Sequence[MatchedSheet], id: str | None) -> str:
    if id not in ("first", "last"):
        return id or schema.id or "id"
    named = (part for part in parts if not part.sheet.has_row_names)
    return next((p.sheet.names[p.id_column] for p in named if p.id_column is not None), "id")
