"""What all kernel-learning estimators share: their kernels, their descent and their predictions."""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Literal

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
from r2mkl.kernels.learning.default_sigma import PLAIN_SIGMA
from r2mkl.kernels.learning.families import KernelFamily, as_terms, device_for_family
from r2mkl.kernels.learning.objective import Objective
from r2mkl.kernels.learning.regularizers import L1, L2, ElasticNet, LogDet, Lp, Regularizer
from r2mkl.kernels.learning.weighting import ByDescent, KernelFit, Weighting
from r2mkl.kernels.precomputed import expect_row_indices
from r2mkl.kernels.settings import Gamma, KernelSettings, MatrixSource
from r2mkl.kernels.terms.cross import CrossTerms, TermTable
from r2mkl.kernels.terms.training import Precision, TrainingTerms
from r2mkl.models.kernel_learning.base import KernelProblem, KernelSelector, KernelSolution
from r2mkl.models.kernel_learning.cost import learning_cost
from r2mkl.rows.devices import Device, DeviceName, resolve_device, to_host
from r2mkl.rows.lazy import tiles
from r2mkl.rows.validation import refuse_list_of_matrices
from r2mkl.solvers.constraints import Constraint, Orthant, UnitNorm
from r2mkl.solvers.kernel_svm.smo import SVMProblem
from r2mkl.solvers.projected_gradient import armijo_steps, spectral_steps

_BATCH_ROWS = 512
_TABLE_ENTRIES = 2**24  # of the base kernels that one batch of new rows holds


@dataclass(frozen=True)
class InnerSVMs:
    """The SVMs inside the objective: for each set of kernel weights, those that share it.

    `C` is the weight of the loss before any row's own, and `target_scale` is 1 for labels.
    """

    sets: Sequence[Sequence[SVMProblem]]
    C: float
    target_scale: float


@offers(objective=True, column_groups=True, device=True)
@estimator_class(kw_only=True)
class KernelLearner(KernelSelector[KernelFit]):
    """Minimises sigma * r(d) + the SVM's dual under the kernel K(d), over weights d >= 0.

    Parameters
    ----------
    kernel : str, BaseKernel, list or dict
        The base kernel of every group. A list gives each group several, and a dict gives each
        named group its own.

        - "rbf" is ``exp(-gamma sum((x - z)^2))``.
        - "laplace" is ``exp(-gamma sum(|x - z|))``.
        - "chi2" is ``exp(-gamma sum((x - z)^2 / (x + z)))``, for non-negative histograms.
        - "linear" is ``x'z``.
        - "polynomial" is ``(gamma x'z + coef0) ** degree``.
        - "precomputed" is an entry of a matrix in `store`.
        - "precomputed_distance" is ``exp(-gamma * such an entry)``.
    column_groups : dict or None
        Each named group's columns, as a list of indices or names or as a range. Groups may
        overlap. With None, every column is a group.
    gamma : float or {"robust", "scale", "mean", "auto"}
        The inverse width of the base kernels, or a rule that is applied to each group.

        - "robust" suits columns in any unit. It is 1 / variance for one column of an RBF kernel,
          and for several it is "scale", once huge columns and offsets have been taken out. For
          "laplace" and "chi2" it is "mean" after that same step.
        - "scale" is 1 / (columns * variance of all values).
        - "mean" is 1 / (mean distance between training rows). For stored distances every rule
          means this one.
        - "auto" is 1 / columns, for standardised columns.
    widths : float or list of float
        What `gamma` is divided by. A list gives every group one kernel for each width.
    degree : int
        The exponent of the polynomial base kernel.
    coef0 : float
        The constant of the polynomial base kernel.
    store : dict or None
        The precomputed matrices, or their `.npy` files, by name. Each is between all rows, training
        and new, and `X` is then one column of row indices.
    normalize : bool
        Whether to scale each base kernel to unit variance in its feature space, on the training
        rows.
    sigma : float or "auto"
        The weight of the regulariser. A larger one keeps fewer kernels. For a product with the l1
        penalty, "auto" grows with the noise in the training rows. Otherwise it is 3, times the
        target's variance in a regression.
    regularizer : {"l1", "l2", "lp", "elastic_net", "log_det"} or Regularizer
        The penalty r(d).

        - "l1" is ``sum(d)``, which drives weights to zero.
        - "l2" is ``sum((d - prior_mean)^2) / 2``.
        - "lp" is ``sum(d^p) / p``.
        - "elastic_net" is ``l1_ratio sum(d) + (1 - l1_ratio) sum(d^2) / 2``.
        - "log_det" is ``log det(I + K(d) / 0.1)``, at a Cholesky factorisation for each step.
    prior_mean : float or list of float
        What "l2" pulls the weights towards, as one number or one for each kernel.
    p : float
        The exponent of "lp", and of MKL's "lp_norm". It exceeds 1.
    l1_ratio : float
        The share of l1 in "elastic_net".
    constraint : {"nonnegative", "simplex"}
        The weights are never negative. With "simplex" they also sum to one.
    max_features : int or None
        The most kernels to keep, over all classes. The lightest are dropped, and the rest are
        learnt again from a warm start. A model may keep fewer. None leaves it to the regulariser.
    drop_fraction : float or None
        The share of kernels that is dropped between refits. None drops all at once.
    solver : {"spg", "armijo"}
        "spg" is the spectral projected gradient, in the weights' roots and corrected by recent
        secants as in L-BFGS. "armijo" is the plain projected gradient with Armijo's rule.
    initial_weights : float, array-like of shape (n_kernels,) or None
        Where the descent starts. With None, all kernels contribute equally.
    tol : float
        The `stationarity_` at which a descent stops. The SVMs are solved at least ten times as
        tightly. From about 0.001 down, a descent may need ``dtype="float64"`` to see its gains.
    max_iter : int
        The most steps of one descent.
    dtype : {"float32", "float64"}
        The precision of the training kernels. Predictions are computed in float64.
    device : str or None
        Where torch computes the kernels and gradients, such as "cuda". With None, NumPy does.

    Attributes
    ----------
    support_ : ndarray of shape (n_support,)
        The indices of the rows that are support vectors of any problem.
    support_vectors_ : ndarray of shape (n_support, n_features)
        Those rows.
    dual_coef_ : ndarray of shape (n_problems, n_support)
        Their signed coefficients a. A score is ``K(x, support_vectors_) @ a + intercept``.
    intercept_ : ndarray of shape (n_problems,)
        The constant of each score.
    duality_gap_ : ndarray of shape (n_sets,)
        A bound on T - min T, for a sum of kernels with a convex regulariser, and otherwise NaN.
        It is cautious: it shrinks like `tol`, and the true error like the square of that.
    weight_history_ : list of ndarray of shape (n_steps + 1, n_kernels)
        For each set, d along its last descent.
    """

    kernel: Kernels = "rbf"
    column_groups: Groups | None = None
    gamma: Gamma = "robust"
    widths: Positive | Sequence[Positive] = 1.0
    degree: Count = 3
    coef0: NonNegative = 1.0
    store: dict[str, MatrixSource] | None = None
    normalize: bool = False
    sigma: Positive | Literal["auto"] = "auto"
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
    def _inner_svms(self, y: Array, sample_weight: Array | None) -> InnerSVMs:
        """Check the labels or targets, and return the SVMs that they call for."""

    @abstractmethod
    def _family(self) -> KernelFamily: ...

    def objective_function(self, X: Any, y: Any) -> Callable[[Floats], float]:
        """Return T, the objective on these rows, as a function of d of shape (n_kernels,).

        The estimator need not be fitted, and is left as it was.
        """
        check_params(self)
        return partial(_value, clone(self)._build_problem(X, y).objectives)

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        groups = self.column_groups or resolve_groups(None, shape[1], None, self.store or {})
        kernels = kernel_sizes(groups, self.kernel) * np.size(self.widths)
        return learning_cost(kernels, self._family(), shape, n_classes)

    def _build_problem(
        self, X: Array, y: Array, sample_weight: Array | None = None
    ) -> KernelProblem[Objective, KernelFit]:
        refuse_list_of_matrices(X)
        X, y = validate_data(self, X, y, dtype=np.float64, order="C")
        svms = self._inner_svms(y, sample_weight)
        self._constant_columns = np.flatnonzero(X.max(axis=0) == X.min(axis=0))
        with thread_team() as team:
            terms = self._build_terms(X)
            objectives = team.map(partial(self._objective, terms, svms), svms.sets)
        self.sigma_ = np.array([objective.sigma for objective in objectives])
        return KernelProblem(objectives, learn=self._weighting(), narrow=_narrowed, rows=X)

    def _build_terms(self, X: Floats) -> TrainingTerms:
        self._candidates = self._build_candidates(X)
        terms = TrainingTerms.build(
            self._candidates, X, self.dtype, normalize=self.normalize, device=self._device()
        )
        self._scales = terms.scales
        self.kernel_names_ = np.array([each.name for each in self._candidates], dtype=object)
        if len(lost := terms.lost_in_rounding()):
            warnings.warn(
                f"at this scale, rounding hides what the kernel {self.kernel_names_[lost[0]]!r} "
                "tells of the rows; standardise the features",
                stacklevel=5,
            )
        return terms

    def _device(self) -> Device:
        return device_for_family(self._family(), resolve_device(self.device))

    def _build_candidates(self, X: Floats) -> list[Candidate]:
        store, family = self.store or {}, self._family()
        names = getattr(self, "feature_names_in_", None)
        groups = resolve_groups(self.column_groups, X.shape[1], names, store)
        settings = KernelSettings(self.gamma, self.degree, self.coef0)
        widths = np.atleast_1d(self.widths).tolist()
        candidates = build_candidates(X, groups, self.kernel, settings, widths, store)
        return as_terms(family, candidates, X)

    def _objective(
        self, terms: TrainingTerms, svms: InnerSVMs, problems: Sequence[SVMProblem]
    ) -> Objective:
        half_range = float(np.ptp(problems[0].targets)) / 2 or 1.0  # 1 for labels
        unpenalised = Objective(
            terms=terms,
            family=self._family(),
            regularizer=self._regularizer(),
            sigma=0.0,
            problems=problems,
            svm_tol=half_range * self.tol / 10,
            kept=np.arange(len(terms)),
        )
        return replace(unpenalised, sigma=self._sigma(unpenalised, svms))

    def _sigma(self, unpenalised: Objective, svms: InnerSVMs) -> float:
        return self._automatic_sigma(unpenalised, svms) if self.sigma == "auto" else self.sigma

    def _automatic_sigma(self, unpenalised: Objective, svms: InnerSVMs) -> float:
        """The SVMs' dual grows with the square of the target's scale, so the penalty must too."""
        return PLAIN_SIGMA * svms.target_scale**2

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
        return ByDescent(
            constraint, step_rule, tol=self.tol, max_iter=self.max_iter, start=self.initial_weights
        )

    def _set_fitted(self, solution: KernelSolution[KernelFit]) -> None:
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

    def _scores(self, X: Any) -> Floats:
        """Return each SVM's output, of shape (n_samples, n_problems)."""
        check_is_fitted(self)
        refuse_list_of_matrices(X)
        if self.store and self.n_features_in_ == 1:
            expect_row_indices(X)
        X = validate_data(self, X, reset=False, dtype=np.float64, order="C")
        if not len(self.support_):
            return np.tile(self.intercept_, (len(X), 1))
        score, n_rows = self._score_with_one_kernel, _BATCH_ROWS
        if len(self.objective_) > 1:
            per_row = len(self.support_) * max(self.n_selected_, 1)
            score, n_rows = self._score_with_own_kernels, min(_TABLE_ENTRIES // per_row + 1, n_rows)
        device, batches = self._device(), list(tiles(len(X), n_rows))
        with thread_team() as team:
            scores = team.map(lambda rows: score(device, self._with_constants(X[rows])), batches)
        return self.intercept_ + np.concatenate(scores)

    def _with_constants(self, X: Floats) -> Floats:
        """Return `X` with the training value in each column that was constant in training."""
        if not len(constant := self._constant_columns):
            return X
        restored = X.copy()
        restored[:, constant] = self.support_vectors_[0, constant]
        return restored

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
