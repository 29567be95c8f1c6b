import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process import kernels
from sklearn.metrics.pairwise import laplacian_kernel

from r2mkl.kernels.leave_out.radial import LaplaceProduct, Matern

rng = np.random.default_rng(0)
X, Z, MIXING = rng.normal(size=(7, 3)), rng.normal(size=(9, 3)), rng.normal(size=(3, 3))
each_kernel = pytest.mark.parametrize("radial", [LaplaceProduct(), Matern(1), Matern(3, MIXING)])


def test_the_laplace_product_is_scikit_learns():
    assert_allclose(LaplaceProduct()(X, Z), laplacian_kernel(X, Z, gamma=1), atol=1e-8)


@pytest.mark.parametrize("order", [1, 3])
def test_the_matern_kernels_are_scikit_learns(order):
    theirs = kernels.Matern(length_scale=order**0.5, nu=order / 2)(X @ MIXING, Z @ MIXING)
    assert_allclose(Matern(order, MIXING)(X, Z), theirs, atol=1e-3)


@each_kernel
def test_shuffled_distances_are_those_of_the_shuffled_rows(radial):
    columns, orders = np.array([0, 2]), [np.arange(7)[::-1], np.roll(np.arange(7), 2)]
    updates = radial.shuffled_distances(X, Z, radial.distances(X, Z), columns, orders)
    for order, updated in zip(orders, updates, strict=True):
        shuffled = np.column_stack([X[order, 0], X[:, 1], X[order, 2]])
        assert_allclose(updated, radial.distances(shuffled, Z))
