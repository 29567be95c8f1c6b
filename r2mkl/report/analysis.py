"""All that a report says about a run, as tables of text and as frames of numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd

from r2mkl.experiment.results.files import Results
from r2mkl.experiment.results.folder import CROSS_VALIDATION, cross_validation_config
from r2mkl.experiment.results.predictions import Prediction
from r2mkl.report.claims import JudgedClaim, judge_claims
from r2mkl.report.claims_table import claim_numbers, lay_out_claims
from r2mkl.report.comparison import tables
from r2mkl.report.comparison.cohort import cohort_finding, shift_table
from r2mkl.report.comparison.contrasts import Comparison, compare
from r2mkl.report.comparison.finding import finding_of
from r2mkl.report.comparison.permutations import PermutationTest, permutation_tests
from r2mkl.report.comparison.samples import sample_numbers
from r2mkl.report.figures.requested import figure_numbers
from r2mkl.report.importances import Ranking, importance_finding, importance_table, rankings_of
from r2mkl.report.overview import overview_of
from r2mkl.report.summary import Summary, summarize
from r2mkl.report.table import Table, lay_out

_LEADERS = 3  # of a comparison, whose curves and confusion matrices are drawn


@dataclass
class Report(Table):
    """The table of scores, that of the config's claims, and the finding of a comparison.

    `page` is where the whole report was written, if it was.
    """

    claims: Table | None
    finding: str = ""
    page: Path | None = None


@dataclass(frozen=True)
class Analysis:
    """A run's results, averaged and tested.

    If they are a test cohort's, `cross_validation` is the analysis of the training rows.
    """

    results: Results
    summary: Summary
    claims: list[JudgedClaim]
    comparison: Comparison | None
    permutations: list[PermutationTest]
    rankings: list[Ranking]
    cross_validation: "Analysis | None"

    @classmethod
    def of(cls, results: Results) -> Self:
        summary, training, ranking = summarize(results), None, None
        if results.cross_validation:
            config = cross_validation_config(results.config)
            training = cls.of(replace(results.cross_validation, config=config))
            ranking = training.comparison.main if training.comparison else None
        return cls(
            results=results,
            summary=summary,
            claims=judge_claims(results),
            comparison=compare(results, ranking) if results.config.get("comparison") else None,
            permutations=permutation_tests(results, summary.main),
            rankings=rankings_of(results),
            cross_validation=training,
        )

    @property
    def finding(self) -> str:
        """What the run found, in a few sentences."""
        rankings = (self.cross_validation or self).rankings
        return " ".join(filter(None, [self.about_scores(), importance_finding(rankings)]))

    def about_scores(self) -> str:
        if self.comparison is None:
            return overview_of(self.summary, self.claims)
        if self.results.is_of_cohort:
            return cohort_finding(self.comparison, self.results)
        return finding_of(self.comparison, self.permutations)

    @property
    def leaders(self) -> list[str]:
        """The leading methods of a comparison, best first."""
        return [each.name for each in self.comparison.methods[:_LEADERS]] if self.comparison else []

    def predictions_of_leaders(self) -> dict[str, Prediction]:
        """Give each leader's predictions for a test cohort."""
        by_name = dict(
            zip(self.results.table["classifier"], self.results.predictions, strict=False)
        )
        return {name: each for name in self.leaders if (each := by_name.get(name))}

    def report(self) -> Report:
        claims = lay_out_claims(self.claims, self.summary) if self.claims else None
        if self.comparison is None:
            return Report(**vars(lay_out(self.summary)), claims=claims)
        scores = self._worded(tables.scores_table(self.comparison, self.summary))
        return Report(**vars(scores), claims=claims, finding=self.finding)

    def test_tables(self) -> list[Table]:
        tests = tables.contrast_tables(self.comparison) if self.comparison else []
        if self.permutations:
            tests.append(tables.permutation_table(self.permutations, self.summary.main))
        tests = list(map(self._worded, tests))
        if self.results.is_of_cohort and (shifts := shift_table(self.results)):
            tests.append(shifts)
        return tests

    def _worded(self, table: Table) -> Table:
        return replace(table, words=self.summary.legend.names)

    def importance_tables(self) -> list[Table]:
        return list(map(importance_table, self.rankings))

    def frames(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """Yield each table of numbers, by the stem of its CSV file."""
        yield "summary", self._rounded_summary()
        if self.claims:
            yield "claims", claim_numbers(self.claims, self.summary).round(4)
        yield from figure_numbers(self.results)
        if self.comparison:
            yield "comparison", tables.score_numbers(self.comparison)
            yield "comparison_tests", tables.contrast_numbers(self.comparison)
            if (samples := sample_numbers(self.results)) is not None:
                yield "predictions", samples
        if self.permutations:
            yield "permutation_test", pd.DataFrame(self.permutations)
        if self.cross_validation:
            for name, frame in self.cross_validation.frames():
                yield CROSS_VALIDATION + name, frame

    def _rounded_summary(self) -> pd.DataFrame:
        decimals = dict.fromkeys(self.summary.rows, 4)
        for measure in self.summary.measures:  # an error in a small unit needs more
            for column in (measure.mean_column, measure.sd_column):
                decimals[column] = max(4, measure.decimals + 1)
        return self.summary.rows.round(decimals)
