"""Read rows to predict into exactly the columns that a model was trained on."""

import logging
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from r2mkl.core.errors import InputError, unknown, within
from r2mkl.core.text import counted
from r2mkl.core.types import Array, Floats
from r2mkl.datasets.tables.formats.parquet import UNNAMED_INDEX, sheet_of
from r2mkl.datasets.tables.joining import id_column, join, merged, read_ids
from r2mkl.datasets.tables.kernel import kernel_to_training
from r2mkl.datasets.tables.matching import (
    feature_columns,
    files_in,
    lacks_columns,
    with_training_names,
)
from r2mkl.datasets.tables.names import split_name
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.reading import read_sheet
from r2mkl.datasets.tables.recoding import recoded
from r2mkl.datasets.tables.schema import FileSchema, Schema
from r2mkl.datasets.tables.sheet import Sheet
from r2mkl.datasets.tables.wording import option, quoted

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


def read_new_rows(
    schema: Schema | Mapping[str, Any],
    files: Sequence[str | Path],
    id: str | None = None,
    *,
    transpose: Collection[str] = (),
    **format_options: Any,
) -> NewRows:
    """Read `files`, each a path or `view=path`, in the first one's row order.

    `id` replaces the ID column of training. `transpose` lists the files or views whose columns are
    subjects, which is also found out if that is how the view was trained. `format_options` are the
    other fields of `Format`.
    """
    schema, options = Schema.model_validate(schema), Format(**format_options)
    by_name = {file.name: file for file in schema.files}
    parts = []
    for argument in map(str, files):
        name, path = split_name(argument)
        if name is not None and name not in by_name:
            raise InputError(unknown("view", name, by_name))
        candidates = [by_name[name]] if name else schema.files
        is_transposed = not {argument, name, path}.isdisjoint(transpose)
        sheet = _read(path, replace(options, transpose=is_transposed), candidates, id or schema.id)
        parts.append(as_part(schema, sheet, candidates, options, id))
    return assemble(schema, parts, id)


def rows_from_frame(schema: Schema | Mapping[str, Any], data_frame: Any) -> NewRows:
    """Read a pandas frame that holds the columns of any of the views. Its index may be the ID."""
    schema, names, columns = Schema.model_validate(schema), [], []
    index = data_frame.index
    named = (
        []
        if index.name is None and index.dtype.kind in "iu"
        else [(index.name or UNNAMED_INDEX, index)]
    )
    for name, values in [*named, *data_frame.items()]:
        names.append(str(name))
        try:
            columns.append(pa.array(values, from_pandas=True))
        except pa.ArrowException:  # numbers and text in one column
            columns.append(pa.array(values.astype("string"), from_pandas=True))
    with within("the data frame"):
        sheet = sheet_of("the data frame", names, columns, Format())
    sheet = replace(sheet, has_header=names != list(map(str, range(len(names)))))
    return assemble(schema, [as_part(schema, sheet, schema.files, Format())])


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


def _read(path: str, options: Format, candidates: Sequence[FileSchema], id: str | None) -> Sheet:
    names = [
        name for file in candidates if file.has_header for name in file.columns or file.features
    ]
    expected = [*names, *filter(None, [id])]
    if not options.transpose and any(file.is_transposed for file in candidates):
        with suppress(InputError):
            turned = read_sheet(path, replace(options, transpose=True), expected)
            for file in (file for file in candidates if file.is_transposed):
                if file.has_header and turned.has_header:
                    if 2 * feature_columns(turned, file).count(None) < len(file.features):
                        return turned
                elif len(turned.names) == len(file.columns):
                    return turned
    return read_sheet(path, options, expected)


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
