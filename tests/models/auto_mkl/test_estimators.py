"""What the estimators predict, and how sure they are, on tables whose truth is known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.datasets import make_friedman1
from sklearn.metrics import log_loss
from sklearn.svm import SVC

from r2mkl import InputError
from r2mkl.models.auto_mkl import members
from r2mkl.models.auto_mkl.estimators import AutoMKLClassifier, AutoMKLRegressor

each_kind = pytest.mark.parametrize("kind", [AutoMKLClassifier, AutoMKLRegressor])


def table(n_rows, n_columns=4, seed=0):
    """Return rows, their labels, and the true probabilities of label 1."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    p = expit(2 * X[:, 0] + 2 * (X[:, 1] ** 2 - 1))
    return X, (rng.random(n_rows) < p).astype(int), p


def scores(model, X):
    return model.predict_proba(X) if isinstance(model, AutoMKLClassifier) else model.predict(X)


def test_probabilities_are_near_the_true_ones_and_agree_with_the_predictions():
    (X, y, _), (new, labels, p) = table(500), table(2000, seed=1)
    model = AutoMKLClassifier().fit(X, y)
    predicted = model.predict_proba(new)
    assert log_loss(labels, predicted) < log_loss(labels, p) + 0.04
    assert_array_equal(predicted.argmax(axis=1), model.predict(new))
    assert_allclose(expit(model.decision_function(new)), predicted[:, 1])


@pytest.mark.parametrize("n_columns", [5, 100, 2000])
def test_shuffled_labels_give_chance_and_no_confidence(n_columns):
    X, y, _ = table(600, n_columns)
    y = np.random.default_rng(2).permutation(y)
    model = AutoMKLClassifier().fit(X[:100], y[:100])
    assert abs(model.score(X[100:], y[100:]) - 0.5) < 0.08
    assert log_loss(y[100:], model.predict_proba(X[100:])) < np.log(2) + 0.05


def test_subjects_do_not_make_it_sure_of_new_subjects():
    rng, subjects = np.random.default_rng(0), np.arange(600) // 5
    X = rng.normal(size=(120, 8))[subjects] + rng.normal(0, 0.1, (600, 8))
    y = rng.integers(2, size=120)[subjects]

    def loss_on_new_subjects(groups):
        model = AutoMKLClassifier().fit(X[:300], y[:300], groups=groups)
        return log_loss(y[300:], model.predict_proba(X[300:]))

    assert loss_on_new_subjects(subjects[:300].astype(str)) < 0.8
    assert loss_on_new_subjects(None) > 1.2


@each_kind
def test_repeated_rows_count_as_weights(kind):
    X, y, _ = table(60)
    counts = np.random.default_rng(0).integers(4, size=60)
    repeated = kind().fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(scores(repeated, X), scores(kind().fit(X, y, 1e9 * counts), X), atol=1e-4)


def test_rows_that_are_equal_by_nature_teach_each_other():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(200, 2))
    model = AutoMKLClassifier().fit(X, (X[:, 0] != X[:, 1]) ^ (rng.random(200) < 0.1))
    corners = model.predict_proba([[0, 0], [0, 1], [1, 0], [1, 1]])[:, 1]
    assert_allclose(corners, [0.1, 0.9, 0.9, 0.1], atol=0.08)


def test_balanced_class_weights_find_more_of_a_rare_class():
    rng, y = np.random.default_rng(0), np.arange(900) % 10 == 0
    X = rng.normal(size=(900, 2)) + y[:, None]
    plain, balanced = (
        AutoMKLClassifier(class_weight=weight).fit(X[:300], y[:300]).predict(X[300:])[y[300:]]
        for weight in (None, "balanced")
    )
    assert plain.mean() < 0.4
    assert balanced.mean() > 0.6


def test_intervals_cover_their_share_and_widen_with_the_noise():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(3600, 3))
    y = 5 * X[:, 0] + (0.1 + X[:, 0]) * rng.normal(size=3600)
    model, new = AutoMKLRegressor().fit(X[:600], y[:600]), X[600:]
    for coverage in (0.5, 0.9):
        low, high = model.predict_interval(new, coverage).T
        assert np.mean((low <= y[600:]) & (y[600:] <= high)) == pytest.approx(coverage, abs=0.04)
    assert np.mean((high - low)[new[:, 0] > 0.8]) > 2 * np.mean((high - low)[new[:, 0] < 0.2])
    with pytest.raises(InputError, match="coverage must lie between 0 and 1; got 90"):
        model.predict_interval(new, 90)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_units_change_nothing(scale):
    X, y = make_friedman1(80, 5, noise=0.5, random_state=0)
    rescaled = (X + np.array([0, 1e4, 0, -3, 0])) * [scale, 1, 1 / scale, 1e3, 1]
    predicted = AutoMKLRegressor().fit(rescaled, scale * y).predict(rescaled)
    assert_allclose(predicted / scale, AutoMKLRegressor().fit(X, y).predict(X), atol=0.02)


def test_one_huge_value_spoils_nothing():
    X, y = make_friedman1(400, 5, noise=0.5, random_state=0)
    X[0, 3] = X[300, 0] = 1e30
    assert AutoMKLRegressor().fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.93


@each_kind
def test_constant_columns_and_those_outside_the_views_have_no_effect(kind):
    X, y, _ = table(50, 5)
    X[:, 2], X[:, 3] = 7.0, np.nan
    model, changed = kind(column_groups={"a": [0, 2], "b": [1, 3]}).fit(X, y), X.copy()
    changed[:, 2:] = 1e6, -4, np.nan
    assert_array_equal(scores(model, changed), scores(model, X))


def test_with_nothing_to_learn_from_it_predicts_the_mean():
    X, y = np.ones((40, 2)), np.arange(40) % 4 == 0
    assert_allclose(AutoMKLClassifier().fit(X, y).predict_proba(X[:1]), [[0.75, 0.25]], atol=1e-3)
    assert_allclose(AutoMKLRegressor().fit(X, 8.0 * y).predict(X[:1]), [2])
    assert_allclose(AutoMKLRegressor().fit(table(40)[0][:, :2], [3] * 40).predict(X[:1]), [3])


@pytest.mark.parametrize("n_lacking_in_training", [0, 40])
def test_a_sample_may_lack_a_whole_view(n_lacking_in_training):
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    X = rng.normal(size=(400, 20)) + y[:, None]
    X[:n_lacking_in_training, 10:] = X[120:, 10:] = np.nan
    model = AutoMKLClassifier(column_groups={"a": range(10), "b": range(10, 20)})
    assert model.fit(X[:120], y[:120]).score(X[120:], y[120:]) > 0.88  # at best 0.94


def test_a_few_columns_are_found_among_thousands():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    X = rng.normal(size=(300, 3000))
    X[:, :5] += 1.5 * y[:, None]
    assert AutoMKLClassifier().fit(X[:80], y[:80]).score(X[80:], y[80:]) > 0.85


def test_a_signal_that_is_spread_thinly_over_thousands_of_columns_is_found_too():
    rng, y = np.random.default_rng(0), np.arange(360) % 2
    X = rng.normal(size=(360, 2500)) + np.outer(y, rng.normal(0, 0.17, 2500))
    models = AutoMKLClassifier(), SVC(kernel="linear")
    ours, linear = (model.fit(X[:60], y[:60]).score(X[60:], y[60:]) for model in models)
    assert ours > linear - 0.05


def test_the_solve_for_many_rows_is_about_as_accurate_as_the_exact_one(monkeypatch):
    X, y = make_friedman1(1400, 6, noise=1, random_state=0)
    exact = AutoMKLRegressor().fit(X[:600], y[:600]).score(X[600:], y[600:])
    for name, value in {"MAX_EXACT_ROWS": 300, "REGION_ROWS": 150, "N_LANDMARKS": 80}.items():
        monkeypatch.setattr(members, name, value)
    model = AutoMKLRegressor().fit(X[:600], y[:600])
    low, high = model.predict_interval(X[600:]).T
    assert len(model._ensemble.members[0].experts) == 4
    assert np.corrcoef(model.explain(X[:50]).contributions[:, 3], X[:50, 3])[0, 1] > 0.95
    assert model.score(X[600:], y[600:]) > exact - 0.01
    assert np.mean((low <= y[600:]) & (y[600:] <= high)) == pytest.approx(0.9, abs=0.07)


@pytest.mark.parametrize(
    ("settings", "groups", "message"),
    [
        ({}, [0] * 20, "two samples or groups"),
        ({}, [None, *"ab" * 9, "c"], "groups has a gap"),
        ({}, [0, 1], r"groups must have shape \(20,\)"),
        ({"column_groups": {"a": [9]}}, None, "9 is not a column index"),
        ({"categorical": ["x9"]}, None, "categorical.*unknown column 'x9'"),
    ],
)
def test_bad_input_is_refused_by_name(settings, groups, message):
    with pytest.raises(InputError, match=message):
        AutoMKLClassifier(**settings).fit(*table(20)[:2], groups=groups)
