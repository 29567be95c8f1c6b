"""The paired tests of a comparison, each with an allowance for all that could have stood there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import comb

from r2mkl.experiment.results.files import Results
from r2mkl.report.comparison.folds import Folds
from r2mkl.report.comparison.roles import Role, Row, rows_of, views_of
from r2mkl.report.intervals import Interval
from r2mkl.report.measures import Measure, measures_of

LEVEL = 0.05


class Question(StrEnum):
    BASELINE = "method against baseline"
    LEADER = "leader against method"
    VIEW = "view against baseline"
    COMBINING = "combination against view"
    DROPPING = "dropping a view"


class Outcome(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    UNCLEAR = "not clear"


@dataclass(frozen=True)
class Contrast:
    """`difference` is `first` minus `second`. Bonferroni's rule multiplies `p` by `allowance`."""

    question: Question
    first: Row
    second: Row
    measure: Measure
    difference: Interval
    p: float
    allowance: int

    @property
    def adjusted_p(self) -> float:
        return min(1, self.p * self.allowance)

    @property
    def outcome(self) -> Outcome:
        if self.adjusted_p >= LEVEL:
            return Outcome.UNCLEAR
        is_gain = self.measure.metric.sign * self.difference.estimate > 0
        return Outcome.BETTER if is_gain else Outcome.WORSE


@dataclass(frozen=True)
class Comparison:
    """`folds` has an item for each measure. The first, the main one, makes every choice."""

    rows: Sequence[Row]
    views: Sequence[str]
    folds: Sequence[Folds]

    @property
    def main(self) -> Folds:
        return self.folds[0]

    def ranked(self, role: Role) -> list[Row]:
        """The rows in `role` that have a result from every split, best first."""
        rows = [row for row in self.rows if row.role is role and self.main.has(row.name)]
        return sorted(rows, key=lambda row: -self.main.merit(row.name))

    @property
    def methods(self) -> list[Row]:
        """The candidates for the lead, best first. Single views stand in if nothing else ran."""
        return self.ranked(Role.METHOD) or self.ranked(Role.SINGLE)

    def contrasts(self, question: Question, folds: Folds | None = None) -> list[Contrast]:
        return _tested(question, *self._pairs(question), folds or self.main)

    def all_contrasts(self) -> Iterator[Contrast]:
        for folds in self.folds:
            for question in Question:
                yield from self.contrasts(question, folds)

    def _pairs(self, question: Question) -> tuple[list[tuple[Row, Row]], int]:
        """Give the rows to set against each other, and the number of chances at a false finding."""
        methods, baseline = self.methods, self.ranked(Role.BASELINE)[:1]
        singles = [row for row in self.ranked(Role.SINGLE) if row not in methods]
        if question is Question.LEADER:
            # The data picked the leader, so any pair of methods could have been among these.
            return [(methods[0], other) for other in methods[1:]], comb(len(methods), 2)
        if question is Question.COMBINING:
            return self._combining_pairs([row for row in methods if row.combines], singles)
        if question is Question.DROPPING:
            lacking = sorted(self.ranked(Role.DROPPED), key=self.rows.index)
            pairs = [
                (row, whole) for row in lacking for whole in methods if whole.name == row.whole
            ]
        else:
            rivals = methods if question is Question.BASELINE else singles
            pairs = [(row, base) for row in rivals for base in baseline]
        return pairs, len(pairs)

    def _combining_pairs(
        self, combinations: list[Row], singles: list[Row]
    ) -> tuple[list[tuple[Row, Row]], int]:
        """Take the best combination that beats every view, or else the best.

        Having to pass all of its tests needs no allowance for their number; picking it does.
        """

        def beats_all(pairs: list[tuple[Row, Row]]) -> bool:
            tests = _tested(Question.COMBINING, pairs, len(combinations), self.main)
            return all(each.outcome is Outcome.BETTER for each in tests)

        options = [[(row, single) for single in singles] for row in combinations]
        return max(options, key=beats_all, default=[]), len(combinations)


def compare(results: Results) -> Comparison:
    rows = rows_of(results)
    baselines = [row.name for row in rows if row.role is Role.BASELINE]
    folds = [Folds.of(results, measure, baselines) for measure in measures_of(results)]
    return Comparison(rows, views_of(results), folds)


def _tested(
    question: Question, pairs: Sequence[tuple[Row, Row]], allowance: int, folds: Folds
) -> list[Contrast]:
    return [
        Contrast(question, first, second, folds.measure, *tested, allowance)
        for first, second in pairs
        if (tested := folds.difference(first.name, second.name))
    ]
