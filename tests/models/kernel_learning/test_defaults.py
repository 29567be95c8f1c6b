"""The defaults of kernel learning on awkward but ordinary data, and what `converged_` means."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize, scale
from sklearn.svm import SVC, SVR

from r2mkl import (
    ApproximateGMKLClassifier,
    GMKLClassifier,
    GMKLRegressor,
    InputError,
    MKLClassifier,
    MKLRegressor,
)
from r2mkl.kernels.learning import weighting

rng = np.random.default_rng(0)
X, NEW = rng.normal(size=(2, 150, 4))
TARGETS, NEW_TARGETS = (np.sin(2 * rows[:, 0]) + rows[:, 1] for rows in (X, NEW))
CLASSIFIERS = pytest.mark.parametrize("classifier", [MKLClassifier, GMKLClassifier])
REGRESSORS = pytest.mark.parametrize("regressor", [MKLRegressor, GMKLRegressor])


def noisy(signal, noise, n_rows):
    """Return training rows and labels, and then as many new ones as a fair comparison needs."""
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(n_rows + 3000, 10))
    labels = signal(rows.T) + noise * rng.normal(size=len(rows)) > 0
    return rows[:n_rows], labels[:n_rows], rows[n_rows:], labels[n_rows:]


@pytest.mark.parametrize(
    ("model", "signal", "noise", "n_rows"),
    [
        (GMKLClassifier(), lambda x: x[0] + x[1] * x[2], 0.5, 4000),
        (GMKLClassifier(), lambda x: x[0] + x[1] * x[2], 1.5, 2000),
        (GMKLClassifier(), lambda x: x.sum(axis=0), 2.0, 2000),
        (ApproximateGMKLClassifier(random_state=0), lambda x: x[0] + x[1] * x[2], 1.5, 2000),
    ],
)
def test_gmkl_does_not_memorise_noise_and_is_not_behind_svc(model, signal, noise, n_rows):
    rows, labels, new_rows, new_labels = noisy(signal, noise, n_rows)
    accuracy = model.fit(rows, labels).score(new_rows, new_labels)
    assert accuracy >= SVC().fit(rows, labels).score(new_rows, new_labels)
    assert model.score(rows, labels) < accuracy + 0.06


def test_a_class_that_overlaps_the_others_keeps_a_kernel():
    model = GMKLClassifier()
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(600, 6))
    labels = np.digitize(rows[:, 0] + rng.normal(size=600), [-0.6, 0.6])
    assert model.fit(rows, labels).kernel_weights_.sum(axis=1).min() > 0.05
    assert np.mean(model.predict(rows) == 1) > 0.1


def test_gmkl_regression_is_not_behind_svr_on_noisy_targets():
    rows = np.random.default_rng(1).normal(size=(2000, 10))
    targets = rows[:, 0] + rows[:, 1] * rows[:, 2] + np.random.default_rng(2).normal(size=2000)
    ours, theirs = (
        model.fit(rows[:800], targets[:800]).score(rows[800:], targets[800:])
        for model in (GMKLRegressor(), SVR())
    )
    assert ours > theirs


def test_the_automatic_sigma_follows_its_formula_and_a_number_is_kept():
    labels = TARGETS > 0
    K = rbf_kernel(scale(X), gamma=1 / 4)
    svm = SVC(kernel="precomputed", C=2).fit(K, labels)
    a, rows = svm.dual_coef_[0], svm.support_
    dual = np.abs(a).sum() - a @ K[np.ix_(rows, rows)] @ a / 2
    automatic = GMKLClassifier(C=2).fit(X, labels)
    assert automatic.sigma_ == pytest.approx([0.3 * dual**2 / (dual + 300 * 2)], rel=1e-3)
    given = GMKLClassifier(C=2, sigma=automatic.sigma_[0]).fit(X, labels)
    assert_array_equal(given.kernel_weights_, automatic.kernel_weights_)


@CLASSIFIERS
def test_two_wide_views_of_unit_length(classifier):
    rng, labels = np.random.default_rng(0), np.arange(300) % 10
    views = [
        0.25 * rng.normal(size=(10, d))[labels] + rng.normal(size=(300, d)) for d in (512, 384)
    ]
    rows = np.hstack([normalize(view) for view in views])
    model = classifier(column_groups={"text": range(512), "image": range(512, 896)})
    assert model.fit(rows[:200], labels[:200]).score(rows[200:], labels[200:]) > 0.9


@CLASSIFIERS
def test_a_column_of_unix_times_does_not_drown_its_view(classifier):
    times = 1.7e9 + 1e7 * np.random.default_rng(1).normal(size=(2, 150, 1))
    rows, new_rows = np.concatenate([[X, NEW], times], axis=2)
    model = classifier(column_groups={"first": [0, 1, 4], "second": [2, 3]})
    assert model.fit(rows, TARGETS > 0).score(new_rows, NEW_TARGETS > 0) > 0.85


@REGRESSORS
@pytest.mark.parametrize(("unit", "offset"), [(1e6, 0), (1e-6, 0), (1e25, 0), (1, 1e9)])
def test_a_target_in_any_unit_gives_the_same_regression(regressor, unit, offset):
    expected = regressor().fit(X, TARGETS).predict(NEW)
    model = regressor().fit(X, offset + unit * TARGETS)
    assert_allclose((model.predict(NEW) - offset) / unit, expected, atol=0.05)
    assert model.score(NEW, offset + unit * NEW_TARGETS) > 0.95


@REGRESSORS
def test_a_constant_target_is_predicted(regressor):
    assert_allclose(regressor().fit(X, np.full(150, 0.1)).predict(NEW), 0.1)


def test_numbers_for_c_and_epsilon_are_in_the_targets_unit():
    settings = {"C": 500, "epsilon": 300, "gamma": 0.5}
    model = MKLRegressor(method="uniform", column_groups={"all": range(4)}, tol=1e-4, **settings)
    expected = SVR(**settings).fit(X, 1000 * TARGETS).predict(NEW)
    assert_allclose(model.fit(X, 1000 * TARGETS).predict(NEW), expected, atol=1)


@CLASSIFIERS
@pytest.mark.parametrize("kernel", ["rbf", "polynomial", "laplace"])
@pytest.mark.parametrize("constant", [0, 2])
def test_a_constant_column_in_a_group_has_no_effect_later(classifier, kernel, constant):
    model = classifier(kernel=kernel, gamma=0.2, column_groups={"all": range(5)})
    model.fit(np.column_stack([X, np.full(150, constant)]), TARGETS > 0)
    same, changed = (np.column_stack([NEW, np.full(150, value)]) for value in (constant, 9))
    assert_array_equal(model.decision_function(changed), model.decision_function(same))


@CLASSIFIERS
def test_laplace_kernels_find_the_columns_in_any_unit(classifier):
    model = classifier(kernel="laplace", max_features=2).fit(1e4 * X, TARGETS > 0)
    assert_array_equal(model.selected_, [0, 1])
    assert model.score(1e4 * NEW, NEW_TARGETS > 0) > 0.85


@CLASSIFIERS
def test_probabilities_work_with_groups_of_named_columns(classifier):
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = classifier(column_groups={"first": ["a", "b"], "rest": ["c", "d"]}, probability=True)
    assert model.fit(frame, TARGETS > 0).predict_proba(frame)[TARGETS > 0, 1].mean() > 0.8


@pytest.mark.parametrize("model", [MKLClassifier(), GMKLRegressor(), ApproximateGMKLClassifier()])
def test_a_list_of_views_is_told_of_column_groups(model):
    with pytest.raises(InputError, match="column_groups"):
        model.fit([X[:, :1], X[:, 1:]], TARGETS > 0)


def test_raw_breast_cancer_converges_by_libsvms_finite_differences():
    rows, labels = load_breast_cancer(return_X_y=True)
    model = GMKLClassifier().fit(rows, labels)

    def objective(d):
        K = rbf_kernel(scale(rows) * np.sqrt(d), gamma=1)
        svm = SVC(kernel="precomputed", tol=1e-7).fit(K, labels)
        a, used = svm.dual_coef_[0], svm.support_
        return model.sigma_[0] * d.sum() + np.abs(a).sum() - a @ K[np.ix_(used, used)] @ a / 2

    d = model.kernel_weights_[0]
    value, size = objective(d), np.linalg.norm(d)
    slopes = np.array([objective(d + step) - value for step in 1e-5 * np.eye(30)]) / 1e-5
    projected = np.minimum(slopes * size**2 / value, d) / size
    assert model.converged_
    assert np.linalg.norm(projected) == pytest.approx(model.stationarity_[0], abs=2e-3)
    assert model.stationarity_[0] <= model.tol


def categories_with_a_rare_class():
    rng = np.random.default_rng(94)
    rows = (rng.random((80, 12)) < 0.3).astype(float)
    return rows, rows[:, :3].all(axis=1) | (rng.random(80) < 0.03)


def test_a_kink_is_convergence_only_once_no_direction_leads_down(monkeypatch):
    rows, labels = categories_with_a_rare_class()
    model = MKLClassifier().fit(rows, labels)
    T = MKLClassifier(tol=1e-6, dtype="float64").objective_function(rows, labels)
    d = model.kernel_weights_[0]
    moves = np.random.default_rng(0).normal(size=(100, 12)) * (d > 0)
    nearby = np.maximum(d + 0.05 * np.linalg.norm(d) * normalize(moves), 0)
    assert model.converged_
    assert min(map(T, nearby)) > T(d) * (1 - 0.05 * model.tol)
    monkeypatch.setattr(weighting, "_MAX_RESTARTS", 0)
    with pytest.warns(ConvergenceWarning):
        model.fit(rows, labels)
    assert model.stationarity_[0] > model.tol
