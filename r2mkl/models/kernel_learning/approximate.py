"""GMKL for more rows than an n x n matrix allows: a linear SVM on Nystrom's features."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy.sparse import csr_array, diags_array
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, Fraction, Positive, Seed
from r2mkl.core.threads import thread_budget, thread_team
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.kernels.bank import Groups, resolve_groups
from r2mkl.kernels.learning.default_sigma import PLAIN_SIGMA, sigma_for_labels
from r2mkl.kernels.learning.nystrom import LandmarkKernel
from r2mkl.kernels.learning.nystrom_objective import NystromObjective, gamma_matrix
from r2mkl.kernels.learning.nystrom_weighting import NystromFit, learn_weights
from r2mkl.kernels.learning.regularizers import L1, Regularizer
from r2mkl.kernels.widths import robust_rescaling
from r2mkl.models.calibration import ProbabilityClassifier
from r2mkl.models.kernel_learning.base import KernelProblem, KernelSelector, KernelSolution
from r2mkl.models.labels import ClassWeight, n_binary_problems, one_vs_all, weigh_classes
from r2mkl.rows.lazy import tiles
from r2mkl.rows.rescaling import ColumnRescaling
from r2mkl.rows.validation import FLOAT_TYPES, refuse_list_of_matrices
from r2mkl.solvers.linear_svm.conjugate_gradient import solver_cost

_BATCH_ROWS = 512
_USUAL_EVALUATIONS, _USUAL_SVM_ITERATIONS = 40, 8


@offers(column_groups=True)
@estimator_class(kw_only=True)
class ApproximateGMKLClassifier(ProbabilityClassifier, KernelSelector[NystromFit]):
    """GMKL in time and memory that are linear in the rows, by Nystrom's approximation.

    It learns the weights d >= 0 of ``K(x, z) = exp(-sum_l d_l (x_l - z_l)^2 / variance_l)``, as
    `GMKLClassifier` does. With Z the landmarks, which are random training rows, it trains a linear
    SVM on the features of the kernel::

        K(x, Z) (K(Z, Z) + 0.00001 I)^-1 K(Z, z)

    That SVM has the squared hinge loss. So the objective is not exact GMKL's: tune `C` and `sigma`
    afresh, and do not compare the two `objective_`.

    Parameters
    ----------
    C : float
        The weight of the squared hinge loss.
    sigma : float or "auto"
        The weight of the regulariser. With the l1 penalty, "auto" grows with the noise in the
        training rows, by the rule of `GMKLClassifier`. Otherwise it is 3.
    n_landmarks : int
        The rank of the kernel. Raise it when the boundary needs many columns or much detail. The
        time grows with up to its square. Training holds four bytes for each row and landmark, for
        each class in progress.
    column_groups : dict or None
        Each named group's columns, as a list of indices or names or as a range. A group has one
        weight. With None, every column is a group.
    gamma : {"robust", "auto"}
        What a group's squared distance is multiplied by, beside its weight. "robust" derives that
        from the training rows, as in `GMKLClassifier`. "auto" is 1 / columns, for standardised
        columns.
    regularizer : "l1" or Regularizer
        The penalty r(d). "l1" is ``sum(d)``. The kernel that a `Regularizer` is shown is K(Z, Z).
    max_features : int or None
        The most groups to keep, over all classes. None leaves that to the regulariser, under which
        many irrelevant columns keep a little weight.
    drop_fraction : float or None
        The share of groups that is dropped between refits. None drops all at once.
    class_weight : dict, "balanced" or None
        A factor on `C` for each class. With "balanced", every class has the same total weight.
    share_weights : bool
        Whether to learn one set of weights for all classes. With many classes that is much faster.
    tol : float
        The `stationarity_` at which a descent stops.
    max_iter : int
        The most steps of one descent.
    random_state : int, RandomState or None
        The seed for the draw of the landmarks.

    Attributes
    ----------
    landmarks_ : ndarray of shape (n_landmarks, n_features)
        The training rows Z.
    dual_coef_ : ndarray of shape (n_problems, n_landmarks)
        Their coefficients a. A score is ``K(x, landmarks_) @ a + intercept``.
    intercept_ : ndarray of shape (n_problems,)
        The constant of each score.

    Notes
    -----
    Each column with weight spreads the landmarks thinner. So the low rank also drives weights to
    zero, and can make zero a local minimum for a column that matters. After each descent, the light
    column that best explains the errors is therefore tried at a typical weight, and the descent
    goes on if the objective falls. Columns that matter only together can still be missed.

    References
    ----------
    Williams and Seeger, "Using the Nystrom Method to Speed Up Kernel Machines", NIPS 2000.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import ApproximateGMKLClassifier
    >>> X = np.random.default_rng(0).normal(size=(300, 6))
    >>> model = ApproximateGMKLClassifier(n_landmarks=40, max_features=2, random_state=0)
    >>> model.fit(X, X[:, 0] * X[:, 1] > 0).selected_
    array([0, 1])
    """

    # What the runner asks of whatever takes `column_groups`.
    kernel: ClassVar[str] = "rbf"
    store: ClassVar[None] = None

    C: Positive = 1.0
    sigma: Positive | Literal["auto"] = "auto"
    n_landmarks: Count = 512
    column_groups: Groups | None = None
    gamma: Literal["robust", "auto"] = "robust"
    regularizer: Literal["l1"] | Regularizer = "l1"
    max_features: Count | None = None
    drop_fraction: Fraction | None = 0.25
    class_weight: ClassWeight = None
    share_weights: bool = False
    tol: Fraction = 1e-2
    max_iter: Count = 500
    random_state: Seed = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Train on `X` of shape (n_samples, n_features) and labels `y` of shape (n_samples,).

        `sample_weight` multiplies `C` row by row. `groups` are the rows that the folds of
        `probability` keep together.
        """
        self._fit(X, y, sample_weight=sample_weight)
        self._calibrate(X, y, sample_weight, groups)
        return self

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

    def _build_problem(
        self, X: Array, y: Array, sample_weight: Array | None = None
    ) -> KernelProblem[NystromObjective, NystromFit]:
        refuse_list_of_matrices(X)
        X, y = validate_data(self, X, y, dtype=FLOAT_TYPES)
        self.classes_, labels, weights = weigh_classes(y, self.class_weight, sample_weight)
        drawn = check_random_state(self.random_state).permutation(np.flatnonzero(weights))
        chosen = np.sort(drawn[: self.n_landmarks])
        standardized, gammas = self._standardize(X)
        spreads = gammas @ np.ones(X.shape[1])
        # Equal contributions, as in exact GMKL. A constant group stays at zero.
        units = 1 / (len(spreads) * np.where(spreads > 0, spreads, np.inf))
        signs = one_vs_all(labels, len(self.classes_), np.int8).T
        unpenalised = [
            NystromObjective(
                X=standardized,
                signs=own,
                row_weights=weights.astype(np.float32),
                landmarks=standardized[chosen],
                gammas=gammas,
                units=units,
                kept=np.flatnonzero(units),
                C=self.C,
                regularizer=L1() if isinstance(self.regularizer, str) else self.regularizer,
                sigma=0.0,
            )
            for own in ([signs] if self.share_weights else np.hsplit(signs, signs.shape[1]))
        ]
        with thread_team() as team:
            objectives = team.map(self._penalised, unpenalised)
        self.sigma_ = np.array([objective.sigma for objective in objectives])
        learn = partial(learn_weights, tol=self.tol, max_iter=self.max_iter)
        return KernelProblem(objectives, learn, narrow=_narrowed, rows=X[chosen].astype(float))

    def _standardize(self, X: Floats) -> tuple[Floats, csr_array]:
        """Set up the groups. Return z-scores, which float32 can hold, and the gammas for those."""
        names = getattr(self, "feature_names_in_", None)
        groups = resolve_groups(self.column_groups, X.shape[1], names, {})
        self.kernel_names_, self._groups = np.array(list(groups), object), list(groups.values())
        rescaling = ColumnRescaling.standardizing(X)
        varies = rescaling.scales > 0
        self._gammas = [self._gammas_of(X, own) * varies[own] for own in self._groups]
        variances = np.divide(1, rescaling.scales**2, out=np.zeros(X.shape[1]), where=varies)
        gammas = gamma_matrix(self._groups, self._gammas, X.shape[1])
        return rescaling(X, np.float32), gammas @ diags_array(variances)

    def _gammas_of(self, X: Floats, columns: Ints) -> Floats:
        """Return what each squared difference in a group is multiplied by, beside its weight."""
        if self.gamma == "auto":
            return np.full(len(columns), 1 / len(columns))
        rescaling, variance = robust_rescaling(X.take(columns, axis=1))
        return rescaling.scales**2 / (variance or 1.0)

    def _penalised(self, unpenalised: NystromObjective) -> NystromObjective:
        if self.sigma != "auto":
            return replace(unpenalised, sigma=self.sigma)
        if unpenalised.regularizer != L1():
            return replace(unpenalised, sigma=PLAIN_SIGMA)
        start = unpenalised.units[unpenalised.kept]
        return replace(unpenalised, sigma=sigma_for_labels(unpenalised, start, self.C))

    def _set_fitted(self, solution: KernelSolution[NystromFit]) -> None:
        parts, self.landmarks_ = solution.parts, solution.rows
        self.kernel_weights_ = np.array([part.d for part in parts for _ in part.intercept])
        self.dual_coef_ = np.concatenate([part.coef for part in parts])
        self.intercept_ = np.concatenate([part.intercept for part in parts])
        self._record_descents(parts)

    def _selected_columns(self) -> Ints:
        return np.array([column for m in self.selected_ for column in self._groups[m]], np.intp)

    def _scores(self, X: Any) -> Floats:
        """Return each SVM's output, of shape (n_samples, n_problems)."""
        check_is_fitted(self)
        refuse_list_of_matrices(X)
        X = validate_data(self, X, reset=False, dtype=FLOAT_TYPES)
        n_sets, gammas = len(self.objective_), gamma_matrix(self._groups, self._gammas, X.shape[1])
        kernels = [
            LandmarkKernel(self.landmarks_, d @ gammas) for d in self.kernel_weights_[:n_sets]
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
