import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, SVR

from r2mkl import GMKLClassifier, GMKLRegressor, MKLClassifier

rng = np.random.default_rng(0)
X, NEW = rng.normal(size=(2, 120, 6))
y, NEW_y = (rows[:, 0] * rows[:, 1] > 0 for rows in (X, NEW))


def slides_objective(d, sigma=2):
    K = rbf_kernel(X * np.sqrt(d), gamma=1)
    svm = SVC(kernel="precomputed", C=10, tol=1e-8).fit(K, y)
    a, rows = svm.dual_coef_[0], svm.support_
    return sigma * d.sum() + np.abs(a).sum() - a @ K[np.ix_(rows, rows)] @ a / 2


def test_a_product_separates_what_a_sum_cannot():
    model = GMKLClassifier(max_features=2).fit(X, y)
    assert_array_equal(model.selected_, [0, 1])
    assert model.score(NEW, NEW_y) > 0.9
    assert MKLClassifier().fit(X, y).score(NEW, NEW_y) < 0.65


@pytest.mark.parametrize("solver", ["spg", "armijo"])
def test_the_weights_are_a_local_minimum_of_the_slides_objective(solver):
    model = GMKLClassifier(C=10, sigma=2, gamma=1, solver=solver).fit(X, y)
    d = model.kernel_weights_[0]
    polished = optimize.minimize(
        slides_objective, d, bounds=[(0, None)] * 6, options={"eps": 1e-5, "maxiter": 10}
    )
    assert model.objective_[0] == pytest.approx(slides_objective(d), rel=1e-4)
    assert model.objective_[0] == pytest.approx(polished.fun, rel=1e-3)
    assert np.isnan(model.duality_gap_[0])


def test_the_history_lies_on_the_objective_function():
    model = GMKLClassifier(C=10, sigma=2, gamma=1, initial_weights=0.5)
    T = model.objective_function(X, y)
    assert not hasattr(model, "classes_")
    (path,), (values,) = model.fit(X, y).weight_history_, model.objective_history_
    assert_array_equal(path[0], 0.5)
    assert_allclose([T(d) for d in path], values, rtol=1e-4)
    assert_allclose([slides_objective(d) for d in path], values, rtol=1e-4)


def test_regression_predicts_as_libsvm_does_on_the_learnt_kernel():
    targets = X[:, 0] * X[:, 1]
    model = GMKLRegressor(C=10, sigma=1, gamma=1, epsilon=0.1, tol=1e-3).fit(X, targets)
    stretch = np.sqrt(model.kernel_weights_[0])
    libsvm = SVR(C=10, gamma=1, tol=1e-6).fit(X * stretch, targets)
    assert_allclose(model.predict(NEW), libsvm.predict(NEW * stretch), atol=0.01)
    assert model.score(NEW, NEW[:, 0] * NEW[:, 1]) > 0.9


def test_an_offset_of_the_columns_changes_nothing():
    near, far = (GMKLClassifier().fit(X + offset, y) for offset in (0, 1e5))
    assert_allclose(far.kernel_weights_, near.kernel_weights_, atol=0.01)


def test_columns_of_any_scale_converge():
    scales = np.array([1, 1e3, 1e-5, 1e4, 1e-3, 1])
    model = GMKLClassifier().fit(X * scales, y)
    assert model.stationarity_[0] <= model.tol
    assert model.score(NEW * scales, NEW_y) > 0.85


def test_a_crushing_penalty_leaves_the_majority_class():
    labels = X[:, 0] > 0.8
    model = GMKLClassifier(sigma=1e6).fit(X, labels)
    assert (model.n_selected_, model.converged_) == (0, True)
    assert not model.predict(NEW).any()
