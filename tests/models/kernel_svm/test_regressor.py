import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_matrix
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVR

from r2mkl import KernelSVMRegressor

rng = np.random.default_rng(0)
X = rng.normal(size=(260, 4)) * (rng.random((260, 4)) < 0.7)
y = np.sin(X[:, 0]) + X[:, 1] + 0.05 * rng.normal(size=260)
WEIGHTS = rng.uniform(0.2, 3, 200)


@pytest.mark.parametrize("container", [np.asarray, csr_matrix])
@pytest.mark.parametrize(
    "params",
    [
        {},
        {"C": 10, "epsilon": 0, "gamma": 0.5},
        {"kernel": "linear"},
        {"kernel": "poly", "degree": 2},
    ],
    ids=str,
)
def test_it_agrees_with_svr(params, container):
    ours, svr = (
        kind(tol=1e-6, **params).fit(container(X[:200]), y[:200], WEIGHTS)
        for kind in (KernelSVMRegressor, SVR)
    )
    assert_allclose(ours.predict(container(X)), svr.predict(container(X)), atol=1e-3)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_its_attributes_are_those_of_svr(kernel):
    ours, svr = (kind(kernel=kernel, tol=1e-7).fit(X, y) for kind in (KernelSVMRegressor, SVR))
    names = ["support_", "support_vectors_", "n_support_", "dual_coef_", "intercept_", "shape_fit_"]
    for name in [*names, "fit_status_", *["coef_"] * (kernel == "linear")]:
        assert np.shape(getattr(ours, name)) == np.shape(getattr(svr, name))
        assert_allclose(getattr(ours, name), getattr(svr, name), atol=1e-3)
    assert type(ours.n_iter_) is int


def test_decomposition_and_a_gram_matrix_find_the_same_model():
    expected = SVR(gamma=0.5, tol=1e-6).fit(X, y).predict(X)
    tight = KernelSVMRegressor(gamma=0.5, tol=1e-6, memory_gb=3e-4).fit(X, y)
    assert_allclose(tight.predict(X), expected, atol=1e-4)
    K = rbf_kernel(X, gamma=0.5)
    given = KernelSVMRegressor(kernel="precomputed", tol=1e-6).fit(K, y)
    assert_allclose(given.predict(K), expected, atol=1e-4)


@pytest.mark.parametrize("factor", [1e-6, 7, 255, 1e6])
def test_the_defaults_follow_the_targets_unit(factor):
    expected = KernelSVMRegressor().fit(X[:200], y[:200]).predict(X[200:])
    predicted = KernelSVMRegressor().fit(X[:200], factor * (y[:200] + 50)).predict(X[200:])
    errors = predicted / factor - 50 - expected
    assert np.sqrt(np.mean(errors**2)) < (0.002 if factor in (1e-6, 1e6) else 0.15)


def test_a_given_c_has_svrs_other_defaults_on_a_large_target():
    ours, svr = (kind(C=100).fit(X, 100 * y) for kind in (KernelSVMRegressor, SVR))
    assert_allclose(ours.predict(X), svr.predict(X), atol=0.01)


def test_a_constant_target_is_predicted_without_support_vectors():
    model = KernelSVMRegressor().fit(X, np.full(len(X), 0.1))
    assert_allclose(model.predict(X), 0.1)
    assert model.dual_coef_.shape == (1, 0)


def test_a_stage_is_a_plain_fit():
    values = [None, 3, 300]
    stages = KernelSVMRegressor().predict_path(X[:200], 30 * y[:200], X[200:], values)
    for C, stage in zip(values, stages, strict=True):
        plain = KernelSVMRegressor(C=C).fit(X[:200], 30 * y[:200])
        assert_array_equal(stage.predictions.round(8), plain.predict(X[200:]).round(8))
