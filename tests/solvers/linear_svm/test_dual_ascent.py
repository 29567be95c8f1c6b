from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

from r2mkl.models.labels import one_vs_all
from r2mkl.rows import lazy
from r2mkl.rows.blocks import LocalBlocks
from r2mkl.solvers.linear_svm import dual_ascent
from r2mkl.solvers.linear_svm.problem import LabelledRows, Settings, Sizes
from r2mkl.solvers.linear_svm.solve import solve_linear_svm
from tests.solvers.linear_svm.reference import objective, optimum

SETTINGS = Settings(C=0.1, tol=1e-4, max_iter=1000)
UNIT = 1 / 65535


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch):
    monkeypatch.setattr(lazy, "_FEW_VALUES", 0)
    monkeypatch.setattr(dual_ascent, "_LEAST_WIDTH", 0)


@pytest.fixture(scope="module")
def data():
    X, y = make_classification(400, 101, n_informative=30, n_classes=3, random_state=0)
    levels = (65535 / (1 + np.exp(-X / X.std(axis=0)))).astype(np.uint16)
    return levels, one_vs_all(y, 3, np.int8), np.random.default_rng(0).integers(3, size=400)


def as_blocks(data, as_levels=True):
    levels, signs, counts = data
    return LocalBlocks([
        LabelledRows(
            lazy.from_levels(levels[at], UNIT) if as_levels else np.float32(levels[at] * UNIT),
            signs[:, at].copy(),
            np.float32(counts[at]),
        )
        for at in lazy.tiles(len(levels), 150)
    ])  # fmt: skip


def solve(data, settings=SETTINGS, as_levels=True):
    blocks = as_blocks(data, as_levels)
    return dual_ascent.solve_dense_dual(blocks, Sizes.of(blocks), settings)


@pytest.mark.parametrize("as_levels", [False, True])
@pytest.mark.parametrize("tol", [1e-2, 1e-4])
def test_weighted_rows_reach_the_optimum_of_repeated_ones(data, as_levels, tol):
    levels, signs, counts = data
    fit, X = solve(data, replace(SETTINGS, tol=tol), as_levels), levels.repeat(counts, 0) * UNIT
    assert fit.converged
    for k, own in enumerate(signs.repeat(counts, 1)):
        reached = objective(X, own, SETTINGS.C, fit.coef[k], fit.intercept[k])
        assert_allclose(reached, optimum(X, own, SETTINGS.C), rtol=tol)
        assert_allclose(reached, fit.objective[k], rtol=1e-5)


def test_the_threads_change_nothing(data):
    with threadpool_limits(1):
        alone = solve(data)
    with threadpool_limits(2):
        assert_array_equal(solve(data).coef, alone.coef)


def test_it_says_when_the_iterations_ran_out(data):
    fit = solve(data, replace(SETTINGS, max_iter=1))
    assert (fit.n_iter, fit.converged) == (1, False)


def test_what_it_cannot_finish_is_left_to_the_other_solver(data, monkeypatch):
    assert solve(data, replace(SETTINGS, C=10)) is None
    assert solve(data, replace(SETTINGS, memory=1e4)) is None
    expected = solve(data)
    monkeypatch.setattr(dual_ascent, "_MAX_SWEEPS", 2)
    assert not solve(data).converged
    fit = solve_linear_svm(as_blocks(data), SETTINGS)
    assert fit.converged
    assert_allclose(fit.objective, expected.objective, rtol=SETTINGS.tol)
