"""The kernel SVM for regression."""

from math import floor, log10
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import check_array

from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import NonNegative, Positive
from r2mkl.core.types import Array, Floats
from r2mkl.kernels.sparse import DenseOrSparse
from r2mkl.models.kernel_svm.base import KernelSVM
from r2mkl.models.kernel_svm.one_matrix import one_matrix_cost, train_on_one_matrix
from r2mkl.models.kernel_svm.prediction import KernelExpansions
from r2mkl.models.kernel_svm.training import Solutions, TrainingSetup
from r2mkl.models.labels import check_sample_weight
from r2mkl.rows.moments import matrix_moments
from r2mkl.solvers.kernel_svm.smo import SVMProblem

_EPSILON, _TOL = 0.1, 1e-3  # `SVR`'s defaults


@estimator_class(kw_only=True)
class KernelSVMRegressor(RegressorMixin, KernelSVM):
    """Exact support vector regression on one kernel, which can stand in for `SVR`.

    It minimises

        |f|^2 / 2 + C sum_i max(0, |y_i - f(x_i) - b| - epsilon)

    over the functions `f(x) = sum_i a_i k(x, x_i)`. `X` may be dense or sparse, and sparse rows
    are never made dense.

    Parameters
    ----------
    C : float or None
        The weight of the loss, in the units of the target. None is `target_unit_`.
    tol : float or None
        The violation of optimality that is accepted, in the units of the target. None is 0.001
        times `target_unit_`, but at most 0.001 if `C` is given.
    epsilon : float or None
        The error that costs nothing, in the units of the target. None is 0.1 times `target_unit_`,
        but at most 0.1 if `C` is given.

    Attributes
    ----------
    support_ : ndarray of shape (n_SV,)
        The indices of the support vectors.
    dual_coef_ : ndarray or sparse matrix of shape (1, n_SV)
        Their signed coefficients.
    n_support_ : ndarray of shape (1,)
        Their number.
    n_iter_ : int
        The steps of SMO.
    target_unit_ : float
        The power of ten in which the target's standard deviation is from 0.5 to 5. So the defaults
        are those of `SVR` for a target of that size, and follow a change of its unit.

    Notes
    -----
    If `memory_gb` does not hold the kernel matrix, decomposition runs SMO on the most violating
    rows, and computes the kernel again in every round. Precision and constant columns are treated
    as by `KernelSVMClassifier`.

    References
    ----------
    A. J. Smola and B. Schölkopf, "A tutorial on support vector regression", Statistics and
    Computing 14, 2004.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import KernelSVMRegressor
    >>> X = np.linspace(0, 6, 50)[:, None]
    >>> model = KernelSVMRegressor(C=10, epsilon=0.01).fit(X, np.sin(X[:, 0]))
    >>> model.predict([[np.pi / 2]]).round(1)
    array([1.])
    """

    C: Positive | None = None  # type: ignore[assignment]
    tol: Positive | None = None  # type: ignore[assignment]
    epsilon: NonNegative | None = None

    def predict(self, X: Any) -> Floats:
        """Return numbers of shape (n_samples,)."""
        return self._predictions(self._scores(X))

    @property
    def dual_coef_(self) -> DenseOrSparse:
        return self._as_fitted(self._svms.expansion_coef())

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        """Return the work and the memory of a fit on rows of this shape."""
        return one_matrix_cost(shape[0], 1, self._resources(shape[1]))

    def _targets(self, y: Array, sample_weight: Array | None) -> tuple[Array, Floats]:
        targets = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
        weights = check_sample_weight(sample_weight, len(targets))
        deviation = matrix_moments(targets[:, None], weights).variance[0] ** 0.5
        self.target_unit_ = 10.0 ** floor(log10(2 * deviation)) if deviation else 1.0
        return targets, weights

    def _error_unit(self, C: float | None) -> float:
        """A script that gives `C` expects the other defaults to be no coarser than `SVR`'s."""
        return self.target_unit_ if C is None else min(self.target_unit_, 1.0)

    def _tolerance(self, C: float | None) -> float:
        return _TOL * self._error_unit(C) if self.tol is None else self.tol

    def _train(self, training: TrainingSetup) -> tuple[Solutions, KernelExpansions]:
        def problem(stage: int, _: int) -> SVMProblem:
            C = training.Cs[stage]
            epsilon = _EPSILON * self._error_unit(C) if self.epsilon is None else self.epsilon
            bounds = (self.target_unit_ if C is None else C) * training.weights
            return SVMProblem.regression(training.targets, bounds, epsilon)

        return train_on_one_matrix(training, np.arange(len(training.targets)), 1, problem)

    def _describe(self, training: TrainingSetup, solutions: Solutions) -> None:
        self.n_support_ = np.array([len(self.support_)])
        self.n_iter_ = int(solutions.n_iter[0, 0])

    def _predictions(self, scores: Floats) -> Floats:
        return scores[:, 0]
