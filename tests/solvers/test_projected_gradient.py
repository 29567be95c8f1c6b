from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize

from r2mkl.solvers.constraints import Orthant, UnitNorm
from r2mkl.solvers.projected_gradient import armijo_steps, minimise, spectral_steps, stationarity

rng = np.random.default_rng(0)
A, b = rng.normal(size=(30, 12)), 20 * rng.normal(size=30)
START = np.full(12, 1 / 12)
STEP_RULES = pytest.mark.parametrize("step_rule", [spectral_steps, armijo_steps])


@dataclass
class LeastSquares:
    d: np.ndarray
    unit: float = 1.0
    units = np.ones(12)

    @property
    def value(self):
        return self.unit * np.sum((A @ self.d - b) ** 2)

    @property
    def gradient(self):
        return self.unit * 2 * A.T @ (A @ self.d - b)

    def moved_to(self, d):
        return LeastSquares(d, self.unit)


@STEP_RULES
@pytest.mark.parametrize("start", [START, 0 * START])
def test_the_orthant_matches_nnls(step_rule, start):
    descent = minimise(LeastSquares(start), Orthant(), step_rule, 1e-7, 1000)
    expected, _ = optimize.nnls(A, b)
    assert descent.converged
    assert_allclose(descent.point.d, expected, atol=1e-5)
    assert_array_equal(descent.point.d > 0, expected > 0)


@STEP_RULES
@pytest.mark.parametrize("p", [1, 1.5, 3])
def test_a_unit_norm_matches_slsqp(step_rule, p):
    constraint = UnitNorm(p)
    descent = minimise(LeastSquares(constraint.project(START)), constraint, step_rule, 1e-7, 1000)
    expected = optimize.minimize(
        lambda d: LeastSquares(d).value,
        START,
        method="SLSQP",
        bounds=[(0, None)] * 12,
        constraints={"type": "eq", "fun": lambda d: np.sum(d**p) - 1},
        tol=1e-10,
    )
    assert_allclose(descent.point.d, expected.x, atol=1e-4)


@STEP_RULES
def test_the_history_falls_and_the_cap_is_reported(step_rule):
    descent = minimise(LeastSquares(START), Orthant(), step_rule, 1e-9, 3)
    assert not descent.converged
    assert descent.path.shape == (4, 12)
    assert_allclose(descent.values, [LeastSquares(d).value for d in descent.path])
    assert np.all(np.diff(descent.values) < 0)


def test_the_objectives_unit_changes_nothing():
    small, large = (
        minimise(LeastSquares(START, unit), Orthant(), spectral_steps, 1e-3, 100)
        for unit in (1e-6, 1e6)
    )
    assert_allclose(small.path, large.path, atol=1e-9)
    assert stationarity(small.point, Orthant()) <= 1e-3


def test_a_standstill_far_from_a_minimum_is_no_convergence():
    class Misleading(LeastSquares):
        gradient = np.full(12, -1e6)

    assert not minimise(Misleading(START), Orthant(), spectral_steps, 1e-3, 100).converged
