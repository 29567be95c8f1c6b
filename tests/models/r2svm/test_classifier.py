import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn import datasets
from sklearn.preprocessing import scale

from r2mkl import FineTunedR2SVMClassifier, LinearSVMClassifier, R2SVMClassifier, R2SVMClassifierCV


@pytest.fixture(scope="module")
def digits():
    X, y = datasets.load_digits(n_class=4, return_X_y=True)
    X = scale(X + np.random.default_rng(0).normal(0, 0.5, X.shape))
    return X[:400], y[:400], X[400:]


def moons(seed):
    X, y = datasets.make_moons(500, noise=0.15, random_state=seed)
    return (X - [0.5, 0.25]) / [0.87, 0.5], y


def by_the_formula(X, y, X_new, next_input, n_layers, C):
    """Stack plain linear SVMs; `next_input(d, scores, thetas)` is the rule under test."""
    d = np.vstack([X, X_new])
    x, scores, thetas = d, [], []
    for _ in range(n_layers):
        svm = LinearSVMClassifier(C=C, tol=1e-7).fit(x[: len(X)], y)
        scores.append(svm.decision_function(x))
        thetas.append(svm.coef_)
        x = next_input(d, scores, thetas)
    return [layer[len(X) :] for layer in scores]


@pytest.mark.parametrize("variant", ["random", "kept", "deterministic", "concatenate"])
@pytest.mark.parametrize("as_if_large", [False, True])
def test_layers_follow_the_formula(digits, variant, as_if_large, monkeypatch):
    X, y, X_new = digits
    if as_if_large:  # which takes compiled loops, and inputs of 16 bits
        monkeypatch.setattr("r2mkl.rows.lazy._FEW_VALUES", 0)
        monkeypatch.setattr("r2mkl.solvers.r2svm.footprint._CACHED_VALUES", 0)
        X, X_new = np.float32(X), np.float32(X_new)
    beta, C = 0.3, 0.02
    options = {"keep_projections": True} if variant == "kept" else {"projection": variant}
    model = R2SVMClassifier(4, beta, C, random_state=0, tol=1e-7, **options).fit(X, y)

    def W(depth, n_scores):
        return np.random.RandomState([model.wiring_.seed, depth]).standard_normal((n_scores, 64))

    def lemma(theta):
        return theta / (theta**2).sum(axis=1, keepdims=True)

    rule = {
        "random": lambda d, o, _: expit(d + beta * np.hstack(o) @ W(len(o), 4 * len(o))),
        "kept": lambda d, o, _: expit(d + beta * sum(s @ W(j, 4) for j, s in enumerate(o, 1))),
        "deterministic": lambda d, o, t: expit(d + beta * np.hstack(o) @ lemma(np.vstack(t))),
        "concatenate": lambda d, o, _: np.hstack([d, *o]),
    }[variant]
    expected = by_the_formula(X, y, X_new, rule, 4, C)
    assert_allclose(list(model.staged_decision_function(X_new)), expected, atol=5e-3)


def test_one_layer_is_the_linear_svm(digits):
    X, y, X_new = digits
    expected = LinearSVMClassifier().fit(X, y).decision_function(X_new)
    assert_allclose(R2SVMClassifier(1).fit(X, y).decision_function(X_new), expected)


@pytest.mark.parametrize("early_stopping", [False, True])
def test_a_stage_is_the_model_of_that_depth(early_stopping):
    (X, y), (X_new, _) = moons(0), moons(1)
    model = R2SVMClassifier(random_state=3, early_stopping=early_stopping)
    depths = [7, 1, None, 3]
    for depth, stage in zip(depths, model.predict_path(X, y, X_new, depths), strict=True):
        assert_array_equal(
            stage.predictions, model.set_params(n_layers=depth).fit(X, y).predict(X_new)
        )


def test_staged_predictions_can_be_read_side_by_side(digits):
    X, y, X_new = digits
    model = R2SVMClassifier(3, C=0.1, random_state=0).fit(X, y)
    pairs = list(zip(model.staged_predict(X_new), model.staged_predict(X_new[:5]), strict=True))
    assert len(pairs) == 3
    assert_array_equal(pairs[-1][0], model.predict(X_new))
    assert_array_equal(pairs[-1][1], model.predict(X_new)[:5])


def test_the_minimum_width_lets_two_dimensions_bend():
    assert R2SVMClassifier(10, random_state=0).fit(*moons(0)).score(*moons(1)) > 0.97
    assert R2SVMClassifier(10, random_state=0, min_width=1).fit(*moons(0)).score(*moons(1)) < 0.92


def test_early_stopping_keeps_the_best_depth_and_trains_few_past_it():
    model = R2SVMClassifier(60, early_stopping=True, n_iter_no_change=3, random_state=0)
    model.fit(*moons(0))
    assert 1 < model.n_layers_ == np.argmax(model.validation_scores_) + 1
    assert len(model.validation_scores_) == model.n_layers_ + 3
    assert len(list(model.staged_predict(moons(1)[0]))) == model.n_layers_


def test_the_seed_decides_the_projections_and_none_is_stored(digits):
    X, y, X_new = digits
    first, again, other = (R2SVMClassifier(8, C=0.1, random_state=s).fit(X, y) for s in (0, 0, 1))
    assert_array_equal(first.decision_function(X_new), again.decision_function(X_new))
    assert not np.allclose(first.decision_function(X_new), other.decision_function(X_new))
    assert len(pickle.dumps(first)) < 1.5 * sum(layer.coef.nbytes for layer in first.layers_)


def test_memory_holds_one_layers_input():
    X = np.random.default_rng(0).standard_normal((40_000, 300), np.float32)
    y = X[:, 0] * X[:, 1] + X[:, 2] > 0
    R2SVMClassifier(2).fit(X[:50], y[:50])  # compile first
    tracemalloc.start()
    R2SVMClassifier(5, C=0.01).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.6 * X.nbytes


def noisy_labels(seed):
    """Return training and test rows of five classes, with 15% of the labels drawn at random."""
    rng = np.random.default_rng(seed)
    y = rng.integers(5, size=3000)
    X = rng.normal(size=(3000, 100)) + 0.24 * rng.normal(size=(5, 100))[y]
    y = np.where(rng.random(3000) < 0.15, rng.integers(5, size=3000), y)
    return (X[:600], y[:600]), (X[600:], y[600:])


def test_on_noisy_labels_the_default_is_ahead_of_the_linear_svm():
    train, test = noisy_labels(0)
    linear, fixed, default = (
        model.fit(*train).score(*test)
        for model in (
            LinearSVMClassifier(),
            R2SVMClassifier(10, random_state=0),
            R2SVMClassifier(random_state=0),
        )
    )
    assert default > max(linear, fixed) + 0.05


def test_the_default_goes_deep_where_the_boundary_is_bent():
    model = R2SVMClassifier(random_state=0).fit(*moons(0))
    assert model.score(*moons(1)) > 0.97
    assert len(list(model.staged_predict(moons(1)[0]))) == model.n_layers_ > 2


def test_explicit_values_are_not_tuned():
    deep = R2SVMClassifier(5).fit(*noisy_labels(0)[0])
    assert (deep.n_layers_, deep.C_, deep.upper_C_) == (5, 1, 1)
    chosen = R2SVMClassifier(C=0.3).fit(*moons(0))
    assert (chosen.C_, chosen.upper_C_) == (0.3, 0.3)


def test_an_explicit_C_is_that_of_the_columns_as_given(digits):
    X, y, X_new = digits
    expected = LinearSVMClassifier(1e-6, tol=1e-7).fit(255 * X + 1e4, y)
    model = R2SVMClassifier(1, C=1e-6, tol=1e-7).fit(255 * X + 1e4, y)
    rows = 255 * X_new + 1e4
    assert_allclose(model.decision_function(rows), expected.decision_function(rows), atol=2e-3)


@pytest.mark.parametrize("projection", ["random", "concatenate"])
def test_units_offsets_and_a_huge_column_cost_no_accuracy(projection):
    def awkward(X):
        times = 1.7e9 + 3e7 * np.random.default_rng(0).random(len(X))
        return np.column_stack([1e3 * X + 1e6, times]).astype(np.float32)

    (X, y), (X_new, y_new) = moons(0), moons(1)
    model = R2SVMClassifier(10, projection=projection, random_state=0)
    expected = model.fit(X, y).score(X_new, y_new)
    assert model.fit(awkward(X), y).score(awkward(X_new), y_new) > expected - 0.03


@pytest.mark.parametrize(
    "model",
    [
        R2SVMClassifier(4),
        R2SVMClassifierCV(4, n_folds=2, min_width=32),
        FineTunedR2SVMClassifier(n_epochs=1),
    ],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.parametrize("constant", [0, 0.5, 2024])
def test_a_constant_column_has_no_effect_later(model, constant):
    X, y = moons(0)
    train, later = (np.column_stack([X, np.full(len(X), value)]) for value in (constant, -7e5))
    model.set_params(random_state=0).fit(train, y)
    assert_array_equal(model.decision_function(later), model.decision_function(train))


@pytest.mark.parametrize("options", [{}, {"early_stopping": True, "validation_fraction": 0.5}])
@pytest.mark.parametrize("noise", [0, 0.01], ids=["repeated rows", "groups"])
def test_held_out_random_labels_score_at_chance(options, noise):
    rng, subjects = np.random.default_rng(0), np.arange(320) // 4
    X = rng.normal(size=(80, 100))[subjects] + noise * rng.normal(size=(320, 100))
    model = R2SVMClassifier(random_state=0, n_iter_no_change=1, **options)
    model.fit(X, subjects % 2, groups=subjects if noise else None)
    assert max(model.validation_scores_) < 0.7
