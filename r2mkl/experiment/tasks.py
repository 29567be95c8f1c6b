"""The units of work. Each is a pure function of its fields, and its key hashes all that matter."""

import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from r2mkl.core.cost import Cost
from r2mkl.core.lazy import Rows, computed
from r2mkl.core.types import Array, Ints
from r2mkl.experiment.cache import Cache, Entry
from r2mkl.experiment.keys import code_digest, digest, identity
from r2mkl.models.path import HasPath, Stage
from r2mkl.storage.codec import restored, stored

_WORTH_A_CHECKPOINT = 2e12  # operations: some tens of seconds on two cores


@dataclass(frozen=True)
class Task(ABC):
    """`needs` are the keys of the tasks whose entries this one reads."""

    label: str
    needs: tuple[str, ...]
    cost: Cost

    @cached_property
    def key(self) -> str:
        return digest(type(self).__name__, code_digest(__name__), self.needs, self._definition())

    def run(self, cache: Cache) -> Entry:
        """Compute the entry, which also keeps any warnings so that a cached run repeats them."""
        with warnings.catch_warnings(record=True) as caught, ExitStack() as stack:
            warnings.simplefilter("always", UserWarning)
            warnings.simplefilter("ignore", ConvergenceWarning)  # stages record convergence
            entry = self._compute(cache, *(stack.enter_context(cache.open(k)) for k in self.needs))
        return {**entry, "warnings": np.array(sorted({str(w.message) for w in caught}), str)}

    @abstractmethod
    def _definition(self) -> Any: ...

    @abstractmethod
    def _compute(self, cache: Cache, *inputs: Entry) -> Entry: ...


@dataclass(frozen=True)
class Encode(Task):
    """Fit the pipeline on the training rows, and transform those and the test rows.

    Only the first `n_fitted` of `train` are fitted on; the rest are a publisher's validation rows.
    The output of the steps after the first `n_stored` is too large to hold. They are only fitted,
    and `encoded` applies them to rows as those are read.
    """

    X: Any
    y: Array
    fingerprint: str
    train: Ints
    test: Ints
    steps: Sequence[Any]
    n_stored: int
    n_fitted: int

    def _definition(self) -> Any:
        steps = [identity(step) for step in self.steps]
        return self.fingerprint, self.train, self.test, steps, self.n_stored, self.n_fitted

    def _compute(self, cache: Cache, *inputs: Entry) -> Entry:
        X_train, y_train, X_test = self.X[self.train], self.y[self.train], self.X[self.test]
        steps, fitted = [clone(step) for step in self.steps], slice(self.n_fitted)
        for step in steps[: self.n_stored]:
            if self.n_fitted == len(y_train):
                X_train = step.fit_transform(X_train, y_train)
            else:
                X_train = step.fit(X_train[fitted], y_train[fitted]).transform(X_train)
            X_test = step.transform(X_test)
        rows = X_train
        for step in steps[self.n_stored :]:
            rows = _on_demand(step.fit(rows[fitted], y_train[fitted]), rows)
        entry = {"X_train": X_train, "y_train": y_train, "X_test": X_test}
        return entry | {"n_stored": np.array(self.n_stored)} | stored(steps, "steps")


def encoded(entry: Entry, part: str) -> Rows:
    """Return "X_train" or "X_test" of an `Encode`'s entry as the whole pipeline leaves it."""
    rows: Rows = entry[part]
    for step in restored(entry, "steps")[int(entry["n_stored"]) :]:
        rows = _on_demand(step, rows)
    return rows


def _on_demand(step: Any, rows: Rows) -> Rows:
    def transform(tile: Array) -> Array:
        with config_context(assume_finite=True):  # or every pass would check the same rows again
            return step.transform(tile)

    first = transform(np.asarray(rows[:1]))
    return computed(transform, rows, width=first.shape[1], dtype=first.dtype)


@dataclass(frozen=True)
class _Training(Task):
    """`values` are the path parameter's; an estimator without one has the single value None."""

    estimator: Any
    values: Sequence[Any]

    def _stages(self, cache: Cache, X: Any, y: Array, X_new: Any) -> list[Stage]:
        model = clone(self.estimator)
        if self.cost.flops > _WORTH_A_CHECKPOINT and _can_resume(model):
            model.checkpoint = cache.checkpoints(code_digest(type(model).__module__))
        if isinstance(model, HasPath):
            return list(model.predict_path(X, y, X_new, self.values))
        start = time.perf_counter()
        model.fit(X, y)
        seconds = time.perf_counter() - start
        return [Stage(model.predict(X_new), seconds, getattr(model, "converged_", True))]


def _can_resume(model: Any) -> bool:
    """Whether it takes a checkpoint, was given none, and would draw the same layers again."""
    return getattr(model, "checkpoint", "") is None and model.random_state is not None


@dataclass(frozen=True)
class Validate(_Training):
    """Measure a classifier's accuracy at each of `values` on held-out training rows."""

    holdouts: Sequence[tuple[Ints, Ints]]

    def _definition(self) -> Any:
        return identity(self.estimator), self.values, self.holdouts

    def _compute(self, cache: Cache, *inputs: Entry) -> Entry:
        X, y = encoded(inputs[0], "X_train"), inputs[0]["y_train"]
        correct, converged = [], True
        for fit, held in self.holdouts:
            stages = self._stages(cache, X[fit], y[fit], X[held])
            correct.append([stage.predictions == y[held] for stage in stages])
            converged &= all(stage.converged for stage in stages)
        return {"accuracy": np.hstack(correct).mean(axis=1), "converged": np.array(converged)}


@dataclass(frozen=True)
class Predict(_Training):
    """Train a classifier and predict the test rows at each of `values`, blind to their labels."""

    labelled: Ints

    def _definition(self) -> Any:
        return identity(self.estimator), self.values, self.labelled

    def _compute(self, cache: Cache, *inputs: Entry) -> Entry:
        X, y = encoded(inputs[0], "X_train"), inputs[0]["y_train"]
        if len(self.labelled) < len(y):
            X, y = X[self.labelled], y[self.labelled]
        stages = self._stages(cache, X, y, encoded(inputs[0], "X_test"))
        return {
            "predictions": np.array([stage.predictions for stage in stages]),
            "fit_seconds": np.array([stage.fit_seconds for stage in stages]),
            "converged": np.array([stage.converged for stage in stages]),
            "n_selected": np.array([stage.n_selected for stage in stages], float),
        }


@dataclass(frozen=True)
class Probe(Task):
    """Train a classifier and look into it with one of `r2mkl.experiment.probes`."""

    estimator: Any
    labelled: Ints
    probe: Callable[[Any, Array, Array], Entry]

    def _definition(self) -> Any:
        probe = self.probe.__name__, code_digest(self.probe.__module__)
        return identity(self.estimator), self.labelled, probe

    def _compute(self, cache: Cache, *inputs: Entry) -> Entry:
        X = np.asarray(encoded(inputs[0], "X_train")[self.labelled])
        return self.probe(clone(self.estimator), X, inputs[0]["y_train"][self.labelled])
