import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn import datasets
from sklearn.preprocessing import scale

from r2mkl import LinearSVMClassifier, R2SVMClassifier


@pytest.fixture(scope="module")
def digits():
    X, y = datasets.load_digits(n_class=4, return_X_y=True)
    return scale(X)[:400], y[:400], scale(X)[400:]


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
def test_layers_follow_the_formula(digits, variant):
    X, y, X_new = digits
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
    depths = [7, 1, 3]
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
    assert R2SVMClassifier(random_state=0).fit(*moons(0)).score(*moons(1)) > 0.97
    assert R2SVMClassifier(random_state=0, min_width=1).fit(*moons(0)).score(*moons(1)) < 0.92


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


def test_unscaled_input_gets_a_warning(digits):
    X, y, _ = digits
    with pytest.warns(UserWarning, match="standardise"):
        R2SVMClassifier(2, C=1e-4).fit(255 * X, y)
