import numpy as np
import pytest
from numpy.testing import assert_allclose

from r2mkl.rows.lazy import array_rows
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


def matrix_and_rows(rng, n_rows, width, dtype):
    """Return a matrix, some of its rows in any order, and the largest of its values."""
    shape, rows = (n_rows + 5, width), rng.permutation(n_rows + 5)[:n_rows]
    if dtype == np.uint16:
        return rng.integers(2**16, size=shape, dtype=dtype), rows, 2**16
    return rng.standard_normal(shape, dtype), rows, 1


@pytest.mark.parametrize("dtype", [np.float32, np.uint16])
@pytest.mark.parametrize(("n_rows", "width", "n_vectors"), SHAPES)
def test_products_match_numpy(n_rows, width, n_vectors, dtype):
    rng = np.random.default_rng(0)
    X, rows, scale = matrix_and_rows(rng, n_rows, width, dtype)
    W = rng.standard_normal((n_vectors, width), np.float32)
    assert_allclose(
        products(array_rows(X)[rows], W), W.astype(float) @ X[rows].T, atol=2e-4 * scale
    )


@pytest.mark.parametrize("dtype", [np.float32, np.uint16])
@pytest.mark.parametrize("density", [0, 0.1, 1])
@pytest.mark.parametrize(("n_rows", "width", "n_vectors"), SHAPES)
def test_weighted_sums_match_numpy(n_rows, width, n_vectors, density, dtype):
    rng = np.random.default_rng(0)
    X, rows, scale = matrix_and_rows(rng, n_rows, width, dtype)
    R = rng.standard_normal((n_vectors, n_rows), np.float32)
    R[rng.random(R.shape) >= density] = 0
    assert_allclose(
        weighted_sums(array_rows(X)[rows], R), R.astype(float) @ X[rows], atol=2e-4 * scale
    )


def test_positions_past_two_to_the_31():
    X = np.zeros((2**17 + 3, 2**14), np.float32)  # untouched pages take no memory
    X[-1] = 1
    rows = np.array([len(X) - 2, len(X) - 1])
    assert_allclose(weighted_sums(array_rows(X)[rows], np.float32([[1, 2]])), 2)
    assert products(array_rows(X)[rows], X[-1:]).tolist() == [[0, 2**14]]
