"""What a test cohort showed, in sentences, and which of its columns have moved."""

from typing import Any

import numpy as np

from r2mkl.core.text import counted, printable
from r2mkl.experiment.results.files import Results
from r2mkl.report.comparison.contrasts import Comparison, Question, Verdict
from r2mkl.report.comparison.finding import adjusted_p_words, score_in_full, score_words
from r2mkl.report.table import Table
from r2mkl.report.wording import listed

_MOST_LISTED = 15


def cohort_finding(comparison: Comparison, results: Results) -> str:
    if not comparison.methods:
        return "No method beyond the baseline has a score on the test cohort."
    sentences = [
        _leader(comparison, int(results.table["n_test"].max())),
        _against_baseline(comparison),
        _against_others(comparison),
        _shifts(results),
    ]
    return printable(" ".join(filter(None, sentences)))


def _leader(comparison: Comparison, n_rows: int) -> str:
    leader, cohort = comparison.methods[0], f"the test cohort of {counted(n_rows, 'row')}"
    score = score_in_full(comparison, leader)
    if comparison.ranking is None or len(comparison.methods) == 1:
        return f"On {cohort}, {leader.name} has {score}."
    return f"Cross-validation on the training rows chose {leader.name}. On {cohort} it has {score}."


def _against_baseline(comparison: Comparison) -> str:
    if not (tests := comparison.contrasts(Question.BASELINE)):
        return ""
    test = tests[0]
    verb = "clearly beats" if test.outcome is Verdict.BETTER else "does not clearly beat"
    baseline = score_words(comparison, test.second)
    return f"That {verb} the baseline's {baseline} ({adjusted_p_words(test)})."


def _against_others(comparison: Comparison) -> str:
    tests = comparison.contrasts(Question.LEADER)
    better = [test.second.name for test in tests if test.outcome is Verdict.WORSE]
    return f"It is clearly behind {listed(better)} there." if better else ""


def _shifted_columns(results: Results) -> list[dict[str, Any]] | None:
    return results.record["data"][0].get("shifted_columns")


def _shifts(results: Results) -> str:
    if (columns := _shifted_columns(results)) is None:
        return ""
    if not columns:
        return "No column's distribution has clearly moved from the training rows'."
    names = listed((column["name"] for column in columns), most=5)
    return f"The distribution of {names} has moved from the training rows'."


def cohort_numbers(comparison: Comparison, results: Results) -> dict[str, Any]:
    """Give the leader's metrics by name as plain data, with shares from 0 to 1."""
    leader, (run,) = comparison.models[0].name, results.table.to_dict("records")
    intervals = {
        each.measure.column: each.score(leader).times(1 / each.measure.scale)
        for each in comparison.by_measure
        if each.has(leader)
    }
    return {
        **{name: run[name] if name in intervals else None for name in results.metrics},
        "n_test": run["n_test"],
        "intervals": {
            name: [each.low, each.high]
            for name, each in intervals.items()
            if not np.isnan(each.low)
        },
        "shifted_columns": _shifted_columns(results),
        "format_version": 1,
    }


def shift_table(results: Results) -> Table | None:
    if not (columns := _shifted_columns(results)):
        return None
    rows = [
        [
            column["name"],
            "missing cells" if column["in_missing_cells"] else "values",
            f"{np.rint(100 * column['shift']):.0f}",
        ]
        for column in columns[:_MOST_LISTED]
    ]
    notes = [
        "The shift is the largest difference between the cohorts in the share of rows that lie "
        "under some value, or that are missing: the Kolmogorov-Smirnov distance. Listed are those "
        "beyond chance, after a Bonferroni correction. Check the units and the coding of these "
        "columns."
    ]
    if len(columns) > len(rows):
        notes.append(f"These are {len(rows)} of {len(columns):,}; run.json has them all.")
    header = ["Column", "Differs in", "Shift (points)"]
    return Table("Columns whose distribution has moved", header, rows, 2, notes)
