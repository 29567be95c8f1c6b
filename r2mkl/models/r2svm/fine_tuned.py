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
    predicted_indices,
    weigh_classes,
)
from r2mkl.models.linear_base import checked_moments
from r2mkl.models.r2svm.classifier import R2SVMClassifier
from r2mkl.models.units import UnitScaling
from r2mkl.rows.cutting import zipped_blocks
from r2mkl.rows.lazy import mapped, read
from r2mkl.rows.repeats import split_groups
from r2mkl.rows.validation import FLOAT_TYPES, checked_rows, refuse_list_of_matrices
from r2mkl.solvers.r2svm.fine_tuning import MIN_STEPS, OptimizerSettings, tune_stack
from r2mkl.solvers.r2svm.wide_stack import WideStack, widen

CountOrZero: TypeAlias = Annotated[int, Field(ge=0)]

_FLOPS_PER_WEIGHT = 12  # six in the products of a row's step, and as long again for the rest
_FLOPS_PER_UPDATE = 200  # of a weight, as matrix-product work; with few rows it is nearly all
_BYTES_PER_WEIGHT = 40  # the weights, their averages, Adam's state and the gradient


@offers(cost=True)
@estimator_class()
class FineTunedR2SVMClassifier(ProbabilityClassifier, BaseEstimator):
    """An `R2SVMClassifier` that is widened, and whose weights are then all trained together.

    The stack first gains units that leave its scores as they are. AdamW then lowers the squared
    hinge loss of the top layer's scores. With the added outputs in each o_l, the network is ::

        o_1 = A_1 d + a_1
        z_l = d + W_l [o_1; ...; o_l] + b_l        d is repeated to the width of z
        o_(l+1) = A_(l+1) h(z_l) + a_(l+1)         h is the sigmoid, or max(0, z) on an added unit

    The rows must be dense and fit in memory. They are rescaled as for `R2SVMClassifier`.

    Parameters
    ----------
    n_layers : int
        The depth. Work grows with its square.
    beta : float
        How far the scores move the input in the R2SVM that it starts from.
    C : float
        The weight of the loss in that R2SVM, on the rescaled rows.
    n_epochs : int
        The passes over the rows. With 0 the scores are the R2SVM's.
    random_state : int or RandomState
        Seeds the R2SVM, the added weights, the batches, the noise and the split.
    n_channels : int
        The outputs that each layer but the top gains beside its class scores.
    n_rectifiers : int
        The units max(0, z) that each layer but the first gains beside its sigmoids.
    learning_rate : float
        AdamW's rate, which is reached during the first epoch and then stays.
    weight_decay : float
        Each step divides the weights, but not the biases, by 1 + rate * decay. A stack that is not
        widened needs far less, such as 0.02.
    noise : float
        The standard deviation of the uniform noise that is added to a row each time it is used.
    batch_size : int
        The rows of a step, but at most a 32nd of all.
    early_stopping : bool
        Hold out some rows, and keep the weights of the epoch that does best there, which may be
        the start.
    validation_fraction : float
        The share of the rows, or of the groups, that is held out.
    n_iter_no_change : int
        Stop once this many epochs in a row fail to raise the held-out accuracy.
    class_weight : "balanced" or dict
        A factor on the loss of each class's rows.

    Attributes
    ----------
    r2svm_ : R2SVMClassifier
        What it started from, trained on the rescaled rows and on class indices.
    scaling_ : UnitScaling or None
        What is done to columns that are far from standardised, or constant.
    stack_ : WideStack
        The tuned network.
    n_epochs_ : int
        The epochs behind `stack_`.
    validation_scores_ : list of float
        With early stopping, the held-out accuracy after 0, 1, ... epochs.
    converged_ : bool
        Whether the R2SVM did. The epochs are a budget, and using it up is no fault.

    Notes
    -----
    The model is a running average of the weights, in which step t counts as t^3. That does the
    work of a falling rate, and lets any epoch be the last. The first layer's gradient and Adam's
    step are each multiplied by ``(S + 0.01 I)^(-1/4)``, where S is the covariance of the columns.
    The lower layers no longer classify by themselves, so there is no `staged_predict`. The steps
    use one thread.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from r2mkl import FineTunedR2SVMClassifier
    >>> X, y = make_moons(200, noise=0.1, random_state=0)
    >>> FineTunedR2SVMClassifier(n_epochs=5, random_state=0).fit(X, y).score(X, y) > 0.95
    True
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
        """Train on `X` of shape (n_samples, n_features) and `y` of shape (n_samples,).

        `sample_weight` multiplies each row's loss. Wherever rows are held out, those of equal
        `groups` stay together, as repeated rows do.
        """
        check_params(self)
        refuse_list_of_matrices(X)
        X, y = validate_data(self, X, y, dtype=FLOAT_TYPES, order="C")
        self.classes_, labels, weights = weigh_classes(y, self.class_weight, sample_weight)
        self.scaling_ = UnitScaling.of(checked_moments(zipped_blocks(X, labels, weights)))
        self._train(self._scaled(X, np.float32), labels, weights, groups)
        self._calibrate(X, y, sample_weight, groups)
        return self

    def _scaled(self, X: Floats, dtype: Any) -> Floats:
        if self.scaling_ is None:
            return X.astype(dtype, copy=False)
        return read(mapped(self.scaling_, X, X.shape[1], dtype))

    def _train(self, X: Floats, labels: Ints, weights: Floats, groups: Any) -> None:
        seed = int(check_random_state(self.random_state).randint(2**31))
        kept, held = self._split(X, labels, weights, groups, seed)
        X_kept = X if len(kept) == len(X) else X[kept]
        self.r2svm_ = self._r2svm(seed).fit(X_kept, labels[kept], weights[kept])

        def held_out_accuracy(stack: WideStack) -> float:
            correct = predicted_indices(stack.scores(X[held])) == labels[held]
            return float(np.average(correct, weights=weights[held]))

        try:
            with thread_team(), np.errstate(over="raise", invalid="raise"):
                stacks = self._stacks(X_kept, labels[kept], weights[kept], seed)
                self._keep_best(stacks, held_out_accuracy)
        except FloatingPointError:
            raise InputError("fine-tuning overflowed; lower learning_rate") from None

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
        settings = OptimizerSettings(
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay,
            noise=self.noise,
            batch_size=self.batch_size,
        )
        tuned = tune_stack(start, X, signs, shares, settings, rng)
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
        X = read(checked_rows(self, X, reset=False))
        return self.stack_.scores(self._scaled(X, X.dtype))

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        """Return what `fit` takes on an `X` of this shape."""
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
