"""The measures of how good predictions are.

They are scikit-learn's. The three that only count rows are computed here from the counts: a run
asks for them thousands of times, and scikit-learn's checks of its input take 50 times as long.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from sklearn.metrics import mean_absolute_error, r2_score, roc_auc_score

from r2mkl.core.types import Array, Floats

MetricName: TypeAlias = Literal["accuracy", "balanced_accuracy", "auc", "f1", "r2", "mae"]


@dataclass(frozen=True)
class Answers:
    """The true and the predicted labels, of shape (n,): indices of classes, or numbers.

    `scores` are decision values, of shape (n, classes), or (n, 1) in favour of the second of two.
    """

    truth: Array
    predicted: Array
    scores: Floats | None = None

    def rows(self, chosen: Array) -> "Answers":
        scores = None if self.scores is None else self.scores[chosen]
        return Answers(self.truth[chosen], self.predicted[chosen], scores)


@dataclass(frozen=True)
class ClassMean:
    """A metric that is the mean of a ratio over the classes that have rows.

    `terms(answers, n_classes)` gives each class's numerator and denominator, of shape
    (2, n_classes). Those of several test sets add up, so a set that lacks a class can be pooled.
    """

    terms: Callable[[Answers, int], Floats]

    def __call__(self, answers: Answers) -> float:
        n_classes = int(max(answers.truth.max(), answers.predicted.max())) + 1
        return self.of_terms(self.terms(answers, n_classes), np.unique(answers.truth))

    @staticmethod
    def of_terms(terms: Floats, classes: Array) -> float:
        """Average over those of `classes` whose ratio is defined; NaN if there are none."""
        numerators, denominators = terms[:, classes]
        defined = denominators > 0
        if not defined.any():
            return np.nan
        return float(np.mean(numerators[defined] / denominators[defined]))


@dataclass(frozen=True)
class Metric:
    """A measure, with what tables need to know about it.

    `sign` is -1 where less is better. A share lies between 0 and 1, and is shown in per cent.
    """

    title: str
    measure: Callable[[Answers], float]
    for_numbers: bool = False
    is_share: bool = True
    sign: int = 1
    needs_scores: bool = False


def scores_by_class(scores: Floats) -> Floats:
    """Give the single column of decision values between two classes a column for each."""
    return np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores


def _accuracy(answers: Answers) -> float:
    return float(np.mean(answers.truth == answers.predicted))


def _recall_terms(answers: Answers, n_classes: int) -> Floats:
    hits = answers.truth[answers.truth == answers.predicted]
    return np.array([np.bincount(each, minlength=n_classes) for each in (hits, answers.truth)])


def _f1_terms(answers: Answers, n_classes: int) -> Floats:
    hits, true = _recall_terms(answers, n_classes)
    return np.array([2 * hits, true + np.bincount(answers.predicted, minlength=n_classes)])


def _auc_terms(answers: Answers, n_classes: int) -> Floats:
    """Each class's AUC against the rest, over 1. Scores of different models are never mixed."""
    terms, present = np.zeros((2, n_classes)), np.unique(answers.truth)
    if answers.scores is None or len(present) < 2:
        return terms
    terms[1, present] = 1
    if answers.scores.shape[1] == 1:
        terms[0] = roc_auc_score(answers.truth, answers.scores[:, 0])
    else:
        terms[0, present] = [
            roc_auc_score(answers.truth == each, answers.scores[:, each]) for each in present
        ]
    return terms


def _r2(answers: Answers) -> float:
    """R², which is undefined where the true values are all equal."""
    return float(r2_score(answers.truth, answers.predicted)) if np.ptp(answers.truth) else np.nan


def _mae(answers: Answers) -> float:
    return float(mean_absolute_error(answers.truth, answers.predicted))


METRICS: dict[str, Metric] = {
    "accuracy": Metric("Accuracy", _accuracy),
    "balanced_accuracy": Metric("Balanced accuracy", ClassMean(_recall_terms)),
    "auc": Metric("AUC", ClassMean(_auc_terms), needs_scores=True),
    "f1": Metric("Macro F1", ClassMean(_f1_terms)),
    "r2": Metric("R²", _r2, for_numbers=True, is_share=False),
    "mae": Metric("MAE", _mae, for_numbers=True, is_share=False, sign=-1),
}
# What `compare` and `score` report, the main metric first.
CLASS_METRICS = ("balanced_accuracy", "accuracy", "auc", "f1")
NUMBER_METRICS = ("r2", "mae")
