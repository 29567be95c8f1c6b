"""What a model remembers of its training table, and new rows in any container as that matrix."""

import logging
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from r2mkl.core.errors import InputError
from r2mkl.core.layout import Layout
from r2mkl.core.text import counted, quoted, some
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.datasets.cohorts import describe_training, sample_digests
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.ranges import are_codes, as_in_training, column_ranges, far_outside
from r2mkl.datasets.tables.columns.schema import FileSchema, Schema
from r2mkl.datasets.tables.new_rows import rows_from_frame

Description: TypeAlias = Mapping[str, Any]  # plain data and arrays
_log = logging.getLogger(__name__)


def describe_table(data: Dataset, rows: Ints | slice, views: Sequence[str]) -> dict[str, Any]:
    """Return the schema of `data`, with the columns that are of no use, and the ranges."""
    X = data.X
    table = describe_columns(data.layout.names, X.shape[1])
    if not isinstance(X, np.ndarray):
        return table
    X, schema = X[rows], Schema.model_validate(data.schema or table["schema"])
    ranges = column_ranges(X)
    low, high = ranges["ranges"]
    # One value and gaps are two states, which a model may tell apart.
    is_unused = np.isnan(low) | ((low == high) & ~np.isnan(X).any(axis=0))
    for view in data.layout.views.keys() - set(views) if views else ():
        is_unused[list(data.layout.views[view])] = True
    table["schema"] = _with_unused(schema, is_unused).model_dump(mode="json")
    ids = None if data.ids is None else data.ids[rows]
    table["training"] = describe_training(X, ids) | {"groups": sample_digests(data.group_names)}
    return table | ranges


def _with_unused(schema: Schema, is_unused: Array) -> Schema:
    files, start = [], 0
    for file in schema.files:
        unused = [] if file.is_kernel else list(compress(file.features, is_unused[start:]))
        files.append(file.model_copy(update={"unused": unused}))
        start += file.width
    return schema.model_copy(update={"files": files})


def describe_columns(names: Sequence[str], width: int) -> dict[str, Any]:
    """Describe one table of numbers. Without `names`, its columns go by position."""
    columns = list(names) or [str(number + 1) for number in range(width)]
    file = FileSchema(name="table", columns=columns, features=columns, has_header=bool(names))
    return {"kind": "table", "schema": Schema(label="label", files=[file]).model_dump(mode="json")}


def read_rows(description: Description, X: Any) -> Any:
    """Return a frame, array or lists as the matrix of training. All else stays as it is."""
    schema = Schema.model_validate(description["schema"])
    if isinstance(X, list | tuple):
        X = pd.DataFrame(X) if X and isinstance(X[0], Mapping) else np.array(X, object)
    elif isinstance(X, pd.DataFrame) and X.columns.equals(pd.RangeIndex(X.shape[1])):
        X = X.to_numpy(object) if schema.version > 1 else X
    if isinstance(X, np.ndarray) and X.ndim == 2:
        if _is_the_matrix(X, schema):
            X = X if X.dtype.kind in "iuf" else X.astype(float)
            return rows_to_predict(description, schema, X, ids=None)[0]
        X = pd.DataFrame(X, columns=_names_by_position(schema, X.shape[1])).infer_objects()
    if not isinstance(X, pd.DataFrame):
        return X
    new = rows_from_frame(schema, X)
    return rows_to_predict(description, schema, new.X, new.ids)[0]


def _is_the_matrix(X: Array, schema: Schema) -> bool:
    """Whether an array needs no reading. The first version of the schema took categories' codes."""
    if X.shape[1] != sum(view.width for view in schema.views) + len(schema.confounds):
        return False
    if schema.version == 1 or any(view.is_kernel for view in schema.views):
        return X.dtype.kind in "biuf" or not any(isinstance(cell, str) for cell in X.flat)
    needs_reading = schema.confounds or any(v.categories or v.missing for v in schema.views)
    return X.dtype.kind in "biuf" and not needs_reading


def _names_by_position(schema: Schema, width: int) -> list[str]:
    """Name an array's columns: those of training, less more and more of what a model ignores."""
    names, needed = [], set(dict(schema.confounds))
    unused: set[str] = set()
    for file in schema.files:
        prefix = f"{file.name}:" if len(schema.views) > 1 else ""
        features = {name: prefix + name for name in file.features}
        names += [features.get(name, name) for name in file.columns]
        needed.update(features.values())
        unused.update(features[name] for name in file.unused)
    ways, others = [list(dict.fromkeys(names))], set(names) - needed
    for left_out in (
        others & {schema.label},
        others & {f.id for f in schema.files},
        others,
        unused,
    ):
        ways.append([name for name in ways[-1] if name not in left_out])
    if fitting := [way for way in ways if len(way) == width]:
        return fitting[0]
    raise InputError(
        f"an array's columns are matched by position, and this one has {width:,}; the model takes "
        f"{len(ways[-2]):,} ({quoted(ways[-2])}). To match them by name, give it a data frame"
    )


def rows_to_predict(
    description: Description, schema: Schema, X: Floats, ids: Array | None
) -> tuple[Floats, dict[str, Array]]:
    """Return `X` fit to predict, and a column that names any values far outside the training range.

    Unused columns, and codes such as -999 that are far outside, get the training mean.
    """
    if "ranges" not in description:  # a bare estimator
        return X, {}
    layout, row_names = schema.layout(), np.arange(1, len(X) + 1) if ids is None else ids
    names, is_unused = np.array(layout.names, object), _unused_columns(schema)
    _note_gaps(np.isnan(X)[:, ~is_unused], names[~is_unused], row_names, layout)
    if is_unused.any():
        X = np.where(is_unused, description["means"], X).astype(np.result_type(X, "f4"))
    is_far = far_outside(X, description, layout, row_names)
    if schema.version > 1:  # older models predict as they did
        is_doubted = is_far & ~layout.are_named(schema.as_is)
        X = _without_codes(as_in_training(X, description, layout), is_doubted, description["means"])
    if not is_far.any():
        return X, {}
    return X, {"outside training range": np.array(["; ".join(names[row]) for row in is_far])}


def _without_codes(X: Floats, is_far: Array, means: Floats) -> Floats:
    is_code = np.zeros_like(is_far)
    is_code[is_far] = are_codes(X[is_far])
    if not is_code.any():
        return X
    codes = some(f"{code:.10g}" for code in np.unique(X[is_code]))
    _log.warning("taking %s for missing cells, which get the training mean", codes)
    return np.where(is_code, means, X).astype(np.result_type(X, "f4"))


def _unused_columns(schema: Schema) -> Array:
    marks = []
    for view in schema.views:
        marks += [False] if view.is_kernel else []
        marks += np.isin(view.features, view.unused).tolist()
    return np.array(marks + [False] * len(schema.confounds))


def _note_gaps(gaps: Array, names: Array, row_names: Array, layout: Layout) -> None:
    if gaps.size and (is_empty := gaps.all(axis=1)).any():
        message = "these rows have no values, so their predictions are guesses: %s"
        _log.warning(message, quoted(row_names[is_empty].tolist()))
    elif gaps.any() and not layout.kernels:
        n_gaps = counted(int(gaps.sum()), "missing cell")
        _log.info("the rows have %s, in %s", n_gaps, quoted(names[gaps.any(axis=0)]))
