"""The families and regularisers, against their plain formulas and finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import pairwise

from r2mkl.kernels.bank import Candidate
from r2mkl.kernels.base import RBF, ChiSquared, Laplace, Linear, Polynomial
from r2mkl.kernels.learning import objective as objective_module
from r2mkl.kernels.learning.families import PolynomialOfSum, Product, Sum
from r2mkl.kernels.learning.objective import Objective
from r2mkl.kernels.learning.regularizers import L1, L2, ElasticNet, LogDet, Lp
from r2mkl.kernels.terms import cross as cross_module
from r2mkl.kernels.terms import training as terms_module
from r2mkl.kernels.terms.cross import CrossTerms, TermTable
from r2mkl.kernels.terms.training import TrainingTerms
from r2mkl.solvers.kernel_svm.smo import SVMProblem

rng = np.random.default_rng(0)
ALL_ROWS = rng.uniform(0, 2, size=(50, 4))
X, NEW = ALL_ROWS[:40], ALL_ROWS[40:]
TARGETS = X[:, 0] * X[:, 1] + 0.2 * rng.normal(size=40)
D = rng.uniform(0.2, 0.6, size=8)
BANK = [
    Candidate("", kernel, np.array(columns))
    for kernel, columns in [
        (RBF(0.5), [0]),
        (RBF(2.0), [0, 1, 2]),
        (ChiSquared(1.5), [1]),
        (ChiSquared(0.5), [2, 3]),
        (Laplace(0.7), [2]),
        (Laplace(0.4), [0, 1]),
        (Linear(), [1, 3]),
        (Polynomial(0.3, 2, 1), [0, 3]),
    ]
]
FAMILIES = [Sum(), Product(), PolynomialOfSum(3)]
REGULARIZERS = [L1(), L2(D[::-1].tolist()), Lp(1.5), ElasticNet(0.3), LogDet()]
TASKS = {
    "binary": [SVMProblem.classification(TARGETS > 1, 3.0)],
    "shared": [SVMProblem.classification(cut < TARGETS, 3.0) for cut in (0.5, 1.5)],
    "regression": [SVMProblem.regression(TARGETS, 3.0, 0.1)],
}


def plain_kernel(family, d):
    """K(d) among all rows, from one full matrix per base kernel."""
    A = ALL_ROWS
    K = np.array(
        [
            pairwise.rbf_kernel(A[:, [0]], gamma=0.5),
            pairwise.rbf_kernel(A[:, :3], gamma=2.0),
            pairwise.chi2_kernel(A[:, [1]], gamma=1.5),
            pairwise.chi2_kernel(A[:, 2:], gamma=0.5),
            pairwise.laplacian_kernel(A[:, [2]], gamma=0.7),
            pairwise.laplacian_kernel(A[:, :2], gamma=0.4),
            pairwise.linear_kernel(A[:, [1, 3]]),
            pairwise.polynomial_kernel(A[:, [0, 3]], degree=2, gamma=0.3),
        ]
    )
    if family == Product():
        K[6:] = [np.exp(2 * k - k.diagonal() - k.diagonal()[:, None]) for k in K[6:]]
        return np.prod(K ** d[:, None, None], axis=0)
    total = np.tensordot(d, K, 1)
    return total if family == Sum() else (1 + total) ** 3


def build(family, normalize=False):
    bank = [replace(c, kernel=family.term(c.kernel, X[:, c.columns])) for c in BANK]
    return bank, TrainingTerms.build(bank, X, "float64", normalize=normalize)


def objective(family, regularizer, task, normalize=False):
    _, terms = build(family, normalize)
    return Objective(terms, family, regularizer, 0.7, TASKS[task], 1e-10, np.arange(len(BANK)))


def assert_gradient_matches_differences(T, d):
    differences = [(T(d + step).value - T(d - step).value) / 2e-6 for step in 1e-6 * np.eye(len(d))]
    assert_allclose(T(d).gradient, differences, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("stored_bytes", [0, 2**30])
@pytest.mark.parametrize("family", FAMILIES)
def test_kernels_match_their_formula(family, stored_bytes, monkeypatch):
    monkeypatch.setattr(terms_module, "STORED_BYTES", stored_bytes)
    monkeypatch.setattr(terms_module, "_BATCH_ROWS", 2)
    monkeypatch.setattr(cross_module, "_BATCH_ROWS", 2)
    bank, terms = build(family)
    expected = plain_kernel(family, D)
    cross = CrossTerms(bank, terms.scales, NEW, X)
    assert_allclose(family.matrix(terms, D), expected[:40, :40], atol=1e-12)
    assert_allclose(family.matrix(cross, D), expected[40:, :40], atol=1e-12)
    rows, tables = (
        np.array([7, 2, 30]),
        [TermTable.among(terms), TermTable.between(bank, terms.scales, X, NEW)],
    )
    strips = [family.matrix(table.rows(rows), D) for table in tables]
    assert_allclose(np.hstack(strips), expected[rows], atol=1e-12)


@pytest.mark.parametrize("family", FAMILIES)
def test_normalised_terms_have_unit_variance_and_predict_as_they_trained(family):
    bank, terms = build(family, normalize=True)
    assert_allclose([terms.distances(one).mean() / 2 for one in np.eye(len(D))], 1)
    cross = CrossTerms(bank, terms.scales, X, X)
    assert_allclose(family.matrix(cross, D), family.matrix(terms, D), atol=1e-12)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("regularizer", REGULARIZERS)
@pytest.mark.parametrize("family", FAMILIES)
def test_gradients_match_finite_differences(family, regularizer, task):
    assert_gradient_matches_differences(objective(family, regularizer, task), D)


@pytest.mark.parametrize("family", FAMILIES)
def test_dropping_terms_is_setting_their_weights_to_zero(family):
    whole, kept = objective(family, REGULARIZERS[1], "binary", normalize=True), np.array([0, 3, 6])
    part = replace(whole, terms=whole.terms.only(kept), kept=kept)
    assert part(D[kept]).value == pytest.approx(whole(part.widen(D[kept])).value)
    assert_gradient_matches_differences(part, D[kept])


@pytest.mark.parametrize("stored_bytes", [0, 2**30])
@pytest.mark.parametrize("share", [0.85, 1])
@pytest.mark.parametrize("regularizer", [L1(), LogDet()])
@pytest.mark.parametrize("family", FAMILIES)
def test_a_working_set_gives_what_the_whole_matrix_gives(
    family, regularizer, share, stored_bytes, monkeypatch
):
    monkeypatch.setattr(terms_module, "STORED_BYTES", stored_bytes)
    T = objective(family, regularizer, "binary", normalize=True)
    whole = T(D).moved_to(D[::-1] * (D > 0.3))
    monkeypatch.setattr(objective_module, "MIN_ROWS_FOR_WORKING_SET", 0)
    monkeypatch.setattr(objective_module, "_MAX_WORKING_SHARE", share)
    part = T(D).moved_to(whole.d)
    assert part.value == pytest.approx(whole.value)
    assert_allclose(part.gradient, whole.gradient, rtol=1e-5, atol=1e-7)


def test_the_log_determinant_matches_numpy():
    with_it, without = (objective(Product(), r, "binary")(D).value for r in (LogDet(0.5), L2(D)))
    _, expected = np.linalg.slogdet(np.eye(40) + plain_kernel(Product(), D)[:40, :40] / 0.5)
    assert with_it - without == pytest.approx(0.7 * expected)


@pytest.mark.parametrize("regularizer", REGULARIZERS[:-1])
def test_max_sum_bounds_the_weights_at_a_level(regularizer):
    for d in np.random.default_rng(1).exponential(size=(200, 8)) ** 2:
        level, _ = regularizer(d, None)
        assert d.sum() <= regularizer.max_sum(level, len(d)) + 1e-9
