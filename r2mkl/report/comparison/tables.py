"""A comparison as tables of text, and as tables of numbers."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from r2mkl.core.text import counted
from r2mkl.report.comparison.contrasts import LEVEL, Comparison, Contrast, Question
from r2mkl.report.comparison.permutations import BEST, PermutationTest
from r2mkl.report.comparison.scores import SplitScores
from r2mkl.report.measures import Measure
from r2mkl.report.summary import Summary
from r2mkl.report.table import NOT_CONVERGED, Places, Table, best_of
from r2mkl.report.wording import p_cell

_OPTIMISM = (
    "The leader was picked on these same splits, so its score is slightly optimistic; adjusted "
    "p-values allow for that choice."
)
# Each question's title, the headings of its two sides, and what its Bonferroni factor counts.
_QUESTIONS = {
    Question.BASELINE: ("Does a method beat the baseline?", "Method", "Baseline", "methods"),
    Question.LEADER: (
        "Does the leader beat the other methods?", "Leader", "Method", "pairs of methods"
    ),
    Question.VIEW: ("Does a view beat the baseline alone?", "View", "Baseline", "views"),
    Question.COMBINING: ("Does combining help?", "Combination", "View", "combinations"),
    Question.DROPPING: ("What does dropping a view do?", "Without", "With", "views dropped"),
}  # fmt: skip
_TEST_COLUMNS = (
    "question", "metric", "first", "second", "difference", "low", "high", "p", "allowance",
    "adjusted_p", "outcome",
)  # fmt: skip


def scores_table(comparison: Comparison, summary: Summary) -> Table:
    facts, rows = summary.rows.set_index("classifier"), []
    for row in comparison.models:
        own = facts.loc[row.name]
        cells = [_score_cell(splits, row.name) for splits in comparison.by_measure]
        if own["n_failed"]:
            cells[0] = f"{own['n_failed']} of {own['n_failed'] + own['n_runs']} failed"
        rows.append([f"{row.name}*" if own["n_not_converged"] else row.name, *cells])
    applies = {
        _OPTIMISM: len(comparison.methods) > 1 and not comparison.ranking,
        "A row that failed on any split is left out of the tests.": facts["n_failed"].any(),
        NOT_CONVERGED: facts["n_not_converged"].any(),
        summary.edge_note: summary.edge_note,
    }
    notes = [comparison.main.note, *summary.averaging, *summary.repeats]
    notes += [note for note in applies if applies[note]]
    header = [
        summary.main.learner.title(),
        *(splits.measure.title for splits in comparison.by_measure),
    ]
    return Table(summary.title, header, rows, 1, notes + summary.provenance, best=_best(comparison))


def _best(comparison: Comparison) -> Places:
    names, best = [row.name for row in comparison.models], set()
    for column, splits in enumerate(comparison.by_measure, start=1):
        scores = [splits.score(name).estimate if splits.has(name) else np.nan for name in names]
        best |= {(row, column) for row in best_of(scores, splits.measure)}
    return frozenset(best)


def _score_cell(splits: SplitScores, name: str) -> str:
    if not splits.has(name):
        return ""
    score, text = splits.score(name), splits.measure.text
    if np.isnan(score.low):
        return text(score.estimate)
    return f"{text(score.estimate)} [{text(score.low)}, {text(score.high)}]"


def difference_title(measure: Measure) -> str:
    if measure.metric.is_share:
        return f"{measure.noun} (points)"
    return f"{measure.noun} (less is better)" if measure.metric.sign < 0 else measure.noun


def contrast_tables(comparison: Comparison) -> list[Table]:
    asked = [tests for question in Question if (tests := comparison.contrasts(question))]
    tables = [_contrast_table(tests) for tests in asked]
    if tables:
        tables[0].notes.append(
            f"Here and below, tests are two-sided {comparison.main.test_name}, and a verdict needs "
            f"an adjusted p under {LEVEL}. Intervals are not adjusted. A difference that is not "
            "clear may still exist: its interval says how large it could be."
        )
    return tables


def _contrast_table(tests: Sequence[Contrast]) -> Table:
    title, first, second, chances = _QUESTIONS[tests[0].question]
    measure, rows = tests[0].measure, []
    for test in tests:
        estimate, low, high = (measure.text(v, signed=True) for v in vars(test.difference).values())
        figures = estimate, f"{low} to {high}", p_cell(test.p), p_cell(test.adjusted_p)
        rows.append([test.first.name, test.second.name, *figures, test.outcome])
    header = [first, second, "Difference", "95% interval", "p", "Adjusted p", "Verdict"]
    notes = [
        f"Differences in {difference_title(measure)}: the left {measure.learner} minus the right. "
        f"Adjusted p is p times {tests[0].n_tests}, the number of {chances}."
    ]
    if tests[0].question is Question.COMBINING:
        notes.append(
            "Combining helps only if every line says better. Where the two sides differ in method "
            "too, that is part of the difference."
        )
    if tests[0].question is Question.DROPPING:
        notes.append("A view can be informative and yet not be missed, if others repeat it.")
    return Table(title, header, rows, 2, notes)


def permutation_table(tests: Sequence[PermutationTest], main: Measure) -> Table:
    rows = [
        [
            each.classifier,
            *map(main.text, (each.score, each.shuffled_score)),
            f"{each.n_as_good} of {each.n_permutations}",
            p_cell(each.p),
        ]
        for each in tests
    ]
    header = [main.learner.title(), "True labels", "Shuffled, mean", "As good", "p"]
    count = tests[0].n_permutations
    notes = [
        f"{main.axis_title} in the first repeat, with all fitting and tuning done again for "
        f"{counted(count, 'permutation')}. p is (1 + as good) / (1 + permutations), so it cannot "
        f"be under {1 / (1 + count):.2g}."
    ]
    if len(tests) > 1:
        notes.append(f"The {BEST} is picked anew each time, so its p allows for that choice.")
    return Table("Could shuffled labels do as well?", header, rows, 1, notes)


def score_numbers(comparison: Comparison) -> pd.DataFrame:
    lines = []
    for row in comparison.models:
        for splits in comparison.by_measure:
            line: dict[str, Any] = {"classifier": row.name, "role": row.role, "view": row.view}
            line |= {"metric": splits.measure.mean_column}
            if splits.has(row.name):
                line |= asdict(splits.score(row.name))
                line |= {"n_splits": splits.n_splits(row.name)}
            lines.append(line)
    columns = ["classifier", "role", "view", "metric", "estimate", "low", "high", "n_splits"]
    return pd.DataFrame(lines, columns=columns)


def contrast_numbers(comparison: Comparison) -> pd.DataFrame:
    lines = [
        {
            "question": test.question,
            "metric": test.measure.mean_column,
            "first": test.first.name,
            "second": test.second.name,
            "difference": test.difference.estimate,
            "low": test.difference.low,
            "high": test.difference.high,
            "p": test.p,
            "allowance": test.n_tests,
            "adjusted_p": test.adjusted_p,
            "outcome": test.outcome,
        }
        for test in comparison.all_contrasts()
    ]
    return pd.DataFrame(lines, columns=_TEST_COLUMNS)
