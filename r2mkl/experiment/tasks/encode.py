"""The tasks that fit a pipeline on a split, and how to read what they store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn import config_context

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.layout import Layout
from r2mkl.core.types import Array, Ints
from r2mkl.experiment.cache.keys import code_digest, digest, identity
from r2mkl.experiment.cache.store import Entry
from r2mkl.experiment.tasks.base import CacheView, Task
from r2mkl.experiment.tasks.sharding import on_workers, spread
from r2mkl.features.matrices import as_matrix, side_by_side
from r2mkl.features.steps import layout_after, ready_for
from r2mkl.features.views import Views, joined_layout
from r2mkl.persistence.codec import restored, stored
from r2mkl.rows.cutting import row_blocks
from r2mkl.rows.lazy import Rows, computed, read_tiles
from r2mkl.rows.validation import is_ready

_MANY_VALUES = 2**25


@dataclass(frozen=True)
class Encoding:
    """An `Encode`'s entry, with its fitted steps. Those from outside r2mkl are None in a cache."""

    entry: Entry
    steps: Sequence[Any]

    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls(entry, restored(entry, "steps"))


@dataclass(frozen=True, kw_only=True)
class Encode(Task):
    """Fit the pipeline on the training rows, and transform those and the test rows.

    Only the first `n_fitted` of `train` are fitted on; the rest are a publisher's validation rows.
    The output of the steps after the first `n_stored` is too large to hold. They are only fitted,
    and `encoded` applies them to rows as those are read.

    With `views`, the input is not `X` but the output of the tasks that it needs, one for each view.
    """

    X: Any
    y: Array
    layout: Layout
    fingerprint: str
    train: Ints
    test: Ints
    steps: Sequence[Any]
    n_stored: int
    n_fitted: int
    views: Sequence[str] = ()
    is_needed: ClassVar[bool] = True

    def _definition(self) -> Any:
        rows = self.fingerprint, digest(repr((self.layout, self.views))), self.train, self.test
        return *rows, [identity(step) for step in self.steps], self.n_stored, self.n_fitted

    def _compute(self, cache: CacheView, *inputs: Entry) -> Entry:
        return self.encode([Encoding.of(entry) for entry in inputs]).entry

    def encode(self, branches: Sequence[Encoding]) -> Encoding:
        """Do the work, given the output of the tasks that this one needs."""
        X_train, X_test, layout, steps = self._joined(branches) if branches else self._read()
        y_train = self.y[self.train]
        for index, step in enumerate(self.steps[: self.n_stored]):
            steps.append(step := ready_for(step, layout))
            if is_ready(X_train) and last_overwrites([*self.steps[:index], step], X_train.shape):
                step.fit(X_train[: self.n_fitted], y_train[: self.n_fitted])
                X_train, X_test = _overwritten(step, X_train), _overwritten(step, X_test)
            else:
                X_train = as_matrix(self._fit_transform(step, X_train, y_train))
                X_test = as_matrix(step.transform(X_test)) if len(self.test) else X_train[:0]
            layout = layout_after(step, layout)
        pending, layout = self._fit_pending(X_train, y_train, layout)
        entry = _matrix_entry("X_train", X_train) | _matrix_entry("X_test", X_test)
        entry |= stored(steps + pending, "steps") | stored(pending, "pending")
        return Encoding(entry | stored(layout, "layout") | {"y_train": y_train}, steps + pending)

    def _fit_transform(self, step: Any, X: Any, y: Array) -> Any:
        if self.n_fitted == len(y):
            return step.fit_transform(X, y)
        return step.fit(X[: self.n_fitted], y[: self.n_fitted]).transform(X)

    def _fit_pending(self, rows: Any, y: Array, layout: Layout) -> tuple[list[Any], Layout]:
        """Fit the steps whose output is not stored, and return them with that output's layout."""
        unfitted, pending = self.steps[self.n_stored :], []
        if self.sharded and rows.ndim == 2 and unfitted:
            rows = spread(rows)
        for step in unfitted:
            step = ready_for(step, layout).fit(rows[: self.n_fitted], y[: self.n_fitted])
            rows = on_workers(step, rows) if self.sharded else _on_demand(step, rows)
            layout = layout_after(step, layout)
            pending.append(step)
        return pending, layout

    def _read(self) -> tuple[Any, Any, Layout, list[Any]]:
        return self.X[self.train], self.X[self.test], self.layout, []

    def _joined(self, branches: Sequence[Encoding]) -> tuple[Any, Any, Layout, list[Any]]:
        train = [_matrix_in(branch.entry, "X_train") for branch in branches]
        test = [_matrix_in(branch.entry, "X_test") for branch in branches]
        parts = {
            view: (encoded_layout(branch.entry), rows.shape[1])
            for view, branch, rows in zip(self.views, branches, train, strict=True)
        }
        layout = joined_layout(parts, self.layout)
        steps = {view: branch.steps for view, branch in zip(self.views, branches, strict=True)}
        step = Views(dict.fromkeys(steps, ())).adopt(steps, layout)
        return side_by_side(train), side_by_side(test), layout, [step]


@dataclass(frozen=True, kw_only=True)
class PipelineProbe(Task):
    """Look into a fitted pipeline with one of `tasks.probes`, for its `figure`."""

    figure: str
    probe: Callable[[Sequence[Any]], Entry]

    def _definition(self) -> Any:
        return self.figure, code_digest(self.probe.__module__)

    def _compute(self, cache: CacheView, *inputs: Entry) -> Entry:
        return self.probe(Encoding.of(inputs[0]).steps)


def last_overwrites(steps: Sequence[Any], shape: tuple[int, ...]) -> bool:
    """Whether the last step's output takes the place of its dense input, which has this shape.

    Another library's step may still refer to the rows that it gave.
    """
    *earlier, step = steps
    is_free = all(capabilities_of(each).cost for each in earlier) and prod(shape) > _MANY_VALUES
    return is_free and capabilities_of(step).row_by_row and step.output_shape(shape) == shape


def _overwritten(step: Any, X: Array) -> Array:
    def overwrite(block: Array) -> None:
        for _, tile in read_tiles(block):
            tile[:] = step.transform(tile)

    row_blocks(X).map(overwrite)
    return X


def encoded_layout(entry: Entry) -> Layout:
    return restored(entry, "layout")


def encoded(entry: Entry, part: str) -> Any:
    """Return "X_train" or "X_test" of an `Encode`'s entry as the whole pipeline leaves it."""
    rows = _matrix_in(entry, part)
    for step in restored(entry, "pending"):
        rows = _on_demand(step, rows)
    return rows


def _matrix_entry(name: str, X: Any) -> dict[str, Array]:
    return stored(X, name) if sparse.issparse(X) else {name: X}


def _matrix_in(entry: Entry, name: str) -> Any:
    is_description = (array := entry[name]).dtype.kind == "S"
    return restored(entry, name) if is_description else array


def _on_demand(step: Any, rows: Rows) -> Rows:
    def transform(tile: Array) -> Array:
        with config_context(assume_finite=True):  # or every pass would check the same rows again
            return step.transform(tile)

    first = transform(np.asarray(rows[:1]))
    return computed(transform, rows, width=first.shape[1], dtype=first.dtype)
