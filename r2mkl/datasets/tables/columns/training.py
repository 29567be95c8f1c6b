"""From a user's files to a data set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.types import Array
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.tables.columns.joining import join, merged, read_ids, refuse_other_order
from r2mkl.datasets.tables.columns.kernel import square_kernel
from r2mkl.datasets.tables.columns.kinds import KEEP_MARKS, Features, read_features
from r2mkl.datasets.tables.columns.labels import labelled_rows, read_labels
from r2mkl.datasets.tables.columns.orientation import suggesting_transpose
from r2mkl.datasets.tables.columns.roles import Cast, Copies, cast
from r2mkl.datasets.tables.columns.schema import FileSchema, Schema
from r2mkl.datasets.tables.options import Input, Roles, Target
from r2mkl.datasets.tables.sheets.cells import DASH
from r2mkl.datasets.tables.sheets.reading import read_sheet
from r2mkl.datasets.tables.sheets.sheet import Sheet
from r2mkl.datasets.tables.wording import option


@dataclass(frozen=True)
class Reading:
    """A data set, and how it came about.

    Attributes
    ----------
    sheets
        By the files' names, with a row for each training row of the data set.
    unmatched
        The IDs that each file lacks and another has.
    """

    dataset: Dataset
    schema: Schema
    sheets: dict[str, Sheet]
    unmatched: dict[str, list[str]]
    n_unlabelled: int


def read_training(
    files: Sequence[Input], roles: Roles, target: Target, main: str | None
) -> Reading:
    """`main` names the file that `first` and `last` refer to, if one does."""
    tables = {f.name: read_sheet(f.path, f.format, roles.names) for f in files if not f.is_kernel}
    if not tables:
        raise InputError("a kernel holds no labels; add a file with the label column")
    upright = [tables[f.name] for f in files if not (f.is_kernel or f.format.transpose)]
    with suggesting_transpose(tables.values(), upright):
        return _reading(files, tables, roles, target, main)


def _reading(
    files: Sequence[Input],
    tables: Mapping[str, Sheet],
    roles: Roles,
    target: Target,
    main: str | None,
) -> Reading:
    columns = cast(tables, roles, main)
    sheets, ids = _joined(files, tables, columns)
    unmatched = {
        view: ids[sheet.places == 0].tolist() for view, sheet in sheets.items() if ids is not None
    }

    def column(copies: Copies) -> Sheet:
        is_categorical = any(own in columns.categorical[view] for view, own in copies.items())
        return merged([(sheets[view], own) for view, own in copies.items()], is_categorical)

    label = column(columns.label)
    rows = labelled_rows(label, ids)
    if len(rows) < 2:
        raise InputError(f"{label.path}: it has fewer than two rows with a label")
    sheets = {view: sheet.rows(rows) for view, sheet in sheets.items()}
    y = read_labels(label.rows(rows), target)
    views = {
        view: read_features(sheet, columns.features[view], columns.categorical[view])
        if view in tables
        else Features(sheet.names[1:], sheet.cells.numbers, {})
        for view, sheet in sheets.items()
    }
    if not any(features.names for features in views.values()):
        raise InputError(
            f"{label.path}: no feature column is left; if its cells were not told apart, name the "
            f"{option('separator')}"
        )
    confounds = [_confound(column(copies)) for copies in columns.confounds]
    schema = Schema(
        id=_id_name(roles, tables, columns),
        label=label.names[0],
        files=[_file_schema(file, sheets[file.name], views[file.name], columns) for file in files],
        confounds=[(each.names[0], each.categories.get(each.names[0])) for each in confounds],
    )
    dataset = Dataset(
        X=np.hstack([features.values for features in (*views.values(), *confounds)]),
        y=y,
        groups=read_groups(column(columns.groups)) if columns.groups else None,
        name=Path(files[0].path).name
        if len(files) == 1
        else " + ".join(v.name for v in schema.views),
        layout=schema.layout(),
        ids=None if ids is None else ids[rows],
        is_numeric=y.dtype.kind == "f",
        schema=schema.model_dump(mode="json"),
    )
    return Reading(dataset, schema, sheets, unmatched, len(label) - len(rows))


def read_groups(groups: Sheet) -> Array:
    """Groups are text as written, like IDs. `groups` has one column."""
    for row in np.flatnonzero(groups.cells.kinds[:, 0] < DASH)[:1]:
        raise InputError(
            f"{groups.path}: {groups.place(row, 0)}: every row needs a group; "
            f"if a mark such as NA is a group, set {KEEP_MARKS}"
        )
    return np.array(groups.cells[:, 0].texts())


def _joined(
    files: Sequence[Input], tables: Mapping[str, Sheet], columns: Cast
) -> tuple[dict[str, Sheet], Array | None]:
    may_repeat = len(files) == 1 and columns.id == columns.groups
    sheets, ids = [], []
    for file in files:
        if file.is_kernel:
            sheet, own = square_kernel(read_sheet(file.path, file.format), file.name)
            if own and not columns.id:
                refuse_other_order(sheet, own, tables.values())
        else:
            sheet = tables[file.name]
            own = read_ids(sheet, columns.id[file.name], may_repeat) if columns.id else None
        sheets.append(sheet)
        ids.append(own if columns.id else None)
    sheets, subjects = join(sheets, ids)
    return {file.name: sheet for file, sheet in zip(files, sheets, strict=True)}, subjects


def _confound(column: Sheet) -> Features:
    features = read_features(column, [0], column.categorical)
    if not features.names:
        raise InputError(f"{column.path}: {column.names[0]!r} cannot be a confound")
    return features


def _id_name(roles: Roles, tables: Mapping[str, Sheet], columns: Cast) -> str | None:
    """Spell the ID column as a header does."""
    for view, column in columns.id.items():
        sheet = tables[view]
        if sheet.find(roles.id or "") or (sheet.has_header and not sheet.has_row_names):
            return sheet.names[column]
    return "id" if roles.id in ("first", "last") else roles.id


def _file_schema(file: Input, sheet: Sheet, features: Features, columns: Cast) -> FileSchema:
    def name(copies: Copies) -> str | None:
        return sheet.names[copies[file.name]] if file.name in copies else None

    return FileSchema(
        name=file.name,
        columns=[] if file.is_kernel else sheet.names,
        features=features.names,
        categories=features.categories,
        id=name(columns.id),
        label=name(columns.label),
        has_header=sheet.has_header,
        is_kernel=file.is_kernel,
        is_transposed=file.format.transpose,
        missing=None if file.format.missing is None else list(file.format.missing),
    )
