"""What each run predicted for each of its test rows, and the file that keeps it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from r2mkl.core.types import Array, Floats, Ints
from r2mkl.datasets.dataset import Dataset
from r2mkl.experiment.cache.keys import digest
from r2mkl.experiment.cache.store import Entry
from r2mkl.experiment.metrics import METRICS, Answers

_FAILED = -1
_TEST_PARTS = ("rows", "n_others", "classes", "labels", "groups", "ids")


@dataclass(frozen=True, eq=False)
class TestSet:
    """Some rows of a data set.

    Attributes
    ----------
    rows
        Their indices, of shape (n_test,).
    n_others
        How many rows the data set has besides.
    classes
        All labels of the data set, sorted; none if they are numbers.
    labels
        The true classes as indices into `classes`, or the numbers, of shape (n_test,).
    groups
        Codes from 0 up, of shape (n_test,), if the data set has groups.
    ids
        Of shape (n_test,), if the data set names its rows.
    """

    rows: Ints
    n_others: int
    classes: Array
    labels: Ints
    groups: Ints | None = None
    ids: Array | None = None

    @classmethod
    def of(cls, data: Dataset, rows: Ints) -> Self:
        classes, groups = data.classes, None
        if data.groups is not None:
            groups = _compact(np.unique(data.groups[rows], return_inverse=True)[1])
        labels = _codes(classes, data.y[rows])
        ids = None if data.ids is None else data.ids[rows]
        return cls(_compact(rows), len(data.y) - len(rows), classes, labels, groups, ids)

    @cached_property
    def key(self) -> str:
        return digest(self.arrays())

    def arrays(self) -> dict[str, Array]:
        parts = {name: getattr(self, name) for name in _TEST_PARTS}
        return {name: np.asarray(part) for name, part in parts.items() if part is not None}


@dataclass(frozen=True, eq=False)
class Prediction:
    """One run's answers, of shape (n_test,) and coded as `test.labels` are.

    `scores` are kept only where a metric needs them; `Answers` gives their shape.
    `probabilities`, of shape (n_test, classes), are kept for a test cohort.
    """

    test: TestSet
    codes: Ints
    scores: Floats | None = None
    probabilities: Floats | None = None

    @classmethod
    def of(cls, test: TestSet, labels: Array, scores: Floats | None = None) -> Self:
        return cls(test, _codes(test.classes, labels), scores)

    @property
    def answers(self) -> Answers:
        return Answers(self.test.labels, self.codes, self.scores)

    def measure(self, metric: str) -> float:
        return METRICS[metric].measure(self.answers)

    @property
    def correct(self) -> Array:
        return self.codes == self.test.labels

    def folded_accuracy(self, folding: Mapping[str, str | None]) -> float:
        """Score by coarser labels. A row counts unless its true label folds to None."""
        coarse = [folding[str(label)] for label in self.test.classes]
        folded = np.array([coarse.index(label) for label in coarse])
        counts = np.array([label is not None for label in coarse])[self.test.labels]
        correct = folded[self.codes] == folded[self.test.labels]
        return float(correct[counts].mean()) if counts.any() else np.nan


def pack(predictions: Sequence[Prediction | None]) -> dict[str, Array]:
    """Number the distinct test sets, and keep each once, above the runs that it scored."""
    runs: dict[str, list[Prediction]] = {}
    for prediction in filter(None, predictions):
        runs.setdefault(prediction.test.key, []).append(prediction)
    numbers = {key: number for number, key in enumerate(runs)}
    of_row = [numbers[each.test.key] if each else _FAILED for each in predictions]
    arrays: dict[str, Array] = {"test_set": np.array(of_row, np.int32)}
    for number, own in enumerate(runs.values()):
        parts = own[0].test.arrays() | {"predicted": np.array([each.codes for each in own])}
        if own[0].scores is not None:
            parts["scores"] = np.array([each.scores for each in own])
        for run, each in enumerate(own):
            if each.probabilities is not None:
                parts[f"probabilities{run}"] = each.probabilities
        arrays |= {f"{number}/{name}": array for name, array in parts.items()}
    return arrays


def unpack(arrays: Entry) -> list[Prediction | None]:
    of_row = arrays["test_set"]
    predictions: list[Prediction | None] = [None] * len(of_row)
    for number in set(of_row.tolist()) - {_FAILED}:
        rows, n_others, classes, labels, predicted = (
            arrays[f"{number}/{name}"]
            for name in ("rows", "n_others", "classes", "labels", "predicted")
        )
        groups, ids, scores = (arrays.get(f"{number}/{n}") for n in ("groups", "ids", "scores"))
        test = TestSet(rows, int(n_others), classes, labels, groups, ids)
        places = np.flatnonzero(of_row == number)
        for run, (at, codes) in enumerate(zip(places, predicted, strict=True)):
            predictions[at] = Prediction(
                test,
                codes,
                scores=None if scores is None else scores[run],
                probabilities=arrays.get(f"{number}/probabilities{run}"),
            )
    return predictions


def _codes(classes: Array, labels: Array) -> Ints:
    if not len(classes):
        return labels
    return np.searchsorted(classes, labels).astype(np.min_scalar_type(len(classes)))


def _compact(indices: Ints) -> Ints:
    return indices.astype(np.min_scalar_type(indices.max()))
