"""Labelled test files, read as new rows are, so that they shape no column."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import scipy

from r2mkl.core.errors import InputError
from r2mkl.core.text import quoted, some
from r2mkl.core.types import Array, Ints
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.ranges import as_in_training, column_ranges, far_outside
from r2mkl.datasets.screening.identifiers import refuse_shared_groups
from r2mkl.datasets.tables.columns.labels import labelled_rows, read_labels
from r2mkl.datasets.tables.columns.schema import Schema
from r2mkl.datasets.tables.columns.training import GroupColumn, TrainingData
from r2mkl.datasets.tables.columns.values import coded, plain_spelling
from r2mkl.datasets.tables.names import matches, simplified
from r2mkl.datasets.tables.new_rows.assembly import MatchedSheet, NewRows, assemble, match_sheet
from r2mkl.datasets.tables.new_rows.reading import read_matched
from r2mkl.datasets.tables.options import Input
from r2mkl.datasets.tables.sheets.reading import read_input
from r2mkl.datasets.tables.sheets.sheet import Sheet, counting

_log = logging.getLogger(__name__)


def with_test_rows(training: TrainingData, files: Sequence[Input]) -> Dataset:
    """Return the data set with the labelled rows of `files` appended as its test rows."""
    data, schema = training.dataset, training.schema
    new = assemble(schema, [_matched(schema, file) for file in files])
    if data.ids is not None and new.ids is None:
        raise InputError(f"{files[0].path}: {new.sheets[0].lacks(str(schema.id))}")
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
    return rows, read_labels(label, "number") if classes is None else _known(label, classes)


def _test_groups(new: NewRows, rows: Ints, column: GroupColumn, training: Array) -> Array:
    if not (column.is_named or any(sheet.find(column.name) for sheet in new.sheets)):
        return np.array([f"test row {row + 1}" for row in rows])
    sheet = new.column(column.name)
    groups = column.read(sheet.rows(rows))
    refuse_shared_groups(sheet.path, training, groups)
    return groups


def _matched(schema: Schema, file: Input) -> MatchedSheet:
    candidates = [each for each in schema.files if each.name == file.name] or schema.files
    if file.frame is not None:
        return match_sheet(schema, read_input(file), candidates)
    return read_matched(schema, file.path, candidates, file.format.given)


def _known(label: Sheet, classes: Array) -> Array:
    """Return a sheet's one column as training spelt it, where `>50K.` can only be `>50K`."""
    (texts, codes), known = coded(label.cells[:, 0]), classes.tolist()
    found = matches(texts, known, lambda each: map(simplified, map(plain_spelling, each)))
    if None in found:
        code = found.index(None)
        raise InputError(
            f"{label.path}: {label.place(int(np.argmax(codes == code)))}: no training row has the "
            f"label {texts[code]!r}; they have {quoted(known)}. Label both files alike"
        )
    spelt = classes[np.array(found)]
    pairs = zip(texts, spelt.tolist(), strict=True)
    if changed := some(f"{text!r} as {own!r}" for text, own in pairs if text != own):
        _log.info("%s: taking its labels as training spells them: %s", label.path, changed)
    return spelt[codes]
