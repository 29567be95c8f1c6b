import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, SVR

from r2mkl.core.errors import InputError
from r2mkl.solvers.kernel_svm import smo
from r2mkl.solvers.kernel_svm.smo import SVMProblem, solve_svm

rng = np.random.default_rng(0)
X = rng.normal(size=(150, 4))
K = rbf_kernel(X, gamma=0.3)
TARGETS = np.sin(X[:, 0]) * X[:, 1] + 0.3 * rng.normal(size=150)
POSITIVE = TARGETS > 0.2
WEIGHTS = rng.uniform(0.2, 3, size=150)


def assert_same_model(solution, libsvm, scores, epsilon, targets):
    coef = np.zeros(len(K))
    coef[libsvm.support_] = libsvm.dual_coef_[0]
    objective = targets @ coef - epsilon * np.abs(coef).sum() - coef @ K @ coef / 2
    assert solution.converged
    assert solution.objective == pytest.approx(objective, rel=1e-5)
    assert_allclose(K @ solution.coef + solution.intercept, scores, atol=2e-3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("C", [0.001, 1, 100])
def test_weighted_classification_matches_libsvm(C, dtype):
    libsvm = SVC(kernel="precomputed", C=C, tol=1e-7).fit(K, POSITIVE, WEIGHTS)
    problem = SVMProblem.classification(POSITIVE, C * WEIGHTS)
    solution = solve_svm(K.astype(dtype), problem, tol=1e-7)
    assert_same_model(solution, libsvm, libsvm.decision_function(K), 0, problem.targets)


@pytest.mark.parametrize(("C", "epsilon"), [(0.01, 0.1), (1, 0), (30, 0.3)])
def test_weighted_regression_matches_libsvm(C, epsilon):
    libsvm = SVR(kernel="precomputed", C=C, epsilon=epsilon, tol=1e-7).fit(K, TARGETS, WEIGHTS)
    solution = solve_svm(K, SVMProblem.regression(TARGETS, C * WEIGHTS, epsilon), tol=1e-7)
    assert_same_model(solution, libsvm, libsvm.predict(K), epsilon, TARGETS)


@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_targets_beyond_float32_give_the_same_model(unit):
    plain = solve_svm(K, SVMProblem.regression(TARGETS, 1.0, 0.1), tol=1e-7)
    scaled = solve_svm(K, SVMProblem.regression(unit * TARGETS, unit, unit / 10), tol=1e-7 * unit)
    assert scaled.converged
    assert_allclose(K @ scaled.coef / unit, K @ plain.coef, atol=1e-5)


def test_an_indefinite_kernel_with_a_huge_bound_stays_feasible():
    problem = SVMProblem.classification(POSITIVE, 1e60)
    coef = solve_svm(np.tanh(X @ X.T), problem, max_iter=2000).coef
    assert np.all((problem.lower <= coef) & (coef <= problem.upper))
    assert abs(coef.sum()) <= 1e-12 * np.abs(coef).sum()


def test_a_tube_around_all_targets_gives_their_midrange():
    solution = solve_svm(K, SVMProblem.regression(TARGETS, 1.0, epsilon=100))
    assert not solution.coef.any()
    assert solution.intercept == pytest.approx((TARGETS.min() + TARGETS.max()) / 2)


def test_a_warm_start_saves_steps_and_is_left_unchanged():
    problem = SVMProblem.classification(POSITIVE, 10.0)
    start = solve_svm(K**1.01, problem).coef
    start.flags.writeable = False
    cold, warm = solve_svm(K, problem), solve_svm(K, problem, start=start)
    assert warm.n_iter < cold.n_iter / 2
    assert warm.objective == pytest.approx(cold.objective, rel=1e-5)


def test_the_cap_stops_at_a_feasible_point():
    problem = SVMProblem.classification(POSITIVE, 10.0)
    solution = solve_svm(K, problem, max_iter=7)
    assert (solution.n_iter, solution.converged) == (7, False)
    assert solution.coef.sum() == pytest.approx(0)
    assert np.all((problem.lower <= solution.coef) & (solution.coef <= problem.upper))


def test_returning_to_python_often_reaches_the_same_optimum(monkeypatch):
    problem = SVMProblem.classification(POSITIVE, 10.0)
    expected = solve_svm(K, problem).objective
    monkeypatch.setattr(smo, "_WORK_PER_CALL", 1000)
    assert solve_svm(K, problem).objective == pytest.approx(expected, rel=1e-5)


def test_identical_rows_with_opposite_labels_end_at_the_bound():
    solution = solve_svm(np.ones((2, 2)), SVMProblem.classification(np.array([True, False]), 5.0))
    assert_allclose(solution.coef, [5, -5])


def test_an_overflowed_kernel_is_refused():
    with pytest.raises(InputError, match="overflowed"):
        solve_svm(np.full((2, 2), np.inf), SVMProblem.classification(np.array([True, False]), 1.0))
