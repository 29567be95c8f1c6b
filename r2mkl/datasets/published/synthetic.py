"""Two-dimensional toy problems, whose boundaries can be drawn."""

import numpy as np
from sklearn.datasets import make_moons

from r2mkl.core.parameters import Count, NonNegative, Positive
from r2mkl.core.types import Floats, Ints
from r2mkl.datasets.dataset import Dataset

_INNER_RADIUS = 0.5


def moons(n_rows: Count = 300, noise: NonNegative = 0.2) -> Dataset:
    """Two interleaved half circles, generated with a fixed seed.

    Parameters
    ----------
    n_rows : int
        The number of samples.
    noise : float
        The standard deviation of the Gaussian noise on each coordinate.
    """
    X, y = make_moons(n_rows, noise=noise, random_state=0)
    return _generated(X, y)


def spirals(n_rows: Count = 2000, noise: NonNegative = 0.12, turns: Positive = 1.5) -> Dataset:
    """Two interlocking arms that lie a distance of 1 apart, generated with a fixed seed.

    Parameters
    ----------
    n_rows : int
        The number of samples.
    noise : float
        The standard deviation of the Gaussian noise on each coordinate.
    turns : float
        How often each arm goes round.
    """
    rng, y = np.random.RandomState(0), np.arange(n_rows) % 2
    # The square root spreads rows evenly along an arm, whose length grows as its radius squared.
    radius = np.sqrt(rng.uniform(_INNER_RADIUS**2, (_INNER_RADIUS + 2 * turns) ** 2, n_rows))
    angle = np.pi * (radius + y)
    X = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    X += noise * rng.standard_normal(X.shape)
    return _generated(X, y)


def xor(n_rows: Count = 300, noise: NonNegative = 0.3) -> Dataset:
    """Clouds at (±1, ±1), labelled by the sign of x1 x2, which no f(x1) + g(x2) can match.

    Parameters
    ----------
    n_rows : int
        The number of samples.
    noise : float
        The standard deviation of the Gaussian noise on each coordinate.
    """
    corners = np.resize([[1, 1], [1, -1], [-1, 1], [-1, -1]], (n_rows, 2))
    X = corners + noise * np.random.RandomState(0).standard_normal(corners.shape)
    return _generated(X, (corners.prod(axis=1) > 0).astype(int))


def _generated(X: Floats, y: Ints) -> Dataset:
    return Dataset(X, y, feature_names=("x1", "x2"), caveat="generated data", files=())
