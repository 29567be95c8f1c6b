from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from r2mkl.experiment.results.files import Results
from r2mkl.report.comparison import tables
from r2mkl.report.comparison.contrasts import Question, compare
from r2mkl.report.comparison.figures import scores_figure, views_figure
from r2mkl.report.comparison.finding import finding_of
from r2mkl.report.comparison.permutations import permutation_tests
from r2mkl.report.intervals import corrected_t
from r2mkl.report.measures import measures_of
from r2mkl.report.summary import summarize

CLASSIFIERS = {
    "majority": {},
    "mkl": {"C": 1},
    "linear": {},
    "rbf": {},
    "only a": {"type": "rbf", "views": ["a"]},
    "only b": {"type": "rbf", "views": ["b"]},
    "no a": {"type": "mkl", "C": 1, "without": ["a"]},
    "no b": {"type": "mkl", "C": 1, "without": ["b"]},
}
USUAL = {
    "dataset": "d", "repeat": 0, "accuracy": None, "n_selected": None, "n_test": 1000,
    "fit_seconds": 1.0, "converged": True, "chosen": None, "status": "ok", "caveat": "",
}  # fmt: skip
HELPS = dict(zip(CLASSIFIERS, [0.5, 0.9, 0.7, 0.9, 0.8, 0.6, 0.6, 0.9], strict=True))


def results(means, metric="accuracy", n_folds=10, classifiers=CLASSIFIERS):
    """A mean of None fails on the first fold. Each split tests on a fifth of the rows."""
    rng, rows = np.random.default_rng(0), []
    for name, mean in means.items():
        for fold, noise in enumerate(rng.normal(0, 0.01, n_folds)):
            outcome = {metric: (mean or 0.95) + noise} if mean or fold else {"status": "failed"}
            rows.append(USUAL | {"classifier": name, "fold": fold} | outcome)
    config = {"name": "x", "classifiers": classifiers, "evaluation": {"folds": n_folds}}
    data = {"shape": [5000, 2], "views": {"a": 1, "b": 1}}
    record = {"axes": [], "metrics": [metric], "data": [data]}
    return Results(config, pd.DataFrame(rows).convert_dtypes(), record)


def test_roles_follow_from_the_config():
    classifiers = CLASSIFIERS | {"no b": {"type": "mkl", "C": 2, "without": ["b"]}}
    rows = {row.name: row for row in compare(results(HELPS, classifiers=classifiers)).models}
    assert [(row.role, row.view) for row in map(rows.get, ("majority", "only b", "no a"))] == [
        ("baseline", ""), ("single view", "b"), ("view dropped", "a")
    ]  # fmt: skip
    assert (rows["no b"].role, rows["no b"].combines) == ("method", False)


def test_the_corrected_test_is_students_with_a_larger_variance():
    values = np.random.default_rng(0).normal(3, 5, 10)
    plain = stats.ttest_1samp(values, 0)
    interval, p = corrected_t(values, 0)
    assert (interval.low, interval.high) == pytest.approx(plain.confidence_interval())
    assert p == pytest.approx(plain.pvalue)
    shrunk = plain.statistic / np.sqrt(1 + 10 / 4)
    assert corrected_t(values, 1 / 4)[1] == pytest.approx(2 * stats.t.sf(shrunk, 9))
    assert corrected_t(np.zeros(5), 1 / 4)[1] == 1


def test_a_contrast_pairs_the_folds_and_allows_for_the_choice():
    stored = results(HELPS)
    comparison, scores = compare(stored), stored.table.groupby("classifier")["accuracy"]
    test = comparison.contrasts(Question.DROPPING)[1]
    gaps = 100 * np.subtract(*(scores.get_group(name).to_numpy() for name in ("no b", "mkl")))
    interval, p = corrected_t(gaps, 1 / 4)
    assert (test.difference.low, test.p) == pytest.approx((interval.low, p))
    allowances = [comparison.contrasts(question)[0].n_tests for question in Question]
    assert allowances == [3, 3, 2, 3, 2]


@pytest.mark.parametrize(
    ("means", "phrases"),
    [
        (HELPS, ["beats the base", "beats linear, but not", "Combining helps", "a clearly hurts"]),
        (HELPS | {"only a": 0.9}, ["Combining is not shown to help", "than a alone"]),
        (HELPS | {"only a": 0.97}, ["clearly worse than a alone"]),
        (HELPS | {"only a": None}, ["is open", "no result for a alone"]),
        (HELPS | {"mkl": None}, ["leading method is rbf", "beats every other"]),
        (dict.fromkeys(HELPS, 0.5), ["No method clearly beats the baseline"]),
        (dict.fromkeys(HELPS, 0.5) | {"only b": 0.7}, ["No combination", "view b does beat"]),
        ({"majority": 0.5, "mkl": 0.8, "rbf": 0.8}, ["no clear difference"]),
        ({"mkl": 0.9, "only a": 0.6}, ["no baseline", "no result for b alone"]),
        ({"majority": 0.5, "only a": 0.8, "only b": 0.6}, ["leading method is only a"]),
        ({"majority": 0.5}, ["nothing to compare"]),
        ({"majority": None, "mkl": None}, ["nothing to compare"]),
    ],
)  # fmt: skip
def test_the_finding_says_what_was_put_in(means, phrases):
    stored = results(means)
    comparison, summary = compare(stored), summarize(stored)
    finding = finding_of(comparison)
    assert [phrase for phrase in phrases if phrase not in finding] == []
    assert 1 <= len(finding.split(". ")) <= 3
    table = tables.scores_table(comparison, summary)
    assert [row[1] == "1 of 10 failed" for row in table.rows] == [not n for n in means.values()]
    assert len(tables.score_numbers(comparison)) == len(means)
    assert "nan" not in finding + str(table) + str(tables.contrast_tables(comparison))


def test_a_smaller_error_is_better():
    comparison = compare(
        results({"majority": 500, "mkl": 200, "only a": 300, "only b": 400}, "mae")
    )
    assert "mkl (MAE 200," in finding_of(comparison)
    assert "Combining helps" in finding_of(comparison)


def test_one_set_of_test_rows_gives_no_interval_and_no_verdict():
    repeated = results(HELPS)
    for stored in (
        results(HELPS, n_folds=1),
        replace(repeated, config=repeated.config | {"evaluation": {}}),
    ):
        comparison, summary = compare(stored), summarize(stored)
        assert "can be tested" in finding_of(comparison)
        assert tables.contrast_numbers(comparison).empty
        assert tables.score_numbers(comparison)["low"].isna().all()
        assert views_figure(comparison, summary) is None
        assert len(scores_figure(comparison, summary).axes) == 1


def test_findings_that_are_not_there_are_rare():
    """The luck of one data set, which no fold reveals, has a quarter of a fold's variance."""
    rng, comparison, found = np.random.default_rng(0), compare(results(HELPS)), Counter()
    main, n_trials = comparison.main, 150
    ties = {"only b": 50}  # every other row is truly as good as the baseline
    for _ in range(n_trials):
        noise = rng.normal(0, 4, main.scores.shape) + rng.normal(0, 2, len(HELPS))
        scores = main.scores * 0 + [ties.get(name, 70) for name in main.scores] + noise
        trial = replace(comparison, by_measure=[replace(main, scores=scores)])
        for question in (Question.BASELINE, Question.LEADER, Question.DROPPING):
            found[question] += any(
                each.outcome != "not clear" for each in trial.contrasts(question)
            )
        combining = trial.contrasts(Question.COMBINING)
        found["helps"] += all(each.outcome == "better" for each in combining)
        found["unadjusted"] += any(each.p < 0.05 for each in trial.contrasts(Question.LEADER))
    assert found.pop("unadjusted") > max(found.values())
    assert max(found.values()) < 0.08 * n_trials


@pytest.mark.parametrize(("metric", "sign"), [("accuracy", 1), ("mae", -1)])
def test_the_best_method_is_picked_anew_in_each_permutation(metric, sign):
    scores = {"majority": [0, 9, 9, 9], "mkl": [5, 5, 1, 1], "rbf": [4, 1, 6, 1]}
    rows = [(name, n, 0.5 + sign * s / 20) for name in scores for n, s in enumerate(scores[name])]
    null = pd.DataFrame(rows, columns=["classifier", "permutation", "score"])
    stored = replace(results(HELPS, metric), permutations=null)
    tests = permutation_tests(stored, measures_of(stored)[0])
    assert [test.p for test in tests] == [2 / 4, 2 / 4, 3 / 4]
    assert "does not rule out chance (p = 0.75" in finding_of(compare(stored), tests)
