"""Convex kernel learning, against SciPy's solvers on full kernel matrices."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize
from sklearn.svm import SVC, SVR

from r2mkl import MKLClassifier, MKLRegressor
from r2mkl.core.errors import InputError

rng = np.random.default_rng(0)
X = rng.normal(size=(40, 5))
TARGETS = np.sin(2 * X[:, 0]) + X[:, 1] + 0.3 * rng.normal(size=40)
y = np.sign(TARGETS)
KERNELS = np.exp(-((X.T[:, :, None] - X.T[:, None]) ** 2))
CENTRING = np.eye(40) - 1 / 40
TIGHT = {"tol": 1e-5, "dtype": "float64"}


def libsvm_dual(d, regression):
    K = np.tensordot(d, KERNELS, 1)
    svm = (SVR if regression else SVC)(kernel="precomputed", C=2, tol=1e-9)
    svm.fit(K, TARGETS if regression else y)
    a, rows = svm.dual_coef_[0], svm.support_
    q = KERNELS[:, rows][:, :, rows] @ a @ a
    linear = TARGETS[rows] @ a - svm.epsilon * np.abs(a).sum() if regression else np.abs(a).sum()
    return linear - d @ q / 2, -q / 2


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize(
    ("settings", "penalty", "norm"),
    [
        ({"sigma": 2}, lambda d: 2 * d.sum(), None),
        ({"solver": "armijo"}, np.sum, None),
        ({"regularizer": "l2", "prior_mean": 1}, lambda d: np.sum((d - 1) ** 2) / 2, None),
        ({"regularizer": "lp", "p": 3}, lambda d: np.sum(d**3) / 3, None),
        ({"regularizer": "elastic_net"}, lambda d: d.sum() / 2 + d @ d / 4, None),
        ({"constraint": "simplex"}, np.sum, 1),
        ({"method": "lp_norm", "p": 1.5}, lambda d: 0, 1.5),
    ],
)
@pytest.mark.filterwarnings("ignore:method=.lp_norm. ignores sigma")
def test_optima_and_gaps_agree_with_slsqp_over_libsvm(settings, penalty, norm, regression):
    def objective(d):
        value, gradient = libsvm_dual(d, regression)
        return value + penalty(d), gradient + optimize.approx_fprime(d, penalty)

    inside = [{"type": "ineq", "fun": lambda d: 1 - np.sum(d**norm)}] if norm else []
    best = optimize.minimize(
        objective,
        np.full(5, 0.2),
        jac=True,
        method="SLSQP",
        bounds=[(1e-12, None)] * 5,
        constraints=inside,
        tol=1e-9,
    )
    model, target = (MKLRegressor, TARGETS) if regression else (MKLClassifier, y)
    settings = {"sigma": 1, "gamma": 1} | ({"epsilon": 0.1} if regression else {}) | settings
    tight = model(C=2, **settings, **TIGHT).fit(X, target)
    assert tight.objective_[0] == pytest.approx(best.fun, rel=1e-5)
    assert_allclose(tight.kernel_weights_[0], best.x, atol=5e-3)
    assert tight.duality_gap_[0] < 5e-3 * best.fun
    rough = model(C=2, **settings, tol=0.1).fit(X, target)
    assert rough.objective_[0] - rough.duality_gap_[0] <= best.fun


def test_easy_mkl_matches_its_quadratic_program():
    Q = 0.7 * np.outer(y, y) * KERNELS.sum(axis=0) + 0.3 * np.eye(40)
    nearest = optimize.minimize(
        lambda g: (g @ Q @ g, 2 * Q @ g),
        np.full(40, 0.05),
        jac=True,
        method="SLSQP",
        bounds=[(0, None)] * 40,
        constraints=optimize.LinearConstraint([y > 0, y < 0], 1, 1),
        tol=1e-13,
    )
    separations = KERNELS @ (y * nearest.x) @ (y * nearest.x)
    model = MKLClassifier(method="easy", easy_lambda=0.3, gamma=1).fit(X, y)
    assert_allclose(model.kernel_weights_[0], separations / separations.sum(), atol=1e-3)


@pytest.mark.parametrize(
    ("method", "solve"), [("alignment", optimize.nnls), ("signed_alignment", np.linalg.lstsq)]
)
def test_alignment_matches_least_squares_on_flattened_kernels(method, solve, monkeypatch):
    monkeypatch.setattr("r2mkl.kernels.learning.alignment._BATCH_ROWS", 7)
    groups = {f"x{m}": [m] for m in range(5)} | {"pair": [3, 4]}
    kernels = np.array([*KERNELS, np.sqrt(KERNELS[3] * KERNELS[4])])
    centred = (CENTRING @ kernels @ CENTRING).reshape(6, -1)
    v = solve(centred.T, np.outer(y, y).ravel())[0]
    model = MKLClassifier(method=method, column_groups=groups, gamma="auto").fit(X, y)
    assert_allclose(model.kernel_weights_[0], v / np.linalg.norm(v), atol=1e-4)
    K = np.tensordot(model.kernel_weights_[0], kernels, 1)
    assert_allclose(
        model.decision_function(X),
        K[:, model.support_] @ model.dual_coef_[0] + model.intercept_,
        atol=1e-9,
    )


def test_alignment_gives_a_constant_column_no_weight():
    plain = MKLClassifier(method="alignment").fit(X, y)
    padded = MKLClassifier(method="alignment").fit(np.column_stack([X, np.full(40, 0.1)]), y)
    assert_allclose(padded.kernel_weights_[0], [*plain.kernel_weights_[0], 0], atol=1e-5)


def test_uniform_weights_cannot_meet_a_budget():
    with pytest.raises(InputError, match="max_features"):
        MKLClassifier(method="uniform", max_features=2).fit(X, y)


@pytest.mark.parametrize(
    ("model", "ignored"),
    [
        (MKLClassifier(method="easy", sigma=10, constraint="simplex"), "sigma and constraint;"),
        (MKLRegressor(method="lp_norm", regularizer="l2", solver="armijo"), "regularizer;"),
        (MKLRegressor(method="uniform", initial_weights=np.ones(2)), "initial_weights;"),
    ],
)
def test_settings_that_a_method_ignores_get_a_warning(model, ignored):
    with pytest.warns(UserWarning, match=f"ignores {ignored}"):
        model.fit([[0, 1], [1, 0], [0, 2], [2, 0]], [0, 1, 0, 1])


@pytest.mark.filterwarnings("error")
def test_a_method_with_its_own_settings_gets_no_warning():
    for model in MKLRegressor(method="alignment"), MKLClassifier(method="lp_norm", max_iter=99):
        assert model.fit([[0, 1], [1, 0], [0, 2], [2, 0]], [0, 1, 0, 1]).converged_
