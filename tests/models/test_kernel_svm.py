import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import chi2_kernel, euclidean_distances, rbf_kernel
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from r2mkl import KernelSVMClassifier
from r2mkl.core.errors import InputError

X, y = load_iris(return_X_y=True)
ROWS = np.arange(len(X))[:, None]


@parametrize_with_checks(
    [KernelSVMClassifier()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "scikit-learn's SVC fails it too"
    },
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        ({"kernel": "linear"}, {"kernel": "linear"}),
        ({"kernel": "polynomial", "degree": 2}, {"kernel": "poly", "degree": 2, "coef0": 1}),
        ({"kernel": "chi2", "gamma": 1}, {"kernel": chi2_kernel}),
        ({"gamma": "auto", "class_weight": {0: 3, 2: 0.1}},) * 2,
    ],
)
def test_scores_match_libsvm(ours, theirs):
    model = KernelSVMClassifier(tol=1e-7, **ours).fit(X[::2], y[::2])
    libsvm = SVC(tol=1e-7, **theirs).fit(X[::2], y[::2])
    assert_allclose(model.decision_function(X), libsvm.decision_function(X), atol=1e-3)


@pytest.mark.parametrize(
    ("kernel", "store"),
    [
        ("precomputed", rbf_kernel(X, gamma=0.5)),
        ("precomputed_distance", euclidean_distances(X, squared=True)),
    ],
)
def test_precomputed_matrices_match_features(kernel, store):
    model = KernelSVMClassifier(kernel=kernel, store=store, gamma=0.5, tol=1e-8)
    direct = KernelSVMClassifier(gamma=0.5, tol=1e-8).fit(X[::2], y[::2])
    scores = model.fit(ROWS[::2], y[::2]).decision_function(ROWS)
    assert_allclose(scores, direct.decision_function(X), atol=1e-5)


def test_float32_far_from_the_origin_keeps_its_digits():
    shifted = (X + 10_000).astype(np.float32)
    scores = KernelSVMClassifier(gamma=0.5).fit(shifted, y).decision_function(shifted)
    assert_allclose(scores, SVC(gamma=0.5).fit(X, y).decision_function(X), atol=0.01)


@pytest.mark.filterwarnings("ignore:at this scale")
def test_badly_scaled_rows_end_with_a_warning_about_scale():
    rows = np.array([[1.0, 99999], [2, 99999], [1.5, 99998], [3, 5]])
    model = KernelSVMClassifier(kernel="polynomial", degree=2, gamma=1, max_iter=2)
    with pytest.warns(ConvergenceWarning, match="scale"):
        model.fit(rows, [0, 1, 1, 0])
    assert not model.converged_


def test_the_thread_count_changes_nothing():
    def scores(threads):
        with threadpool_limits(threads):
            return KernelSVMClassifier().fit(X, y).decision_function(X)

    assert_array_equal(scores(1), scores(2))


@pytest.mark.parametrize(
    ("weights", "message"),
    [(np.ones(3), "shape"), (-np.ones(150), "non-negative"), (y != 1, "class 1")],
)
def test_bad_sample_weights_are_named(weights, message):
    with pytest.raises(InputError, match=message):
        KernelSVMClassifier().fit(X, y, sample_weight=weights)


def test_a_scale_that_drowns_the_margin_gets_a_warning():
    with pytest.warns(UserWarning, match="rounding exceeds the margin"):
        KernelSVMClassifier(kernel="polynomial", degree=2, gamma=1).fit(
            [[1, 99999], [2, 99999]], [0, 1]
        )
