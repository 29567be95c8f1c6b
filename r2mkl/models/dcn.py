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
from r2mkl.models.calibration import ProbabilityClassifier
from r2mkl.models.labels import weigh_classes
from r2mkl.models.staged import StagedClassifier, timed
from r2mkl.rows.cutting import matmul, row_blocks
from r2mkl.rows.lazy import Rows, computed
from r2mkl.rows.rescaling import ColumnRescaling
from r2mkl.rows.validation import FLOAT_TYPES, refuse_list_of_matrices
from r2mkl.solvers.dcn.stack import (
    Init,
    Network,
    TrainingSettings,
    Tuning,
    apply_networks,
    grow_networks,
    growth_cost,
)
from r2mkl.solvers.spectrum import has_small_span, orthonormal_basis

_DECAY_PER_FEATURE = 0.02


@offers(cost=True)
@estimator_class()
class DCNClassifier(StagedClassifier, ProbabilityClassifier, BaseEstimator):
    """The Deep Convex Network, also called the Deep Stacking Network.

    It is a stack of modules with one hidden layer each. Module l reads the row x and the outputs o
    of all modules below it, and the top module's largest output names the class::

        H = sigmoid([x, o_1, ..., o_(l-1)] W),    o_l = H U

    With one-hot targets T, each module minimises::

        E = |H U - T|^2 + ridge |U|^2 + weight_decay |W|^2

    Both layers have a bias, which is not penalised. For any W the best U is a ridge regression, and
    it is solved again at every W.

    Parameters
    ----------
    n_layers : int
        The number of modules. Stage l of `staged_predict` is exactly a fit with ``n_layers=l``, so
        tuning this costs one training.
    n_hidden : int
        The number of sigmoids in each module. It should exceed the number of classes.
    tuning : {"none", "module", "joint"}
        What happens when a module is added.

        - "none" leaves its W as it starts, which needs a much larger `n_hidden`.
        - "module" tunes its W, while the modules below are frozen.
        - "joint" does that too, and then tunes every W and U so far, for the top module's error
          plus all penalties. Its time and its model's size grow with the square of the depth.
    ridge : float
        The penalty on U.
    weight_decay : float, "scale" or "auto"
        The penalty on W. "auto" is 0.02 times the number of features. "scale" is the same on
        columns that are standardised first, and so suits any units. A number and "auto" apply to
        the columns as they are.
    random_state : int, RandomState or None
        The seed for the starting weights and for the preconditioner's sample of rows.
    n_steps : int
        The L-BFGS steps of each tuning. This is a budget, so using it up gives no warning.
    init : {"random", "rbm"}
        Whether the bottom W starts at random or from a restricted Boltzmann machine. A higher
        module starts from the W below it, with standard normal rows for the new outputs.
    init_scale : float
        The standard deviation of ``x W`` at a random start. 0.1 suits thousands of features.
    rbm_epochs : int
        The RBM's passes over the rows.

    Attributes
    ----------
    networks_ : list of list of Module
        For each depth, its modules. Each has W as `lower` and U as `upper`, with the bias in row 0.
    rescaling_ : ColumnRescaling
        The `shifts` and `scales` that the columns get first. A constant column is ignored.
    basis_ : ndarray of shape (n_features, rank) or None
        For up to 1,024 rows that are fewer than their columns, a basis of their span, in which the
        modules then work. The optimum lies there, and a step costs the same at any width.
    layer_seconds_ : list of float
        The time that each depth added.

    Notes
    -----
    The modules, their wiring, the closed-form U and the RBM start are the authors'. This library
    chose both penalties, all default sizes, the random start, the start of higher modules, and the
    whole of "joint", for which the R2SVM paper gives no recipe. It also chose L-BFGS,
    preconditioned by the covariance of a sample of each matrix's inputs.

    The RBM has Gaussian visible units. It learns on one thread by one-step contrastive divergence,
    in batches of 128 rows with momentum 0.9 and a rate of ``min(0.005, 1 / n_hidden)``.

    For n rows, d inputs, h sigmoids and c classes, a step takes about
    ``n (6 d h + 6 h c + (h + c)^2)`` float32 operations. Training reads C-ordered float32 input in
    place, and a float32 copy of any other. Beside that it holds ``4 n c`` bytes for each module
    under the top. The number of threads changes no result.

    References
    ----------
    Deng and Yu, "Deep Convex Net: A Scalable Architecture for Speech Pattern Classification",
    Interspeech 2011.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from r2mkl import DCNClassifier
    >>> X, y = make_moons(200, noise=0.1, random_state=0)
    >>> model = DCNClassifier(n_layers=2, n_hidden=32, ridge=0.5, random_state=0).fit(X, y)
    >>> [bool((labels == y).mean() > 0.95) for labels in model.staged_predict(X)]
    [True, True]
    """

    n_layers: Count = 3
    n_hidden: Count = 128
    tuning: Tuning = "module"
    ridge: Positive = 5.0
    weight_decay: Positive | Literal["scale", "auto"] = "scale"
    random_state: Seed = None
    _: KW_ONLY
    n_steps: Count = 20
    init: Init = "random"
    init_scale: Positive = 1.0
    rbm_epochs: Count = 10

    @thread_team()
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Train on `X` of shape (n_samples, n_features) and labels `y` of shape (n_samples,).

        `groups` are the rows that the folds of `probability` keep together.
        """
        check_params(self)
        refuse_list_of_matrices(X)
        X, y = validate_data(self, X, y, dtype=FLOAT_TYPES, order="C")
        self.classes_, labels, _ = weigh_classes(y, class_weight=None, sample_weight=None)
        networks = timed(self._grow(self._training_rows(X), labels))
        self.networks_: list[Network] = []
        self.layer_seconds_ = []
        for _ in progress.track("training modules", range(self.n_layers)):
            network, seconds = next(networks)
            self.networks_.append(network)
            self.layer_seconds_.append(seconds)
        self._calibrate(X, y, groups=groups)
        return self

    def _training_rows(self, X: Floats) -> Rows:
        """Set `rescaling_`, and return the rescaled rows in float32, copying no float32 input."""
        if self.weight_decay == "scale":
            self.rescaling_ = ColumnRescaling.standardizing(X)
        elif max(X.max(), -X.min()) <= np.sqrt(np.finfo(np.float32).max):
            self.rescaling_ = ColumnRescaling.keeping_units(X)
        else:
            raise InputError(
                "a value's square is too large for float32; standardise the features, or leave "
                "weight_decay unset"
            )
        return self._rescaled(X) if X.dtype == np.float32 else self.rescaling_(X, np.float32)

    def _rescaled(self, X: Floats) -> Rows:
        if self.rescaling_.is_identity:
            return X
        return computed(self.rescaling_, X, width=X.shape[1], dtype=X.dtype)

    def _grow(self, X: Rows, labels: Ints) -> Iterator[Network]:
        settings, rng = self._settings(X.shape[1]), check_random_state(self.random_state)
        # Weights across the span of the rows change no training output, so their optimum is zero.
        is_wide = has_small_span(*X.shape)
        self.basis_ = orthonormal_basis(np.asarray(X)).astype(np.float32) if is_wide else None
        yield from grow_networks(self._in_basis(X), labels, settings, rng)

    def _settings(self, n_features: int) -> TrainingSettings:
        decay = self.weight_decay
        return TrainingSettings(
            n_hidden=self.n_hidden,
            tuning=self.tuning,
            ridge=self.ridge,
            weight_decay=_DECAY_PER_FEATURE * n_features if isinstance(decay, str) else decay,
            n_steps=self.n_steps,
            init=self.init,
            init_scale=self.init_scale,
            rbm_epochs=self.rbm_epochs,
        )

    def _in_basis(self, X: Rows) -> Rows:
        if self.basis_ is None:
            return X
        basis = self.basis_.astype(X.dtype, copy=False)
        return row_blocks(X).gather(lambda rows: matmul(np.asarray(rows), basis))

    def _scores(self, X: Any) -> Floats:
        return next(self._staged_scores(X, stages=slice(-1, None)))

    def _staged_scores(self, X: Any, stages: slice = slice(None)) -> Iterator[Floats]:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=FLOAT_TYPES, order="C", reset=False)
        outputs = apply_networks(self._in_basis(self._rescaled(X)), self.networks_[stages])
        return map(np.diff, outputs) if len(self.classes_) == 2 else outputs

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        (n_rows, width), settings = shape, self._settings(shape[1])
        if not has_small_span(n_rows, width):
            return growth_cost(n_rows, width, n_classes, self.n_layers, settings)
        growth = growth_cost(n_rows, n_rows, n_classes, self.n_layers, settings)
        return Cost(growth.flops + 10.0 * n_rows**2 * width, growth.memory + 24.0 * n_rows * width)
