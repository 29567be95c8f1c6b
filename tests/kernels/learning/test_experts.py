import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from r2mkl.kernels.learning import leave_out
from r2mkl.kernels.learning.experts import Regions, solve_experts
from r2mkl.kernels.learning.radial import LaplaceProduct


def test_regions_are_even_and_hold_their_own_rows():
    X = np.random.default_rng(0).normal(size=(103, 3))
    regions, members = Regions.cut(X, max_rows=25)
    assert sorted(map(len, members)) == [20, 20, 21, 21, 21]
    for number, rows in enumerate(members):
        assert_array_equal(np.flatnonzero(regions.locate(X) == number), np.sort(rows))


def test_experts_agree_with_a_dense_solve_of_the_same_kernel(monkeypatch):
    monkeypatch.setattr(leave_out, "_JITTER", 0.0)
    rng, kernel = np.random.default_rng(1), LaplaceProduct()
    X, Y, noise = rng.normal(size=(90, 2)), rng.normal(size=(60, 2)), rng.uniform(0.1, 1, 60)
    regions, members = Regions.cut(X[:60], max_rows=20)
    landmarks, region = np.arange(8), regions.locate(X)
    exact = kernel(X, X) + 1
    low_rank = exact[:, :8] @ np.linalg.solve(exact[:8, :8], exact[:8])
    K = np.where(region[:, None] == region, exact, low_rank)
    expected = K[60:, :60] @ np.linalg.solve(K[:60, :60] + np.diag(noise), Y)
    experts = list(solve_experts(kernel, X[:60], noise, Y, members, landmarks))
    predicted = [exact[i, experts[region[i]].rows] @ experts[region[i]].coef for i in range(60, 90)]
    assert_allclose(predicted, expected, atol=1e-8)
