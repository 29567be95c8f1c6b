"""From a user's files to a data set."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import option
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.screening.columns import Column, Table
from r2mkl.datasets.screening.identifiers import find_identifiers
from r2mkl.datasets.screening.subjects import stem
from r2mkl.datasets.tables.columns.joining import join, merged, read_ids, refuse_other_order
from r2mkl.datasets.tables.columns.kernel import square_kernel
from r2mkl.datasets.tables.columns.kinds import learn_coding
from r2mkl.datasets.tables.columns.labels import label_type, labelled_rows, read_labels
from r2mkl.datasets.tables.columns.orientation import suggesting_transpose
from r2mkl.datasets.tables.columns.recoding import Coding, recoded
from r2mkl.datasets.tables.columns.roles import ColumnKey, ColumnRoles, Copies, Sheets, assign_roles
from r2mkl.datasets.tables.columns.schema import FileSchema, Schema
from r2mkl.datasets.tables.columns.values import coded
from r2mkl.datasets.tables.options import KEEP_MARKS, Input, Roles, Target
from r2mkl.datasets.tables.sheets.cells import DASH, WORD
from r2mkl.datasets.tables.sheets.reading import read_input
from r2mkl.datasets.tables.sheets.sheet import Sheet


@dataclass(frozen=True)
class GroupColumn:
    """The column that ties rows together. Unless the user named it, it may have gaps."""

    name: str
    is_named: bool = True
    by_stem: bool = False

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
class TrainingData:
    """A data set, and how it came about."""

    dataset: Dataset
    schema: Schema
    sheets: Sheets  # each with a row for every training row of the data set
    unmatched: dict[str, list[str]]  # the IDs that each file lacks and another has
    n_unlabelled: int
    groups: GroupColumn | None


def read_training(
    files: Sequence[Input], roles: Roles, target: Target, main: str | None
) -> TrainingData:
    """Read and join `files`. `main` names the one that `first` and `last` refer to, if any."""
    tables = {file.name: read_input(file, roles.names) for file in files if not file.is_kernel}
    if not tables:
        raise InputError("a kernel holds no labels; add a file with the label column")
    upright = [tables[f.name] for f in files if not (f.is_kernel or f.format.transpose)]
    with suggesting_transpose(tables.values(), upright):
        return _reading(files, tables, roles, target, main)


def _reading(
    files: Sequence[Input], tables: Sheets, named: Roles, target: Target, main: str | None
) -> TrainingData:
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
    X, described, confounds = _features(files, sheets, roles)
    groups = group_column = None
    if roles.groups:
        column = _column(sheets, roles, roles.groups)
        group_column = GroupColumn(column.names[0], bool(named.groups), roles.groups_by_stem)
        groups = group_column.read(column)
    schema = Schema(
        id=_id_name(named, tables, roles),
        label=label.names[0],
        label_type=label_type(label, y),
        files=described,
        confounds=confounds,
        as_is=sorted(sheets[view].names[column] for view, column in roles.as_is),
        groups=group_column.name if group_column else None,
        groups_by_stem=roles.groups_by_stem,
    )
    dataset = Dataset(
        X=X,
        y=y,
        groups=groups,
        group_names=() if groups is None else np.unique(groups).tolist(),
        name=" + ".join(v.name for v in schema.views) if files[1:] else Path(files[0].path).name,
        layout=schema.layout(),
        ids=None if ids is None else ids[rows],
        is_numeric=y.dtype.kind == "f",
        schema=schema.model_dump(mode="json"),
        as_is=schema.as_is,
    )
    return TrainingData(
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

    def keys(columns: Sequence[Column]) -> set[ColumnKey]:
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

    return Table(
        path=sheet.path,
        names=sheet.names,
        numbers=sheet.cells.numbers,
        places=sheet.places,
        features=set(roles.features[view]),
        categorical=_in_view(view, roles.categorical),
        exempt=_in_view(view, [*roles.as_is, *roles.label.items(), *roles.groups.items()]),
        categories=categories,
    )


def _column(sheets: Sheets, roles: ColumnRoles, copies: Copies) -> Sheet:
    is_declared = not roles.categorical.isdisjoint(copies.items())
    return merged([(sheets[view], column) for view, column in copies.items()], is_declared)


def _features(
    files: Sequence[Input], sheets: Sheets, roles: ColumnRoles
) -> tuple[Floats, list[FileSchema], list[tuple[str, list[str] | None]]]:
    """Return the matrix, and what a `Schema` says of its files and its confounds."""
    blocks, described, confounds = [], [], []
    for file in files:
        sheet = sheets[file.name]
        if file.is_kernel:
            coding = Coding({name: n for n, name in enumerate(sheet.names) if n})
        else:
            declared, as_is = (_in_view(file.name, own) for own in (roles.categorical, roles.as_is))
            coding = learn_coding(sheet, roles.features[file.name], declared, as_is)
        if coding.columns:
            blocks.append(sheet.cells.numbers if file.is_kernel else recoded(sheet, coding))
        described.append(_file_schema(file, sheet, coding, roles))
    if not blocks:
        remedy = f"if its cells were not told apart, name the {option('separator')}"
        raise InputError(f"{files[0].path}: no feature column is left; {remedy}")
    for column in (_column(sheets, roles, copies) for copies in roles.confounds):
        name, coding = column.names[0], learn_coding(column, [0], column.categorical)
        if not coding.columns:
            raise InputError(f"{column.path}: {name!r} cannot be a confound")
        blocks.append(recoded(column, coding))
        confounds.append((name, coding.categories.get(name)))
    return blocks[0] if len(blocks) == 1 else np.hstack(blocks), described, confounds


def _id_name(named: Roles, tables: Sheets, roles: ColumnRoles) -> str | None:
    """Spell the ID column as a header does."""
    for view, column in roles.id.items():
        sheet = tables[view]
        if sheet.find(named.id or "") or (sheet.has_header and not sheet.has_row_names):
            return sheet.names[column]
    return "id" if named.id in ("first", "last") else named.id


def _file_schema(file: Input, sheet: Sheet, coding: Coding, roles: ColumnRoles) -> FileSchema:
    def name(copies: Copies) -> str | None:
        return sheet.names[copies[file.name]] if file.name in copies else None

    found = {key: sheet.details[key] for key in ("separator", "decimal") if key in sheet.details}
    given = file.format.given
    return FileSchema(
        name=file.name,
        columns=[] if file.is_kernel else sheet.names,
        features=list(coding.columns),
        categories=coding.categories,
        units=coding.units,
        id=name(roles.id),
        label=name(roles.label),
        has_header=sheet.has_header,
        is_kernel=file.is_kernel,
        is_transposed=given.pop("transpose"),
        missing=given.pop("missing", None),
        format=found | given,
    )


def _in_view(view: str, columns: Iterable[ColumnKey]) -> set[int]:
    return {column for own, column in columns if own == view}
