import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.neighbors import KNeighborsClassifier

from r2mkl import NearestNeighbourClassifier


def chi2(x, z):
    return sum((a - b) ** 2 / (a + b) for a, b in zip(x, z, strict=True) if a + b)


@pytest.mark.parametrize(("distance", "metric"), [("euclidean", "euclidean"), ("chi2", chi2)])
def test_agrees_with_scikit_learn(distance, metric):
    rng = np.random.default_rng(0)
    X, y = rng.random((330, 6)) * (rng.random((330, 6)) > 0.2), rng.choice([*"abc"], 30)
    expected = KNeighborsClassifier(1, algorithm="brute", metric=metric).fit(X[:30], y)
    model = NearestNeighbourClassifier(distance=distance).fit(X[:30], y)
    assert_array_equal(model.predict(X[30:]), expected.predict(X[30:]))
