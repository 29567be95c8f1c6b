import numpy as np
import pandas as pd

from scripts.benchmarks.tables import trials
from scripts.benchmarks.tables.problems import Problem


def problem(suite):
    """Thirty rows, each of which occurs twice."""
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2))[np.arange(60) % 30])
    return Problem(suite, "twins", X.add_prefix("x"), (X[0] > 0).to_numpy(int))


def test_splits_test_every_row_once_and_keep_copies_on_one_side():
    splits = problem("wide").splits()
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(60))
    assert not any(set(train % 30) & set(test % 30) for train, test in splits)


def test_a_result_is_measured_once(tmp_path, monkeypatch):
    monkeypatch.setenv("R2MKL_CACHE", str(tmp_path))
    first = trials.scores("Linear SVM", problem("classification"), 0)
    monkeypatch.setitem(trials.METHODS, "Linear SVM", None)
    assert first["score"] > 80
    assert trials.scores("Linear SVM", problem("classification"), 0) == first
