"""From a user's files to a data set."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from r2mkl.core.errors import InputError, within
from r2mkl.core.text import option
from r2mkl.core.types import Array, Ints
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.screening.columns import Column, Table
from r2mkl.datasets.screening.identifiers import find_identifiers
from r2mkl.datasets.screening.subjects import stem
from r2mkl.datasets.tables.columns.joining import join, merged, read_ids, refuse_other_order
from r2mkl.datasets.tables.columns.kernel import square_kernel
from r2mkl.datasets.tables.columns.kinds import Features, read_features
from r2mkl.datasets.tables.columns.labels import label_type, labelled_rows, read_labels
from r2mkl.datasets.tables.columns.orientation import suggesting_transpose
from r2mkl.datasets.tables.columns.roles import ColumnRoles, Copies, Sheets, assign_roles
from r2mkl.datasets.tables.columns.schema import FileSchema, LabelType, Schema
from r2mkl.datasets.tables.columns.values import KEEP_MARKS, coded
from r2mkl.datasets.tables.options import Input, Roles, Target
from r2mkl.datasets.tables.sheets.cells import DASH, WORD
from r2mkl.datasets.tables.sheets.formats.parquet import sheet_of_frame
from r2mkl.datasets.tables.sheets.reading import read_sheet
from r2mkl.datasets.tables.sheets.sheet import Sheet


@dataclass(frozen=True)
class GroupColumn:
    """The column that ties rows together. Unless the user named it, it may have gaps."""

    name: str
    is_named: bool
    by_stem: bool

    def read(self, column: Sheet) -> Array:
        """Return each row's group as text, from a sheet of that one column."""
        texts = column.cells[:, 0].texts()
        groups = list(map(stem, texts)) if self.by_stem else texts
        for row in np.flatnonzero(column.cells.kinds[:, 0] < DASH).tolist():
            if self.is_named:
                raise InputError(
                    f"{column.path}: {column.place(row, 0)}: every row needs a group; "
                    f"if a mark such as NA is a group, set {KEEP_MARKS}"
                )
            groups[row] = f"row {row + 1} of {Path(column.path).name}"
        return np.array(groups)


@dataclass(frozen=True)
class Reading:
    """A data set, and how it came about."""

    dataset: Dataset
    schema: Schema
    sheets: Sheets  # each with a row for every training row of the data set
    unmatched: dict[str, list[str]]  # the IDs that each file lacks and another has
    n_unlabelled: int
    groups: GroupColumn | None


def read_training(
    files: Sequence[Input], roles: Roles, target: Target, main: str | None
) -> Reading:
    """Read and join `files`. `main` names the one that `first` and `last` refer to, if any."""
    tables = {file.name: read_input(file, roles.names) for file in files if not file.is_kernel}
    if not tables:
        raise InputError("a kernel holds no labels; add a file with the label column")
    upright = [tables[f.name] for f in files if not (f.is_kernel or f.format.transpose)]
    with suggesting_transpose(tables.values(), upright):
        return _reading(files, tables, roles, target, main)


def read_input(file: Input, expected: Collection[str] = ()) -> Sheet:
    if file.frame is None:
        return read_sheet(file.path, file.format, expected)
    with within(file.path):
        return sheet_of_frame(file.frame, file.format, file.path)


def _reading(
    files: Sequence[Input], tables: Sheets, named: Roles, target: Target, main: str | None
) -> Reading:
    roles = assign_roles(tables, named, main)
    sheets, ids = _joined(files, tables, roles)
    unmatched = {v: ids[s.places == 0].tolist() for v, s in sheets.items() if ids is not None}
    label = _column(sheets, roles, roles.label)
    rows = labelled_rows(label, ids)
    if len(rows) < 2:
        raise InputError(f"{label.path}: it has fewer than two rows with a label")
    sheets = {view: sheet.rows(rows) for view, sheet in sheets.items()}
    y = read_labels(label.rows(rows), target)
    roles = _screened(sheets, roles, label.names[0], y)
    views = _views(files, sheets, roles)
    confounds = [_confound(_column(sheets, roles, copies)) for copies in roles.confounds]
    schema = Schema(
        id=_id_name(named, tables, roles),
        label=label.names[0],
        label_type=_label_type(label, y),
        files=[
            _file_schema(f, sheets[f.name], own, roles) for f, own in zip(files, views, strict=True)
        ],
        confounds=[(each.names[0], each.categories.get(each.names[0])) for each in confounds],
        as_is=sorted(sheets[view].names[column] for view, column in roles.as_is),
    )
    groups = group_column = None
    if roles.groups:
        column = _column(sheets, roles, roles.groups)
        group_column = GroupColumn(column.names[0], bool(named.groups), roles.groups_by_stem)
        groups = group_column.read(column)
    blocks = [features.values for features in (*views, *confounds) if features.names]
    dataset = Dataset(
        X=blocks[0] if len(blocks) == 1 else np.hstack(blocks),
        y=y,
        groups=groups,
        name=" + ".join(v.name for v in schema.views) if files[1:] else Path(files[0].path).name,
        layout=schema.layout(),
        ids=None if ids is None else ids[rows],
        is_numeric=y.dtype.kind == "f",
        schema=schema.model_dump(mode="json"),
        as_is=schema.as_is,
    )
    return Reading(
        dataset=dataset,
        schema=schema,
        sheets=sheets,
        unmatched=unmatched,
        n_unlabelled=len(label) - len(rows),
        groups=group_column,
    )


def _joined(
    files: Sequence[Input], tables: Sheets, roles: ColumnRoles
) -> tuple[Sheets, Array | None]:
    may_repeat = len(files) == 1 and roles.id == roles.groups
    sheets, ids = [], []
    for file in files:
        if file.is_kernel:
            sheet, own = square_kernel(read_input(file), file.name)
            if own and not roles.id:
                refuse_other_order(sheet, own, tables.values())
        else:
            sheet = tables[file.name]
            own = read_ids(sheet, roles.id[file.name], may_repeat) if roles.id else None
        sheets.append(sheet)
        ids.append(own if roles.id else None)
    rows, subjects = join(sheets, ids)
    return {f.name: s.rows(own) for f, s, own in zip(files, sheets, rows, strict=True)}, subjects


def _screened(sheets: Sheets, roles: ColumnRoles, label: str, y: Array) -> ColumnRoles:
    """Take counters and subjects out of the features, and make the subjects the groups."""
    tables = {view: _table(view, sheets[view], roles) for view in roles.features}
    groups = coded(_column(sheets, roles, roles.groups).cells[:, 0])[1] if roles.groups else None
    found = find_identifiers(list(tables.values()), y, label, groups, len(tables) < len(sheets))

    def keys(columns: Sequence[Column]) -> set[tuple[str, int]]:
        return {(v, c.position) for v, table in tables.items() for c in columns if c.table is table}

    gone = keys(found.columns)
    return replace(
        roles,
        features={v: [n for n in own if (v, n) not in gone] for v, own in roles.features.items()},
        groups=dict(keys([found.subjects])) if found.subjects else roles.groups,
        groups_by_stem=found.by_stem,
        as_is=roles.as_is | keys(found.needed),
    )


def _table(view: str, sheet: Sheet, roles: ColumnRoles) -> Table:
    def categories(rows: Ints, column: int) -> tuple[list[str], Ints] | None:
        cells = sheet.cells[rows, column]
        return coded(cells) if WORD in cells.kinds else None

    exempt = {*roles.as_is, *roles.label.items(), *roles.groups.items()}
    return Table(
        path=sheet.path,
        names=sheet.names,
        numbers=sheet.cells.numbers,
        places=sheet.places,
        features=set(roles.features[view]),
        categorical={n for own, n in roles.categorical if own == view},
        exempt={n for own, n in exempt if own == view},
        categories=categories,
    )


def _column(sheets: Sheets, roles: ColumnRoles, copies: Copies) -> Sheet:
    is_declared = not roles.categorical.isdisjoint(copies.items())
    return merged([(sheets[view], column) for view, column in copies.items()], is_declared)


def _label_type(label: Sheet, y: Array) -> LabelType:
    is_kept = label.categorical or label.textual or y.dtype.kind == "f"
    return "str" if is_kept else label_type(list(set(y.tolist())))


def _views(files: Sequence[Input], sheets: Sheets, roles: ColumnRoles) -> list[Features]:
    views = [_features(file, sheets[file.name], roles) for file in files]
    if not any(features.names for features in views):
        raise InputError(
            f"{files[0].path}: no feature column is left; if its cells were not told apart, name "
            f"the {option('separator')}"
        )
    return views


def _features(file: Input, sheet: Sheet, roles: ColumnRoles) -> Features:
    if file.is_kernel:
        return Features(sheet.names[1:], sheet.cells.numbers)
    declared = {column for view, column in roles.categorical if view == file.name}
    as_is = {column for view, column in roles.as_is if view == file.name}
    return read_features(sheet, roles.features[file.name], declared, as_is)


def _confound(column: Sheet) -> Features:
    features = read_features(column, [0], column.categorical)
    if not features.names:
        raise InputError(f"{column.path}: {column.names[0]!r} cannot be a confound")
    return features


def _id_name(named: Roles, tables: Sheets, roles: ColumnRoles) -> str | None:
    """Spell the ID column as a header does."""
    for view, column in roles.id.items():
        sheet = tables[view]
        if sheet.find(named.id or "") or (sheet.has_header and not sheet.has_row_names):
            return sheet.names[column]
    return "id" if named.id in ("first", "last") else named.id


def _file_schema(file: Input, sheet: Sheet, features: Features, roles: ColumnRoles) -> FileSchema:
    def name(copies: Copies) -> str | None:
        return sheet.names[copies[file.name]] if file.name in copies else None

    found = {key: sheet.details[key] for key in ("separator", "decimal") if key in sheet.details}
    given = {key: value for key, value in asdict(file.format).items() if value is not None}
    return FileSchema(
        name=file.name,
        columns=[] if file.is_kernel else sheet.names,
        features=features.names,
        categories=features.categories,
        units=features.units,
        id=name(roles.id),
        label=name(roles.label),
        has_header=sheet.has_header,
        is_kernel=file.is_kernel,
        is_transposed=given.pop("transpose"),
        missing=given.pop("missing", None),
        format=found | given,
    )
