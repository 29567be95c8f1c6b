import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, SVR

from r2mkl.solvers.kernel_svm.smo import SVMProblem, solve_svm
from r2mkl.solvers.kernel_svm.working_set import KernelStrip, solve_on_working_set

X = np.random.default_rng(0).normal(size=(400, 4))
K = rbf_kernel(X, gamma=0.2)
RARE = X[:, 0] + X[:, 1] ** 2 > 3.5


def solve(problem, start=None, max_rows=400):
    asked = []

    def kernel_rows(rows):
        asked.extend(rows)
        return K[rows]

    found = solve_on_working_set(
        KernelStrip(kernel_rows), problem, start=start, tol=1e-7, max_rows=max_rows
    )
    assert len(set(asked)) == len(asked) <= max_rows
    return found


@pytest.mark.parametrize(
    ("problem", "peer", "y"),
    [
        (SVMProblem.classification(RARE, 10.0), SVC(C=10), RARE),
        (SVMProblem.regression(X[:, 0], 5.0, 0.2), SVR(C=5, epsilon=0.2), X[:, 0]),
    ],
)
def test_few_rows_give_libsvms_solution(problem, peer, y):
    peer.set_params(kernel="precomputed", tol=1e-7).fit(K, y)
    found = solve(problem, max_rows=200)
    assert found.is_optimal
    assert found.svm.converged
    expected = K[:, peer.support_] @ peer.dual_coef_[0] + peer.intercept_
    assert_allclose(K @ found.svm.coef + found.svm.intercept, expected, atol=1e-4)
    assert found.svm.objective == pytest.approx(solve_svm(K, problem, tol=1e-7).objective)
    assert_array_equal(found.K, K[np.ix_(found.rows, found.rows)])


@pytest.mark.parametrize("C", [1e-3, 10.0])
def test_a_start_from_another_kernel_with_rows_of_no_weight(C):
    problem = SVMProblem.classification(RARE, C * (np.arange(400) % 3))
    start = solve_svm(rbf_kernel(X[:, 2:]), problem).coef
    found, whole = solve(problem, start).svm, solve_svm(K, problem, tol=1e-7)
    assert_allclose(K @ found.coef + found.intercept, K @ whole.coef + whole.intercept, atol=1e-4)


def test_a_set_that_grows_too_large_leaves_a_feasible_start():
    problem = SVMProblem.classification(np.arange(400) % 2 == 0, 1.0)
    found = solve(problem, max_rows=100)
    assert not found.is_optimal
    resumed = solve_svm(K, problem, start=found.svm.coef, tol=1e-7)
    assert resumed.objective == pytest.approx(solve_svm(K, problem, tol=1e-7).objective)
