"""A Random Recursive SVM that is widened, and then tuned through the whole stack."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
from pydantic import Field
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core import progress
from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, Fraction, NonNegative, Positive, Seed, check_params
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats, Ints
from r2mkl.models.calibration import ProbabilityClassifier
from r2mkl.models.cross_validation import hold_out
from r2mkl.models.labels import (
    ClassWeight,
    n_binary_problems,
    one_vs_all,
    weigh_classes,
)
from r2mkl.models.r2svm.classifier import R2SVMClassifier
from r2mkl.rows.repeats import split_groups
from r2mkl.rows.validation import FLOAT_TYPES
from r2mkl.solvers.r2svm.fine_tuning import MIN_STEPS, Regimen, tune_stack
from r2mkl.solvers.r2svm.wide_stack import WideStack, widen

CountOrZero: TypeAlias = Annotated[int, Field(ge=0)]

_FLOPS_PER_WEIGHT = 12  # six in the products of a row's step, and as long again for the rest
_FLOPS_PER_UPDATE = 200  # of a weight, as matrix-product work; with few rows it is nearly all
_BYTES_PER_WEIGHT = 40  # the weights, their averages, Adam's state and the gradient


@offers(cost=True)
@estimator_class()
class FineTunedR2SVMClassifier(ProbabilityClassifier, BaseEstimator):
    """An `R2SVMClassifier` whose weights and projections are then all trained together.

    The stack first gains units that leave its scores as they are. Stochastic descent then lowers
    the top layer's squared hinge loss. The features should be standardised, and fit in memory.

    Parameters
    ----------
    n_layers, beta, C
        Of the R2SVM that it starts from.
    n_epochs
        The passes over the rows. With 0 the scores are the R2SVM's.
    random_state
        Seeds the R2SVM, the added weights, the batches, the noise and the split.
    n_channels
        The outputs that each layer but the top gains beside its class scores.
    n_rectifiers
        The units max(0, z) that each layer but the first gains beside its sigmoids.
    learning_rate, weight_decay
        AdamW's.
    noise
        The standard deviation of the noise that is added to a row each time it is used.
    batch_size
        The rows of a step, but at most a 32nd of all.
    early_stopping
        Hold out some rows, and keep the weights of the epoch that does best there.
    validation_fraction
        The share of the rows that is held out.
    n_iter_no_change
        Stop once this many epochs in a row fail to raise their accuracy.
    class_weight
        "balanced", or a factor on the loss of each class's rows.

    Attributes
    ----------
    r2svm_
        The `R2SVMClassifier` that it started from, trained on class indices.
    stack_
        The tuned `WideStack`.
    n_epochs_
        The epochs behind `stack_`.
    validation_scores_
        With early stopping, the held-out accuracy after 0, 1, ... epochs.
    converged_
        Whether the R2SVM did. The epochs are a budget, and using it up is no fault.
    """

    n_layers: Count = 3
    beta: NonNegative = 0.1
    C: Positive = 0.02
    n_epochs: CountOrZero = 20
    random_state: Seed = None
    _: KW_ONLY
    n_channels: CountOrZero = 96
    n_rectifiers: CountOrZero = 400
    learning_rate: Positive = 3e-3
    weight_decay: NonNegative = 0.5
    noise: NonNegative = 0.1
    batch_size: Count = 256
    early_stopping: bool = False
    validation_fraction: Fraction = 0.1
    n_iter_no_change: Count = 5
    class_weight: ClassWeight = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Train on `X` (samples, features) and `y` (samples,), weighing rows by `sample_weight`."""
        check_params(self)
        X, y = validate_data(self, X, y, dtype=np.float32, order="C")
        self.classes_, labels, weights = weigh_classes(y, self.class_weight, sample_weight)
        seed = int(check_random_state(self.random_state).randint(2**31))
        kept, held = self._split(X, labels, weights, groups, seed)
        X_kept = X if len(kept) == len(X) else X[kept]
        self.r2svm_ = self._r2svm(seed).fit(X_kept, labels[kept], weights[kept])

        def held_out_accuracy(stack: WideStack) -> float:
            correct = self._labels(stack.scores(X[held])) == self.classes_[labels[held]]
            return float(np.average(correct, weights=weights[held]))

        try:
            with thread_team(), np.errstate(over="raise", invalid="raise"):
                stacks = self._stacks(X_kept, labels[kept], weights[kept], seed)
                self._keep_best(stacks, held_out_accuracy)
        except FloatingPointError:
            raise InputError(
                "fine-tuning overflowed; standardise the features, or lower learning_rate"
            ) from None
        self._calibrate(X, y, sample_weight, groups)
        return self

    @property
    def converged_(self) -> bool:
        return self.r2svm_.converged_

    def _r2svm(self, seed: int) -> R2SVMClassifier:
        return R2SVMClassifier(self.n_layers, self.beta, self.C, random_state=seed)

    def _split(
        self, X: Floats, labels: Ints, weights: Floats, groups: Any, seed: int
    ) -> tuple[Ints, Ints]:
        """Return the rows to train on and those to hold out; neither has any of weight zero."""
        if not self.early_stopping:
            return np.flatnonzero(weights), np.arange(0)
        groups = split_groups(X, groups)
        kept, held = hold_out(labels, weights, groups, self.validation_fraction, seed)
        if len(np.unique(labels[kept])) < len(self.classes_):
            raise InputError("validation_fraction holds out every row of a class; lower it")
        return kept, held

    def _stacks(self, X: Floats, labels: Ints, weights: Floats, seed: int) -> Iterator[WideStack]:
        """Yield the stack after 0, 1, ..., `n_epochs` epochs."""
        r2svm, rng = self.r2svm_, np.random.default_rng(seed)
        start = widen(r2svm.layers_, r2svm.wiring_, self.n_channels, self.n_rectifiers, rng)
        yield start
        signs = one_vs_all(labels, len(self.classes_), np.float32).T
        shares = (weights / weights.mean()).astype(np.float32)
        regimen = Regimen(self.learning_rate, self.weight_decay, self.noise, self.batch_size)
        tuned = tune_stack(start, X, signs, shares, regimen, rng)
        for _ in progress.track("fine-tuning", range(self.n_epochs)):
            yield next(tuned)

    def _keep_best(self, stacks: Iterator[WideStack], score: Callable[[WideStack], float]) -> None:
        """Keep the last, or with early stopping the last of those that score highest."""
        scores: list[float] = []
        for epoch, stack in enumerate(stacks):
            if self.early_stopping:
                scores.append(score(stack))
            if not scores or scores[-1] == max(scores):
                self.stack_, self.n_epochs_ = stack, epoch
            if scores and epoch - np.argmax(scores) >= self.n_iter_no_change:
                break
        self.validation_scores_ = scores

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.stack_.scores(validate_data(self, X, dtype=FLOAT_TYPES, order="C", reset=False))

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        (n_rows, width), r2svm = shape, self._r2svm(seed=0)
        n_outputs, n_upper = n_binary_problems(n_classes) + self.n_channels, self.n_layers - 1
        n_units = max(width, r2svm.min_width) + self.n_rectifiers
        n_weights = n_outputs * (width + n_units * n_upper * (n_upper + 3) / 2)
        n_steps = max(min(n_rows, MIN_STEPS), n_rows / self.batch_size)
        per_weight = _FLOPS_PER_WEIGHT * n_rows + _FLOPS_PER_UPDATE * n_steps
        flops = per_weight * n_weights * self.n_epochs
        memory = _BYTES_PER_WEIGHT * n_weights + 4.0 * n_rows * width * self.early_stopping
        start = r2svm.estimate_cost(shape, n_classes)
        return Cost(start.flops + flops, start.memory + memory)
