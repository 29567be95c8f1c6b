"""Two-dimensional toy problems, whose boundaries can be drawn."""

import numpy as np
from sklearn.datasets import make_moons

from r2mkl.core.params import Count, NonNegative
from r2mkl.datasets.dataset import Dataset

_CAVEAT = "generated data"
_NAMES = ("x1", "x2")


def moons(n_rows: Count = 300, noise: NonNegative = 0.2) -> Dataset:
    """Two interleaved half circles."""
    X, y = make_moons(n_rows, noise=noise, random_state=0)
    return Dataset(X, y, feature_names=_NAMES, caveat=_CAVEAT)


def xor(n_rows: Count = 300, noise: NonNegative = 0.3) -> Dataset:
    """Clouds at (±1, ±1), labelled by the sign of x1 x2, which no f(x1) + g(x2) can match."""
    corners = np.resize([[1, 1], [1, -1], [-1, 1], [-1, -1]], (n_rows, 2))
    X = corners + noise * np.random.RandomState(0).standard_normal(corners.shape)
    return Dataset(X, (corners.prod(axis=1) > 0).astype(int), feature_names=_NAMES, caveat=_CAVEAT)
