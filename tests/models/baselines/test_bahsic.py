import numpy as np
import pytest
from sklearn.svm import SVC

from r2mkl.core.errors import InputError
from r2mkl.models.baselines.bahsic import BAHSICClassifier


def test_finds_an_exclusive_or_and_trains_an_rbf_svm_on_it():
    X = np.random.default_rng(0).normal(size=(200, 12))
    y = X[:, 4] * X[:, 9] > 0
    model = BAHSICClassifier(C=2, width=1, max_features=2).fit(X, y)
    assert set(model.ranking_[[4, 9]]) == {1, 2}
    svm = SVC(C=2, gamma=1 / 2).fit(X[:, [4, 9]], y)
    np.testing.assert_allclose(
        model.decision_function(X), svm.decision_function(X[:, [4, 9]]), atol=0.01
    )


def test_needs_four_rows():
    with pytest.raises(InputError, match="at least 4 rows"):
        BAHSICClassifier().fit(np.eye(3), [0, 1, 1])
