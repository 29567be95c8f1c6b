"""Labelled test files, read as new rows are, so that they shape no column."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import quoted, some
from r2mkl.core.types import Array, Ints
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.ranges import as_in_training, column_ranges, far_outside
from r2mkl.datasets.screening.identifiers import refuse_shared_groups
from r2mkl.datasets.tables.columns.labels import labelled_rows, read_labels
from r2mkl.datasets.tables.columns.schema import Schema
from r2mkl.datasets.tables.columns.training import GroupColumn, Reading, read_input
from r2mkl.datasets.tables.columns.values import coded, plain_spelling
from r2mkl.datasets.tables.names import simplified
from r2mkl.datasets.tables.new_rows.assembly import NewRows, Part, as_part, assemble
from r2mkl.datasets.tables.new_rows.reading import read_part
from r2mkl.datasets.tables.options import Input
from r2mkl.datasets.tables.sheets.sheet import Sheet

_log = logging.getLogger(__name__)


def with_test_rows(reading: Reading, files: Sequence[Input]) -> Dataset:
    """Return the data set with the labelled rows of `files` appended as its test rows."""
    data, schema = reading.dataset, reading.schema
    new = assemble(schema, [_part(schema, file) for file in files])
    rows, y = labels_of(new, schema.label, None if data.is_numeric else data.classes)
    ranges = column_ranges(np.asarray(data.X))
    X = as_in_training(new.X[rows], ranges, data.layout)
    far_outside(X, ranges, data.layout, rows + 1)
    if data.ids is not None:
        if new.ids is None:
            raise InputError(f"{files[0].path}: {new.parts[0].sheet.lacks(str(schema.id))}")
        data = replace(data, ids=np.concatenate([data.ids, new.ids[rows]]))
    if data.groups is not None and reading.groups:
        groups = _test_groups(new, rows, reading.groups, data.groups)
        data = replace(data, groups=np.concatenate([data.groups, groups]))
    return replace(
        data,
        X=np.vstack([np.asarray(data.X), X]),
        y=np.concatenate([data.y, y]),
        is_test=np.arange(len(data.y) + len(y)) >= len(data.y),
    )


def labels_of(new: NewRows, name: str, classes: Array | None) -> tuple[Ints, Array]:
    """Return which new rows have a label in the column `name`, and those `classes` or numbers."""
    return labels_in(new.column(name), new.ids, classes)


def labels_in(label: Sheet, ids: Array | None, classes: Array | None) -> tuple[Ints, Array]:
    """As `labels_of`, for a sheet of that one column."""
    rows = labelled_rows(label, ids)
    label = label.rows(rows)
    return rows, read_labels(label, "number") if classes is None else _known(label, classes)


def _test_groups(new: NewRows, rows: Ints, column: GroupColumn, training: Array) -> Array:
    if not (column.is_named or any(part.sheet.find(column.name) for part in new.parts)):
        return np.array([f"test row {row + 1}" for row in rows])
    sheet = new.column(column.name)
    groups = column.read(sheet.rows(rows))
    refuse_shared_groups(sheet.path, training, groups)
    return groups


def _part(schema: Schema, file: Input) -> Part:
    candidates = [each for each in schema.files if each.name == file.name] or schema.files
    if file.frame is not None:
        return as_part(schema, read_input(file), candidates)
    given = {key: value for key, value in asdict(file.format).items() if value is not None}
    return read_part(schema, file.path, candidates, given)


def _known(label: Sheet, classes: Array) -> Array:
    """Return a sheet's one column as training spelt it, where `>50K.` can only be `>50K`."""
    (texts, codes), known = coded(label.cells[:, 0]), classes.tolist()
    spelt = {}
    for code, text in enumerate(texts):
        key = simplified(plain_spelling(text))
        near = (
            [text] if text in known else [c for c in known if simplified(plain_spelling(c)) == key]
        )
        if len(near) != 1:
            raise InputError(
                f"{label.path}: {label.place(int(np.argmax(codes == code)))}: no training row has "
                f"the label {text!r}; they have {quoted(near or known)}. Label both files alike"
            )
        spelt[text] = near[0]
    if changed := some(f"{text!r} as {own!r}" for text, own in spelt.items() if text != own):
        _log.info("%s: taking its labels as training spells them: %s", label.path, changed)
    return np.array(list(spelt.values()))[codes]
