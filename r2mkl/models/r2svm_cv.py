"""A Random Recursive SVM that tunes itself, and goes no deeper than held-out rows support."""

from collections import deque
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import KW_ONLY, dataclass
from functools import cache, partial
from itertools import accumulate
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field
from sklearn.utils import check_random_state

from r2mkl.core import progress
from r2mkl.core.cost import Cost
from r2mkl.core.devices import DeviceName
from r2mkl.core.lazy import Rows
from r2mkl.core.params import Count, NonNegative, Positive, Seed
from r2mkl.core.types import Floats, Ints
from r2mkl.models.convergence import warn_unconverged
from r2mkl.models.cross_validation import (
    climb_to_peak,
    held_out_folds,
    n_held_out,
    smoothed_accuracy,
)
from r2mkl.models.labels import ClassWeight
from r2mkl.models.linear_base import Examples, some_rows
from r2mkl.models.recursive_base import RecursiveClassifier, select_rows
from r2mkl.solvers.linear_svm import LinearFit, solve_linear_svm
from r2mkl.solvers.recursive import train_layers

_FIRST_C = 2.0  # over the sum of the columns' variances
_C_STEP, _MAX_C_STEPS = 3.0, 5
_UPPER_C = 20.0  # makes up for the sigmoid, which leaves about a 20th of a unit variance
_LEAST_GAIN = 0.001  # of accuracy, that is worth more layers
_USUAL_DEPTH, _USUAL_C_TRIALS = 4, 4


@dataclass(eq=False, repr=False)
class R2SVMClassifierCV(RecursiveClassifier):
    """A tuned linear SVM, averaged with as many R2SVM layers as help on held-out rows.

    Cross-validation chooses layer 1's C, and then the depth, which may be 1. The layers above have
    the C that penalises them as much. The scores are the mean of all layers'. The features should
    be standardised.

    Args:
        n_layers: the greatest depth.
        random_state: seeds the projections and the folds.
        n_folds: the parts that the rows are dealt into. Only as many are held out as it takes to
            score 5,000 rows and 20 groups.
        n_iter_no_change: stop once this many layers in a row fail to raise the held-out score.
        beta, min_width, tol, max_iter, class_weight, memory_gb, device: as for `R2SVMClassifier`.

    Attributes:
        C_: layer 1's C.
        layers_: list of `LinearFit`, trained on all the rows.
        n_layers_: int
        n_iter_: array of shape (n_layers_,)
        validation_scores_: the smoothed held-out accuracy at each depth that was tried.
        converged_: bool, of `layers_`.
    """

    n_layers: Count = 40
    beta: NonNegative = 0.1
    random_state: Seed = None
    _: KW_ONLY
    n_folds: Annotated[int, Field(ge=2)] = 5
    n_iter_no_change: Count = 3
    min_width: Count = 512
    tol: Positive = 1e-2
    max_iter: Count = 1000
    class_weight: ClassWeight = None
    memory_gb: Positive | None = None
    device: DeviceName = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows with equal `groups`, such as one speaker's, are held out together."""
        X, labels, weights = examples = self._training_data(X, y, sample_weight)
        self._warn_if_saturated(X)
        seed = int(check_random_state(self.random_state).randint(2**31))
        self.wiring_ = self._wiring(X.shape[1], seed)
        folds = held_out_folds(labels, weights, groups, self.n_folds, seed)
        self.C_, self.validation_scores_ = self._one_of(len(folds))._search(examples, folds)
        self.n_layers_ = _best_depth(self.validation_scores_)
        layers = self._layers(examples, self.C_, self._first_layer(examples, self.C_))
        self.layers_ = [
            next(layers) for _ in progress.track("training layers", range(self.n_layers_))
        ]
        self.n_iter_ = np.array([layer.n_iter for layer in self.layers_])
        self.converged_ = all(layer.converged for layer in self.layers_)
        if not self.converged_:
            warn_unconverged(self)
        return self

    def _one_of(self, n_folds: int) -> Self:
        """The folds' stacks grow side by side, and share the memory."""
        share: Self = copy(self).set_params(memory_gb=self.memory_gb and self.memory_gb / n_folds)
        return share

    def _search(self, examples: Examples, folds: list[Ints]) -> tuple[float, list[float]]:
        """Return the best C for layer 1, and with it the held-out score at each depth."""
        X, labels, weights = examples
        held, all_held = [select_rows(X, fold, copy=False)[0] for fold in folds], np.hstack(folds)
        # A weight of zero holds a row out, and no rows are copied.
        kept = [(X, labels, weights * ~np.isin(np.arange(len(X)), fold)) for fold in folds]
        spread = some_rows(X).var(axis=0, dtype=float).sum() or 1
        start = float(_FIRST_C / (spread * weights[weights > 0].mean()))

        @cache
        def first_layers(C: float) -> list[LinearFit]:
            return [self._first_layer(own, C) for own in kept]

        def scores_by_depth(C: float) -> Iterator[float]:
            stages = [
                self._mean_scores(X_held, self._layers(own, C, first), self.n_layers)
                for X_held, own, first in zip(held, kept, first_layers(C), strict=True)
            ]
            for scores in zip(*stages, strict=True):
                yield smoothed_accuracy(np.vstack(scores), labels[all_held], weights[all_held])

        steps = climb_to_peak(lambda k: next(scores_by_depth(start * _C_STEP**k)), _MAX_C_STEPS)
        C = start * _C_STEP**steps
        return C, self._while_improving(scores_by_depth(C))

    def _while_improving(self, by_depth: Iterator[float]) -> list[float]:
        scores = []
        for _ in progress.track("choosing the depth", range(self.n_layers)):
            scores.append(next(by_depth))
            if len(scores) - _best_depth(scores) >= self.n_iter_no_change:
                break
        return scores

    def _first_layer(self, examples: Examples, C: float) -> LinearFit:
        return next(self._layers_above([], examples, C))

    def _layers(self, examples: Examples, C: float, first: LinearFit) -> Iterator[LinearFit]:
        """Yield `first`, whose C this is, and then without end the layers above it."""
        yield first
        yield from self._layers_above([first], examples, C * _UPPER_C / self.wiring_.copies)

    def _layers_above(
        self, known: list[LinearFit], examples: Examples, C: float
    ) -> Iterator[LinearFit]:
        solve = partial(solve_linear_svm, C=C, tol=self.tol, max_iter=self.max_iter)
        return train_layers(self._stacks(*examples), self.wiring_, solve, known)

    def _mean_scores(self, X: Rows, layers: Iterable[LinearFit], depth: int) -> Iterator[Floats]:
        """Yield the mean scores of the first 1, 2, ... layers."""
        totals = accumulate(scores() for scores in self._apply(X, layers, depth))
        return (total / count for count, total in enumerate(totals, start=1))

    def _scores(self, X: Any) -> Floats:
        means = self._mean_scores(self._rows_to_predict(X), self.layers_, self.n_layers_)
        return deque(means, maxlen=1).pop()

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        """The memory is for the greatest depth, and the work for a usual one."""
        n_held = n_held_out(self.n_folds, shape[0], n_groups=shape[0])
        footprint, layer, room = self._one_of(n_held)._budget(shape, n_classes)
        deepest = footprint.cost(layer, room)
        depth = min(self.n_layers, _USUAL_DEPTH)
        n_tried = _USUAL_C_TRIALS + min(self.n_layers, depth + self.n_iter_no_change) - 1
        n_fits = n_held * n_tried + depth
        return Cost(
            flops=n_fits * layer.flops,
            memory=n_held * (deepest.memory - layer.memory) + layer.memory,
            passes=n_fits * (layer.passes or 1),
            disk=n_held * deepest.disk,
        )


def _best_depth(scores: list[float]) -> int:
    """The least depth that scores about as well as any."""
    return int(np.argmax(np.array(scores) >= max(scores) - _LEAST_GAIN)) + 1
