"""The paired tests of a comparison, with a Bonferroni correction for each question."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import comb

from r2mkl.experiment.results.files import Results
from r2mkl.report.comparison.roles import ComparedModel, Role, compared_models, views_of
from r2mkl.report.comparison.scores import SplitScores, scores_of
from r2mkl.report.intervals import Interval
from r2mkl.report.measures import Measure, measures_of

LEVEL = 0.05


class Question(StrEnum):
    BASELINE = "method against baseline"
    LEADER = "leader against method"
    VIEW = "view against baseline"
    COMBINING = "combination against view"
    DROPPING = "dropping a view"


class Verdict(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    UNCLEAR = "not clear"


@dataclass(frozen=True)
class Contrast:
    """A paired test of `first` minus `second`. Bonferroni's rule multiplies `p` by `n_tests`."""

    question: Question
    first: ComparedModel
    second: ComparedModel
    measure: Measure
    difference: Interval
    p: float
    n_tests: int

    @property
    def adjusted_p(self) -> float:
        return min(1, self.p * self.n_tests)

    @property
    def outcome(self) -> Verdict:
        if self.adjusted_p >= LEVEL:
            return Verdict.UNCLEAR
        is_gain = self.measure.metric.sign * self.difference.estimate > 0
        return Verdict.BETTER if is_gain else Verdict.WORSE


@dataclass(frozen=True)
class Comparison:
    """The models, and their scores by each measure.

    The first measure makes every choice, unless a `ranking` from other rows has made them.
    """

    models: Sequence[ComparedModel]
    views: Sequence[str]
    by_measure: Sequence[SplitScores]
    ranking: SplitScores | None = None

    @property
    def main(self) -> SplitScores:
        return self.by_measure[0]

    def ranked(self, role: Role) -> list[ComparedModel]:
        """The rows in `role` that have a result from every split, best first."""
        rows = [row for row in self.models if row.role is role and self.main.has(row.name)]
        ranking = self.ranking or self.main
        ranked = [row for row in rows if ranking.has(row.name)]
        return sorted(ranked, key=lambda row: -ranking.merit(row.name))

    @property
    def methods(self) -> list[ComparedModel]:
        """The candidates for the lead, best first. Single views stand in if nothing else ran."""
        return self.ranked(Role.METHOD) or self.ranked(Role.SINGLE)

    def contrasts(self, question: Question, splits: SplitScores | None = None) -> list[Contrast]:
        return _tested(question, *self._pairs(question), splits or self.main)

    def all_contrasts(self) -> Iterator[Contrast]:
        for splits in self.by_measure:
            for question in Question:
                yield from self.contrasts(question, splits)

    def _pairs(self, question: Question) -> tuple[list[tuple[ComparedModel, ComparedModel]], int]:
        """Give the rows to set against each other, and the number of chances at a false finding."""
        methods, baseline = self.methods, self.ranked(Role.BASELINE)[:1]
        singles = [row for row in self.ranked(Role.SINGLE) if row not in methods]
        if question is Question.LEADER:
            pairs = [(methods[0], other) for other in methods[1:]]
            # If these scores picked the leader, any pair of methods could have been among these.
            return pairs, len(pairs) if self.ranking else comb(len(methods), 2)
        if question is Question.COMBINING:
            return self._combining_pairs([row for row in methods if row.combines], singles)
        if question is Question.DROPPING:
            lacking = sorted(self.ranked(Role.DROPPED), key=self.models.index)
            pairs = [
                (row, whole) for row in lacking for whole in methods if whole.name == row.whole
            ]
        else:
            rivals = methods if question is Question.BASELINE else singles
            pairs = [(row, base) for row in rivals for base in baseline]
        return pairs, len(pairs)

    def _combining_pairs(
        self, combinations: list[ComparedModel], singles: list[ComparedModel]
    ) -> tuple[list[tuple[ComparedModel, ComparedModel]], int]:
        """Take the best combination that beats every view, or else the best.

        Having to pass all of its tests needs no correction for their number; picking it does.
        """

        def beats_all(pairs: list[tuple[ComparedModel, ComparedModel]]) -> bool:
            tests = _tested(Question.COMBINING, pairs, len(combinations), self.main)
            return all(each.outcome is Verdict.BETTER for each in tests)

        options = [[(row, single) for single in singles] for row in combinations]
        return max(options, key=beats_all, default=[]), len(combinations)


def compare(results: Results, ranking: SplitScores | None = None) -> Comparison:
    rows = compared_models(results)
    baselines = [row.name for row in rows if row.role is Role.BASELINE]
    splits = [scores_of(results, measure, baselines) for measure in measures_of(results)]
    return Comparison(rows, views_of(results), splits, ranking)


def _tested(
    question: Question,
    pairs: Sequence[tuple[ComparedModel, ComparedModel]],
    n_tests: int,
    splits: SplitScores,
) -> list[Contrast]:
    return [
        Contrast(
            question,
            first,
            second,
            splits.measure,
            difference=tested[0],
            p=tested[1],
            n_tests=n_tests,
        )
        for first, second in pairs
        if (tested := splits.difference(first.name, second.name))
    ]
