"""The tasks that fit a pipeline on a split, and how to read what they store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn import config_context

from r2mkl.core.layout import Layout
from r2mkl.core.types import Array, Ints
from r2mkl.experiment.cache.keys import code_digest, digest, identity
from r2mkl.experiment.cache.store import Entry
from r2mkl.experiment.tasks.base import Store, Task
from r2mkl.experiment.tasks.sharding import on_workers, spread
from r2mkl.features.steps import layout_after, ready_for
from r2mkl.features.views import Views, joined_layout
from r2mkl.persistence.codec import restored, stored
from r2mkl.rows.lazy import Rows, computed


@dataclass(frozen=True)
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

    def _compute(self, cache: Store, *inputs: Entry) -> Entry:
        X_train, X_test, layout, steps = self._joined(inputs) if inputs else self._read()
        y_train, fitted, n_stored = self.y[self.train], slice(self.n_fitted), len(steps)
        for step in self.steps[: self.n_stored]:
            steps.append(step := ready_for(step, layout))
            if self.n_fitted == len(y_train):
                X_train = step.fit_transform(X_train, y_train)
            else:
                X_train = step.fit(X_train[fitted], y_train[fitted]).transform(X_train)
            X_test = step.transform(X_test) if len(X_test) else X_train[:0]
            layout, n_stored = layout_after(step, layout), len(steps)
        rows, later = X_train, on_workers if self.sharded else _on_demand
        if self.sharded and X_train.ndim == 2 and self.steps[self.n_stored :]:
            rows = spread(X_train)
        for step in self.steps[self.n_stored :]:
            steps.append(step := ready_for(step, layout).fit(rows[fitted], y_train[fitted]))
            rows, layout = later(step, rows), layout_after(step, layout)
        entry = {"X_train": X_train, "y_train": y_train, "X_test": X_test}
        entry |= stored(steps, "steps") | stored(steps[n_stored:], "pending")
        return entry | stored(layout, "layout")

    def _read(self) -> tuple[Any, Any, Layout, list[Any]]:
        return self.X[self.train], self.X[self.test], self.layout, []

    def _joined(self, inputs: Sequence[Entry]) -> tuple[Any, Any, Layout, list[Any]]:
        entries = dict(zip(self.views, inputs, strict=True))
        train, test = ([entry[part] for entry in inputs] for part in ("X_train", "X_test"))
        parts = {
            view: (encoded_layout(entry), rows.shape[1])
            for (view, entry), rows in zip(entries.items(), train, strict=True)
        }
        layout = joined_layout(parts, self.layout)
        branches = {view: fitted_steps(entry) for view, entry in entries.items()}
        step = Views(dict.fromkeys(branches, ())).adopt(branches, layout)
        return np.hstack(train), np.hstack(test), layout, [step]


@dataclass(frozen=True)
class PipelineProbe(Task):
    """Look into a fitted pipeline with one of `r2mkl.experiment.tasks.probes`, for its `figure`."""

    figure: str
    probe: Callable[[Sequence[Any]], Entry]

    def _definition(self) -> Any:
        return self.figure, code_digest(self.probe.__module__)

    def _compute(self, cache: Store, *inputs: Entry) -> Entry:
        return self.probe(fitted_steps(inputs[0]))


def fitted_steps(entry: Entry) -> list[Any]:
    return restored(entry, "steps")


def encoded_layout(entry: Entry) -> Layout:
    return restored(entry, "layout")


def encoded(entry: Entry, part: str, columns: Ints | None = None) -> Rows:
    """Return "X_train" or "X_test" of an `Encode`'s entry as the whole pipeline leaves it."""
    rows: Rows = entry[part]
    for step in restored(entry, "pending"):
        rows = _on_demand(step, rows)
    return rows if columns is None else np.asarray(rows).take(columns, axis=1)


def _on_demand(step: Any, rows: Rows) -> Rows:
    def transform(tile: Array) -> Array:
        with config_context(assume_finite=True):  # or every pass would check the same rows again
            return step.transform(tile)

    first = transform(np.asarray(rows[:1]))
    return computed(transform, rows, width=first.shape[1], dtype=first.dtype)
