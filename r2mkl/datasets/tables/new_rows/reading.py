"""Read the rows to predict, from files or a data frame."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from r2mkl.core.errors import InputError, unknown, within
from r2mkl.core.parameters import check_value, parameter_names
from r2mkl.datasets.tables.columns.schema import FileSchema, Schema
from r2mkl.datasets.tables.names import split_name
from r2mkl.datasets.tables.new_rows.assembly import NewRows, as_part, assemble
from r2mkl.datasets.tables.new_rows.matching import feature_columns
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheets.formats.parquet import UNNAMED_INDEX, sheet_of
from r2mkl.datasets.tables.sheets.reading import read_sheet
from r2mkl.datasets.tables.sheets.sheet import Sheet


def read_new_rows(
    schema: Schema | Mapping[str, Any],
    files: Sequence[str | Path],
    id: str | None = None,
    *,
    transpose: Sequence[str] | set[str] = (),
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


def check_options(options: Mapping[str, Any]) -> None:
    """Refuse the keywords that `read_new_rows` does not take."""
    owners: dict[str, Any] = dict.fromkeys(parameter_names(Format), Format)
    owners |= dict.fromkeys(["id", "transpose"], read_new_rows)
    for name, value in options.items():
        if name not in owners:
            raise InputError(unknown("option", name, owners))
        check_value(owners[name], name, value)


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
