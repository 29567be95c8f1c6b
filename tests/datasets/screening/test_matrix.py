"""Feature rows from an archive are screened as tables are."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_digits

from r2mkl import fit_model, run
from r2mkl.core.errors import InputError
from r2mkl.datasets.npz import npz

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=(200, 4))
ROWS = np.arange(200)
SORTED = ROWS // 100
SUBJECTS = ROWS // 4
RANDOM = RNG.integers(2, size=50)[SUBJECTS]
ALIKE = RNG.normal(size=(50, 4))[SUBJECTS] + 0.1 * NOISE


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(*columns, **arrays):
    np.savez("a.npz", x=np.column_stack(columns), **arrays)
    return "a.npz"


def config(path):
    dataset = {"source": "npz", "path": path}
    return {"dataset": dataset, "pipeline": ["standardize"], "classifiers": {"rbf": {"C": 10}}}


@pytest.mark.parametrize(
    ("columns", "arrays"),
    [
        ((NOISE, ROWS), {"y": SORTED}),
        ((SUBJECTS, ALIKE), {"y": RANDOM}),
        ((ALIKE,), {"y": RANDOM, "patient_ids": SUBJECTS}),
    ],
)
def test_labels_that_only_an_identifier_tells_score_at_chance(columns, arrays):
    results = run(config(saved(*columns, **arrays)) | {"evaluation": {"folds": 5}})
    assert results.table["accuracy"].mean() < 68


def test_a_counter_has_no_effect_on_a_model_and_keeps_its_place(caplog):
    model = fit_model(config(saved(ROWS, NOISE, y=SORTED)))
    assert "'1' is no feature" in caplog.text
    first, second = (np.column_stack([rows, NOISE]) for rows in (ROWS, ROWS[::-1]))
    assert_array_equal(model.decision_function(first), model.decision_function(second))
    assert_array_equal(npz("a.npz", as_is=[1]).X, first)
    with pytest.raises(InputError, match="unknown column '0'"):
        npz("a.npz", as_is=[0])


def test_a_code_stops_the_run_until_it_is_settled():
    path = saved(NOISE, np.where(ROWS < 3, -999, ROWS % 7), y=SORTED)
    with pytest.raises(InputError, match=r"-999 in the column '5'.*`missing: \[-999\]`"):
        npz(path)
    assert np.argwhere(np.isnan(npz(path, missing=[-999]).X)).tolist() == [[0, 4], [1, 4], [2, 4]]
    assert npz(path, as_is=[5]).X.min() == -999


def test_a_subject_with_training_and_test_rows_is_refused():
    path = saved(SUBJECTS, ALIKE, y=RANDOM, x_test=[[7, 0, 0, 0, 0]], y_test=[1])
    with pytest.raises(InputError, match="'7' also have training rows"):
        npz(path)


def test_any_array_can_be_named_as_the_groups():
    path = saved(NOISE, y=SORTED, site=ROWS % 7, few=[1, 2])
    assert npz(path).groups is None
    assert npz(path, groups="site").groups.tolist() == list(map(str, ROWS % 7))
    with pytest.raises(InputError, match="an entry for each of the 200 training rows"):
        npz(path, groups="few")


def test_pixels_are_left_as_they_are():
    X, y = load_digits(return_X_y=True)
    data = npz(saved(X.astype(np.uint8), y=y > 4))
    assert_array_equal(data.X, X)
    assert data.groups is None
