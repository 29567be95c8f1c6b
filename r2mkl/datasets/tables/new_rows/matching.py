"""Which training file a new file stands for, and which of its columns is which."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted, printable, quoted
from r2mkl.datasets.tables.columns.schema import FileSchema
from r2mkl.datasets.tables.names import view_name
from r2mkl.datasets.tables.options import HEADER_OR_NOT
from r2mkl.datasets.tables.sheets.cells import Cells
from r2mkl.datasets.tables.sheets.sheet import Sheet

_log = logging.getLogger(__name__)


def files_in(sheet: Sheet, candidates: Sequence[FileSchema]) -> list[FileSchema]:
    """Find the training files whose columns a sheet holds. With a header it may hold several."""
    if len(candidates) == 1:
        return list(candidates)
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


def feature_columns(sheet: Sheet, view: FileSchema) -> dict[str, int]:
    """Find the features that a sheet has, each as `view:name` or as `name`."""
    prefix = f"{view.name}:"
    is_prefixed = any(name.startswith(prefix) for name in sheet.names)
    spellings = {
        name: prefix + name if is_prefixed and sheet.find(prefix + name) else name
        for name in view.features
    }
    return {name: sheet.position(own) for name, own in spellings.items() if sheet.find(own)}


def with_training_names(sheet: Sheet, file: FileSchema) -> Sheet:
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


def lacks_columns(sheet: Sheet, names: Sequence[str], spare: Sequence[str]) -> InputError:
    """Word the error. A misspelt name would be among the `spare` columns, which nothing uses."""
    near = get_close_matches(names[0], spare, n=1)
    nearest = f" (did you mean {near[0]!r}?)" if near else ""
    return InputError(
        f"{sheet.path} lacks {counted(len(names), 'column')} that the model was trained on: "
        f"{quoted(names)}{nearest}"
    )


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
