import numpy as np
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel

from r2mkl.kernels.bank import Candidate
from r2mkl.kernels.base import RBF
from r2mkl.kernels.terms import growing
from r2mkl.kernels.terms.training import TrainingTerms


def test_a_growing_set_has_the_sums_block_and_product(monkeypatch):
    monkeypatch.setattr(growing, "_BLOCK_ROWS", 8)
    rng = np.random.default_rng(0)
    X, d = rng.normal(size=(60, 3)), np.array([0.5, 0.0, 2.0])
    candidates = [Candidate("", RBF(0.7), np.array([column])) for column in range(3)]
    terms = TrainingTerms.build(candidates, X, "float64", normalize=False)
    K = sum(weight * rbf_kernel(x[:, None], gamma=0.7) for weight, x in zip(d, X.T, strict=True))
    kernel, order = growing.GrowingSum(terms, d), rng.permutation(60)
    for start, stop in [(0, 16), (16, 17), (17, 45)]:
        rows, coef = order[:stop], rng.normal(size=stop)
        assert_allclose(kernel.extend(order[start:stop]), K[np.ix_(rows, rows)], atol=1e-12)
        assert_allclose(kernel.product(coef), coef @ K[rows], atol=1e-11)
