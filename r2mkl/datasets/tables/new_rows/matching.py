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
from r2mkl.datasets.tables.sheets.cells import Cells
from r2mkl.datasets.tables.sheets.sheet import Sheet
from r2mkl.datasets.tables.wording import HEADER_OR_NOT

_log = logging.getLogger(__name__)


def files_in(sheet: Sheet, candidates: Sequence[FileSchema]) -> list[FileSchema]:
    """Find the training files whose columns a sheet holds. With a header it may hold several."""
    if len(candidates) == 1:
        return list(candidates)
    namesakes = [file for file in candidates if file.name == view_name(sheet.path)]
    if not sheet.has_header or sheet.is_sparse:
        fitting = [file for file in candidates if _fits_by_position(sheet, file)]
        fitting = [file for file in fitting if file in namesakes] or fitting or namesakes
        if len(fitting) > 1:
            raise _either(sheet, *fitting[:2])
        return fitting
    found = {file.name: feature_columns(sheet, file) for file in candidates if file.features}
    views = [file for file in candidates if set(found.get(file.name, ())) - {None}]
    views.sort(key=lambda v: (None in found[v.name], v not in namesakes, -len(v.features)))
    chosen: list[FileSchema] = []
    for view in views:
        own = set(found[view.name]) - {None}
        rivals = [other for other in chosen if not own.isdisjoint(found[other.name])]
        if not rivals:
            chosen.append(view)
        elif set(found[view.name]) == set(found[rivals[0].name]) and rivals[0] not in namesakes:
            raise _either(sheet, rivals[0], view)
    kernels = [view for view in chosen if view.is_kernel]
    unnamed = [
        file for file in candidates if not file.has_header and _fits_by_position(sheet, file)
    ]
    return kernels[:1] or chosen or namesakes or (unnamed if len(unnamed) == 1 else [])


def feature_columns(sheet: Sheet, view: FileSchema) -> list[int | None]:
    """Find each feature as `view:name` or as `name`."""
    prefix = f"{view.name}:"
    is_prefixed = any(name.startswith(prefix) for name in sheet.names)
    spellings = (
        prefix + name if is_prefixed and sheet.find(prefix + name) else name
        for name in view.features
    )
    return [sheet.position(name) if sheet.find(name) else None for name in spellings]


def with_training_names(sheet: Sheet, file: FileSchema) -> Sheet:
    """Name the columns by position, if this file or the training file has no header."""
    if sheet.has_header and (
        file.has_header or sheet.is_sparse or None not in feature_columns(sheet, file)
    ):
        return sheet
    if not (options := _positional_names(sheet, file)):
        raise InputError(
            f"{sheet.path}: without a header on both sides, columns are matched by position: "
            f"expected {counted(len(file.columns), 'column')}"
            + ", or one fewer without the label" * bool(file.label)
            + f"; got {len(sheet.names):,}. Say whether it has a header with {HEADER_OR_NOT}"
        )
    if len(options) > 1 and options[0][: len(sheet.names)] != options[1][: len(sheet.names)]:
        raise InputError(
            f"{sheet.path}: its last column is empty, so it is unclear whether the label is among "
            "the others; give it a header, or remove that column"
        )
    if sheet.has_header or file.has_header:
        _log.info("%s: its columns are read by position, as %s", sheet.path, quoted(options[0]))
    blank = Cells.of_numbers(np.full((len(sheet), len(options[0]) - len(sheet.names)), np.nan))
    return replace(
        sheet, names=options[0], cells=Cells.beside([sheet.cells, blank]), has_header=True
    )


def lacks_columns(sheet: Sheet, names: Sequence[str], spare: Sequence[str]) -> InputError:
    """`spare` are the sheet's columns that nothing else uses, where a misspelling would be."""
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
