"""Labelled test files, read as new rows are, so that they shape no column."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import scipy

from r2mkl.core.types import Array, Ints
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.ranges import as_in_training, column_ranges, far_outside
from r2mkl.datasets.screening.identifiers import refuse_shared_groups
from r2mkl.datasets.tables.columns.labels import known_labels, labelled_rows, read_labels
from r2mkl.datasets.tables.columns.recoding import lacks_columns
from r2mkl.datasets.tables.columns.training import GroupColumn, TrainingData
from r2mkl.datasets.tables.new_rows.assembly import NewRows, assemble
from r2mkl.datasets.tables.new_rows.reading import read_matched
from r2mkl.datasets.tables.options import Input
from r2mkl.datasets.tables.sheets.sheet import counting


def with_test_rows(training: TrainingData, files: Sequence[Input]) -> Dataset:
    """Return the data set with the labelled rows of `files` appended as its test rows."""
    data, schema = training.dataset, training.schema
    new = assemble(schema, [read_matched(schema, file, file.format.given) for file in files])
    if data.ids is not None and new.ids is None:
        raise lacks_columns(new.sheets[0], [str(schema.id)])
    ranges = column_ranges(np.asarray(data.X))
    new = replace(new, X=as_in_training(new.X, ranges, data.layout))
    far_outside(new.X, ranges, data.layout, counting(len(new.X)))
    return appended(data, new, schema.label, training.groups)


def appended(data: Dataset, new: NewRows, label: str, groups: GroupColumn | None) -> Dataset:
    """Add the `new` rows that have a `label` to a data set, as its test rows."""
    rows, y = labels_of(new, label, None if data.is_numeric else data.classes)
    if data.ids is not None and new.ids is not None:
        data = replace(data, ids=np.concatenate([data.ids, new.ids[rows]]))
    if data.groups is not None and groups:
        own = _test_groups(new, rows, groups, data.groups)
        data = replace(data, groups=np.concatenate([data.groups, own]))
    stack: Any = np.vstack if isinstance(data.X, np.ndarray) else scipy.sparse.vstack
    is_test = np.arange(len(data.y) + len(y)) >= len(data.y)
    return replace(data, X=stack([data.X, new.X[rows]]), y=np.append(data.y, y), is_test=is_test)


def labels_of(new: NewRows, name: str, classes: Array | None) -> tuple[Ints, Array]:
    """Return which new rows have a label in the column `name`, and those `classes` or numbers."""
    label = new.column(name)
    rows = labelled_rows(label, new.ids)
    label = label.rows(rows)
    return rows, read_labels(label, "number") if classes is None else known_labels(label, classes)


def _test_groups(new: NewRows, rows: Ints, column: GroupColumn, training: Array) -> Array:
    if not (column.is_named or any(sheet.find(column.name) for sheet in new.sheets)):
        return np.array([f"test row {row + 1}" for row in rows])
    own = new.column(column.name).rows(rows)
    refuse_shared_groups(own.table.path, training, groups := column.read(own))
    return groups
