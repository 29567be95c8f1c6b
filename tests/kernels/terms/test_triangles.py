import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from r2mkl.kernels.terms.triangles import decayed_distances, quadratic_forms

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
def test_quadratic_forms_match_numpy(n_factors, n_rows):
    rng = np.random.default_rng(0)
    factor = rng.normal(size=(n_factors, 120)).astype(np.float32)
    columns, half = rng.permutation(120)[:n_rows], rng.normal(size=(n_rows, n_rows))
    A, used = half + half.T, factor[:, columns]
    forms = quadratic_forms(factor, columns, A.astype(np.float32))
    assert_allclose(forms, np.einsum("ri,ij,rj->r", used, A, used), atol=1e-3)


def test_no_columns_give_forms_of_zero():
    factor, empty = np.ones((3, 5), np.float32), np.empty((0, 0), np.float32)
    assert_array_equal(quadratic_forms(factor, np.arange(0), empty), np.zeros(3))
