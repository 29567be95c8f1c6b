"""The measures of how good predictions are."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy.stats import rankdata

from r2mkl.core.types import Array, Floats

MetricName: TypeAlias = Literal["accuracy", "balanced_accuracy", "auc", "f1", "r2", "mae"]


@dataclass(frozen=True)
class Answers:
    """`truth` and `predicted` have shape (n,): indices of classes, or numbers.

    `scores` are decision values, of shape (n, classes), or (n, 1) in favour of the second of two.
    """

    truth: Array
    predicted: Array
    scores: Floats | None = None


@dataclass(frozen=True)
class Metric:
    """`sign` is -1 where less is better. A share lies between 0 and 1, and is shown in per cent."""

    title: str
    measure: Callable[[Answers], float]
    for_numbers: bool = False
    is_share: bool = True
    sign: int = 1
    needs_scores: bool = False


def _accuracy(answers: Answers) -> float:
    return float(np.mean(answers.truth == answers.predicted))


def _tallies(answers: Answers) -> tuple[Array, Array, Array]:
    """Count, for each class, its rows, the rows taken for it, and those that are both."""
    truth, predicted = answers.truth, answers.predicted
    size = int(max(truth.max(), predicted.max())) + 1
    true, taken, both = (
        np.bincount(codes, minlength=size)
        for codes in (truth, predicted, truth[truth == predicted])
    )
    return true, taken, both


def _balanced_accuracy(answers: Answers) -> float:
    true, _, both = _tallies(answers)
    return float(np.mean(both[true > 0] / true[true > 0]))


def _f1(answers: Answers) -> float:
    """The mean over the classes, so that none of them has to be called the positive one."""
    true, taken, both = _tallies(answers)
    seen = true + taken > 0
    return float(np.mean(2 * both[seen] / (true + taken)[seen]))


def _auc(answers: Answers) -> float:
    """Each class against the rest, averaged: the Mann-Whitney statistic of its scores."""
    if answers.scores is None or len(present := np.unique(answers.truth)) < 2:
        return np.nan
    scores = answers.scores
    scores = np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores
    members = answers.truth[:, None] == present
    counts, rank_sums = (
        members.sum(axis=0),
        np.sum(rankdata(scores[:, present], axis=0) * members, 0),
    )
    return float(np.mean((rank_sums - counts * (counts + 1) / 2) / counts / (len(scores) - counts)))


def _r2(answers: Answers) -> float:
    variance = answers.truth.var()
    return (
        1 - np.mean(np.square(answers.truth - answers.predicted)) / variance if variance else np.nan
    )


def _mae(answers: Answers) -> float:
    return float(np.mean(np.abs(answers.truth - answers.predicted)))


METRICS: dict[str, Metric] = {
    "accuracy": Metric("Accuracy", _accuracy),
    "balanced_accuracy": Metric("Balanced accuracy", _balanced_accuracy),
    "auc": Metric("AUC", _auc, needs_scores=True),
    "f1": Metric("Macro F1", _f1),
    "r2": Metric("R²", _r2, for_numbers=True, is_share=False),
    "mae": Metric("MAE", _mae, for_numbers=True, is_share=False, sign=-1),
}
