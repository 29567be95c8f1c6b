"""What must hold of any solution, on seeded random problems."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import is_classifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.validation import has_fit_parameter

import r2mkl
from r2mkl.solvers.constraints import Orthant, UnitNorm
from r2mkl.solvers.kernel_svm.smo import SVMProblem, solve_svm
from tests.shipped import PREDICTORS, each_of, output, quick

each_seed = pytest.mark.parametrize("seed", range(10))
# These draw rows by position, for landmarks, batches or folds, so another order is another draw.
DRAW_ROWS = r2mkl.ApproximateGMKLClassifier, r2mkl.FineTunedR2SVMClassifier, r2mkl.R2SVMClassifierCV
# These draw random weights for each class's scores, in the classes' order.
SEEDED_BY_CLASS = r2mkl.R2SVMClassifier, r2mkl.R2SVMClassifierCV, r2mkl.FineTunedR2SVMClassifier
DRAW_NONE = [each for each in PREDICTORS if not isinstance(each, DRAW_ROWS)]


def problem(seed, n_classes=3):
    rng = np.random.default_rng(seed)
    y = np.arange(36) % n_classes
    return rng.normal(size=(36, 4)) + 2 * np.eye(4)[y], y, rng


def tight(estimator):
    """Solve closely, and with no `gamma` that depends on the spread of the rows."""
    settings = {"tol": 1e-6, "dtype": "float64", "gamma": 0.3, "n_steps": 200, "n_hidden": 8}
    own = {name: settings[name] for name in settings.keys() & estimator.get_params().keys()}
    return quick(estimator, **own)


def assert_alike(scores, others):
    assert np.abs(scores - others).max() < 0.02 * np.abs(scores).max()


@each_seed
def test_smo_meets_the_kkt_conditions_and_closes_the_duality_gap(seed):
    rng, tol = np.random.default_rng(seed), 1e-6
    n = rng.integers(5, 80)
    X = rng.normal(size=(n, 3))[rng.integers(n, size=n)]  # with repeated rows
    K = rbf_kernel(X, gamma=10 ** rng.uniform(-2, 1)) if seed % 3 else X @ X.T
    C = 10 ** rng.uniform(-2, 2) * np.append([1, 1], rng.integers(3, size=n - 2))
    if seed % 2:
        task = SVMProblem.regression(X[:, 0] + rng.normal(size=n), C, rng.uniform(0, 0.5))
    else:
        task = SVMProblem.classification(np.arange(n) % 2 == 0, C)

    def primal_and_dual(svm):
        a, residual = svm.coef, task.targets - K @ svm.coef - svm.intercept
        above, below = (np.maximum(r - task.epsilon, 0) for r in (residual, -residual))
        dual = task.targets @ a - task.epsilon * np.abs(a).sum() - a @ K @ a / 2
        assert svm.objective == pytest.approx(dual)
        assert np.all((task.lower <= a) & (a <= task.upper))
        assert abs(a.sum()) < 1e-9 * C.max()
        return a @ K @ a / 2 + task.upper @ above - task.lower @ below, dual

    best = solve_svm(K, task, tol=tol)
    primal, dual = primal_and_dual(best)
    assert -1e-9 * primal <= primal - dual <= tol * C.sum()
    a, residual = best.coef, task.targets - K @ best.coef - best.intercept
    assert np.all((residual - np.where(a >= 0, 1, -1) * task.epsilon)[a < task.upper] < tol)
    assert np.all((residual - np.where(a > 0, 1, -1) * task.epsilon)[a > task.lower] > -tol)
    early_primal, early_dual = primal_and_dual(solve_svm(K, task, max_iter=2))
    assert early_dual <= primal * (1 + 1e-9)
    assert dual <= early_primal * (1 + 1e-9)


@each_seed
def test_the_linear_svm_is_within_its_tolerance_of_a_dual_bound(seed):
    X, y, rng = problem(seed, n_classes=2)
    C, signs = 10 ** rng.uniform(-2, 1), 2 * y - 1
    model = r2mkl.LinearSVMClassifier(C, tol=1e-6).fit(X, y)
    slacks = np.maximum(1 - signs * model.decision_function(X), 0)
    primal = np.square(model.coef_).sum() / 2 + C * slacks @ slacks
    a, totals = 2 * C * slacks, np.bincount(y, slacks)
    a *= (totals.mean() / totals)[y]  # feasible: both classes pull equally
    dual = a.sum() - np.square((a * signs) @ X).sum() / 2 - a @ a / (4 * C)
    assert 0 <= primal - dual < 1e-3 * primal


@each_seed
def test_no_weights_beat_mkl_by_more_than_its_duality_gap(seed):
    X, y, rng = problem(seed, n_classes=2)
    regularizer = ["l1", "l2", "lp", "elastic_net"][seed % 4]
    model = r2mkl.MKLClassifier(C=rng.uniform(0.5, 20), regularizer=regularizer, dtype="float64")
    rough = model.set_params(tol=0.3).fit(X, y).objective_[0] - model.duality_gap_[0]
    assert rough <= model.set_params(tol=1e-5).fit(X, y).objective_[0] + 1e-6
    assert model.duality_gap_[0] < 1e-2 * model.objective_[0]


@each_seed
@pytest.mark.parametrize("constraint", [Orthant(), UnitNorm(1), UnitNorm(1.5), UnitNorm(40)])
def test_a_projection_is_feasible_and_leaves_feasible_points_alone(constraint, seed):
    rng = np.random.default_rng(seed)
    d = (rng.normal(size=rng.integers(1, 9)) - seed % 3) * 10 ** rng.uniform(-30, 30)
    projected, gradient = constraint.project(d), rng.normal(size=len(d))
    assert projected.min() >= 0
    if isinstance(constraint, UnitNorm):
        assert np.linalg.norm(projected, constraint.p) == pytest.approx(1)
    assert_allclose(constraint.project(projected), projected)
    least = constraint.lowest(gradient, max_sum=projected.sum())
    assert gradient @ projected >= least - 1e-9 * abs(least)


@each_of(DRAW_NONE)
def test_the_order_of_the_rows_does_not_matter(estimator):
    X, y, rng = problem(1)
    order = rng.permutation(len(y))
    scores = output(tight(estimator).fit(X, y), X)
    assert_alike(scores, output(tight(estimator).fit(X[order], y[order]), X))


@each_of([each for each in PREDICTORS if is_classifier(each)])
def test_the_names_of_the_classes_do_not_matter(estimator):
    X, y, _ = problem(2)
    make = quick if isinstance(estimator, DRAW_ROWS) else tight
    by_number, names = make(estimator).fit(X, y), np.array(["-1", "10", "9"])
    by_name = make(estimator).fit(X, names[y])
    assert_allclose(by_name.decision_function(X), by_number.decision_function(X), rtol=0)
    if not isinstance(estimator, SEEDED_BY_CLASS):
        backwards = make(estimator).fit(X, 2 - y).decision_function(X)
        assert_alike(by_number.decision_function(X), backwards[:, ::-1])


@each_of([each for each in DRAW_NONE if has_fit_parameter(each, "sample_weight")])
@pytest.mark.parametrize("seed", range(2))
def test_a_weight_counts_as_that_many_copies_of_a_row(estimator, seed):
    X, y, rng = problem(seed)
    counts = rng.integers(4, size=len(y))
    repeated = tight(estimator).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_alike(output(repeated, X), output(tight(estimator).fit(X, y, counts), X))
