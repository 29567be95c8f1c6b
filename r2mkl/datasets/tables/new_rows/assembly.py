"""Put new sheets together into exactly the columns that a model was trained on."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted, quoted
from r2mkl.core.types import Array, Floats
from r2mkl.datasets.tables.columns.joining import id_column, join, merged, read_ids
from r2mkl.datasets.tables.columns.kernel import kernel_to_training
from r2mkl.datasets.tables.columns.schema import FileSchema, Schema
from r2mkl.datasets.tables.new_rows.matching import (
    feature_columns,
    files_in,
    lacks_columns,
    with_training_names,
)
from r2mkl.datasets.tables.new_rows.recoding import recoded
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheets.sheet import Sheet
from r2mkl.datasets.tables.wording import option

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class NewRows:
    """`X` has the training columns. `ids` is text of shape (rows,), if the files have IDs."""

    X: Floats
    ids: Array | None
    id_name: str | None


@dataclass(frozen=True)
class Part:
    """A new sheet, the training files that it stands for, and its rows' IDs."""

    sheet: Sheet
    files: list[FileSchema]
    id_column: int | None = None
    ids: list[str] | None = None


def as_part(
    schema: Schema,
    sheet: Sheet,
    candidates: Sequence[FileSchema],
    options: Format,
    id: str | None = None,
) -> Part:
    """Match a sheet to some of the `candidates`, and name its columns as they do."""
    files = files_in(sheet, candidates)
    if files and files[0].is_kernel:
        kernel = files[0]
        sheet, ids = kernel_to_training(sheet, kernel.name, kernel.features, kernel.has_header)
        return Part(sheet, files, ids=ids)
    if files:
        sheet = with_training_names(sheet, files[0])
    marks = [mark for file in files for mark in file.missing or ()]
    if marks and options.missing is None:
        sheet = replace(sheet, cells=sheet.cells.marking(marks))
    names = [id] if id else [file.id for file in files if file.id and sheet.find(file.id)]
    name = next(iter(names), schema.id)
    column = id_column(sheet, name) if name else None
    if column is None and id:
        raise InputError(f"{sheet.path}: {sheet.lacks(id)}")
    return Part(sheet, files, column, None if column is None else read_ids(sheet, column, True))


def assemble(schema: Schema, parts: Sequence[Part], id: str | None = None) -> NewRows:
    holders = _holders(schema, parts)
    for part in parts if len(parts) > 1 else ():
        if part.id_column is not None:
            read_ids(part.sheet, part.id_column)  # to be joined, they must not repeat
    sheets, ids = join([part.sheet for part in parts], [part.ids for part in parts])
    blocks = []
    for view in schema.views:
        if view.name in holders:
            blocks.append(_view_values(schema, sheets[holders[view.name]], view))
        else:
            _refuse_misspelt_view(schema, parts, view)
            _log.warning(
                "no file holds the view %r, so all of its cells count as missing", view.name
            )
            blocks.append(np.full((len(sheets[0]), view.width), np.nan))
    for name, levels in schema.confounds:
        if not (copies := [(sheet, sheet.position(name)) for sheet in sheets if sheet.find(name)]):
            raise lacks_columns(
                sheets[0], [name], _spare_columns(schema, sheets[0], parts[0].files)
            )
        blocks.append(recoded(merged(copies), [0], {} if levels is None else {0: levels}))
    for part in parts:
        spare = _spare_columns(schema, part.sheet, part.files)
        if part.id_column is not None:
            spare = [name for name in spare if name != part.sheet.names[part.id_column]]
        if spare:
            _log.info(
                "%s: ignored %s: %s", part.sheet.path, counted(len(spare), "column"), quoted(spare)
            )
    return NewRows(np.hstack(blocks), ids, None if ids is None else _id_name(schema, parts, id))


def _holders(schema: Schema, parts: Sequence[Part]) -> dict[str, int]:
    """Map each training file that is present to its part."""
    holders: dict[str, int] = {}
    for number, part in enumerate(parts):
        for file in part.files:
            if holders.setdefault(file.name, number) != number:
                raise InputError(
                    f"{parts[holders[file.name]].sheet.path} and {part.sheet.path} both hold the "
                    f"view {file.name!r}; give one file for each view, as VIEW=FILE if need be"
                )
    has_view = any(view.name in holders for view in schema.views)
    others = [schema.label, *(name for name, _ in schema.confounds)]
    for part in parts:
        if not has_view or not (part.files or any(map(part.sheet.find, others))):
            wanted = "; ".join(
                f"{view.name!r} has {quoted(view.features)}" for view in schema.views
            )
            raise InputError(
                f"{part.sheet.path} holds none of the model's views: its columns are "
                f"{quoted(part.sheet.names)}, while {wanted}. Name its view as VIEW=FILE, or set "
                f"{option('transpose', flag='--transpose FILE')} if its columns are the subjects"
            )
    return holders


def _refuse_misspelt_view(schema: Schema, parts: Sequence[Part], view: FileSchema) -> None:
    def letters(name: str) -> str:
        return "".join(filter(str.isalnum, name.casefold()))

    wanted = {letters(name): name for name in view.features} if view.has_header else {}
    for part in parts:
        for name in _spare_columns(schema, part.sheet, part.files):
            if letters(name) in wanted:
                raise InputError(
                    f"{part.sheet.path} lacks the view {view.name!r}, but its column {name!r} "
                    f"looks like {wanted[letters(name)]!r}; name the columns as in training"
                )


def _view_values(schema: Schema, sheet: Sheet, view: FileSchema) -> Floats:
    if view.is_kernel:
        return sheet.cells.numbers
    found = feature_columns(sheet, view)
    absent = [name for name, column in zip(view.features, found, strict=True) if column is None]
    if absent and not (sheet.is_sparse and all(map(str.isdigit, absent))):
        raise lacks_columns(sheet, absent, _spare_columns(schema, sheet, [view]))
    present = {n: column for n, column in enumerate(found) if column is not None}
    names = [view.features[n] for n in present]
    categories = {
        n: view.categories[name] for n, name in enumerate(names) if name in view.categories
    }
    values = np.zeros((len(sheet), view.width))
    values[:, list(present)] = recoded(sheet, list(present.values()), categories)
    return values


def _spare_columns(schema: Schema, sheet: Sheet, files: Sequence[FileSchema]) -> list[str]:
    """List the columns that training did not know."""
    if any(file.is_kernel for file in files):
        return []
    known = [
        schema.label,
        *(
            name
            for file in schema.files
            if not file.features or file in files
            for name in file.columns
        ),
    ]
    used = {column for name in known for column in sheet.find(name)}
    used |= {
        column for file in files for column in feature_columns(sheet, file) if column is not None
    }
    return [name for column, name in enumerate(sheet.names) if column not in used]


def _id_name(schema: Schema, parts: Sequence[Part], id: str | None) -> str:
    if id in ("first", "last"):
        return next(
            (
                p.sheet.names[p.id_column]
                for p in parts
                if p.id_column is not None and not p.sheet.has_row_names
            ),
            "id",
        )
    return id or schema.id or "id"
