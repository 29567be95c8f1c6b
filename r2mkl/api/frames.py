"""Data frames and arrays as the views of a `table` data set, so that they are read as files are."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from r2mkl.core import limits
from r2mkl.core.errors import InputError, unknown
from r2mkl.experiment.config.schema import Config
from r2mkl.experiment.plan.data import LoadedData, load_data


@dataclass(frozen=True)
class FrameData:
    """Frames by view, for training and for a test cohort, and the names of their special columns.

    Each frame's index has become the column `id`, by which the reader joins them.
    """

    training: Mapping[str, pd.DataFrame]
    test: Mapping[str, pd.DataFrame]
    id: str
    label: str
    groups: str | None

    @classmethod
    def of(cls, X: Any, y: Any, groups: Any = None, test: Any = None) -> Self:
        """Take the arguments of `r2mkl.compare`."""
        if y is None:
            raise InputError("y is needed with X: give the labels, or the name of their column")
        views = _views(X, y)
        taken = {str(column) for frame in views.values() for column in frame}
        names = {"y": _column_name(y, "label", taken)}
        if groups is not None:
            names["groups"] = _column_name(groups, "group", taken | {names["y"]})
        id = _unused("index", taken | set(names.values()))
        training = _joinable(views, {names[key]: own for key, own in _given(y, groups).items()}, id)
        cohort = {} if test is None else _cohort(test, y, names, id)
        return cls(training, cohort, id=id, label=names["y"], groups=names.get("groups"))

    def dataset(self) -> dict[str, Any]:
        """Return a config's `dataset`, in which a file's name stands for each frame."""
        views = {name: {"path": f"{name}.parquet"} for name in self.training}
        dataset = {"source": "table", "views": views, "id": self.id, "label": self.label}
        if self.test:
            dataset["test"] = {
                "views": {name: {"path": f"test_{name}.parquet"} for name in self.test}
            }
        return dataset

    def load(self, config: Config) -> LoadedData:
        """Read the frames in place of those files."""
        dataset = config.dataset | {"views": _inputs(self.training, "the frame")}
        if self.test:
            dataset["test"] = {"views": _inputs(self.test, "the test frame")}
        return load_data(config.model_copy(update={"dataset": dataset}))


def _inputs(frames: Mapping[str, pd.DataFrame], kind: str) -> dict[str, Any]:
    return {name: {"path": f"{kind} {name}", "frame": frame} for name, frame in frames.items()}


def _given(y: Any, groups: Any) -> dict[str, Any]:
    """Keep those that are values, and not the name of a column of X."""
    both = {"y": y, "groups": groups}
    return {key: own for key, own in both.items() if not (own is None or isinstance(own, str))}


def _cohort(test: Any, y: Any, names: Mapping[str, str], id: str) -> dict[str, pd.DataFrame]:
    parts = list(test) if isinstance(test, tuple | list) else [test]
    if not 1 <= len(parts) <= 3 or (len(parts) == 1 and not isinstance(y, str)):
        raise InputError("test must be (X, y) or (X, y, groups); or X alone, if y names a column")
    X, labels, groups = [*parts, None, None][:3]
    given = _given(labels, groups if "groups" in names else None)
    columns = {names[key]: own for key, own in given.items()}
    return _joinable(_views(X, labels), columns, id, prefix="test ")


def _views(X: Any, y: Any) -> dict[str, pd.DataFrame]:
    """Make a frame of each view. An array takes the index of the first frame, or else y's."""
    given = {str(name): own for name, own in X.items()} if isinstance(X, Mapping) else {"X": X}
    if not given:
        raise InputError("X is an empty dict; give it a data frame for each view")
    indexed = [own for own in (*given.values(), y) if isinstance(own, pd.DataFrame | pd.Series)]
    index = indexed[0].index if indexed else None
    return {name: _frame(own, name, index) for name, own in given.items()}


def _frame(rows: Any, name: str, index: pd.Index | None) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame | pd.Series):
        return pd.DataFrame(rows)
    if sparse.issparse(rows):
        n_bytes = limits.PER_CELL * prod(rows.shape)
        remedy = "rows stay sparse in a LIBSVM file, which `dump_svmlight_file` writes"
        limits.require_memory(n_bytes, f"the cells of {name}, zeros included,", remedy)
        rows = rows.toarray()
    values = np.asarray(rows)
    if values.ndim != 2:
        raise InputError(
            f"{name} must be a data frame or a 2-D array; got a {type(rows).__name__} of shape "
            f"{values.shape}. For files, use `r2mkl.run` or the command `r2mkl compare`"
        )
    if index is not None:
        _require_length(name, values, index)
    columns = [f"x{number}" for number in range(values.shape[1])]
    return pd.DataFrame(values, index=index, columns=columns).infer_objects()


def _column_name(given: Any, default: str, taken: set[str]) -> str:
    if isinstance(given, str):
        if given not in taken:
            raise InputError(unknown("column", given, taken))
        return given
    own = given.name if isinstance(given, pd.Series) else None
    if own in taken:  # it would otherwise be a feature, and give the answer away
        return str(own)
    return _unused(own if isinstance(own, str) else default, taken)


def _unused(name: str, taken: set[str]) -> str:
    while name.casefold() in {each.casefold() for each in taken}:
        name += "_"
    return name


def _joinable(
    views: dict[str, pd.DataFrame], columns: Mapping[str, Any], id: str, prefix: str = ""
) -> dict[str, pd.DataFrame]:
    """Add a frame for each of `columns`, and turn every index into the column `id`."""
    index = next(iter(views.values())).index
    frames = {name: own.drop(columns=list(columns), errors="ignore") for name, own in views.items()}
    for name, values in columns.items():
        frames[_unused(name, set(frames))] = _series(values, name, index).to_frame(name)
    if not index.is_unique and all(frame.index.equals(index) for frame in frames.values()):
        frames = _by_position(frames, prefix)
    return {name: _with_ids(frame, id, prefix) for name, frame in frames.items()}


def _by_position(frames: Mapping[str, pd.DataFrame], prefix: str) -> dict[str, pd.DataFrame]:
    """Number rows whose index repeats, and keep that index, since it may name subjects.

    A named one becomes a column. Any other becomes the stem of the IDs, and so is never a feature.
    """
    first, *_ = frames
    if any((index := frames[first].index).names):
        return {name: frame.reset_index(drop=name != first) for name, frame in frames.items()}
    ids = [f"{prefix}{each}_{number}" for number, each in enumerate(index)]
    return {name: frame.set_axis(ids) for name, frame in frames.items()}


def _series(values: Any, name: str, index: pd.Index) -> pd.Series:
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        return values.iloc[:, 0]
    if isinstance(values, pd.Series):
        return values
    if np.shape(values)[1:] not in ((), (1,)) or not np.ndim(values):
        raise InputError(f"{name} must have one value for each row; got shape {np.shape(values)}")
    _require_length(name, values, index)
    return pd.Series(np.ravel(values) if np.ndim(values) == 2 else values, index)


def _require_length(name: str, values: Any, index: pd.Index) -> None:
    if len(values) != len(index):
        raise InputError(f"{name} has {len(values):,} rows, and the others {len(index):,}")


def _with_ids(frame: pd.DataFrame, id: str, prefix: str) -> pd.DataFrame:
    """An index that only numbers the rows names no sample, so a cohort's gets the `prefix`."""
    index = frame.index
    is_numbering = index.name is None and index.dtype.kind in "iu"
    ids = [f"{prefix if is_numbering else ''}{each}" for each in index]
    frame = frame.reset_index(drop=True).rename(columns=str)
    return pd.concat([pd.DataFrame({id: ids}), frame], axis=1)
