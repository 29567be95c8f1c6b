import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from r2mkl.kernels.learning.nystrom_objective import NystromObjective, gamma_matrix
from r2mkl.kernels.learning.regularizers import L1, L2, LogDet

rng = np.random.default_rng(0)
X = rng.normal(size=(150, 5)).astype(np.float32)
SIGNS = np.where([X[:, 0] * X[:, 1] > 0, X[:, 2] ** 2 > 0.5], 1, -1).astype(np.int8).T
ROW_WEIGHTS = rng.uniform(0, 2, len(X)).astype(np.float32)
GROUPS = [np.array(columns) for columns in ([0], [1, 2], [2, 3, 4], [4])]
D = np.array([0.3, 0.5, 0.2, 0.1])
C, SIGMA = 2.0, 0.5


def objective(n_landmarks, regularizer, kept=range(4)):
    return NystromObjective(
        X=X,
        signs=SIGNS,
        row_weights=ROW_WEIGHTS,
        landmarks=X[:n_landmarks],
        gammas=gamma_matrix(GROUPS, [np.full(len(g), 1 / len(g)) for g in GROUPS], 5),
        units=np.ones(4),
        kept=np.array(kept),
        C=C,
        regularizer=regularizer,
        sigma=SIGMA,
    )


def slow_kernel(d):
    squares = (X[:, None].astype(float) - X) ** 2
    return np.exp(-sum(w * squares[..., g].mean(axis=2) for w, g in zip(d, GROUPS, strict=True)))


def slow_svm(K, signs):
    """Return the squared-hinge SVM's least objective under the kernel K, and its scores."""
    values, vectors = np.linalg.eigh(K)
    features = np.column_stack([vectors * np.sqrt(values.clip(0)), np.ones(len(K))])

    def value_and_gradient(w):
        slack, slopes = np.maximum(1 - signs * (features @ w), 0), np.append(w[:-1], 0)
        gradient = slopes - 2 * C * (ROW_WEIGHTS * signs * slack) @ features
        return slopes @ slopes / 2 + C * ROW_WEIGHTS @ slack**2, gradient

    found = minimize(value_and_gradient, np.zeros(len(K) + 1), jac=True, method="L-BFGS-B", tol=0)
    return found.fun, features @ found.x


@pytest.mark.parametrize("m", [20, len(X)])
def test_the_value_and_scores_are_those_of_an_svm_on_the_low_rank_kernel(m):
    K = slow_kernel(D)
    if m < len(X):  # otherwise it is the exact kernel
        K = K[:, :m] @ np.linalg.solve(K[:m, :m], K[:m])
    values, scores = zip(*(slow_svm(K, signs) for signs in SIGNS.T), strict=True)
    point = objective(m, L1())(D)
    assert point.value == pytest.approx(SIGMA * D.sum() + sum(values), rel=1e-3)
    assert_allclose(
        point.kernel(X) @ point.coef + point.svms.intercept, np.transpose(scores), atol=0.01
    )


@pytest.mark.parametrize("regularizer", [L1(), L2(0.2), LogDet()], ids=repr)
@pytest.mark.parametrize("m", [20, 140])
def test_the_gradient_matches_finite_differences(m, regularizer):
    T, steps = objective(m, regularizer), 0.01 * D
    rises = np.array([T(D + step).value - T(D - step).value for step in np.diag(steps)])
    assert_allclose(T(D).gradient, rises / (2 * steps), rtol=5e-3, atol=0.2)


def test_at_a_weight_of_zero_the_gradient_is_the_one_sided_slope():
    T, d, step = objective(20, L1()), D * [0, 1, 1, 1], np.array([2e-4, 0, 0, 0])
    slope = (4 * T(d + step).value - T(d + 2 * step).value - 3 * T(d).value) / (2 * step[0])
    assert T(d).gradient[0] == pytest.approx(slope, rel=0.02)


def test_groups_that_are_not_kept_count_as_zero():
    part, whole = objective(20, L1(), [1, 3])(D[[1, 3]]), objective(20, L1())(D * [0, 1, 0, 1])
    assert part.value == whole.value
    assert_allclose(part.gradient, whole.gradient[[1, 3]])
