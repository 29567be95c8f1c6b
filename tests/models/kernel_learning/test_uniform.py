import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.svm import SVC

from r2mkl.models.kernel_learning.uniform import UniformGMKLClassifier, UniformMKLClassifier


@pytest.mark.parametrize(
    ("baseline", "combine"),
    [
        (UniformMKLClassifier, lambda distances: np.exp(-distances).mean(axis=2)),
        (UniformGMKLClassifier, lambda distances: np.exp(-distances.mean(axis=2))),
    ],
)
def test_scores_match_libsvm_on_the_stated_kernel(baseline, combine):
    X = np.random.default_rng(0).normal(size=(60, 4))
    y = X[:, 0] > X[:, 1] ** 2
    K = combine((X[:, None] - X) ** 2 / 3)
    expected = SVC(kernel="precomputed", C=5, tol=1e-6).fit(K, y).decision_function(K)
    assert_allclose(baseline(C=5, width=3).fit(X, y).decision_function(X), expected, atol=0.01)
