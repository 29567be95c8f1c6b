"""The units of work. Each is a pure function of its fields, and its key hashes all that matter."""

import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from r2mkl.core.cost import Cost
from r2mkl.core.types import Array, Ints
from r2mkl.experiment.cache import Entry
from r2mkl.experiment.fitted import stored_steps
from r2mkl.experiment.keys import code_digest, digest, identity
from r2mkl.models.path import HasPath, Stage


@dataclass(frozen=True)
class Task(ABC):
    """`run` takes the entries of the tasks whose keys are `needs`."""

    label: str
    needs: tuple[str, ...]
    cost: Cost

    @cached_property
    def key(self) -> str:
        return digest(type(self).__name__, code_digest(__name__), self.needs, self._definition())

    def run(self, *inputs: Entry) -> Entry:
        """Compute the entry, which also keeps any warnings so that a cached run repeats them."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            warnings.simplefilter("ignore", ConvergenceWarning)  # stages record convergence
            entry = self._compute(*inputs)
        return {**entry, "warnings": np.array(sorted({str(w.message) for w in caught}), str)}

    @abstractmethod
    def _definition(self) -> Any: ...

    @abstractmethod
    def _compute(self, *inputs: Entry) -> Entry: ...


@dataclass(frozen=True)
class Encode(Task):
    """Fit the pipeline on the training rows, and transform those and the test rows."""

    X: Array
    y: Array
    fingerprint: str
    train: Ints
    test: Ints
    steps: Sequence[Any]

    def _definition(self) -> Any:
        return self.fingerprint, self.train, self.test, [identity(step) for step in self.steps]

    def _compute(self, *inputs: Entry) -> Entry:
        X_train, y_train, X_test = self.X[self.train], self.y[self.train], self.X[self.test]
        steps = [clone(step) for step in self.steps]
        for step in steps:
            X_train = step.fit_transform(X_train, y_train)
            X_test = step.transform(X_test)
        return {"X_train": X_train, "y_train": y_train, "X_test": X_test} | stored_steps(steps)


@dataclass(frozen=True)
class Validate(Task):
    """Measure a classifier's accuracy at each of `values` on held-out training rows."""

    estimator: Any
    values: Sequence[Any]
    holdouts: Sequence[tuple[Ints, Ints]]

    def _definition(self) -> Any:
        return identity(self.estimator), self.values, self.holdouts

    def _compute(self, *inputs: Entry) -> Entry:
        X, y = inputs[0]["X_train"], inputs[0]["y_train"]
        correct, converged = [], True
        for fit, held in self.holdouts:
            stages = _stages(self.estimator, self.values, X[fit], y[fit], X[held])
            correct.append([stage.predictions == y[held] for stage in stages])
            converged &= all(stage.converged for stage in stages)
        return {"accuracy": np.hstack(correct).mean(axis=1), "converged": np.array(converged)}


@dataclass(frozen=True)
class Predict(Task):
    """Train a classifier and predict the test rows at each of `values`, blind to their labels."""

    estimator: Any
    values: Sequence[Any]
    labelled: Ints

    def _definition(self) -> Any:
        return identity(self.estimator), self.values, self.labelled

    def _compute(self, *inputs: Entry) -> Entry:
        X, y = inputs[0]["X_train"], inputs[0]["y_train"]
        if len(self.labelled) < len(y):
            X, y = X[self.labelled], y[self.labelled]
        stages = _stages(self.estimator, self.values, X, y, inputs[0]["X_test"])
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

    def _compute(self, *inputs: Entry) -> Entry:
        X, y = inputs[0]["X_train"][self.labelled], inputs[0]["y_train"][self.labelled]
        return self.probe(clone(self.estimator), X, y)


def _stages(estimator: Any, values: Sequence[Any], X: Array, y: Array, X_new: Array) -> list[Stage]:
    """`values` are the path parameter's; an estimator without one has the single value None."""
    if isinstance(estimator, HasPath):
        return list(estimator.predict_path(X, y, X_new, values))
    start = time.perf_counter()
    model = clone(estimator).fit(X, y)
    seconds = time.perf_counter() - start
    return [Stage(model.predict(X_new), seconds, getattr(model, "converged_", True))]
