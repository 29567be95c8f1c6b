import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from r2mkl import GMKLClassifier, LinearSVMClassifier
from r2mkl.core.errors import InputError
from r2mkl.datasets.published.synthetic import moons
from r2mkl.experiment.tasks.probes import boundaries, objective_surface


def test_regions_have_the_first_feature_across():
    X = np.array([[0.0, 0], [0, 9], [1, 0], [1, 9]])
    y = np.array(["west", "west", "east", "east"])
    probe = boundaries(LinearSVMClassifier().fit(X, y), X, y)
    assert (probe["regions"] == (probe["xs"] < 0.5)).all()


def test_the_surface_is_libsvms_dual_plus_the_penalty():
    data = moons(60)
    model = GMKLClassifier(C=1, sigma=2, gamma=1).fit(data.X, data.y)
    probe = objective_surface(model, data.X, data.y)
    d = np.array([probe["xs"][30], probe["ys"][5]])
    K = rbf_kernel(data.X * np.sqrt(d), gamma=1)
    svm = SVC(C=1, kernel="precomputed").fit(K, data.y)
    a, support = svm.dual_coef_[0], np.ix_(svm.support_, svm.support_)
    expected = np.abs(a).sum() - a @ K[support] @ a / 2 + 2 * d.sum()
    assert probe["values"][5, 30] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("probe", [boundaries, objective_surface])
def test_three_features_cannot_be_drawn(probe):
    X, y = np.eye(4, 3), np.array([0, 0, 1, 1])
    with pytest.raises(InputError, match="two"):
        probe(GMKLClassifier().fit(X, y), X, y)
