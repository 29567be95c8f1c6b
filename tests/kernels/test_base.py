import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise
from threadpoolctl import threadpool_limits

from r2mkl.core.errors import InputError
from r2mkl.kernels import distances
from r2mkl.kernels.base import RBF, ChiSquared, Laplace, Linear, Polynomial, Sigmoid, matrix_on
from r2mkl.kernels.tiled import Subset, TiledKernel, central_row
from r2mkl.rows.devices import resolve_device, to_host

rng = np.random.default_rng(0)
X, Z = rng.uniform(0, 3, size=(300, 3)), rng.uniform(0, 3, size=(7, 3))
X[:5] = 0
WITH_FACTORS = [
    (Linear(), pairwise.linear_kernel),
    (Polynomial(0.5, 3, 2), lambda X, Z: pairwise.polynomial_kernel(X, Z, 3, 0.5, 2)),
    (RBF(0.7), lambda X, Z: pairwise.rbf_kernel(X, Z, 0.7)),
    (ChiSquared(0.7), lambda X, Z: pairwise.chi2_kernel(X, Z, 0.7)),
]
KERNELS = [
    *WITH_FACTORS,
    (Laplace(0.7), lambda X, Z: pairwise.laplacian_kernel(X, Z, 0.7)),
    (Sigmoid(0.1, -0.5), lambda X, Z: pairwise.sigmoid_kernel(X, Z, 0.1, -0.5)),
]


@pytest.fixture(params=[None, "cpu"])
def device(request):
    if request.param:
        pytest.importorskip("torch", reason="needs the torch extra")
    return resolve_device(request.param)


@pytest.mark.parametrize("n_columns", [1, 3])
@pytest.mark.parametrize(("kernel", "reference"), KERNELS)
def test_values_match_scikit_learn(kernel, reference, n_columns):
    left, right = X[:, :n_columns], Z[:, :n_columns]
    assert_allclose(kernel(left, right), reference(left, right), atol=1e-15)
    assert_allclose(kernel.diagonal(left), reference(left, left).diagonal())


@pytest.mark.parametrize("tol", [1e-6, 1e-14])
@pytest.mark.parametrize(("kernel", "reference"), WITH_FACTORS)
def test_one_column_has_a_short_accurate_factor(kernel, reference, tol):
    column = X[:, :1]
    factor = kernel.factor(column, tol)
    assert len(factor) < 60
    assert_allclose(factor.T @ factor, reference(column, column), atol=2 * tol)


@pytest.mark.parametrize(("kernel", "reference"), KERNELS)
def test_rows_against_themselves_in_batches_of_columns(kernel, reference, monkeypatch):
    monkeypatch.setattr(distances, "_BATCH_COLUMNS", 2)
    assert_allclose(kernel(X, X), reference(X, X), atol=1e-14)
    assert_allclose(kernel(X, Z), reference(X, Z), atol=1e-14)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_mean_distance_is_that_over_all_pairs_even_far_from_the_origin(dtype):
    far = (X + 1e4).astype(dtype)
    expected = np.square(far[:, None].astype(float) - far).sum(axis=2).mean()
    assert RBF().mean_distance(far) == pytest.approx(expected)
    assert RBF().mean_distance(np.full((9, 4), 0.1, dtype)) == 0


@pytest.mark.parametrize("rows", [X, X.round(), X.astype(np.float32), X[:5], X[-1:]])
def test_the_mean_chi_squared_distance_is_that_over_all_pairs(rows, monkeypatch):
    monkeypatch.setattr(distances, "_SORTED_COLUMNS", 2)
    expected = -pairwise.additive_chi2_kernel(rows.astype(float)).mean()
    assert ChiSquared().mean_distance(rows) == pytest.approx(expected, rel=1e-12)


def test_threads_change_no_chi_squared_distance():
    def on_threads(count):
        with threadpool_limits(count):
            return ChiSquared().distances(X, X).tobytes(), ChiSquared().mean_distance(X)

    assert on_threads(3) == on_threads(1)


def test_a_narrow_kernel_has_no_short_factor():
    assert RBF(1e9).factor(X[:, :1], 1e-6) is None


def test_chi_squared_refuses_negative_values():
    with pytest.raises(InputError, match="negative"):
        ChiSquared()(X - 1, Z)


@pytest.mark.parametrize("n_columns", [1, 4, 71])
def test_the_laplace_kernel_for_any_number_of_columns(n_columns, device):
    rows = np.random.default_rng(0).normal(size=(300, n_columns))
    K = to_host(matrix_on(device, Laplace(0.1), rows[:9], rows))
    assert_allclose(K, pairwise.laplacian_kernel(rows[:9], rows, 0.1), atol=1e-14)
    assert Laplace().mean_distance(rows) == pytest.approx(cdist(rows, rows, "cityblock").mean())


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
@pytest.mark.parametrize(("kernel", "reference"), KERNELS)
def test_sparse_rows_give_the_values_of_dense_ones(kernel, reference, index_type):
    dense = X * (X > 1.5)
    rows = csr_array(dense)
    rows.indices, rows.indptr = rows.indices.astype(index_type), rows.indptr.astype(index_type)
    assert_allclose(kernel(rows, rows[:20]), reference(dense, dense[:20]), atol=1e-14)


@pytest.mark.parametrize(
    ("dtype", "huge"),
    [(np.float32, [0, 5e4, 1e6]), (np.float32, [0, 0.3, 1, 1e9]), (np.float64, [0, 1e9, 1.7e12])],
)
def test_the_rbf_kernel_keeps_its_digits_beside_a_huge_column(dtype, huge, device):
    rows = np.column_stack([X, np.resize(huge, len(X))]).astype(dtype)
    exact = np.exp(-0.2 * cdist(rows, rows, "sqeuclidean"))
    tiled, every = TiledKernel(RBF(0.2), central_row(rows), 128, 1), Subset(rows, np.arange(300))
    assert_allclose(tiled.fill_within(np.empty_like(exact), every, device), exact, atol=2e-5)
    assert_allclose(to_host(matrix_on(device, RBF(0.2), rows, rows)), exact, atol=2e-5)
    assert_allclose(RBF(0.2)(*2 * [csr_array(rows, dtype=float)]), exact, atol=2e-5)
