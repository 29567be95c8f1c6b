"""What the classifiers that grow a layer at a time share."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from sklearn.base import clone

from r2mkl.core.capabilities import offers
from r2mkl.core.types import Array, Floats
from r2mkl.models.labels import ScoringClassifier
from r2mkl.models.path import Stage

Layer = TypeVar("Layer")


@offers(path="n_layers")
class StagedClassifier(ScoringClassifier):
    """A classifier that grows a layer at a time, and can predict at every depth.

    `_staged_scores(X)` checks `X`, and yields the scores of a fit at each depth. Fitting sets
    `layer_seconds_`, the time that each layer added.
    """

    layer_seconds_: list[float]
    _staged_scores: Callable[..., Iterator[Floats]]

    def staged_decision_function(self, X: Any) -> Iterator[Floats]:
        """Yield for each depth what `decision_function` would give, in the same shape."""
        return map(self._decisions, self._staged_scores(X))

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """Yield for each depth the labels that it predicts, of shape (n_samples,)."""
        return map(self._labels, self._staged_scores(X))

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[int],
        with_scores: bool = False,
        groups: Any = None,
    ) -> Iterator[Stage]:
        """Yield a stage for each depth in `values`, all from one training."""
        fit_params = {} if groups is None else {"groups": groups}
        model = clone(self).set_params(n_layers=max(values)).fit(X, y, **fit_params)
        start = time.perf_counter()
        staged = [
            (model._labels(scores), scores if with_scores else None, time.perf_counter() - start)
            for scores in model._staged_scores(X_new)
        ]
        for n_layers in values:
            depth, seconds = model._depth_within(n_layers), sum(model.layer_seconds_[:n_layers])
            labels, scores, elapsed = staged[depth - 1]
            converged = model._converged_up_to(depth)
            yield Stage(labels, seconds, converged, scores=scores, predict_seconds=elapsed)

    def _depth_within(self, n_layers: int) -> int:
        """Return the depth that a fit of at most `n_layers` keeps."""
        return n_layers

    def _converged_up_to(self, depth: int) -> bool:
        return True


def timed(layers: Iterator[Layer]) -> Iterator[tuple[Layer, float]]:
    """Give each of an endless supply of layers with the seconds that it took."""
    while True:
        start = time.perf_counter()
        yield next(layers), time.perf_counter() - start
