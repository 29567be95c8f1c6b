import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from r2mkl.kernels.leave_out import ridge
from r2mkl.kernels.leave_out.experts import Regions, solve_experts
from r2mkl.kernels.leave_out.radial import LaplaceProduct, Matern


def test_regions_are_even_and_hold_their_own_rows():
    X = np.random.default_rng(0).normal(size=(103, 3))
    regions, region_rows = Regions.cut(X, max_rows=25)
    assert sorted(map(len, region_rows)) == [20, 20, 21, 21, 21]
    for number, rows in enumerate(region_rows):
        assert_array_equal(np.flatnonzero(regions.locate(X) == number), np.sort(rows))


def test_experts_agree_with_a_dense_solve_of_the_same_kernel(monkeypatch):
    monkeypatch.setattr(ridge, "_JITTER", 0.0)
    rng, kernel = np.random.default_rng(1), LaplaceProduct()
    X, Y, noise = rng.normal(size=(90, 2)), rng.normal(size=(60, 2)), rng.uniform(0.1, 1, 60)
    regions, region_rows = Regions.cut(X[:60], max_rows=20)
    landmarks, region = np.arange(8), regions.locate(X)
    exact = kernel(X, X) + 1
    low_rank = exact[:, :8] @ np.linalg.solve(exact[:8, :8], exact[:8])
    K = np.where(region[:, None] == region, exact, low_rank)
    expected = K[60:, :60] @ np.linalg.solve(K[:60, :60] + np.diag(noise), Y)
    experts = list(solve_experts(kernel, X[:60], noise, Y, region_rows, landmarks))
    predicted = [exact[i, experts[region[i]].rows] @ experts[region[i]].coef for i in range(60, 90)]
    assert_allclose(predicted, expected, atol=1e-8)


def test_float32_is_enough_for_a_smooth_target_without_noise():
    X, kernel = np.random.default_rng(2).uniform(-0.2, 0.2, (1200, 3)), Matern(3)
    Y, single = 5 * X @ np.ones((3, 1)), X.astype(np.float32)
    region_rows = Regions.cut(single, max_rows=600)[1]
    experts = solve_experts(kernel, single, np.full(1200, 1e-5), Y, region_rows, np.arange(300))
    for rows, expert in zip(region_rows, experts, strict=True):
        predicted = (kernel(X[rows], X[expert.rows]) + 1) @ expert.coef
        assert np.std(predicted - Y[rows]) < 0.003
