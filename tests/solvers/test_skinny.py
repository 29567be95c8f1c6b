import numpy as np
import pytest
from numpy.testing import assert_allclose

from r2mkl.solvers.skinny import products, weighted_sums

# Sizes on both sides of every tile edge.
SHAPES = [
    (1, 1, 1),
    (2, 7, 5),
    (3, 8, 6),
    (129, 17, 10),
    (331, 400, 11),
    (67, 513, 3),
    (131, 2061, 23),
]


@pytest.mark.parametrize(("n_rows", "width", "n_vectors"), SHAPES)
def test_products_match_numpy(n_rows, width, n_vectors):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, width), np.float32)
    W = rng.standard_normal((n_vectors, width), np.float32)
    assert_allclose(products(X, W), W.astype(float) @ X.T, atol=2e-4)


@pytest.mark.parametrize("density", [0, 0.1, 1])
@pytest.mark.parametrize(("n_rows", "width", "n_vectors"), SHAPES)
def test_weighted_sums_match_numpy(n_rows, width, n_vectors, density):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, width), np.float32)
    R = rng.standard_normal((n_vectors, n_rows), np.float32)
    R[rng.random(R.shape) >= density] = 0
    assert_allclose(weighted_sums(X, R), R.astype(float) @ X, atol=2e-4)


def test_positions_past_two_to_the_31():
    X = np.zeros((2**17 + 3, 2**14), np.float32)  # untouched pages take no memory
    X[-1] = 1
    R = np.zeros((1, len(X)), np.float32)
    R[0, -1] = 2
    assert_allclose(weighted_sums(X, R), 2)
    assert products(X, X[-1:])[0, -2:].tolist() == [0, 2**14]
