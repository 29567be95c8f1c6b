"""A Random Recursive SVM that tunes itself, and goes no deeper than held-out rows support."""

from collections import deque
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import KW_ONLY
from functools import cache, partial
from itertools import accumulate
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field
from sklearn.utils import check_random_state

from r2mkl.core import progress
from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, NonNegative, Positive, Seed
from r2mkl.core.types import Floats, Ints
from r2mkl.models.convergence import warn_unconverged
from r2mkl.models.cross_validation import (
    climb_to_peak,
    held_out_folds,
    n_held_out,
    smoothed_accuracy,
    warn_of_small_classes,
)
from r2mkl.models.labels import ClassWeight
from r2mkl.models.linear_base import Examples, some_rows
from r2mkl.models.r2svm.base import RecursiveClassifier, select_rows
from r2mkl.rows.devices import DeviceName
from r2mkl.rows.lazy import Rows
from r2mkl.rows.repeats import split_groups
from r2mkl.solvers.linear_svm.conjugate_gradient import LinearFit, solve_linear_svm
from r2mkl.solvers.r2svm.recursive import train_layers

# Where the searches for C start.
_FIRST_C = 2.0  # over the sum of the columns' variances
_UPPER_C = 20.0  # times layer 1's, since the sigmoid leaves about a 20th of a unit variance

_C_STEP, _MAX_POWER = 3.0, 5
_UPPER_SLACK = 0.005  # of accuracy; layer 2 alone leans to a larger C than suits a deep stack
_LEAST_GAIN = 0.001  # of accuracy, that is worth more layers
_USUAL_DEPTH, _USUAL_C_TRIALS = 4, 6


@estimator_class()
class R2SVMClassifierCV(RecursiveClassifier):
    """A tuned linear SVM, averaged with as many R2SVM layers as help on held-out rows.

    Cross-validation chooses layer 1's C, then one C for the layers above, and then the depth, which
    may be 1. The scores are the mean of all layers'. The features should be standardised.

    Parameters
    ----------
    n_layers
        The greatest depth.
    random_state
        Seeds the projections and the folds.
    n_folds
        The parts that the rows are dealt into. Only as many are held out as it takes to score 5,000
        rows and 20 groups.
    n_iter_no_change
        Stop once this many layers in a row fail to raise the held-out score.
    beta, min_width, tol, max_iter, class_weight, memory_gb, device
        As for `R2SVMClassifier`.

    Attributes
    ----------
    C_, upper_C_
        The C of layer 1, and of those above it.
    layers_
        List of `LinearFit`, trained on all the rows.
    n_layers_
        The depth chosen.
    n_iter_
        Array of shape (n_layers_,).
    validation_scores_
        The smoothed held-out accuracy at each depth that was tried.
    converged_
        Whether all of `layers_` reached `tol`.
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
        groups = split_groups(X, groups)
        folds = held_out_folds(labels, weights, groups, self.n_folds, seed)
        if not folds:
            raise InputError(
                "nothing can be held out, as each class is one row or one group; add rows, or use "
                "R2SVMClassifier"
            )
        warn_of_small_classes(labels, weights, groups, self.n_folds)
        self._tune(examples, folds)
        first = next(self._layers_above([], examples, self.C_))
        layers = self._layers_from([first], examples, self.upper_C_)
        self.layers_ = [
            next(layers) for _ in progress.track("training layers", range(self.n_layers_))
        ]
        self.n_iter_ = np.array([layer.n_iter for layer in self.layers_])
        self.converged_ = all(layer.converged for layer in self.layers_)
        if not self.converged_:
            warn_unconverged(self)
        self._calibrate(X, y, sample_weight, groups)
        return self

    def _tune(self, examples: Examples, folds: list[Ints]) -> None:
        X, _, weights = examples
        trial = _Trial(self._one_of(len(folds)), examples, folds)
        spread = some_rows(X).var(axis=0, dtype=float).sum() or 1
        unit = float(_FIRST_C / (spread * weights[weights > 0].mean()))
        power = trial.add_layer(unit, start=0, slack=0)
        self.C_ = unit * _C_STEP**power
        unit *= _UPPER_C / self.wiring_.copies
        if self.n_layers > 1:
            power = trial.add_layer(unit, start=power, slack=_UPPER_SLACK)
        self.upper_C_ = unit * _C_STEP**power
        by_depth, scores = trial.scores_by_depth(self.upper_C_), []
        for _ in progress.track("choosing the depth", range(self.n_layers)):
            scores.append(next(by_depth))
            if len(scores) - _best_depth(scores) >= self.n_iter_no_change:
                break
        self.validation_scores_, self.n_layers_ = scores, _best_depth(scores)

    def _one_of(self, n_folds: int) -> Self:
        """The folds' stacks grow side by side, and share the memory."""
        share: Self = copy(self).set_params(memory_gb=self.memory_gb and self.memory_gb / n_folds)
        return share

    def _layers_from(
        self, known: list[LinearFit], examples: Examples, C: float
    ) -> Iterator[LinearFit]:
        """Yield the `known` layers, and then without end those above them."""
        yield from known
        yield from self._layers_above(known, examples, C)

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


class _Trial:
    """A stack for each held-out fold, trained on the other rows."""

    def __init__(self, model: R2SVMClassifierCV, examples: Examples, folds: list[Ints]) -> None:
        (X, labels, weights), self._model, held = examples, model, np.hstack(folds)
        # A weight of zero holds a row out, and no rows are copied.
        self._kept = [(X, labels, weights * ~np.isin(np.arange(len(X)), fold)) for fold in folds]
        self._held = [select_rows(X, fold, copy=False)[0] for fold in folds]
        self._score = partial(smoothed_accuracy, labels=labels[held], weights=weights[held])
        self._stacks: list[list[LinearFit]] = [[] for _ in folds]

    def add_layer(self, unit: float, start: int, slack: float) -> int:
        """Put a layer on every stack, with the best C = unit * 3^power; return that power."""

        @cache
        def grown(power: int) -> list[list[LinearFit]]:
            return [
                [*stack, next(self._model._layers_above(stack, kept, unit * _C_STEP**power))]
                for stack, kept in zip(self._stacks, self._kept, strict=True)
            ]

        best = climb_to_peak(lambda k: [*self._scores(grown(k))][-1], start, _MAX_POWER, slack)
        self._stacks = grown(best)
        return best

    def scores_by_depth(self, C: float) -> Iterator[float]:
        """Yield the score at depth 1, 2, ... without end; layers that are lacking get `C`."""
        return self._scores(map(partial(self._model._layers_from, C=C), self._stacks, self._kept))

    def _scores(self, stacks: Iterable[Iterable[LinearFit]]) -> Iterator[float]:
        means = map(
            partial(self._model._mean_scores, depth=self._model.n_layers), self._held, stacks
        )
        return (self._score(np.vstack(scores)) for scores in zip(*means, strict=True))


def _best_depth(scores: list[float]) -> int:
    """The least depth that scores about as well as any."""
    return int(np.argmax(np.array(scores) >= max(scores) - _LEAST_GAIN)) + 1
