"""Weak classifiers that compare two pixels (Baluja and Rowley 2007)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Floats, Ints

TOLERANCES = (5.0, 10.0, 25.0, 50.0)  # in grey levels from 0 to 255


@dataclass(frozen=True)
class PixelComparison:
    """Predicts `sign` where its test holds, and else the opposite.

    The test is that the two pixels are within `tolerance`; without one, that the first is brighter.
    """

    features: tuple[int, int]
    tolerance: float | None
    sign: float

    def predict(self, X: Floats) -> Floats:
        difference = X[:, self.features[0]] - X[:, self.features[1]]
        holds = difference > 0 if self.tolerance is None else np.abs(difference) <= self.tolerance
        return np.where(holds, self.sign, -self.sign)


class ComparisonLearner:
    """A `Learner` of comparisons among two or more `columns` of the training rows `X` (n, M).

    `grey_range` is the difference between white and black. Each round tries every test on `n_pairs`
    random pairs, or on all if there are no more.
    """

    def __init__(
        self,
        X: Floats,
        columns: Ints,
        grey_range: float,
        n_pairs: int | None,
        rng: np.random.RandomState,
    ) -> None:
        self._X = X
        self._columns = columns
        self._grey_level = grey_range / 255
        self._pixels = np.ascontiguousarray(X.T[columns] / self._grey_level, dtype=np.float32)
        self._n_pairs = n_pairs
        self._rng = rng

    def best(self, signed_weights: Floats) -> tuple[PixelComparison, Floats]:
        first, second = self._pairs()
        held = _weights_held(self._pixels, first, second, signed_weights.astype(np.float32))
        edges = 2 * held - signed_weights.sum()
        pair, test = np.unravel_index(np.abs(edges).argmax(), edges.shape)
        i, j = int(self._columns[first[pair]]), int(self._columns[second[pair]])
        tests: list[tuple[tuple[int, int], float | None]] = [((i, j), None), ((j, i), None)]
        tests += [((i, j), levels * self._grey_level) for levels in TOLERANCES]
        features, tolerance = tests[test]
        rule = PixelComparison(features, tolerance, sign=1.0 if edges[pair, test] > 0 else -1.0)
        return rule, rule.predict(self._X)

    @cached_property
    def _all_pairs(self) -> tuple[Ints, Ints]:
        first, second = np.triu_indices(len(self._pixels), k=1)
        return first, second

    def _pairs(self) -> tuple[Ints, Ints]:
        n_pixels = len(self._pixels)
        if self._n_pairs is None or self._n_pairs >= n_pixels * (n_pixels - 1) // 2:
            return self._all_pairs
        first = self._rng.randint(n_pixels, size=self._n_pairs)
        return first, (first + self._rng.randint(1, n_pixels, size=self._n_pairs)) % n_pixels


@compiled(fastmath=True)
def _weights_held(pixels: Floats, first: Ints, second: Ints, weights: Floats) -> Floats:
    """Sum the `weights` (n,) of the rows where each test holds; `pixels` has shape (M, n).

    The result has shape (pairs, 6): brighter, darker, and within each tolerance.
    """
    held = np.empty((len(first), 2 + len(TOLERANCES)))
    zero = np.float32(0)
    for pair in range(len(first)):
        a, b = pixels[first[pair]], pixels[second[pair]]
        brighter = darker = zero
        for row in range(len(weights)):
            weight = weights[row]
            brighter += weight if a[row] > b[row] else zero
            darker += weight if a[row] < b[row] else zero
        held[pair, 0], held[pair, 1] = brighter, darker
        for test in range(len(TOLERANCES)):
            within, tolerance = zero, np.float32(TOLERANCES[test])
            for row in range(len(weights)):
                weight = weights[row]
                within += weight if abs(a[row] - b[row]) <= tolerance else zero
            held[pair, 2 + test] = within
    return held
