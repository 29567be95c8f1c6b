from dataclasses import dataclass

import numpy as np
import pytest

from r2mkl.solvers.constraints import Orthant
from r2mkl.solvers.gradient_sampling import leave_kink
from r2mkl.solvers.projected_gradient import stationarity


@dataclass
class Valley:
    """1 + 10 |d0 - d1| + slope * d0 + d2, with a kink along d0 = d1."""

    d: np.ndarray
    slope: float
    units = np.ones(3)

    @property
    def value(self):
        return 1 + 10 * abs(self.d[0] - self.d[1]) + self.slope * self.d[0] + self.d[2]

    @property
    def gradient(self):
        side = 10 if self.d[0] >= self.d[1] else -10
        return np.array([side + self.slope, -side, 1])

    def moved_to(self, d):
        return Valley(d, self.slope)


def test_a_level_kink_is_stationary_although_no_gradient_vanishes():
    point = Valley(np.array([1.0, 1, 0]), slope=0)
    assert stationarity(point, Orthant()) > 1
    reached, residual = leave_kink(point, Orthant(), tol=0.01)
    assert reached is point
    assert residual == pytest.approx(0, abs=1e-9)


def test_a_sloping_kink_is_followed_down():
    point = Valley(np.array([1.0, 1, 0]), slope=0.2)
    reached, residual = leave_kink(point, Orthant(), tol=0.01)
    assert residual == pytest.approx(0.2 / point.value, rel=0.02)
    assert reached.value < point.value - 0.1
    assert reached.d[2] == 0
