"""From a user's files to a data set: join them, infer a schema, and apply it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import option
from r2mkl.core.types import Array
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.screening.identifiers import find_identifiers
from r2mkl.datasets.screening.subjects import Sample, stem
from r2mkl.datasets.tables.columns.column import Column
from r2mkl.datasets.tables.columns.joining import id_column, id_name, join, row_names
from r2mkl.datasets.tables.columns.kernel import training_kernel
from r2mkl.datasets.tables.columns.kinds import Kinds, learn_kinds
from r2mkl.datasets.tables.columns.labels import label_type, labelled_rows, read_labels
from r2mkl.datasets.tables.columns.orientation import suggesting_transpose
from r2mkl.datasets.tables.columns.recoding import matrix
from r2mkl.datasets.tables.columns.roles import Tables
from r2mkl.datasets.tables.columns.schema import FileSchema, Schema
from r2mkl.datasets.tables.options import KEEP_MARKS, Input, Roles, Target
from r2mkl.datasets.tables.sheets.cells import DASH
from r2mkl.datasets.tables.sheets.reading import read_input
from r2mkl.datasets.tables.sheets.sheet import Sheet


@dataclass(frozen=True)
class GroupColumn:
    """The column that ties rows together. Unless the user named it, it may have gaps."""

    name: str
    is_named: bool = True
    by_stem: bool = False

    def read(self, column: Column) -> Array:
        """Return each row's group as text."""
        groups = [stem(text) if self.by_stem else text for text in column.cells.texts()]
        for row in np.flatnonzero(column.cells.kinds < DASH).tolist():
            if self.is_named:
                remedy = f"if a mark such as NA is a group, set {KEEP_MARKS}"
                raise column.error(row, f"every row needs a group; {remedy}")
            groups[row] = f"row {row + 1} of {Path(column.table.path).name}"
        return np.array(groups)


@dataclass(frozen=True)
class TrainingData:
    """A data set, and how it came about."""

    dataset: Dataset
    schema: Schema
    sheets: Mapping[str, Sheet]  # each with a row for every training row of the data set
    unmatched: dict[str, list[str]]  # the IDs that each file lacks and another has
    n_unlabelled: int
    groups: GroupColumn | None


def read_training(
    files: Sequence[Input], roles: Roles, target: Target, main: str | None
) -> TrainingData:
    """Read and join `files`. `main` names the one that `first` and `last` refer to, if any."""
    sheets = {file.name: _read(file, roles) for file in files}
    tables = Tables({f.name: sheets[f.name] for f in files if not f.is_kernel}, roles, main)
    if not tables.sheets:
        raise InputError("a kernel holds no labels; add a file with the label column")
    with suggesting_transpose(tables, [file.name for file in files if file.format.transpose]):
        tables = tables.with_defaults()
        sheets, ids = _joined(sheets, tables)
        label = tables.among(sheets).single(tables.roles.label)
        if len(rows := labelled_rows(label, ids)) < 2:
            raise InputError(f"{label.table.path}: it has fewer than two rows with a label")
        unmatched = {v: ids[s.places == 0].tolist() for v, s in sheets.items() if ids is not None}
        sheets = {view: sheet.rows(rows) for view, sheet in sheets.items()}
        y = read_labels(labelled := label.rows(rows), target)
        tables = tables.among(sheets)
        schema, grouping = _inferred_schema(files, sheets, tables, labelled, y)
        X = matrix(schema, sheets, list(map(tables.single, dict.fromkeys(roles.confounds))))
    reader = groups = None
    if grouping:
        reader = GroupColumn(grouping.name, bool(roles.groups), schema.groups_by_stem)
        groups = reader.read(grouping)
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
    return TrainingData(dataset, schema, sheets, unmatched, len(label.cells) - len(rows), reader)


def _read(file: Input, roles: Roles) -> Sheet:
    sheet = read_input(file, () if file.is_kernel else roles.names)
    return training_kernel(sheet, file.name) if file.is_kernel else sheet


def _joined(sheets: Mapping[str, Sheet], tables: Tables) -> tuple[dict[str, Sheet], Array | None]:
    columns: dict[Sheet, Column | None] = dict.fromkeys(sheets.values())
    if id := tables.roles.id:
        columns = {sheet: row_names(sheet) for sheet in sheets.values()}
        columns |= {each: id_column(each, id, is_required=True) for each in tables.sheets.values()}
    joined, ids = join(columns, may_repeat=tables.ids == tables.find(tables.roles.groups))
    return dict(zip(sheets, joined, strict=True)), ids


def _inferred_schema(
    files: Sequence[Input], sheets: Mapping[str, Sheet], tables: Tables, label: Column, y: Array
) -> tuple[Schema, Column | None]:
    """Screen the columns and learn their kinds. Return the column of the groups too."""
    roles, as_is = tables.roles, tables.every(tables.roles.as_is, "--as-is")
    groups = tables.single(roles.groups) if roles.groups else None
    exempt = as_is.union(tables.find(roles.label), tables.find(roles.groups))
    found = find_identifiers(
        [column for column in tables.columns if column not in exempt],
        Sample(tables.features(), y, categorical=tables.declared),
        label.name,
        groups=groups.coded[1] if groups else None,
        has_other_features=len(tables.sheets) < len(sheets),
    )
    as_is, groups, described = as_is.union(found.needed), groups or found.subjects, []
    for file in files:
        sheet = sheets[file.name]
        kinds = learn_kinds([c for c in found.features if c.table is sheet], tables.declared, as_is)
        described.append(_file_schema(file, sheet, tables, kinds))
    if not any(file.features for file in described):
        remedy = f"if its cells were not told apart, name the {option('separator')}"
        raise InputError(f"{files[0].path}: no feature column is left; {remedy}")
    confounds = list(map(tables.single, dict.fromkeys(roles.confounds)))
    kinds = learn_kinds(confounds, declared=[c for c in confounds if c.is_categorical])
    if lost := [column for column in confounds if kinds.features.count(column.name) != 1]:
        raise InputError(f"{lost[0].title} cannot be a confound")
    schema = Schema(
        id=roles.id and id_name(tables.ids, roles.id),
        label=label.name,
        label_type=label_type(label, y),
        files=described,
        confounds=[(name, kinds.categories.get(name)) for name in kinds.features],
        units=kinds.units,
        as_is=sorted(column.name for column in as_is),
        groups=groups.name if groups else None,
        groups_by_stem=found.by_stem,
    )
    return schema, groups


def _file_schema(file: Input, sheet: Sheet, tables: Tables, kinds: Kinds) -> FileSchema:
    def name(copies: Sequence[Column]) -> str | None:
        return next((copy.name for copy in copies if copy.table is sheet), None)

    found = {key: sheet.details[key] for key in ("separator", "decimal") if key in sheet.details}
    given = file.format.given
    return FileSchema(
        name=file.name,
        columns=[] if file.is_kernel else sheet.names,
        features=sheet.names[2:] if file.is_kernel else kinds.features,
        categories=kinds.categories,
        units=kinds.units,
        id=name(tables.ids),
        label=name(tables.find(tables.roles.label)),
        has_header=sheet.has_header,
        is_kernel=file.is_kernel,
        is_transposed=given.pop("transpose"),
        missing=given.pop("missing", None),
        format=found | given,
    )
