import numpy as np
import pytest
from numpy.testing import assert_allclose

from r2mkl import LinearSVMClassifier
from r2mkl.solvers import spectrum


@pytest.mark.parametrize("loss", ["squared_hinge", "hinge"])
@pytest.mark.parametrize("C", [0.001, 1])
def test_the_model_is_the_one_that_passes_over_all_columns_find(monkeypatch, loss, C):
    rng, y = np.random.default_rng(0), np.arange(60) % 3
    X = 5 + rng.normal(size=(60, 400)) * rng.uniform(0.1, 2, 400) + 2 * np.eye(400)[y]
    weights = rng.choice([0, 0.5, 3], 60)

    def fit():
        return LinearSVMClassifier(C, loss=loss, tol=1e-5).fit(X, y, weights)

    turned = fit()
    monkeypatch.setattr(spectrum, "_MAX_SPAN", 0)
    plain = fit()
    assert not np.array_equal(turned.coef_, plain.coef_)
    assert_allclose(turned.objective_, plain.objective_, rtol=1e-4)
    assert_allclose(turned.decision_function(X), plain.decision_function(X), atol=0.02)
