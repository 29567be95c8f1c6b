import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from r2mkl.rows import lazy
from r2mkl.solvers.r2svm.sigmoid import TOP_LEVEL, shifted_sigmoid


@pytest.mark.parametrize("few_values", [0, 10**6], ids=["compiled", "numpy"])
@pytest.mark.parametrize(("dtype", "unit", "error"), [("f4", 1, 1e-6), ("u2", TOP_LEVEL, 1e-5)])
@pytest.mark.parametrize(("width", "copies"), [(1, 1), (531, 1), (5, 3)])
def test_it_is_the_formula(monkeypatch, few_values, dtype, unit, error, width, copies):
    monkeypatch.setattr(lazy, "_FEW_VALUES", few_values)
    rng = np.random.default_rng(0)
    X = 6 * rng.standard_normal((150, width), np.float32)
    X[:2] = [[1e30], [-1e30]]
    rows = np.append([1, 0], rng.permutation(150)[:133])
    scores = rng.standard_normal((len(rows), 4), np.float32)
    matrix = rng.standard_normal((4, width * copies), np.float32)
    found = shifted_sigmoid(lazy.array_rows(X)[rows], scores, matrix, np.dtype(dtype))
    assert found.dtype == dtype
    expected = expit(np.tile(X[rows], copies) + scores.astype(float) @ matrix)
    assert_allclose(found / unit, expected, atol=error)
