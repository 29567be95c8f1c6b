"""Importances, directions, effects and explanations, on tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from r2mkl.models.auto_mkl.estimators import AutoMKLClassifier, AutoMKLRegressor


@pytest.fixture(scope="module")
def known():
    """A sum of a rising, a falling, a U-shaped and a categorical effect, beside idle columns."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-1, 1, (240, 4)), columns=["up", "down", "bowl", "noise"])
    X["soil"], X["constant"] = rng.choice(["clay", "peat", "sand"], 240), 1.0
    terms = np.column_stack([2 * X.up, -X.down, 2 * X.bowl**2, 0 * X.noise, X.soil == "peat"])
    return AutoMKLRegressor().fit(X, terms.sum(axis=1) + rng.normal(0, 0.1, 240)), X, terms


def test_shares_are_about_those_of_the_variance(known):
    model, _, terms = known
    variances = np.append(terms.var(axis=0), 0)
    assert_allclose(model.feature_importances_, variances / variances.sum(), atol=0.06)
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert_array_equal(model.feature_evidence_.useful, variances > 0)
    assert_array_equal(model.view_importances_, model.feature_importances_)


def test_directions_tell_rising_from_falling_from_neither(known):
    assert_allclose(known[0].feature_directions_[[0, 1, 2, 4, 5]], [1, -1, 0, 0, 0], atol=0.3)


def test_effects_have_the_true_shapes(known):
    bowl, soil, constant = map(known[0].effect, ["bowl", "soil", 5])
    assert np.std(bowl.predictions - 2 * bowl.values**2) < 0.1
    by_soil = dict(zip(soil.values, soil.predictions, strict=True))
    assert by_soil["peat"] - by_soil["clay"] == pytest.approx(1, abs=0.1)
    assert constant.values.shape == constant.predictions.shape == (0,)


def test_contributions_are_the_true_terms_and_add_up_to_the_prediction(known):
    model, X, terms = known
    explained = model.explain(X)
    assert_allclose(explained.baseline + explained.contributions.sum(axis=1), model.predict(X))
    assert np.ptp(explained.baseline) < 1e-4
    errors = explained.contributions[:, :5] - (terms - terms.mean(axis=0))
    assert np.sqrt(np.mean(errors**2, axis=0)).max() < 0.15
    assert not explained.contributions[:, 5].any()


def test_a_category_is_not_credited_with_the_effect_of_an_extreme_number():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.uniform(-2, 2, (120, 2)), np.arange(120) % 3])
    y = -2 * X[:, 0] + 2 * X[:, 1] ** 2 + 5 * (X[:, 2] == 1) + rng.normal(0, 0.3, 120)
    explained = AutoMKLRegressor(categorical=[2]).fit(X, y).explain([[0, 1.9, 0]])
    assert_allclose(explained.contributions, [[0, 2 * 1.9**2 - 8 / 3, -5 / 3]], atol=0.7)


def test_a_classifier_explains_the_class_that_it_predicts():
    rng, y = np.random.default_rng(0), np.arange(90) % 3
    model = AutoMKLClassifier().fit(rng.normal(size=(90, 3)) + 3 * np.eye(3)[y], y)
    assert_array_equal(model.explain(4 * np.eye(3)).contributions.argmax(axis=1), [0, 1, 2])
    assert_array_equal(model.feature_directions_.argmax(axis=1), [0, 1, 2])
    assert_allclose(model.effect(0).predictions.sum(axis=1), 1)


def test_an_effect_shows_where_the_classes_lie_far_apart():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    model = AutoMKLClassifier().fit(rng.normal(size=(60, 12)) + 3 * y[:, None], y)
    second_class = model.effect(0).predictions[:, 1]
    assert second_class[-1] - second_class[0] > 0.1


def test_a_view_of_noise_gets_next_to_nothing_and_two_that_agree_share_the_rest():
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    X = rng.normal(size=(100, 210)) + 1.5 * np.outer(y, np.arange(210) < 10)
    views = {"noise": range(10, 210), "first": range(5), "second": range(5, 10)}
    model = AutoMKLClassifier(column_groups=views).fit(X, y)
    assert_allclose(model.view_importances_, [0, 0.5, 0.5], atol=0.2)
    assert max(model.view_importances_[0], model.feature_importances_[10:].sum()) < 0.02
    assert model.view_evidence_.useful.tolist() == [False, True, True]


@pytest.mark.parametrize("rows_per_subject", [1, 5])
def test_shuffled_labels_make_nothing_useful(rows_per_subject):
    rng, subjects = np.random.default_rng(0), np.arange(100) // rows_per_subject
    X = rng.normal(size=(100, 30))[subjects] + rng.normal(0, 0.2, (100, 30))
    model = AutoMKLClassifier(column_groups={"a": range(10), "b": range(10, 30)})
    model.fit(X, rng.integers(2, size=100)[subjects], groups=subjects)
    assert not model.feature_evidence_.useful.any()
    assert not model.view_evidence_.useful.any()
    assert model.feature_importances_.sum() == pytest.approx(1)


def test_fitting_again_forgets_the_importances():
    X, model = np.random.default_rng(0).normal(size=(40, 2)), AutoMKLRegressor()
    assert not hasattr(model, "feature_importances_")
    assert [model.fit(X, X[:, j]).feature_importances_.argmax() for j in (0, 1)] == [0, 1]


def test_a_column_whose_effect_is_in_its_tails_is_useful():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 8))
    model = AutoMKLRegressor().fit(X, 1.5 * X[:, 0] ** 2 - 2 * X[:, 1] + rng.normal(0, 0.3, 120))
    assert np.flatnonzero(model.feature_evidence_.useful).tolist() == [0, 1]
