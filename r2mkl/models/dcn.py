"""The Deep Convex Network (Deng and Yu 2011)."""

from collections.abc import Iterator
from dataclasses import KW_ONLY
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core import progress
from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, Positive, Seed, check_params
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats, Ints
from r2mkl.models.labels import weigh_classes
from r2mkl.models.staged import StagedClassifier, timed
from r2mkl.rows.cutting import matmul
from r2mkl.rows.validation import FLOAT_TYPES
from r2mkl.solvers.dcn.stack import (
    Init,
    Network,
    Schedule,
    Tuning,
    apply_networks,
    grow_networks,
    growth_cost,
)
from r2mkl.solvers.spectrum import has_small_span, orthonormal_basis

_DECAY_PER_FEATURE = 0.02


@offers(cost=True)
@estimator_class()
class DCNClassifier(StagedClassifier, BaseEstimator):
    """A stack of one-hidden-layer modules, each fed the input and the outputs of all those below.

    A module computes H U, where H = sigmoid(input W), and with one-hot targets T it minimises
    |H U - T|^2 + ridge |U|^2 + weight_decay |W|^2. The best U for any W is a ridge regression.
    The features should be standardised. Training reads C-ordered float32 input in place, and a
    float32 copy of any other.

    Parameters
    ----------
    n_layers
        The number of modules.
    n_hidden
        The number of sigmoids in each.
    tuning
        "none" leaves W as it starts. "module" tunes each module's W as it is added. "joint" does so
        too, and then tunes all modules so far for the error of the top one.
    ridge
        The penalty on U.
    weight_decay
        The penalty on W; "auto" is 0.02 times the number of features.
    random_state
        Seeds the starting weights and the preconditioner's sample of rows.
    n_steps
        The L-BFGS steps of each tuning. This is a budget, and using it up is no fault.
    init
        Whether the bottom W starts "random" or from an "rbm". A higher module starts from the W
        below it.
    init_scale
        The standard deviation of input W at a random start.
    rbm_epochs
        The RBM's passes over the rows.

    Attributes
    ----------
    networks_
        For each depth, the list of its `Module`s, which have `lower` and `upper`.
    basis_
        For few wide rows, an array of shape (n_features, rank) that spans them; the modules then
        see X @ basis_. Otherwise None.
    layer_seconds_
        List, the time that each depth added.
    """

    n_layers: Count = 3
    n_hidden: Count = 128
    tuning: Tuning = "module"
    ridge: Positive = 5.0
    weight_decay: Positive | Literal["auto"] = "auto"
    random_state: Seed = None
    _: KW_ONLY
    n_steps: Count = 20
    init: Init = "random"
    init_scale: Positive = 1.0
    rbm_epochs: Count = 10

    @thread_team()
    def fit(self, X: Any, y: Any) -> Self:
        """Train on `X` (samples, features) and `y` (samples,)."""
        check_params(self)
        X, y = validate_data(self, X, y, dtype=FLOAT_TYPES, order="C")
        self.classes_, labels, _ = weigh_classes(y, class_weight=None, sample_weight=None)
        if max(X.max(), -X.min()) > np.sqrt(np.finfo(np.float32).max):
            raise InputError("a value's square is too large for float32; standardise the features")
        networks = timed(self._grow(X.astype(np.float32, copy=False), labels))
        self.networks_: list[Network] = []
        self.layer_seconds_ = []
        for _ in progress.track("training modules", range(self.n_layers)):
            network, seconds = next(networks)
            self.networks_.append(network)
            self.layer_seconds_.append(seconds)
        return self

    def _grow(self, X: Floats, labels: Ints) -> Iterator[Network]:
        schedule, rng = self._schedule(X.shape[1]), check_random_state(self.random_state)
        # Weights across the span of the rows change no training output, so their optimum is zero.
        self.basis_ = orthonormal_basis(X).astype(np.float32) if has_small_span(*X.shape) else None
        yield from grow_networks(self._in_basis(X), labels, schedule, rng)

    def _schedule(self, n_features: int) -> Schedule:
        decay = self.weight_decay
        return Schedule(
            n_hidden=self.n_hidden,
            tuning=self.tuning,
            ridge=self.ridge,
            weight_decay=_DECAY_PER_FEATURE * n_features if decay == "auto" else decay,
            n_steps=self.n_steps,
            init=self.init,
            init_scale=self.init_scale,
            rbm_epochs=self.rbm_epochs,
        )

    def _in_basis(self, X: Floats) -> Floats:
        return X if self.basis_ is None else matmul(X, self.basis_.astype(X.dtype, copy=False))

    def _scores(self, X: Any) -> Floats:
        return next(self._staged_scores(X, stages=slice(-1, None)))

    def _staged_scores(self, X: Any, stages: slice = slice(None)) -> Iterator[Floats]:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=FLOAT_TYPES, order="C", reset=False)
        outputs = apply_networks(self._in_basis(X), self.networks_[stages])
        return map(np.diff, outputs) if len(self.classes_) == 2 else outputs

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        (n_rows, width), schedule = shape, self._schedule(shape[1])
        if not has_small_span(n_rows, width):
            return growth_cost(n_rows, width, n_classes, self.n_layers, schedule)
        growth = growth_cost(n_rows, n_rows, n_classes, self.n_layers, schedule)
        return Cost(growth.flops + 10.0 * n_rows**2 * width, growth.memory + 24.0 * n_rows * width)
