import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from r2mkl.kernels.terms.triangles import decayed_distances, laplacian_forms

SHAPES = pytest.mark.parametrize(
    ("n_factors", "n_rows"), [(0, 5), (1, 1), (3, 2), (24, 48), (49, 97), (7, 103)]
)


@SHAPES
def test_the_kernel_matches_scipy_and_is_one_between_equal_rows(n_factors, n_rows):
    rng = np.random.default_rng(0)
    factor = rng.normal(size=(n_factors, n_rows)).astype(np.float32)
    factor[:, -1] = factor[:, 0]
    weights = rng.random(n_factors) * (np.arange(n_factors) % 3 != 1) / 5
    K = decayed_distances(factor, weights)
    rows = factor.T * weights**0.5
    assert_allclose(K, np.exp(-cdist(rows, rows, "sqeuclidean")), atol=2e-6)
    assert_array_equal(K, K.T)
    assert_array_equal([*K.diagonal(), K[0, -1]], 1)


@SHAPES
def test_laplacian_forms_are_weighted_sums_of_squared_differences(n_factors, n_rows):
    rng = np.random.default_rng(0)
    factor = rng.normal(size=(n_factors, 120)).astype(np.float32)
    rows, half, V = rng.permutation(120)[:n_rows], rng.random((120, 120)), rng.normal(size=(120, 2))
    K, used = (half + half.T).astype(np.float32), factor[:, rows]
    weights, differences = (K * (V @ V.T))[np.ix_(rows, rows)], used[:, None] - used[:, :, None]
    expected = -np.sum(weights * differences**2, axis=(1, 2)) / 2
    assert_allclose(laplacian_forms(factor, K, rows, V), expected, rtol=1e-5, atol=1e-3)


def test_no_rows_give_forms_of_zero():
    ones = np.ones((5, 5), np.float32)
    assert_array_equal(laplacian_forms(ones, ones, np.arange(0), np.zeros((5, 1))), np.zeros(5))
