"""Decision stumps, found by one pass over each presorted column."""

from dataclasses import dataclass

import numpy as np

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Array, Floats, Ints


@dataclass(frozen=True)
class Stump:
    """Predicts `sign` where the feature exceeds the threshold, and else the opposite."""

    features: tuple[int]
    threshold: float
    sign: float

    def predict(self, X: Floats) -> Floats:
        return np.where(X[:, self.features[0]] > self.threshold, self.sign, -self.sign)


class StumpLearner:
    """A `Learner` of stumps on the training rows `X` (n, M)."""

    def __init__(self, X: Floats) -> None:
        self._X = X
        self._order = np.argsort(X.T, kind="stable").astype(np.uint32, order="C")
        self._sorted = np.take_along_axis(X.T, self._order, axis=1)
        self._can_cut = np.ascontiguousarray(np.diff(self._sorted) > 0)

    def best(self, signed_weights: Floats) -> tuple[Stump, Floats]:
        feature, position, edge = _best_cut(self._order, self._can_cut, signed_weights)
        low, high = self._sorted[feature, position : position + 2]
        # The midpoint of neighbouring floats may round up to the higher one.
        threshold = min((low + high) / 2, np.nextafter(high, low))
        stump = Stump((feature,), float(threshold), 1.0 if edge > 0 else -1.0)
        return stump, stump.predict(self._X)


@compiled()
def _best_cut(order: Ints, can_cut: Array, signed_weights: Floats) -> tuple[int, int, float]:
    """Maximise |edge|, the signed weight above a cut minus that below it.

    Return the feature, the last position below the cut in its `order` (M, n), and the edge.
    """
    total = signed_weights.sum()
    best_feature, best_position, best_edge = 0, 0, 0.0
    for feature in range(len(order)):
        edge = total
        for position in range(order.shape[1] - 1):
            edge -= 2 * signed_weights[order[feature, position]]
            if abs(edge) > abs(best_edge) and can_cut[feature, position]:
                best_feature, best_position, best_edge = feature, position, edge
    return best_feature, best_position, best_edge
