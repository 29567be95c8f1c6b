"""A LIBSVM file of many columns and few values, as a sparse matrix instead of a table of cells."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy  # whose `sparse` loads on first use, and so spares the tables of cells

from r2mkl.core import limits
from r2mkl.core.errors import InputError, within
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.tables.columns.labels import label_type, labelled_rows, read_labels
from r2mkl.datasets.tables.columns.training import GroupColumn
from r2mkl.datasets.tables.new_rows.assembly import NewRows
from r2mkl.datasets.tables.new_rows.held_out import appended
from r2mkl.datasets.tables.options import Format, Input, Target
from r2mkl.datasets.tables.sheets.content import Content, load
from r2mkl.datasets.tables.sheets.formats import libsvm

_FEWEST_COLUMNS, _MOST_DENSITY = 1000, 0.05
_BYTES_PER_COLUMN = 100  # what fitting takes for two classes, mostly weights and scales
_MOST_NAMED_COLUMNS = 50_000
_DELIMITED = {".csv", ".tsv"}  # which are spared being unpacked twice
_INDEX = re.compile(r"(?<!\S)(\d{1,18}):")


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


def read_sparse_table(content: Content, target: Target, test: Input | None) -> Dataset:
    """Return the labelled rows, with those of any `test` file. The schema reads new ones."""
    read = _read(content)
    first_index, n_columns = 0 if 0 in read.X.indices else 1, int(read.X.shape[1])
    what = f"{content.path}: a model of its {n_columns:,} columns"
    limits.require_memory(_BYTES_PER_COLUMN * n_columns, what, "number them from 1 without gaps")
    rows = labelled_rows(label := read.column("label"))
    y = read_labels(label.rows(rows), target)
    schema = {"first_index": first_index, "width": n_columns - first_index, "label": "label"}
    indices = range(first_index, n_columns) if n_columns <= _MOST_NAMED_COLUMNS else ()
    queries = GroupColumn("qid") if read.sheets[0].groups else None
    data = Dataset(
        X=read.X[rows][:, first_index:],
        y=y,
        groups=queries.read(read.column("qid").rows(rows)) if queries else None,
        feature_names=tuple(map(str, indices)),
        name=Path(content.path).name,
        is_numeric=y.dtype.kind == "f",
        schema=schema | {"label_type": label_type(label, y)},
    )
    if test is None:
        return data
    return appended(data, read_sparse_rows(schema, test.path, test.format), "label", queries)


def read_sparse_rows(schema: Any, path: str, options: Format) -> NewRows:
    """Read new rows into the columns of training. Any others are of no use to a model."""
    with within(path):
        if not libsvm.recognises(content := load(path, options)):
            raise InputError("the training rows were in LIBSVM's format, and these must be too")
    new = _read(content)
    new.X.resize(new.X.shape[0], schema["first_index"] + schema["width"])
    return replace(new, X=new.X[:, schema["first_index"] :])


def _read(content: Content) -> NewRows:
    with within(content.path):
        matrix, labels = libsvm.read_sparse(content)
        if len(faults := np.flatnonzero(~np.isfinite(matrix.data))):
            row = int(np.searchsorted(matrix.indptr, faults[0], side="right")) - 1
            raise InputError(f"{labels.place(row)} has {matrix.data[faults[0]]}, which is no value")
    # scikit-learn's trees and SVMs refuse 64-bit indices, which only a huge matrix needs.
    narrowed = scipy.sparse.csr_matrix((matrix.data, matrix.indices, matrix.indptr), matrix.shape)
    return NewRows(scipy.sparse.csr_array(narrowed), [labels])
