"""A publisher's separate test file, read as new rows are, so that it shapes no column."""

from dataclasses import replace

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import quoted
from r2mkl.core.types import Array
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.tables.columns.joining import merged
from r2mkl.datasets.tables.columns.kinds import values_as_text
from r2mkl.datasets.tables.columns.labels import labelled_rows, read_labels
from r2mkl.datasets.tables.columns.training import Reading, read_groups
from r2mkl.datasets.tables.names import gist
from r2mkl.datasets.tables.new_rows.assembly import as_part, assemble
from r2mkl.datasets.tables.options import Input
from r2mkl.datasets.tables.sheets.reading import read_sheet
from r2mkl.datasets.tables.sheets.sheet import Sheet


def with_test_rows(reading: Reading, file: Input, groups: str | None) -> Dataset:
    data, schema = reading.dataset, reading.schema
    (trained,) = schema.files
    sheet = read_sheet(file.path, file.format, trained.columns if trained.has_header else ())
    part = as_part(schema, sheet, schema.files, file.format)
    new = assemble(schema, [part])

    def column(name: str) -> Sheet:
        return merged([(part.sheet, part.sheet.position(name))])

    label = column(schema.label)
    rows = labelled_rows(label)
    label = label.rows(rows)
    y = read_labels(label, "number") if data.is_numeric else _known_classes(label, data.classes)
    if data.ids is not None and new.ids is None:
        raise InputError(f"{file.path}: {sheet.lacks(str(schema.id))}")
    own_groups = read_groups(column(groups).rows(rows)) if groups else None
    if shared := _shared(data.groups, own_groups):
        raise InputError(
            f"{file.path}: the groups {quoted(shared)} also have training rows; keep each group's "
            "rows in one file"
        )
    return replace(
        data,
        X=np.vstack([np.asarray(data.X), new.X[rows]]),
        y=np.concatenate([data.y, y]),
        is_test=np.arange(len(data.y) + len(y)) >= len(data.y),
        groups=_appended(data.groups, own_groups),
        ids=_appended(data.ids, None if new.ids is None else new.ids[rows]),
    )


def _shared(training: Array | None, test: Array | None) -> list[str]:
    return [] if training is None or test is None else np.intersect1d(training, test).tolist()


def _appended(training: Array | None, test: Array | None) -> Array | None:
    return None if training is None or test is None else np.concatenate([training, test])


def _known_classes(label: Sheet, classes: Array) -> Array:
    texts, known = values_as_text(label.cells[:, 0]), set(classes.tolist())
    for text in dict.fromkeys(texts):
        if text not in known:
            near = [each for each in known if gist(each) == gist(text)]
            hint = f"it nearly matches {near[0]!r}" if near else f"they have {quoted(classes)}"
            raise InputError(
                f"{label.path}: {label.place(texts.index(text))}: no training row has the label "
                f"{text!r}; {hint}. Label both files alike"
            )
    return np.array(texts)
