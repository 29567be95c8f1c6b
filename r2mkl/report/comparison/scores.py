"""Scores on the same test rows, with intervals for each and for their differences."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from r2mkl.core.types import Floats, Ints
from r2mkl.experiment.metrics import Metric
from r2mkl.experiment.results.files import Results
from r2mkl.experiment.results.pooling import jackknife
from r2mkl.experiment.results.predictions import Prediction, TestSet
from r2mkl.report.intervals import Interval, corrected_t, wilson_interval
from r2mkl.report.measures import Measure

_MOST_BLOCKS, _MOST_BLOCKS_FOR_AUC = 200, 40  # the metric is computed once for each


@dataclass(frozen=True)
class SplitScores:
    """One measure, as shown, of the classifiers that ran on every split.

    Attributes
    ----------
    scores
        A row for each split and a column for each classifier; NaN where it is undefined.
    baselines
        Those that ignore the rows, and so may tie on every split by design.
    n_test
        How many rows a split tests on.
    test_ratio
        A split's test rows over the data's other rows. It is None if the splits all test on the
        same rows, since their spread then says nothing about other rows.
    """

    measure: Measure
    scores: pd.DataFrame
    baselines: Collection[str]
    n_test: float
    test_ratio: float | None

    @property
    def note(self) -> str:
        """What the scores and their intervals are."""
        subject = self.measure.in_per_cent("Test scores")
        if self.test_ratio is None:
            return f"{subject}. An interval would need splits that test on different rows."
        return (
            f"{subject}: the mean over {len(self.scores)} splits, with Nadeau and Bengio's "
            "corrected 95% interval."
        )

    @property
    def test_name(self) -> str:
        return "corrected paired t-tests"

    def ran(self, name: str) -> bool:
        return name in self.scores

    def has(self, name: str) -> bool:
        return self.ran(name) and self.scores[name].notna().any()

    def n_splits(self, name: str) -> int:
        return self.scores[name].count()

    def merit(self, name: str) -> float:
        """Return the mean score, turned so that more is better."""
        return self.measure.metric.sign * self.scores[name].mean()

    def score(self, name: str) -> Interval:
        """Give the mean and its interval, whose bounds are NaN if the splits allow none."""
        values = self.scores[name]
        tested = self._tested(values, ties_by_chance=name not in self.baselines)
        if tested is None:
            return Interval(values.mean(), np.nan, np.nan)
        return tested[0].within(*self.measure.limits)

    def difference(self, first: str, second: str) -> tuple[Interval, float] | None:
        """Bound `first` minus `second`, and give its p-value, if the splits allow that."""
        return self._tested(self.scores[first] - self.scores[second])

    def _tested(
        self, values: pd.Series, ties_by_chance: bool = True
    ) -> tuple[Interval, float] | None:
        if self.test_ratio is None or values.count() < 2:
            return None
        least_sd = self._one_row if ties_by_chance and self.measure.metric.is_share else 0
        return corrected_t(values.dropna().to_numpy(), self.test_ratio, least_sd)

    @property
    def _one_row(self) -> float:
        """The spread of the scores that one test row makes."""
        return self.measure.scale / self.n_test


@dataclass(frozen=True)
class JackknifeScores(SplitScores):
    """One measure on a single set of test rows, with a pseudo-value for each block of them."""

    @property
    def note(self) -> str:
        subject = self.measure.in_per_cent(f"Scores on {self.n_test:,.0f} test rows")
        return f"{subject}, with 95% intervals from the jackknife over those rows or their groups."

    @property
    def test_name(self) -> str:
        return "paired jackknife t-tests"

    def n_splits(self, name: str) -> int:
        return 1

    def score(self, name: str) -> Interval:
        """Give a share Wilson's interval, for as many independent rows as have its variance."""
        values = self.scores[name] / self.measure.scale
        if not self.measure.metric.is_share or name in self.baselines or len(values) < 2:
            return super().score(name)
        share, variance = np.clip(values.mean(), 0, 1), values.var() / len(values)
        n_rows = share * (1 - share) / variance if variance > 0 else len(values)
        interval = wilson_interval(share, np.clip(n_rows, 1, self.n_test))
        return interval.times(self.measure.scale)

    @property
    def _one_row(self) -> float:
        return super()._one_row * np.sqrt(len(self.scores))


def scores_of(results: Results, measure: Measure, baselines: Collection[str]) -> SplitScores:
    table = results.table
    failed = table["classifier"][table["status"] != "ok"]
    runs = table[~table["classifier"].isin(failed)]
    n_test = runs["n_test"].astype(float).mean()
    predictions = results.predictions_of(runs)
    if predictions and runs["classifier"].is_unique and not measure.folding:
        pseudo_values = [_pseudo_values(each, measure.metric) for each in predictions]
        scores = pd.DataFrame(dict(zip(runs["classifier"], pseudo_values, strict=True)))
        return JackknifeScores(measure, measure.scale * scores, baselines, n_test, test_ratio=0)
    values = pd.Series(np.nan, runs.index)
    for _, own in runs.groupby("classifier"):
        values[own.index] = results.scores_of(own, measure.column)
    split = [column for column in ("repeat", "fold") if column in runs]
    scores = runs.assign(value=values).pivot(index=split, columns="classifier", values="value")
    n_others = results.record["data"][0]["shape"][0] - n_test
    ratio = n_test / n_others if len(scores) > 1 and _is_resampled(results) else None
    return SplitScores(measure, measure.scale * scores, baselines, n_test, ratio)


def _pseudo_values(prediction: Prediction, metric: Metric) -> Floats:
    answers, whole = prediction.answers, metric.measure(prediction.answers)
    blocks = _blocks(prediction.test, _MOST_BLOCKS_FOR_AUC if metric.needs_scores else _MOST_BLOCKS)
    if not blocks.any():
        return np.array([whole])
    without = [metric.measure(answers.rows(blocks != block)) for block in np.unique(blocks)]
    return jackknife(whole, np.array(without))


def _blocks(test: TestSet, most: int) -> Ints:
    """Deal the test rows, or their groups, into at most `most` blocks."""
    units = np.arange(len(test.rows)) if test.groups is None else test.groups
    return np.random.RandomState(0).permutation(int(units.max()) + 1)[units] % most


def _is_resampled(results: Results) -> bool:
    if results.predictions:
        return len({each.test.key for each in results.predictions if each}) > 1
    evaluation = results.config.get("evaluation", {})
    return bool(evaluation.get("folds") or evaluation.get("test_size"))
