import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from r2mkl.solvers.baselines.l1_logistic import solve_l1_logistic


def correlated(n, M):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, M)) + 2 * rng.normal(size=(n, 1))
    return X + 1, np.sign(X[:, 0] - X[:, 1] + rng.normal(0.5, size=n))


def objective(X, y, C, w, b):
    return np.abs(w).sum() + C * np.logaddexp(0, -y * (X @ w + b)).sum()


def lbfgs(X, y, C):
    """The same problem as a smooth one, in the positive and negative parts of w."""
    M = X.shape[1]
    Z, cost = np.c_[X, -X, np.ones(len(X))] * y[:, None], np.r_[np.ones(2 * M), 0]
    result = minimize(
        lambda x: cost @ x + C * np.logaddexp(0, -Z @ x).sum(),
        np.zeros(2 * M + 1),
        jac=lambda x: cost - C * expit(-Z @ x) @ Z,
        bounds=[(0, None)] * (2 * M) + [(None, None)],
        options={"ftol": 1e-15, "gtol": 1e-9},
    )
    return result.x[:M] - result.x[M:-1], result.fun


@pytest.mark.parametrize("shape", [(100, 10), (25, 80)])
@pytest.mark.parametrize("C", [0.001, 0.5, 30])
def test_has_the_weights_and_zeros_of_lbfgs(shape, C):
    X, y = correlated(*shape)
    plane, (coef, optimum) = solve_l1_logistic(X, y, C, 100), lbfgs(X, y, C)
    assert plane.converged
    assert objective(X, y, C, plane.coef, plane.intercept) == pytest.approx(optimum, rel=1e-8)
    np.testing.assert_allclose(plane.coef, coef, atol=1e-3)
    np.testing.assert_array_equal(plane.coef != 0, coef != 0)


def test_repeated_and_constant_columns_change_no_score():
    X, y = correlated(60, 6)
    padded = np.c_[X, X, np.full(60, 0.1)]
    plain, plane = solve_l1_logistic(X, y, 100, 100), solve_l1_logistic(padded, y, 100, 100)
    assert plane.converged
    assert plane.coef[-1] == 0
    np.testing.assert_allclose(
        padded @ plane.coef + plane.intercept, X @ plain.coef + plain.intercept, atol=1e-4
    )
