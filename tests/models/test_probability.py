"""`probability=True`, on every classifier that has it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.exceptions import NotFittedError

from r2mkl import InputError, LinearSVMClassifier
from r2mkl.models.calibration import with_most_probable
from tests.shipped import each_of, having, quick


def shifted_normals(n_rows, seed, share=0.5):
    """Return rows, labels, and by Bayes' rule the probability of the second class."""
    rng = np.random.default_rng(seed)
    y = rng.random(n_rows) < share
    X = rng.normal(size=(n_rows, 3)) + np.outer(y - 0.5, [2, 0, 0])
    return X, y, expit(2 * X[:, 0] + np.log(share / (1 - share)))


@each_of(having("probability"))
def test_it_changes_no_prediction_and_agrees_with_each(estimator):
    rng, labels = np.random.default_rng(0), np.arange(30) % 3
    X, X_new = rng.normal(size=(2, 30, 4)) + 2.5 * np.eye(4)[labels]
    y = np.array(["ash", "elm", "oak"])[labels]
    plain, model = (quick(estimator, probability=asked).fit(X, y) for asked in (False, True))
    assert not hasattr(plain, "predict_proba")
    assert_array_equal(model.decision_function(X_new), plain.decision_function(X_new))
    probabilities = model.predict_proba(X_new)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], plain.predict(X_new))
    assert probabilities[np.arange(30), labels].mean() > 0.45


@pytest.mark.parametrize(("share", "class_weight"), [(0.5, None), (0.1, None), (0.1, "balanced")])
def test_the_probabilities_are_those_of_bayes_rule(share, class_weight):
    X, y, _ = shifted_normals(4000, 0, share)
    X_new, _, truth = shifted_normals(500, 1, share)
    model = LinearSVMClassifier(probability=True, class_weight=class_weight).fit(X, y)
    assert np.abs(model.predict_proba(X_new)[:, 1] - truth).mean() < 0.02


def test_sample_weights_move_the_probabilities_as_more_rows_would():
    X, y, _ = shifted_normals(4000, 0)
    X_new, _, truth = shifted_normals(500, 1, share=0.2)
    model = LinearSVMClassifier(probability=True).fit(X, y, np.where(y, 1e-3, 4e-3))
    assert np.abs(model.predict_proba(X_new)[:, 1] - truth).mean() < 0.03


@pytest.mark.parametrize("noise", [0, 0.01], ids=["repeated rows", "groups"])
def test_memorised_random_labels_give_no_confidence(noise):
    rng, subjects = np.random.default_rng(0), np.arange(240) // 4
    X = rng.normal(size=(60, 80))[subjects] + noise * rng.normal(size=(240, 80))
    model = LinearSVMClassifier(probability=True)
    model.fit(X, subjects % 2, groups=subjects if noise else None)
    assert model.predict_proba(rng.normal(size=(200, 80))).max(axis=1).mean() < 0.62


def test_a_class_of_one_row_has_a_column_too():
    X, y, _ = shifted_normals(40, 0)
    model = LinearSVMClassifier(probability=True).fit(X, np.append(y[:-1], 2))
    assert 0 < model.predict_proba(X)[:, 2].mean() < 0.1


def test_the_flag_must_be_set_when_fitting():
    X, y, _ = shifted_normals(40, 0)
    model = LinearSVMClassifier(probability=True).fit(X, y).set_params(probability=False).fit(X, y)
    with pytest.raises(NotFittedError, match="probability=True"):
        model.set_params(probability=True).predict_proba(X)
    with pytest.raises(InputError, match="one row or one group"):
        model.fit(X, y, groups=y)


def test_only_classes_ahead_of_the_chosen_one_are_levelled():
    given = np.tile([0.5, 0.3, 0.15, 0.05], (3, 1))
    expected = [
        [0.5, 0.3, 0.15, 0.05],
        [0.4, 0.4, 0.15, 0.05],
        [0.85 / 3, 0.85 / 3, 0.15, 0.85 / 3],
    ]
    assert_allclose(with_most_probable(given, np.array([0, 1, 3])), expected)
