"""Which training files a new sheet stands for, and which of its columns is which."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted, printable, quoted
from r2mkl.datasets.tables.columns.column import Column
from r2mkl.datasets.tables.columns.joining import id_column, row_names
from r2mkl.datasets.tables.columns.kernel import new_kernel
from r2mkl.datasets.tables.columns.recoding import feature_columns
from r2mkl.datasets.tables.columns.schema import FileSchema, Schema
from r2mkl.datasets.tables.names import view_name
from r2mkl.datasets.tables.options import HEADER_OR_NOT, IF_TURNED
from r2mkl.datasets.tables.sheets.cells import Cells
from r2mkl.datasets.tables.sheets.sheet import Sheet

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MatchedSheet:
    """A new sheet, the training files that it stands for, and its column of IDs."""

    sheet: Sheet
    files: list[FileSchema]
    ids: Column | None


def match_sheet(
    schema: Schema, sheet: Sheet, candidates: Sequence[FileSchema], id: str | None = None
) -> MatchedSheet:
    """Match a sheet to some of the `candidates`, and give it their names and missing marks."""
    files = _files_in(sheet, candidates) if candidates[1:] else list(candidates)
    if files and (kernel := files[0]).is_kernel:
        sheet = new_kernel(sheet, kernel.name, kernel.features, kernel.has_header)
        return MatchedSheet(sheet, files, row_names(sheet))
    if files:
        sheet = _with_training_names(sheet, files[0])
    elif not any(map(sheet.find, [schema.label, *dict(schema.confounds)])):
        raise holds_no_view(schema, sheet)
    if marks := [mark for file in files for mark in file.missing or ()]:
        sheet = replace(sheet, cells=sheet.cells.marking(marks))
    name = id or next((file.id for file in files if file.id and sheet.find(file.id)), schema.id)
    return MatchedSheet(sheet, files, id_column(sheet, name, bool(id)) if name else None)


def holds_no_view(schema: Schema, sheet: Sheet) -> InputError:
    wanted = "; ".join(f"{view.name!r} has {quoted(view.features)}" for view in schema.views)
    return InputError(
        f"{sheet.path} holds none of the model's views: its columns are {quoted(sheet.names)}, "
        f"while {wanted}. Name its view as VIEW=FILE or, {IF_TURNED}"
    )


def _files_in(sheet: Sheet, candidates: Sequence[FileSchema]) -> list[FileSchema]:
    """Find the training files whose columns a sheet holds. With a header it may hold several."""
    namesakes = [file for file in candidates if file.name == view_name(sheet.path)]
    fitting = [file for file in candidates if _fits_by_position(sheet, file)]
    if not sheet.has_header or sheet.is_sparse:
        fitting = [file for file in fitting if file in namesakes] or fitting or namesakes
        if len(fitting) > 1:
            raise _either(sheet, *fitting[:2])
        return fitting
    found = {file.name: set(feature_columns(sheet, file).values()) for file in candidates}
    views = [file for file in candidates if found[file.name]]
    views.sort(
        key=lambda v: (len(found[v.name]) < len(v.features), v not in namesakes, -len(v.features))
    )
    chosen: list[FileSchema] = []
    for view in views:
        rivals = [other for other in chosen if found[view.name] & found[other.name]]
        if not rivals:
            chosen.append(view)
        elif found[view.name] == found[rivals[0].name] and rivals[0] not in namesakes:
            raise _either(sheet, rivals[0], view)
    kernels = [view for view in chosen if view.is_kernel]
    unnamed = [file for file in fitting if not file.has_header]
    return kernels[:1] or chosen or namesakes or (unnamed if len(unnamed) == 1 else [])


def _with_training_names(sheet: Sheet, file: FileSchema) -> Sheet:
    """Name the columns by position, if this file or the training file has no header."""
    if sheet.has_header and (file.has_header or sheet.is_sparse):
        return sheet
    if sheet.has_header and {*feature_columns(sheet, file), *file.unused} == {*file.features}:
        return sheet
    if not (ways := _positional_names(sheet, file)):
        fewer = ", or one fewer without the label" if file.label else ""
        raise InputError(
            f"{sheet.path}: without a header on both sides, columns are matched by position: "
            f"expected {counted(len(file.columns), 'column')}{fewer}; got {len(sheet.names):,}. "
            f"Say whether it has a header with {HEADER_OR_NOT}"
        )
    if len(ways) > 1 and ways[0][: len(sheet.names)] != ways[1][: len(sheet.names)]:
        raise InputError(
            f"{sheet.path}: its last column is empty, so it is unclear whether the label is among "
            "the others; give it a header, or remove that column"
        )
    if sheet.has_header or file.has_header:
        _log.info("%s: its columns are read by position, as %s", sheet.path, quoted(ways[0]))
    blank = Cells.of_numbers(np.full((len(sheet), len(ways[0]) - len(sheet.names)), np.nan))
    cells = Cells.beside([sheet.cells, blank])
    return replace(sheet, names=ways[0], cells=cells, has_header=True)


def _positional_names(sheet: Sheet, file: FileSchema) -> list[list[str]]:
    """List the ways to read it: with all of the training file's columns, or without the label."""
    ways = [file.columns]
    if file.label:
        ways.append([name for name in file.columns if name != file.label])
    return [names for names in ways if 0 <= len(names) - len(sheet.names) <= sheet.n_blank_after]


def _fits_by_position(sheet: Sheet, file: FileSchema) -> bool:
    if file.is_kernel:
        return len(sheet.names) - len(file.features) in (0, 1)
    return bool(_positional_names(sheet, file))


def _either(sheet: Sheet, first: FileSchema, second: FileSchema) -> InputError:
    return InputError(
        f"{sheet.path} could be the view {first.name!r} or {second.name!r}; say which, as in "
        f"{printable(first.name)}={sheet.path}"
    )
