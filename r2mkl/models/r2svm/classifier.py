"""The Random Recursive SVM (Vinyals, Jia, Deng and Darrell 2012)."""

from collections import deque
from collections.abc import Iterator
from dataclasses import KW_ONLY, replace
from functools import partial
from math import prod
from operator import itemgetter
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from r2mkl.core import progress
from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.memory import memory_budget
from r2mkl.core.parameters import Count, Fraction, NonNegative, Positive, Seed
from r2mkl.core.types import Floats, Ints
from r2mkl.models.convergence import warn_unconverged
from r2mkl.models.cross_validation import hold_out
from r2mkl.models.labels import ClassWeight
from r2mkl.models.r2svm.base import RecursiveClassifier, select_rows
from r2mkl.models.r2svm.checkpoint import Checkpoint
from r2mkl.models.staged import StagedClassifier, timed
from r2mkl.rows.devices import DeviceName
from r2mkl.rows.lazy import Rows
from r2mkl.rows.repeats import split_groups
from r2mkl.solvers.linear_svm.conjugate_gradient import LinearFit, Loss, solve_linear_svm
from r2mkl.solvers.r2svm.recursive import train_layers
from r2mkl.solvers.r2svm.stacking import Projection

_COPY_SHARE = 0.2  # of the memory budget


@offers(checkpoint=True)
@estimator_class()
class R2SVMClassifier(StagedClassifier, RecursiveClassifier):
    """A stack of linear SVMs, each of which sees the input moved by the scores of those below.

    Layer 1 is a `LinearSVMClassifier` on the rows d, which should be standardised. With o_l the
    scores of layer l, the next layer's input is sigmoid(d + beta W [o_1; ...; o_l]). `X` may be
    memory-mapped, or a Dask array, whose rows stay on their workers.

    Parameters
    ----------
    n_layers
        The number of SVMs.
    beta
        How far the scores move the input.
    C, tol, max_iter, class_weight, loss
        As for `LinearSVMClassifier`, in every layer.
    projection
        "random" draws W from N(0, 1). "deterministic" uses each class's own weights, theta /
        |theta|^2. "concatenate" appends the scores to d, with no sigmoid.
    random_state
        Seeds the projections and the early-stopping split.
    keep_projections
        Draw one W for each layer's scores and keep it, instead of a whole new W for each layer.
        Time is then linear in depth, for one more array the size of the input.
    min_width
        Above layer 1, narrower input is repeated r times to reach this width, and a random W is
        drawn from N(0, r), since a few sigmoids cannot bend a boundary.
    early_stopping
        Hold out `validation_fraction` of the rows, stop once `n_iter_no_change` layers in a row
        fail to raise their accuracy, and keep the layers up to the best.
    memory_gb
        The memory that it may take beside `X`; by default half of what is free. What does not fit
        goes to a scratch file or is computed again, to the same `tol`.
    checkpoint
        A folder in which each layer is saved. A fit with the same rows, settings and `random_state`
        goes on from the layers that it finds there.
    device
        As for `LinearSVMClassifier`. Inputs and scores stay there between layers.

    Attributes
    ----------
    layers_
        List of `LinearFit`, with `coef`, `intercept`, `n_iter` and `converged`.
    n_layers_
        Int
    n_iter_
        Array of shape (n_layers_,)
    validation_scores_
        With early stopping, the held-out accuracy of each layer trained.
    converged_
        Bool
    """

    n_layers: Count = 10
    beta: NonNegative = 0.1
    C: Positive = 1.0
    projection: Projection = "random"
    random_state: Seed = None
    _: KW_ONLY
    keep_projections: bool = False
    min_width: Count = 64
    early_stopping: bool = False
    validation_fraction: Fraction = 0.1
    n_iter_no_change: Count = 5
    tol: Positive = 1e-4
    max_iter: Count = 1000
    class_weight: ClassWeight = None
    loss: Loss = "squared_hinge"
    memory_gb: Positive | None = None
    checkpoint: str | Path | None = None
    device: DeviceName = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        X, labels, weights = self._training_data(X, y, sample_weight)
        self._warn_if_saturated(X)
        if self.checkpoint is not None and self.random_state is None:
            raise InputError("a checkpoint needs a random_state, or no later fit could use it")
        seed = int(check_random_state(self.random_state).randint(2**31))
        self.wiring_ = self._wiring(X.shape[1], seed)
        self.layers_: list[LinearFit] = []
        self.layer_seconds_: list[float] = []
        self.validation_scores_: list[float] = []
        if self.early_stopping:
            self._grow_while_improving(X, labels, weights, split_groups(X, groups))
        else:
            deque(self._grow(X, labels, weights), maxlen=0)
        self.n_layers_ = self._depth_within(self.n_layers)
        del self.layers_[self.n_layers_ :]
        self.n_iter_ = np.array([layer.n_iter for layer in self.layers_])
        self.converged_ = self._converged_up_to(self.n_layers_)
        if not self.converged_:
            warn_unconverged(self)
        self._calibrate(X, y, sample_weight, groups)
        return self

    def _grow(self, X: Rows, labels: Ints, weights: Floats) -> Iterator[LinearFit]:
        """Add a layer to `layers_` each time that one is asked for."""
        blocks = self._stacks(X, labels, weights)
        solve = partial(
            solve_linear_svm, C=self.C, tol=self.tol, max_iter=self.max_iter, loss=self.loss
        )
        train = partial(train_layers, blocks, self.wiring_, solve)
        if self.checkpoint is None:
            layers = timed(train([]))
        else:
            rows, settings = blocks.map(itemgetter(0)), (self.wiring_, solve.keywords)
            layers = Checkpoint(Path(self.checkpoint), rows, settings).resume(train)
        for _ in progress.track("training layers", range(self.n_layers)):
            layer, seconds = next(layers)
            self.layers_.append(layer)
            self.layer_seconds_.append(seconds)
            yield layer

    def _grow_while_improving(
        self, X: Rows, labels: Ints, weights: Floats, groups: Ints | None
    ) -> None:
        kept, held = hold_out(labels, weights, groups, self.validation_fraction, self.wiring_.seed)
        select = partial(select_rows, X, copy=self._copies_to_split(X.shape))
        (X_kept, kept), (X_held, held) = select(kept), select(held)
        layers = self._grow(X_kept, labels[kept], weights[kept])
        for scores in self._apply(X_held, layers, self.n_layers):
            correct = self._labels(scores()) == self.classes_[labels[held]]
            self.validation_scores_.append(float(np.average(correct, weights=weights[held])))
            if len(self.layers_) - self._depth_within(self.n_layers) >= self.n_iter_no_change:
                break

    def _copies_to_split(self, shape: tuple[int, ...]) -> bool:
        """Early stopping gathers its rows on every pass, unless a copy is small for the budget."""
        return self.early_stopping and 4 * prod(shape) < _COPY_SHARE * memory_budget(self.memory_gb)

    def _depth_within(self, n_layers: int) -> int:
        scores = self.validation_scores_[:n_layers]
        return int(np.argmax(scores)) + 1 if scores else n_layers

    def _converged_up_to(self, depth: int) -> bool:
        return all(layer.converged for layer in self.layers_[:depth])

    def _scores(self, X: Any) -> Floats:
        stages = self._apply(self._rows_to_predict(X), self.layers_, self.n_layers_)
        return deque(stages, maxlen=1).pop()()

    def _staged_scores(self, X: Any) -> Iterator[Floats]:
        stages = self._apply(self._rows_to_predict(X), self.layers_, self.n_layers_)
        return (scores() for scores in stages)

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        footprint, layer, room = self._budget(shape, n_classes)
        cost = footprint.cost(layer, room)
        return replace(cost, memory=cost.memory + 4.0 * prod(shape) * self._copies_to_split(shape))
