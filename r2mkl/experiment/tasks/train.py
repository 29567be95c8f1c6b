"""The tasks that train a classifier on encoded rows."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.layout import Layout
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.experiment.cache.keys import code_digest, identity
from r2mkl.experiment.cache.store import Entry
from r2mkl.experiment.config.column_choice import Reach
from r2mkl.experiment.metrics import METRICS, Answers
from r2mkl.experiment.tasks.base import Store, Task
from r2mkl.experiment.tasks.encode import encoded, encoded_layout
from r2mkl.models.path import Stage, stage_of
from r2mkl.rows.dask_arrays import take_rows
from r2mkl.rows.lazy import Rows

_WORTH_A_CHECKPOINT = 2e12  # operations: some tens of seconds on two cores


@dataclass(frozen=True)
class Lesson:
    """An unfitted model, and the training rows `X` (n, D) and `y` (n,) as it is to get them.

    `layout` is that of those columns, and `offered` that of all which the pipeline gives.
    """

    model: Any
    X: Rows
    y: Array
    columns: Ints | None
    layout: Layout
    offered: Layout
    groups: Array | None

    @classmethod
    def of(
        cls, estimator: Any, reach: Reach, features: Entry, groups: Array | None = None
    ) -> "Lesson":
        X, offered = encoded(features, "X_train"), encoded_layout(features)
        model, columns, layout = reach.applied(estimator, offered, X.shape[1])
        X = X if columns is None else np.asarray(X).take(columns, axis=1)
        return cls(model, X, features["y_train"], columns, layout, offered, groups)

    def rows(self, chosen: Ints) -> tuple[Any, Array]:
        """`chosen` must ascend."""
        if len(chosen) == len(self.y):
            return self.X, self.y
        return take_rows(self.X, chosen), self.y[chosen]

    def fit_params(self, chosen: Ints) -> dict[str, Any]:
        return {} if self.groups is None else {"groups": self.groups[chosen]}

    def fitted(self, chosen: Ints) -> Any:
        return clone(self.model).fit(*self.rows(chosen), **self.fit_params(chosen))


@dataclass(frozen=True)
class _Training(Task):
    """`values` are the path parameter's; an estimator without one has the single value None.

    `groups` are the training rows', for an estimator that holds some out by itself.
    """

    estimator: Any
    reach: Reach
    values: Sequence[Any]
    groups: Array | None = field(default=None, kw_only=True)
    unreported = (ConvergenceWarning,)  # stages record convergence

    @property
    def _setting(self) -> tuple[Any, ...]:
        return identity(self.estimator), repr(self.reach), self.values, self.groups

    def _lesson(self, features: Entry) -> Lesson:
        return Lesson.of(self.estimator, self.reach, features, self.groups)

    def _stages(
        self, cache: Store, lesson: Lesson, rows: Ints, X_new: Any, with_scores: bool
    ) -> list[Stage]:
        model, (X, y) = lesson.model, lesson.rows(rows)
        if self.cost.flops > _WORTH_A_CHECKPOINT and _can_resume(model):
            model.checkpoint = cache.checkpoints(code_digest(type(model).__module__))
        if capabilities_of(model).path:
            return list(
                model.predict_path(X, y, X_new, self.values, with_scores, **lesson.fit_params(rows))
            )
        start = time.perf_counter()
        model.fit(X, y, **lesson.fit_params(rows))
        return [stage_of(model, X_new, time.perf_counter() - start, with_scores)]


def _can_resume(model: Any) -> bool:
    """Whether it takes a checkpoint, was given none, and would draw the same layers again."""
    return (
        capabilities_of(model).checkpoint
        and model.checkpoint is None
        and model.random_state is not None
    )


@dataclass(frozen=True)
class Validate(_Training):
    """Measure `metric` at each of `values`, over all the held-out training rows."""

    holdouts: Sequence[tuple[Ints, Ints]]
    metric: str

    def _definition(self) -> Any:
        return *self._setting, self.holdouts, self.metric

    def _compute(self, cache: Store, *inputs: Entry) -> Entry:
        lesson, metric = self._lesson(inputs[0]), METRICS[self.metric]
        classes = np.unique(lesson.y)

        def coded(labels: Array) -> Array:
            return labels if metric.for_numbers else np.searchsorted(classes, labels)

        def measure(stages: Sequence[Stage]) -> float:
            predicted = np.concatenate([stage.predictions for stage in stages])
            scores = [
                class_scores(stage, lesson.y[fit], classes)
                for stage, (fit, _) in zip(stages, self.holdouts, strict=True)
                if stage.scores is not None
            ]
            answers = Answers(coded(truth), coded(predicted), np.vstack(scores) if scores else None)
            return metric.measure(answers)

        truth = np.concatenate([lesson.y[held] for _, held in self.holdouts])
        runs = [
            self._stages(cache, lesson, fit, lesson.rows(held)[0], metric.needs_scores)
            for fit, held in self.holdouts
        ]
        return {
            "measured": np.array([measure(stages) for stages in zip(*runs, strict=True)]),
            "converged": np.array(all(stage.converged for stages in runs for stage in stages)),
        }


def class_scores(stage: Stage, trained_on: Array, classes: Array) -> Floats:
    """Give the stage's scores a column for each of `classes`, also those that it has not seen."""
    scores, seen = np.asarray(stage.scores), np.unique(trained_on)
    if len(seen) == len(classes):
        return scores
    every = np.full((len(scores), len(classes)), -np.abs(scores).max() - 1)
    every[:, np.searchsorted(classes, seen)] = np.hstack([-scores, scores])[:, -len(seen) :]
    return every


@dataclass(frozen=True)
class Predict(_Training):
    """Train a classifier and predict the test rows at each of `values`, blind to their labels.

    With `scored_classes`, the entry also has the decision values for those classes.
    """

    labelled: Ints
    scored_classes: Array | None

    def _definition(self) -> Any:
        return *self._setting, self.labelled, self.scored_classes

    def _compute(self, cache: Store, *inputs: Entry) -> Entry:
        lesson, classes = self._lesson(inputs[0]), self.scored_classes
        X_test = encoded(inputs[0], "X_test", lesson.columns)
        stages = self._stages(cache, lesson, self.labelled, X_test, classes is not None)
        entry = {
            "predictions": np.array([stage.predictions for stage in stages]),
            "fit_seconds": np.array([stage.fit_seconds for stage in stages]),
            "predict_seconds": np.array([stage.predict_seconds for stage in stages], float),
            "converged": np.array([stage.converged for stage in stages]),
            "n_selected": np.array([stage.n_selected for stage in stages], float),
            "n_features": np.array(lesson.X.shape[1]),
        }
        if classes is not None:
            trained_on = lesson.y[self.labelled]
            entry["scores"] = np.array([class_scores(each, trained_on, classes) for each in stages])
        if stages[0].weights is not None:
            numbers = [f"x{column}" for column in range(lesson.X.shape[1])]
            entry["weights"] = np.array([stage.weights for stage in stages], np.float32)
            entry["weighed"] = np.array(stages[0].weighed or lesson.layout.names or numbers, str)
        return entry


@dataclass(frozen=True)
class Probe(Task):
    """Train a classifier and look into it with one of `r2mkl.experiment.tasks.probes`."""

    estimator: Any
    reach: Reach
    labelled: Ints
    probe: Callable[[Any, Array, Array], Entry]
    unreported = (ConvergenceWarning,)

    def _definition(self) -> Any:
        probe = self.probe.__name__, code_digest(self.probe.__module__)
        return identity(self.estimator), repr(self.reach), self.labelled, probe

    def _compute(self, cache: Store, *inputs: Entry) -> Entry:
        lesson = Lesson.of(self.estimator, self.reach, inputs[0])
        X, y = lesson.rows(self.labelled)
        return self.probe(lesson.model, np.asarray(X), y)
