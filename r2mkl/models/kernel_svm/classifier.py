"""The kernel SVM, with kernel matrices from BLAS and our own SMO."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from time import perf_counter
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.memory import memory_budget
from r2mkl.core.parameters import Count, NonNegative, Positive, check_params, check_value
from r2mkl.core.threads import thread_budget, thread_team
from r2mkl.core.types import Array, Floats
from r2mkl.kernels.base import BaseKernel
from r2mkl.kernels.precomputed import StoredMatrix, expect_row_indices
from r2mkl.kernels.recipe import Gamma, Kernel, MatrixSource, Recipe
from r2mkl.kernels.tiled import Subset, TiledKernel, central_row
from r2mkl.models.convergence import warn_unconverged
from r2mkl.models.kernel_svm.memory_plan import lay_out
from r2mkl.models.kernel_svm.training import Machines, Trainer
from r2mkl.models.kernel_svm.voting import Voters
from r2mkl.models.labels import ClassWeight, ScoringClassifier, weigh_classes
from r2mkl.models.path import Stage
from r2mkl.rows.devices import DeviceName, resolve_device
from r2mkl.rows.validation import FLOAT_TYPES

_CHECK_BYTES_PER_ENTRY = 40  # what the check of a stored matrix holds
_CHECKED_ROWS = 1000  # when checking all would exceed the budget
_SMO_FLOPS_PER_ENTRY = 600  # as matrix-product work
_FLOPS_PER_PAIR = 5e6  # the interpreter's share
_DECOMPOSITION_PASSES = 8  # over a pair's matrix


@offers(cost=True, path="C", device=True, memory_budget=True)
@estimator_class(kw_only=True)
class KernelSVMClassifier(ScoringClassifier, BaseEstimator):
    """An exact kernel SVM; with more than two classes, one per pair of them, which vote.

    The kernel is computed in the precision of `X`, and each entry once if memory allows.

    Parameters
    ----------
    C
        The weight of the hinge loss, as in scikit-learn.
    kernel
        "linear", "polynomial", "rbf", "chi2", "precomputed", "precomputed_distance", or a
        `BaseKernel`.
    gamma
        A number, "auto" (1 / columns), "scale" (1 / (columns * variance)) or "mean" (1 / mean
        distance between training rows).
    width
        Divides gamma, which lets one grid serve any number of columns.
    degree, coef0
        Of the polynomial kernel.
    store
        For the precomputed kernels, the matrix between all rows or its `.npy` file. `X` is then one
        column of row indices.
    class_weight
        "balanced", or a factor on `C` for each class.
    tol
        The violation of optimality that is accepted, as in LIBSVM.
    max_iter
        The most SMO steps for one pair; by default a million and 100 per row.
    memory_gb
        The most that `fit` may take beside its input; by default half of what is available.
    device
        Where torch computes the kernel, such as "cuda"; by default NumPy does.

    Attributes
    ----------
    support_
        Indices of the support vectors, of shape (S,).
    support_vectors_
        Of shape (S, features). If a copy would exceed `memory_gb`, the model refers to `X`, which
        must then stay as it is.
    dual_coef_
        Their signed coefficients, of shape (pairs, S). Pairs are in the order (0, 1), (0, 2), ...,
        (1, 2), ..., and a positive score favours the second class.
    intercept_, n_iter_
        Of shape (pairs,).
    kernel_
        The `BaseKernel`, with the `gamma` that the training rows gave.
    converged_
        Whether every pair reached `tol`.
    """

    C: Positive = 1.0
    kernel: Kernel = "rbf"
    gamma: Gamma = "scale"
    width: Positive = 1.0
    degree: Count = 3
    coef0: NonNegative = 1.0
    store: MatrixSource | None = None
    class_weight: ClassWeight = None
    tol: Positive = 1e-3
    max_iter: Count | None = None
    memory_gb: Positive | None = None
    device: DeviceName = None

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        """Train on `X` (samples, features) and `y` (samples,)."""
        budget = self._budget()
        machines, self._voters = self._train(X, y, sample_weight, [self.C], budget)
        support = self._voters.support
        self.support_ = np.sort(support.indices)
        held = machines.coef.nbytes + self._voters.coef.nbytes
        if held + len(support) * support.X[0].nbytes <= budget:
            own = Subset(support.X[self.support_], np.searchsorted(self.support_, support.indices))
            self._voters = replace(self._voters, support=own)
        self.intercept_, self.n_iter_ = machines.intercept[0], machines.n_iter[0]
        self.converged_ = bool(machines.converged.all())
        if not self.converged_:
            warn_unconverged(self)
        return self

    @property
    def support_vectors_(self) -> Floats:
        support = self._voters.support
        return support.X if len(support) == len(support.X) else support.X[np.sort(support.indices)]

    @property
    def dual_coef_(self) -> Floats:
        return self._voters.pair_coef(0)[:, np.argsort(self._voters.support.indices)]

    def predict_path(
        self, X: Array, y: Array, X_new: Array, values: Sequence[float], with_scores: bool = False
    ) -> Iterator[Stage]:
        """Yield a stage for each C in `values`. They share the kernel; each SMO starts at zero."""
        for value in values:
            check_value(type(self), "C", value)
        model = copy(self)  # `clone` would copy a stored matrix
        machines, voters = model._train(X, y, None, values, self._budget())
        if not machines.converged.all():
            warn_unconverged(self)
        start = perf_counter()
        votes, elapsed = model._vote(voters, X_new), perf_counter() - start
        for scores, seconds, converged in zip(
            votes, machines.seconds, machines.converged, strict=True
        ):
            yield Stage(
                model._labels(scores),
                float(seconds),
                bool(converged.all()),
                scores=scores if with_scores else None,
                predict_seconds=elapsed,
            )

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        n_rows, n_features = shape
        size, budget = -(-n_rows // n_classes), self._budget()
        # The runner's features are float32, unless they come straight from a table.
        layout = lay_out([size] * n_classes, n_features, 4, budget, thread_budget())
        entries = sum((size * len(band)) ** 2 / 2 for band in layout.kept)
        for meeting in layout.meetings:
            ready = sum((size * len(band)) ** 2 for band in meeting.bands if band in layout.kept)
            within = sum((size * len(band)) ** 2 for band in meeting.bands)
            entries += (within - ready) / 2 + (meeting.n_rows**2 - within) / 2
        entries += _DECOMPOSITION_PASSES * len(layout.too_large) * (2 * size) ** 2
        smo = _SMO_FLOPS_PER_ENTRY * (2 * size) ** 2 + _FLOPS_PER_PAIR
        flops = entries * (2 * n_features + 200) + n_classes * (n_classes - 1) / 2 * smo
        return Cost(flops, max(layout.peak, min(budget, 4.0 * n_rows * n_features)))

    def _scores(self, X: Array) -> Floats:
        check_is_fitted(self)
        return self._vote(self._voters, X)[0]

    def _vote(self, voters: Voters, X: Array) -> Floats:
        if self.store is not None:
            expect_row_indices(X)
        X = validate_data(self, X, reset=False, dtype=voters.support.X.dtype)
        return voters.scores(X, resolve_device(self.device))

    def _budget(self) -> float:
        check_params(self)
        return memory_budget(self.memory_gb)

    def _train(
        self, X: Array, y: Array, sample_weight: Array | None, Cs: Sequence[float], budget: float
    ) -> tuple[Machines, Voters]:
        device, start = resolve_device(self.device), perf_counter()
        X, y = validate_data(self, X, y, dtype=FLOAT_TYPES)
        self.classes_, labels, weights = weigh_classes(y, self.class_weight, sample_weight)
        rows = Subset(X, np.argsort(labels, stable=True))
        labels, weights = labels[rows.indices], weights[rows.indices]
        with thread_team() as team:
            sizes = np.bincount(labels).tolist()
            layout = lay_out(sizes, X.shape[1], X.itemsize, budget, team.size)
            self.kernel_ = self._build_kernel(X, budget)
            kernel = TiledKernel(self.kernel_, central_row(X), layout.side, layout.n_threads)
            preparation = perf_counter() - start
            trainer = Trainer(kernel, rows, weights, layout, Cs, self.tol, self.max_iter, device)
            machines = trainer.train()
        machines.seconds[:] += preparation
        used = np.flatnonzero(machines.coef.any(axis=(1, 2)))
        voters = Voters(kernel, rows[used], labels[used], machines.coef[used], machines.intercept)
        return machines, voters

    def _build_kernel(self, X: Floats, budget: float) -> BaseKernel:
        recipe = Recipe(self.gamma, self.degree, self.coef0, self.width)
        if self.store is not None:
            if _CHECK_BYTES_PER_ENTRY * len(X) ** 2 > budget:
                X = X[:: len(X) // _CHECKED_ROWS + 1]
            return recipe.build(self.kernel, X, StoredMatrix("store", self.store))
        return recipe.build(self.kernel, X)
