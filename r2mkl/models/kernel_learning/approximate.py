"""GMKL for more rows than an n x n matrix allows: a linear SVM on Nystrom's features."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar, Literal

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, Fraction, Positive, Seed
from r2mkl.core.threads import thread_budget, thread_team
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.kernels.bank import Groups, resolve_groups
from r2mkl.kernels.learning.nystrom import LandmarkKernel
from r2mkl.kernels.learning.nystrom_objective import NystromObjective, group_shares
from r2mkl.kernels.learning.nystrom_weighting import NystromLearnt, descend
from r2mkl.kernels.learning.regularizers import L1, Regularizer
from r2mkl.models.kernel_learning.base import KernelSelector
from r2mkl.models.kernel_learning.problem import KernelProblem, KernelSolution
from r2mkl.models.labels import (
    ClassWeight,
    ScoringClassifier,
    n_binary_problems,
    one_vs_all,
    weigh_classes,
)
from r2mkl.rows.lazy import read_tiles, tiles
from r2mkl.rows.validation import FLOAT_TYPES
from r2mkl.solvers.linear_svm.conjugate_gradient import solver_cost

_BATCH_ROWS = 512
_MAX_VARIANCE = 1e24  # beyond it, the float32 sums of a gradient may overflow
_USUAL_EVALUATIONS, _USUAL_SVM_ITERATIONS = 40, 8


@estimator_class(kw_only=True)
class ApproximateGMKLClassifier(ScoringClassifier, KernelSelector[NystromLearnt]):
    """Learns K = exp(-sum_l d_l (x_l - z_l)^2) in time and memory that are linear in the rows.

    Unlike `GMKLClassifier`, its SVM has the squared hinge loss, and is a sum of kernels at
    `n_landmarks` random training rows.

    Parameters
    ----------
    C
        The weight of the squared hinge loss.
    sigma
        The weight of the regulariser.
    n_landmarks
        The rank of the kernel. Training holds four bytes per row and landmark.
    column_groups
        Each named group's columns, by index or name; by default one per column. A group has one
        weight, on the mean of its columns' squared differences.
    regularizer
        "l1" or a `Regularizer`, whose `kernel` is that among the landmarks.
    max_features
        The most groups to keep; None leaves that to the regulariser.
    drop_fraction
        The share of groups dropped between refits; None drops all at once.
    class_weight
        "balanced", or a factor on `C` for each class.
    share_weights
        Learn one set of weights for all classes, not one for each.
    tol
        The `stationarity_` at which a descent stops.
    max_iter
        The most steps of one descent.
    random_state
        Draws the landmarks.

    Attributes
    ----------
    kernel_weights_
        D, of shape (binary problems, groups).
    kernel_names_
        Of shape (groups,).
    landmarks_
        Training rows, of shape (m, features).
    dual_coef_, intercept_
        Of shapes (binary problems, m) and (binary problems,).
    objective_, stationarity_
        One for each set of weights.
    objective_history_
        For each set of weights, the objective along the last descent.
    n_iter_
        The length of the longest history.
    converged_
        As for `GMKLClassifier`.
    """

    # What the runner asks of whatever takes `column_groups`.
    kernel: ClassVar[str] = "rbf"
    store: ClassVar[None] = None

    C: Positive = 1.0
    sigma: Positive = 3.0
    n_landmarks: Count = 512
    column_groups: Groups | None = None
    regularizer: Literal["l1"] | Regularizer = "l1"
    max_features: Count | None = None
    drop_fraction: Fraction | None = 0.25
    class_weight: ClassWeight = None
    share_weights: bool = False
    tol: Fraction = 1e-2
    max_iter: Count = 500
    random_state: Seed = None

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        (n_rows, n_columns), n_problems = shape, n_binary_problems(n_classes)
        n_svms, n_sets = (n_problems, 1) if self.share_weights else (1, n_problems)
        m = min(self.n_landmarks, n_rows)
        svms = solver_cost(n_rows, m, n_svms, _USUAL_SVM_ITERATIONS, "squared_hinge")
        evaluation = svms.flops + n_rows * m * (m + 5 * n_columns + 200)
        working = svms.memory + 4 * n_rows * m + 32 * m**2
        return Cost(
            flops=n_sets * _USUAL_EVALUATIONS * evaluation,
            memory=4 * n_rows * n_columns + min(n_sets, thread_budget()) * working,
        )

    def _pose(
        self, X: Array, y: Array, sample_weight: Array | None = None
    ) -> KernelProblem[NystromObjective, NystromLearnt]:
        X, y = validate_data(self, X, y, dtype=FLOAT_TYPES)
        self.classes_, labels, weights = weigh_classes(y, self.class_weight, sample_weight)
        names = getattr(self, "feature_names_in_", None)
        groups = resolve_groups(self.column_groups, X.shape[1], names, {})
        self.kernel_names_, self._groups = np.array(list(groups), object), list(groups.values())
        shares = group_shares(self._groups, X.shape[1])
        drawn = check_random_state(self.random_state).permutation(np.flatnonzero(weights))
        chosen = np.sort(drawn[: self.n_landmarks])
        centred, variances = _centre(X)
        spreads = shares @ variances
        # 1 / M on standardised columns, as in exact GMKL. A constant group stays at zero.
        units = 1 / (len(groups) * np.where(spreads > 0, spreads, np.inf))
        signs = one_vs_all(labels, len(self.classes_), np.int8).T
        objectives = [
            NystromObjective(
                X=centred,
                signs=own,
                row_weights=weights.astype(np.float32),
                landmarks=centred[chosen],
                shares=shares,
                units=units,
                kept=np.flatnonzero(units),
                C=self.C,
                regularizer=L1() if isinstance(self.regularizer, str) else self.regularizer,
                sigma=self.sigma,
            )
            for own in ([signs] if self.share_weights else np.hsplit(signs, signs.shape[1]))
        ]
        learn = partial(descend, tol=self.tol, max_iter=self.max_iter)
        return KernelProblem(objectives, learn, _narrowed, X[chosen].astype(float))

    def _adopt(self, solution: KernelSolution[NystromLearnt]) -> None:
        parts, self.landmarks_ = solution.parts, solution.rows
        self.kernel_weights_ = np.array([part.d for part in parts for _ in part.intercept])
        self.dual_coef_ = np.concatenate([part.coef for part in parts])
        self.intercept_ = np.concatenate([part.intercept for part in parts])
        self._record_descents(parts)

    def _selected_columns(self) -> Ints:
        return np.array([column for m in self.selected_ for column in self._groups[m]], np.intp)

    def _scores(self, X: Array) -> Floats:
        """Return each SVM's output, of shape (samples, binary problems)."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=FLOAT_TYPES)
        n_sets, shares = len(self.objective_), group_shares(self._groups, X.shape[1])
        kernels = [
            LandmarkKernel(self.landmarks_, d @ shares) for d in self.kernel_weights_[:n_sets]
        ]
        coefs = np.split(self.dual_coef_, n_sets)

        def score(rows: slice) -> Floats:
            batch = X[rows].astype(float)
            return np.hstack([K(batch) @ coef.T for K, coef in zip(kernels, coefs, strict=True)])

        with thread_team() as team:
            batches = list(tiles(len(X), _BATCH_ROWS))
            return self.intercept_ + np.concatenate(team.map(score, batches))


def _narrowed(objectives: Sequence[NystromObjective], kept: Ints) -> list[NystromObjective]:
    return [replace(objective, kept=kept) for objective in objectives]


def _centre(X: Floats) -> tuple[Floats, Floats]:
    """Return X less its mean in float32, and its columns' variances, with no float64 copy."""
    # Taking the mean relative to a row turns a constant column into exact zeros.
    offsets = sum((rows - X[0]).sum(axis=0, dtype=float) for _, rows in read_tiles(X))
    centred = np.empty(X.shape, np.float32)
    with np.errstate(over="ignore"):
        np.subtract(X, X[0] + offsets / len(X), out=centred)
    variances = np.einsum("ij,ij->j", centred, centred, dtype=float) / len(X)
    if not variances.max() < _MAX_VARIANCE:
        raise InputError("a value is too large for float32; standardise the features")
    return centred, variances
