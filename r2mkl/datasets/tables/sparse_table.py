"""A LIBSVM file of many columns and few values, as a sparse matrix instead of a table of cells."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy  # whose `sparse` loads on first use, and so spares the tables of cells

from r2mkl.core import limits
from r2mkl.core.errors import InputError, within
from r2mkl.core.types import Array, Ints
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.screening.identifiers import refuse_shared_groups
from r2mkl.datasets.tables.columns.joining import merged
from r2mkl.datasets.tables.columns.labels import label_type, labelled_rows, read_labels
from r2mkl.datasets.tables.new_rows.held_out import labels_in
from r2mkl.datasets.tables.options import Format, Input, Target
from r2mkl.datasets.tables.sheets.content import Content, load
from r2mkl.datasets.tables.sheets.formats import libsvm
from r2mkl.datasets.tables.sheets.sheet import Sheet

_FEWEST_COLUMNS, _MOST_DENSITY = 1000, 0.05
_BYTES_PER_COLUMN = 64
_MOST_NAMED_COLUMNS = 50_000
_DELIMITED = {".csv", ".tsv"}  # which are spared being unpacked twice
_INDEX = re.compile(r"(?<!\S)(\d{1,18}):")


@dataclass(frozen=True)
class SparseRows:
    """A file's matrix, in compressed rows, and the sheet of its `label` and any `qid`."""

    X: Any
    labels: Sheet

    def column(self, name: str) -> Sheet:
        return merged([(self.labels, self.labels.position(name))])

    def labelled(self, classes: Array | None) -> tuple[Ints, Array]:
        """Return which rows have a label, and those `classes` or numbers."""
        return labels_in(self.column("label"), None, classes)

    def queries(self, rows: Ints) -> Array | None:
        if not self.labels.groups:
            return None
        return np.array(self.labels.column("qid"))[rows]


def sparse_content(file: Input) -> Content | None:
    """Open a file if its first lines are wide and sparse LIBSVM rows. A pipe is left unread."""
    path = Path(file.path)
    if file.frame is not None or not path.is_file() or _DELIMITED.intersection(path.suffixes):
        return None
    try:
        content = load(file.path, file.format)
        if not libsvm.recognises(content):
            return None
    except InputError:  # which the reader of all formats reports
        return None
    indices = np.array(_INDEX.findall(content.first_block), np.int64)
    width, n_rows = indices.max(initial=0), content.first_block.count("\n")
    is_sparse = width > _FEWEST_COLUMNS and len(indices) / n_rows < _MOST_DENSITY * width
    return content if is_sparse else None


def read_sparse_table(content: Content, target: Target) -> Dataset:
    """Return the labelled rows. The schema says how to read new ones."""
    read = _read(content)
    first_index = 0 if 0 in read.X.indices else 1
    n_columns = int(read.X.shape[1])
    what = f"{content.path}: a model of its {n_columns:,} columns"
    limits.require_memory(_BYTES_PER_COLUMN * n_columns, what, "number them from 1 without gaps")
    label = read.column("label")
    rows = labelled_rows(label)
    y = read_labels(label.rows(rows), target)
    is_numeric = y.dtype.kind == "f"
    schema = {
        "first_index": first_index,
        "width": n_columns - first_index,
        "label_type": "str" if is_numeric else label_type(np.unique(y).tolist()),
    }
    indices = range(first_index, n_columns) if n_columns <= _MOST_NAMED_COLUMNS else ()
    return Dataset(
        X=read.X[rows][:, first_index:],
        y=y,
        groups=read.queries(rows),
        feature_names=tuple(map(str, indices)),
        name=Path(content.path).name,
        is_numeric=is_numeric,
        schema=schema,
    )


def read_sparse_rows(schema: Any, path: str, options: Format) -> SparseRows:
    """Read new rows into the columns of training. Any others are of no use to a model."""
    with within(path):
        if not libsvm.recognises(content := load(path, options)):
            raise InputError("the training rows were in LIBSVM's format, and these must be too")
    read = _read(content)
    read.X.resize(read.X.shape[0], schema["first_index"] + schema["width"])
    return SparseRows(read.X[:, schema["first_index"] :], read.labels)


def with_sparse_test_rows(data: Dataset, file: Input) -> Dataset:
    """Return the data set with the labelled rows of `file` appended as its test rows."""
    new = read_sparse_rows(data.schema, file.path, file.format)
    rows, y = new.labelled(None if data.is_numeric else data.classes)
    groups = new.queries(rows)
    if data.groups is not None:
        if groups is None:
            raise InputError(f"{file.path}: every test row needs a qid, as the training rows have")
        refuse_shared_groups(file.path, data.groups, groups)
        data = replace(data, groups=np.append(data.groups, groups))
    return replace(
        data,
        X=scipy.sparse.vstack([data.X, new.X[rows]], format="csr"),
        y=np.concatenate([data.y, y]),
        is_test=np.arange(len(data.y) + len(y)) >= len(data.y),
    )


def _read(content: Content) -> SparseRows:
    with within(content.path):
        matrix, labels = libsvm.read_sparse(content)
        if len(faults := np.flatnonzero(~np.isfinite(matrix.data))):
            row = int(np.searchsorted(matrix.indptr, faults[0], side="right")) - 1
            raise InputError(f"{labels.place(row)} has {matrix.data[faults[0]]}, which is no value")
    # scikit-learn's trees and SVMs refuse 64-bit indices, which only a huge matrix needs.
    narrowed = scipy.sparse.csr_matrix((matrix.data, matrix.indices, matrix.indptr), matrix.shape)
    return SparseRows(scipy.sparse.csr_array(narrowed), labels)
