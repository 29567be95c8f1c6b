"""What all kernel-learning estimators share: their kernels, their descent and their predictions."""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, Fraction, NonNegative, Positive, check_params
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.kernels.bank import (
    Candidate,
    Groups,
    Kernels,
    build_candidates,
    kernel_sizes,
    resolve_groups,
)
from r2mkl.kernels.cross import CrossTerms, TermTable
from r2mkl.kernels.learning.families import KernelFamily, home_of_family
from r2mkl.kernels.learning.objective import Objective
from r2mkl.kernels.learning.regularizers import L1, L2, ElasticNet, LogDet, Lp, Regularizer
from r2mkl.kernels.learning.weighting import ByDescent, Learnt, Weighting
from r2mkl.kernels.precomputed import expect_row_indices
from r2mkl.kernels.recipe import Gamma, MatrixSource, Recipe
from r2mkl.kernels.terms import Precision, TrainingTerms
from r2mkl.models.kernel_learning.base import KernelSelector
from r2mkl.models.kernel_learning.cost import learning_cost
from r2mkl.models.kernel_learning.problem import KernelProblem, KernelSolution
from r2mkl.rows.devices import Device, DeviceName, resolve_device, to_host
from r2mkl.rows.lazy import tiles
from r2mkl.solvers.constraints import Constraint, Orthant, UnitNorm
from r2mkl.solvers.kernel_svm.smo import SVMProblem
from r2mkl.solvers.projected_gradient import armijo_steps, spectral_steps

_BATCH_ROWS = 512
_TABLE_ENTRIES = 2**24  # of the base kernels that one batch of new rows holds


@offers(objective=True, column_groups=True, device=True)
@estimator_class(kw_only=True)
class KernelLearner(KernelSelector[Learnt]):
    """Minimises sigma * r(d) + the SVM's dual under the kernel K(d), over weights d >= 0.

    Parameters
    ----------
    C
        The weight of the loss, as in scikit-learn.
    kernel
        "linear", "polynomial", "rbf", "chi2", "precomputed", "precomputed_distance" or a
        `BaseKernel`; a list of these; or a dict that gives each group its own.
    column_groups
        Each named group's columns, by index or name; by default one per column.
    gamma
        A number, "auto" (1 / columns), "scale" (1 / (columns * variance)) or "mean" (1 / mean
        distance between training rows), for each group by itself.
    widths
        Divides `gamma`; a list gives every group one kernel per width.
    degree, coef0
        Of the polynomial base kernel.
    store
        Precomputed matrices, or their `.npy` files, by group. `X` then holds row indices.
    normalize
        Scale each base kernel to unit variance on the training rows.
    sigma
        The weight of the regulariser.
    regularizer
        R(d): "l1", "l2", "lp", "elastic_net", "log_det", or a `Regularizer`.
    prior_mean
        What "l2" pulls the weights towards; one number, or one per kernel.
    p
        The exponent of "lp", and of MKL's "lp_norm".
    l1_ratio
        The share of l1 in "elastic_net".
    constraint
        "nonnegative", or "simplex" for weights that also sum to one.
    max_features
        The most kernels to keep; None leaves that to the regulariser.
    drop_fraction
        The share of kernels dropped between refits; None drops all at once.
    solver
        "spg" (spectral projected gradient) or "armijo" (plain projected gradient).
    initial_weights
        Where the descent starts, as one number or one per kernel.
    tol
        The `stationarity_` at which it stops. The SVMs are solved ten times as tightly.
    max_iter
        The most steps of one descent.
    dtype
        The precision of the training kernels.
    device
        Where torch computes kernels and gradients, such as "cuda"; by default NumPy does.

    Attributes
    ----------
    kernel_weights_
        D, of shape (binary problems, kernels).
    kernel_names_
        Of shape (kernels,).
    support_
        Indices of the support vectors, of shape (S,).
    support_vectors_
        Those rows, of shape (S, features).
    dual_coef_, intercept_
        Of shapes (binary problems, S) and (binary problems,).
    objective_, stationarity_, duality_gap_
        One for each set of weights; NaN if meaningless.
    objective_history_, weight_history_
        For each set of weights, the objective (steps + 1,) and d (steps + 1, kernels) along the
        last descent.
    n_iter_
        The length of the longest history.
    converged_
        Whether every descent ended at `tol`, or where the objective stood still at a
        `stationarity_` of at most 0.5. Only `stationarity_` tells which.
    """

    C: Positive = 3.0
    kernel: Kernels = "rbf"
    column_groups: Groups | None = None
    gamma: Gamma = "auto"
    widths: Positive | Sequence[Positive] = 1.0
    degree: Count = 3
    coef0: NonNegative = 1.0
    store: dict[str, MatrixSource] | None = None
    normalize: bool = False
    sigma: Positive = 3.0
    regularizer: Literal["l1", "l2", "lp", "elastic_net", "log_det"] | Regularizer = "l1"
    prior_mean: NonNegative | Sequence[NonNegative] = 0.0
    p: Annotated[float, Field(gt=1, allow_inf_nan=False)] = 2.0
    l1_ratio: Fraction = 0.5
    constraint: Literal["nonnegative", "simplex"] = "nonnegative"
    max_features: Count | None = None
    drop_fraction: Fraction | None = 0.25
    solver: Literal["spg", "armijo"] = "spg"
    initial_weights: NonNegative | Sequence[NonNegative] | np.ndarray | None = None
    tol: Fraction = 1e-2
    max_iter: Count = 500
    dtype: Precision = "float32"
    device: DeviceName = None

    @abstractmethod
    def _svm_problems(
        self, y: Array, sample_weight: Array | None
    ) -> Sequence[Sequence[SVMProblem]]:
        """Return, for each set of kernel weights, the SVMs that share it."""

    @abstractmethod
    def _family(self) -> KernelFamily: ...

    def objective_function(self, X: Array, y: Array) -> Callable[[Floats], float]:
        """Return T, the objective on these rows, as a function of d of shape (kernels,).

        The estimator need not be fitted, and is left as it was.
        """
        check_params(self)
        return partial(_value, clone(self)._pose(X, y).objectives)

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        groups = self.column_groups or resolve_groups(None, shape[1], None, self.store or {})
        kernels = kernel_sizes(groups, self.kernel) * np.size(self.widths)
        return learning_cost(kernels, self._family(), shape, n_classes)

    def _pose(
        self, X: Array, y: Array, sample_weight: Array | None = None
    ) -> KernelProblem[Objective, Learnt]:
        X, y = validate_data(self, X, y, dtype=np.float64, order="C")
        problem_sets, device = self._svm_problems(y, sample_weight), self._device()
        with thread_team():
            self._candidates = self._build_candidates(X)
            terms = TrainingTerms.build(
                self._candidates, X, self.dtype, normalize=self.normalize, device=device
            )
        self._scales = terms.scales
        self.kernel_names_ = np.array([each.name for each in self._candidates], dtype=object)
        if len(lost := terms.lost_in_rounding()):
            warnings.warn(
                f"at this scale, rounding hides what the kernel {self.kernel_names_[lost[0]]!r} "
                "tells of the rows; standardise the features",
                stacklevel=3,
            )
        objectives = [self._objective(terms, problems) for problems in problem_sets]
        return KernelProblem(objectives, self._weighting(), _narrowed, X)

    def _device(self) -> Device:
        return home_of_family(self._family(), resolve_device(self.device))

    def _build_candidates(self, X: Floats) -> list[Candidate]:
        store, family = self.store or {}, self._family()
        names = getattr(self, "feature_names_in_", None)
        groups = resolve_groups(self.column_groups, X.shape[1], names, store)
        recipe = Recipe(self.gamma, self.degree, self.coef0)
        widths = np.atleast_1d(self.widths).tolist()
        return [
            Candidate(each.name, family.term(each.kernel, each.read(X)), each.columns)
            for each in build_candidates(X, groups, self.kernel, recipe, widths, store)
        ]

    def _objective(self, terms: TrainingTerms, problems: Sequence[SVMProblem]) -> Objective:
        unit = np.ptp(problems[0].targets) / 2 or 1.0  # 1 for labels
        penalty, kept = self._regularizer(), np.arange(len(terms))
        svm_tol = float(unit * self.tol / 10)
        return Objective(terms, self._family(), penalty, self.sigma, problems, svm_tol, kept)

    def _regularizer(self) -> Regularizer:
        named = {
            "l1": L1(),
            "l2": L2(self.prior_mean),
            "lp": Lp(self.p),
            "elastic_net": ElasticNet(self.l1_ratio),
            "log_det": LogDet(),
        }
        return named[self.regularizer] if isinstance(self.regularizer, str) else self.regularizer

    def _weighting(self) -> Weighting:
        return self._descent(UnitNorm(1) if self.constraint == "simplex" else Orthant())

    def _descent(self, constraint: Constraint) -> ByDescent:
        step_rule = spectral_steps if self.solver == "spg" else armijo_steps
        return ByDescent(constraint, step_rule, self.tol, self.max_iter, self.initial_weights)

    def _adopt(self, solution: KernelSolution[Learnt]) -> None:
        parts = solution.parts
        svms = [svm for part in parts for svm in part.svms]
        coef = np.array([svm.coef for svm in svms])
        self.kernel_weights_ = np.array([part.d for part in parts for _ in part.svms])
        self.support_ = np.flatnonzero(coef.any(axis=0))
        self.support_vectors_ = solution.rows[self.support_]
        self.dual_coef_ = coef[:, self.support_]
        self.intercept_ = np.array([svm.intercept for svm in svms])
        self.weight_history_ = [part.path for part in parts]
        self.duality_gap_ = np.array([part.gap for part in parts])
        self._record_descents(parts)

    def _selected_columns(self) -> Ints:
        return np.array([c for m in self.selected_ for c in self._candidates[m].columns], np.intp)

    def _scores(self, X: Array) -> Floats:
        """Return each SVM's output, of shape (samples, binary problems)."""
        check_is_fitted(self)
        if self.store and self.n_features_in_ == 1:
            expect_row_indices(X)
        X = validate_data(self, X, reset=False, dtype=np.float64, order="C")
        if not len(self.support_):
            return np.tile(self.intercept_, (len(X), 1))
        score, n_rows = self._score_with_one_kernel, _BATCH_ROWS
        if len(self.objective_) > 1:
            per_row = len(self.support_) * max(self.n_selected_, 1)
            score, n_rows = self._score_with_own_kernels, min(_TABLE_ENTRIES // per_row + 1, n_rows)
        with thread_team() as team:
            batches = [X[rows] for rows in tiles(len(X), n_rows)]
            return self.intercept_ + np.concatenate(
                team.map(partial(score, self._device()), batches)
            )

    def _score_with_one_kernel(self, device: Device, X: Floats) -> Floats:
        terms = CrossTerms(self._candidates, self._scales, X, self.support_vectors_, device)
        K = self._family().matrix(terms, self.kernel_weights_[0])
        return to_host(K @ device.put(np.ascontiguousarray(self.dual_coef_.T)))

    def _score_with_own_kernels(self, device: Device, X: Floats) -> Floats:
        """Compute each base kernel once. Each problem combines them for its own support vectors."""
        scales, family = self._scales * self.kernel_weights_.any(axis=0), self._family()
        table = TermTable.between(self._candidates, scales, self.support_vectors_, X, device)
        scores = np.empty((len(X), len(self.intercept_)))
        for score, coef, d in zip(scores.T, self.dual_coef_, self.kernel_weights_, strict=True):
            used = np.flatnonzero(coef)
            score[:] = to_host(device.put(coef[used]) @ family.matrix(table.rows(used), d))
        return scores


def _narrowed(objectives: Sequence[Objective], kept: Ints) -> list[Objective]:
    terms = objectives[0].terms.only(kept)
    return [replace(objective, terms=terms, kept=kept) for objective in objectives]


def _value(objectives: Sequence[Objective], d: Floats) -> float:
    d, n_kernels = np.asarray(d, dtype=np.float64), len(objectives[0].terms)
    if d.shape != (n_kernels,) or not np.all(d >= 0):
        raise InputError(f"d must be {n_kernels} non-negative weights; got {d}")
    return sum(objective(d).value for objective in objectives)
