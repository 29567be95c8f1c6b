import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog, minimize
from sklearn.svm import SVC

from r2mkl.solvers.baselines.sparse_svm import solve_lp_svm, solve_qcqp_svm


def noisy_plane(n, M, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, M))
    return X + 1, np.sign(X[:, :3] @ [2, -1, 0.5] + rng.normal(0.5, size=n))


def hinge(X, y, coef, intercept):
    return np.maximum(1 - y * (X @ coef + intercept), 0).sum()


def highs(X, y, C):
    n, M = X.shape
    A = X * y[:, None]
    result = linprog(
        np.r_[np.ones(2 * M), np.full(n, C), 0],
        A_ub=-np.c_[A, -A, np.eye(n), y],
        b_ub=-np.ones(n),
        bounds=[(0, None)] * (2 * M + n) + [(None, None)],
    )
    return result.x[:M] - result.x[M : 2 * M], result.fun


@pytest.mark.parametrize("shape", [(80, 12), (30, 30), (20, 300)])
@pytest.mark.parametrize("C", [0.001, 0.2, 1000])
def test_lp_svm_has_the_weights_and_zeros_of_highs(shape, C):
    X, y = noisy_plane(*shape)
    plane, (coef, _) = solve_lp_svm(X, y, C, 100), highs(X, y, C)
    assert plane.converged
    assert_allclose(plane.coef, coef, atol=1e-4)
    assert_array_equal(plane.coef != 0, np.abs(coef) > 1e-9)


@pytest.mark.parametrize("n", [15, 100])
def test_lp_svm_on_repeated_constant_and_badly_scaled_columns(n):
    X, y = noisy_plane(n, 8)
    X = np.c_[X, X, np.full(n, 0.1), np.zeros(n), X * np.logspace(-5, 4, 8)]
    plane = solve_lp_svm(X, y, 1, 100)
    objective = np.abs(plane.coef).sum() + hinge(X, y, plane.coef, plane.intercept)
    assert plane.converged
    assert objective == pytest.approx(highs(X, y, 1)[1], rel=1e-4)
    assert not plane.coef[16:18].any()


def slsqp(X, y, C, r):
    n, M = X.shape

    def constraints(x):
        u, v, loss, (b, t) = np.split(x, [M, 2 * M, 2 * M + n])
        w = u - v
        return np.r_[y * (X @ w + b) + loss - 1, t - w @ w, r * t - (u + v).sum() ** 2]

    result = minimize(
        lambda x: x[-1] / 2 + C * x[2 * M : -2].sum(),
        np.ones(2 * M + n + 2),
        method="SLSQP",
        bounds=[(0, None)] * (2 * M + n) + [(None, None)] * 2,
        constraints={"type": "ineq", "fun": constraints},
        options={"ftol": 1e-10, "maxiter": 500},
    )
    return result.x[:M] - result.x[M : 2 * M], result.fun


@pytest.mark.parametrize("shape", [(25, 6), (10, 14)])
@pytest.mark.parametrize("r", [0.1, 1.5, 3, 4.5, 20])
def test_qcqp_agrees_with_slsqp(shape, r):
    X, y = noisy_plane(*shape, seed=1)
    plane, (coef, optimum) = solve_qcqp_svm(X, y, 0.5, r, 100), slsqp(X, y, 0.5, r)
    w = plane.coef
    objective = max(w @ w, np.abs(w).sum() ** 2 / r) / 2 + 0.5 * hinge(X, y, w, plane.intercept)
    assert plane.converged
    assert objective == pytest.approx(optimum, rel=1e-5)
    assert_allclose(w, coef, atol=1e-3)


def test_qcqp_with_a_loose_cap_is_the_ordinary_svm():
    X, y = noisy_plane(100, 10)
    svm = SVC(kernel="linear", C=0.3, tol=1e-8).fit(X, y)
    assert_allclose(solve_qcqp_svm(X, y, 0.3, 10, 100).coef, svm.coef_[0], atol=1e-4)
