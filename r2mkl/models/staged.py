"""What the classifiers that grow a layer at a time share."""

import time
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, TypeVar

from r2mkl.core.types import Array, Floats
from r2mkl.models.labels import ScoringClassifier

Layer = TypeVar("Layer")


class StagedClassifier(ScoringClassifier):
    """`_staged_scores(X)` checks `X`, and yields the scores of a fit at each depth."""

    path_parameter: ClassVar[str] = "n_layers"
    _staged_scores: Callable[..., Iterator[Floats]]

    def staged_decision_function(self, X: Any) -> Iterator[Floats]:
        """Yield the decision function of a fit at each depth in turn."""
        return map(self._decisions, self._staged_scores(X))

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """Yield the predictions of a fit at each depth in turn."""
        return map(self._labels, self._staged_scores(X))


def timed(layers: Iterator[Layer]) -> Iterator[tuple[Layer, float]]:
    """Give each of an endless supply of layers with the seconds that it took."""
    while True:
        start = time.perf_counter()
        yield next(layers), time.perf_counter() - start
