import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from r2mkl import LinearSVMClassifier
from r2mkl.solvers import spectrum
from tests.solvers.linear_svm.reference import objective, optimum

each_container = pytest.mark.parametrize("container", [np.asarray, csr_array])


def with_awkward_columns(kind, shape, seed=0):
    """Return rows whose first five columns hold the signal, and labels."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=shape)
    y = X[:, :5].sum(axis=1) + 0.3 * rng.normal(size=len(X)) > 0
    times = 1.7e9 + 3e7 * rng.random(len(X))
    match kind:
        case "Unix times":
            X[:, -1] = times
        case "nanoseconds, in float32":
            X[:, -1] = 1e9 * times
            X = X.astype(np.float32)
        case "a start and an end":
            X[:, -1], X[:, 0] = times, times + 100 * X[:, 0]
        case "close columns of ordinary size":
            X[:, 0] = X[:, -1] + 1e-3 * X[:, 0]
        case "two huge values":
            X[:, -1] = 1e9 * (np.arange(len(X)) < 2)
        case "scales from 0.01 to 100,000":
            X *= np.geomspace(1e5, 1e-2, shape[1])
    return X, y


def excess(model, X, y, C):
    X, signs = X.astype(float), 2.0 * y - 1
    return objective(X, signs, C, model.coef_[0], model.intercept_[0]) / optimum(X, signs, C) - 1


@each_container
@pytest.mark.parametrize(("shape", "C"), [((40, 70), 1), ((400, 8), 1), ((1500, 8), 1000)])
@pytest.mark.parametrize(
    "kind",
    [
        "Unix times",
        "nanoseconds, in float32",
        "a start and an end",
        "close columns of ordinary size",
        "two huge values",
        "scales from 0.01 to 100,000",
    ],
)
def test_awkward_columns_do_not_keep_it_from_the_optimum(kind, shape, C, container):
    X, y = with_awkward_columns(kind, shape)
    model = LinearSVMClassifier(C).fit(container(X), y)
    assert model.converged_
    assert excess(model, X, y, C) < model.tol


def test_wide_rows_reach_it_outside_their_span_too(monkeypatch):
    monkeypatch.setattr(spectrum, "_MAX_SPAN", 0)
    X, y = with_awkward_columns("a start and an end", (40, 70))
    assert excess(LinearSVMClassifier(1.0).fit(X, y), X, y, 1) < 1e-4


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_column_of_times_costs_the_default_no_accuracy(dtype):
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    X = rng.normal(size=(600, 300)) + np.outer(y - 0.5, np.arange(300) < 20)
    X = np.column_stack([X, 1.7e9 + 3e7 * rng.random(600)]).astype(dtype)
    assert LinearSVMClassifier().fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.95


def test_float32_rows_are_scored_without_losing_digits():
    X, y = with_awkward_columns("a start and an end", (400, 8))
    X = X.astype(np.float32)
    model = LinearSVMClassifier().fit(X, y)
    assert_allclose(model.decision_function(X), model.decision_function(X.astype(float)))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@each_container
@pytest.mark.parametrize("seed", range(12))
def test_it_says_converged_only_at_the_optimum_however_hard_the_margin(seed, container):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=[(30, 70), (100, 25), (200, 10)][seed % 3])
    y, C = X[:, :5].sum(axis=1) > 0, 10 ** (2 + 1.5 * seed)
    model = LinearSVMClassifier(C).fit(container(X), y)
    assert excess(model, X, y, C) < (model.tol if model.converged_ else 0.01)


@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_values_beyond_the_range_of_float32_are_fine(unit):
    X, y = with_awkward_columns(None, (100, 8))
    expected = LinearSVMClassifier(1.0).fit(X, y).decision_function(X)
    model = LinearSVMClassifier(unit**-2).fit(unit * X, y)
    assert_allclose(model.decision_function(unit * X), expected, atol=1e-3)


@each_container
@pytest.mark.parametrize("options", [{}, {"intercept_scaling": 1.0}], ids=str)
def test_a_constant_column_has_no_effect_later(container, options):
    X, y = with_awkward_columns(None, (100, 80))
    X[:, -3:] = 0, 2.5, 2024
    model, later = LinearSVMClassifier(**options).fit(container(X), y), X.copy()
    later[:, -3:] = 1e9
    assert_array_equal(model.decision_function(later), model.decision_function(X))
    assert model.score(X, y) > 0.95
