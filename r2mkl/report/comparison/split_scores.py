"""Scores on the same splits, with corrected intervals for each and for their differences."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from r2mkl.experiment.results.files import Results
from r2mkl.report.intervals import Interval, corrected_t
from r2mkl.report.measures import Measure


@dataclass(frozen=True)
class SplitScores:
    """One measure, as shown, of the classifiers that ran on every split.

    Attributes
    ----------
    scores
        A row for each split and a column for each classifier; NaN where it is undefined.
    baselines
        Those that ignore the rows, and so may tie on every split by design.
    test_ratio
        A split's test rows over the data's other rows. It is None if the splits all test on the
        same rows, since their spread then says nothing about other rows.
    """

    measure: Measure
    scores: pd.DataFrame
    baselines: Collection[str]
    n_test: float
    test_ratio: float | None

    @classmethod
    def of(cls, results: Results, measure: Measure, baselines: Collection[str]) -> Self:
        table = results.table
        failed = table["classifier"][table["status"] != "ok"]
        runs = table[~table["classifier"].isin(failed)]
        split = [column for column in ("repeat", "fold") if column in runs]
        values = pd.Series(np.nan, runs.index)
        for _, own in runs.groupby("classifier"):
            values[own.index] = results.scores_of(own, measure.column)
        scores = runs.assign(value=values).pivot(index=split, columns="classifier", values="value")
        n_test = runs["n_test"].astype(float).mean()
        n_others = results.record["data"][0]["shape"][0] - n_test
        ratio = n_test / n_others if len(scores) > 1 and _is_resampled(results) else None
        return cls(measure, measure.scale * scores, baselines, n_test, ratio)

    def ran(self, name: str) -> bool:
        return name in self.scores

    def has(self, name: str) -> bool:
        return name in self.scores and self.scores[name].notna().any()

    def merit(self, name: str) -> float:
        """The mean score, turned so that more is better."""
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
        has_floor = ties_by_chance and self.measure.metric.is_share
        one_row = self.measure.scale / self.n_test if has_floor else 0
        return corrected_t(values.dropna().to_numpy(), self.test_ratio, least_sd=one_row)


def _is_resampled(results: Results) -> bool:
    if results.predictions:
        return len({each.test.key for each in results.predictions if each}) > 1
    evaluation = results.config.get("evaluation", {})
    return bool(evaluation.get("folds") or evaluation.get("test_size"))
