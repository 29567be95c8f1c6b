import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import softmax
from sklearn.datasets import load_diabetes, load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet
from sklearn.preprocessing import scale

from r2mkl.models.baselines.elastic_net import ElasticNetClassifier, ElasticNetRegressor


@pytest.mark.parametrize("hold", [np.asarray, sparse.csr_array])
def test_the_regressor_is_scikit_learns_on_standardised_data(hold):
    X, y = load_diabetes(return_X_y=True)
    ours = ElasticNetRegressor(alpha=0.1, tol=1e-6).fit(hold(1e4 * X + 1), 1e-6 * y)
    theirs = ElasticNet(alpha=0.1, tol=1e-10).fit(scale(X), scale(y))
    expected = y.mean() + y.std() * theirs.predict(scale(X))
    assert_allclose(1e6 * ours.predict(hold(1e4 * X + 1)), expected, rtol=1e-4)
    assert np.flatnonzero(ours.coef_).tolist() == np.flatnonzero(theirs.coef_).tolist()


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_classifier_meets_the_conditions_of_optimality(n_classes):
    X, y = load_wine(return_X_y=True)
    X, y = X[y < n_classes], y[y < n_classes]
    model = ElasticNetClassifier(alpha=0.05, l1_ratio=0.8, tol=1e-6).fit(X, y)
    scores = X @ model.coef_.T + model.intercept_
    p = softmax(np.column_stack([np.zeros(len(X)), scores])[:, -n_classes:], axis=1)
    assert_allclose(model.predict_proba(X), p)
    errors, W = (p - np.eye(n_classes)[y])[:, -len(model.coef_) :], model.coef_ * X.std(axis=0)
    smooth = errors.T @ scale(X) / len(X) + 0.01 * W
    assert 0 < np.count_nonzero(W) < W.size
    assert_allclose(smooth[W != 0], -0.04 * np.sign(W[W != 0]), atol=1e-5)
    assert np.abs(smooth[W == 0]).max() <= 0.04 + 1e-5
    assert_allclose(errors.mean(axis=0), 0, atol=1e-5)


def test_a_fit_that_is_cut_short_says_so():
    with pytest.warns(ConvergenceWarning):
        assert not ElasticNetClassifier(max_iter=2).fit(*load_wine(return_X_y=True)).converged_


@pytest.mark.parametrize("n_used", [13, 0])
def test_empty_columns_change_nothing(n_used):
    X, y = load_wine(return_X_y=True)
    narrow = sparse.csr_array(X * (np.arange(13) < n_used))
    wide = sparse.hstack([narrow, sparse.csr_array((len(X), 10**6))], format="csr")
    expected = ElasticNetClassifier().fit(narrow, y).predict_proba(narrow)
    assert_allclose(ElasticNetClassifier().fit(wide, y).predict_proba(wide), expected)
