"""Classification and regression: the SVMs inside kernel learning, and how to read their output."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import check_array

from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import NonNegative, Positive
from r2mkl.core.types import Array, Floats
from r2mkl.models.calibration import ProbabilityClassifier
from r2mkl.models.kernel_learning.learner import InnerSVMs, KernelLearner
from r2mkl.models.labels import ClassWeight, check_sample_weight, one_vs_all, weigh_classes
from r2mkl.rows.moments import matrix_moments
from r2mkl.solvers.kernel_svm.smo import SVMProblem

_EPSILON = 0.1  # in standard deviations of the target


@estimator_class(kw_only=True)
class Classification(ProbabilityClassifier, KernelLearner):
    """One SVM for two classes, and otherwise one for each class against the rest.

    Parameters
    ----------
    C : float
        The weight of the hinge loss, as in scikit-learn's `SVC`.
    class_weight : dict, "balanced" or None
        A factor on `C` for each class. With "balanced", every class has the same total weight.
    share_weights : bool
        Whether to learn one set of kernel weights for all classes, instead of one for each.
    """

    C: Positive = 3.0
    class_weight: ClassWeight = None
    share_weights: bool = False

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn the kernel weights and the SVMs.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training rows, or with `store` one column of row indices.
        y : array-like of shape (n_samples,)
            The labels.
        sample_weight : array-like of shape (n_samples,), optional
            A factor on `C` for each row. The rules for `gamma` weigh all rows alike.
        groups : array-like of shape (n_samples,), optional
            The rows that the folds of `probability` keep together, such as one subject's.
        """
        self._fit(X, y, sample_weight=sample_weight)
        self._calibrate(X, y, sample_weight, groups)
        return self

    def _inner_svms(self, y: Array, sample_weight: Array | None) -> InnerSVMs:
        self.classes_, labels, weights = weigh_classes(y, self.class_weight, sample_weight)
        all_signs = one_vs_all(labels, len(self.classes_))
        problems = [SVMProblem.classification(signs > 0, self.C * weights) for signs in all_signs]
        sets = [problems] if self.share_weights else [[problem] for problem in problems]
        return InnerSVMs(sets, C=self.C, target_scale=1.0)


@estimator_class(kw_only=True)
class Regression(RegressorMixin, KernelLearner):
    """One support vector regression, whose defaults follow the scale of the target.

    Parameters
    ----------
    C : float or "auto"
        The weight of the epsilon-insensitive loss, as in scikit-learn's `SVR`. "auto" is three
        times the target's standard deviation.
    epsilon : float or "auto"
        The largest error that costs nothing, in the target's unit. "auto" is a tenth of the
        target's standard deviation.
    standardize_target : bool
        Whether to fit the target's z-scores, and turn predictions back. Numbers given for `C`,
        `sigma` and `epsilon`, and the fitted attributes, are then in that unit.

    Attributes
    ----------
    target_mean_, target_scale_ : float
        What `standardize_target` subtracted and divided by, and otherwise 0 and 1.
    """

    _automatic_C: ClassVar[float] = 3.0  # in standard deviations of the target

    C: Positive | Literal["auto"] = "auto"
    epsilon: NonNegative | Literal["auto"] = "auto"
    standardize_target: bool = False

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the kernel weights and the regression.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training rows, or with `store` one column of row indices.
        y : array-like of shape (n_samples,)
            The targets.
        sample_weight : array-like of shape (n_samples,), optional
            A factor on `C` for each row. The rules for `gamma` weigh all rows alike.
        """
        self._fit(X, y, sample_weight=sample_weight)
        return self

    def predict(self, X: Any) -> Floats:
        """Return targets of shape (n_samples,), for `X` of shape (n_samples, n_features)."""
        return self._scores(X)[:, 0] * self.target_scale_ + self.target_mean_

    def _inner_svms(self, y: Array, sample_weight: Array | None) -> InnerSVMs:
        targets = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        weights = check_sample_weight(sample_weight, len(y))
        self.target_mean_, self.target_scale_ = 0.0, 1.0
        if self.standardize_target:
            self.target_mean_, self.target_scale_ = targets.mean(), targets.std() or 1.0
            targets = (targets - self.target_mean_) / self.target_scale_
        scale = float(matrix_moments(targets[:, None], weights).variance[0] ** 0.5) or 1.0
        C = self._automatic_C * scale if self.C == "auto" else self.C
        epsilon = _EPSILON * scale if self.epsilon == "auto" else self.epsilon
        problem = SVMProblem.regression(targets, C * weights, epsilon)
        return InnerSVMs([[problem]], C=C, target_scale=scale)
