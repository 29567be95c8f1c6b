"""Rank features by backward elimination on the Hilbert-Schmidt independence criterion."""

import numpy as np

from r2mkl.core import progress
from r2mkl.core.compiled import compiled
from r2mkl.core.threads import Team, thread_team
from r2mkl.core.types import Floats, Ints

_BLOCK_ENTRIES = 1 << 17


def rank_by_hsic(X: Floats, y: Ints, gamma_scale: float, drop_fraction: float) -> Ints:
    """Return the columns of `X` (n >= 4, M), the most useful for the classes `y` (n,) first.

    Each round drops the features without which HSIC stays highest.
    """
    remaining = np.arange(X.shape[1])
    dropped: list[int] = []
    criterion = HSIC(y)
    with thread_team() as team, progress.bar("ranking features", len(remaining) - 1) as advance:
        while (size := len(remaining)) > 1:
            scores = criterion.without_each(X[:, remaining], gamma_scale / (size - 1), team)
            count = min(int(drop_fraction * size) + 1, size - 1)
            useless = np.argsort(-scores, kind="stable")[:count]
            dropped.extend(remaining[useless])
            remaining = np.delete(remaining, useless)
            advance(count)
    return np.array([*remaining, *reversed(dropped)])


class HSIC:
    """The unbiased HSIC between an RBF kernel and the class indices `y` (n,).

    It is linear in the kernel: a weighted sum over the pairs of rows i < j, where the weight
    depends only on the two rows' classes.
    """

    def __init__(self, y: Ints) -> None:
        n, counts = len(y), np.bincount(y)
        codes = np.where(np.eye(len(counts), dtype=bool), 1 / counts, -1 / (n - counts))
        L = codes @ codes.T
        row_sums = L @ counts - L.diagonal()
        total = row_sums @ counts
        weights = L + total / ((n - 1) * (n - 2)) - np.add.outer(row_sums, row_sums) / (n - 2)
        self._first, self._second = np.triu_indices(n, k=1)
        self._weights = weights.astype(np.float32)[y[self._first], y[self._second]]
        self._weights *= 2 / (n * (n - 3))

    def without_each(self, X: Floats, gamma: float, team: Team) -> Floats:
        """HSIC under exp(-gamma |x - z|^2) with each column of `X` (n, M) left out; shape (M,)."""
        scaled = np.ascontiguousarray((X - X.mean(axis=0)) * np.sqrt(gamma), dtype=np.float32)
        block = max(1, _BLOCK_ENTRIES // X.shape[1])

        def partial_sum(start: int) -> Floats:
            pairs = slice(start, start + block)
            exponents = _exponents_without_each(scaled, self._first[pairs], self._second[pairs])
            return self._weights[pairs] @ np.exp(exponents, out=exponents)

        sums = team.map(partial_sum, range(0, len(self._weights), block))
        return np.sum(sums, axis=0, dtype=np.float64)


@compiled(fastmath=True)
def _exponents_without_each(X: Floats, first: Ints, second: Ints) -> Floats:
    """Minus each pair's squared distance with each column left out; shape (pairs, M)."""
    exponents = np.empty((len(first), X.shape[1]), dtype=np.float32)
    lowest = np.float32(-50)  # far below it, results are subnormal and arithmetic is slow
    for pair in range(len(first)):
        i, j = first[pair], second[pair]
        distance = np.float32(0)
        for m in range(X.shape[1]):
            exponents[pair, m] = (X[i, m] - X[j, m]) ** 2
            distance += exponents[pair, m]
        for m in range(X.shape[1]):
            exponents[pair, m] = max(exponents[pair, m] - distance, lowest)
    return exponents
