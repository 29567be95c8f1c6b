"""Classification and regression: the SVMs inside kernel learning, and how to read their output."""

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import check_array

from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import NonNegative, Positive
from r2mkl.core.types import Array, Floats
from r2mkl.models.kernel_learning.learner import KernelLearner
from r2mkl.models.labels import (
    ClassWeight,
    ScoringClassifier,
    check_sample_weight,
    one_vs_all,
    weigh_classes,
)
from r2mkl.solvers.kernel_svm.smo import SVMProblem


@estimator_class(kw_only=True)
class Classification(ScoringClassifier, KernelLearner):
    """One SVM for two classes, and otherwise one per class against the rest.

    Parameters
    ----------
    class_weight
        "balanced", or a factor on `C` for each class.
    share_weights
        Learn one set of kernel weights for all classes, not one for each.
    """

    class_weight: ClassWeight = None
    share_weights: bool = False

    def _svm_problems(self, y: Array, sample_weight: Array | None) -> list[list[SVMProblem]]:
        self.classes_, labels, weights = weigh_classes(y, self.class_weight, sample_weight)
        all_signs = one_vs_all(labels, len(self.classes_))
        problems = [SVMProblem.classification(signs > 0, self.C * weights) for signs in all_signs]
        return [problems] if self.share_weights else [[problem] for problem in problems]


@estimator_class(kw_only=True)
class Regression(RegressorMixin, KernelLearner):
    """One support vector regression. Its defaults suit a standardised target.

    Parameters
    ----------
    epsilon
        The error that costs nothing, in the target's unit.
    standardize_target
        Fit on the target's z-scores, and turn predictions back. The other parameters and the
        attributes are then in that unit.

    Attributes
    ----------
    target_mean_, target_scale_
        What was taken off the target; else 0 and 1.
    """

    C: Positive = 1.0
    sigma: Positive = 10.0
    epsilon: NonNegative = 0.1
    standardize_target: bool = False

    def predict(self, X: Array) -> Floats:
        """Return targets of shape (samples,)."""
        return self._scores(X)[:, 0] * self.target_scale_ + self.target_mean_

    def _svm_problems(self, y: Array, sample_weight: Array | None) -> list[list[SVMProblem]]:
        targets = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        self.target_mean_, self.target_scale_ = 0.0, 1.0
        if self.standardize_target:
            self.target_mean_, self.target_scale_ = targets.mean(), targets.std() or 1.0
            targets = (targets - self.target_mean_) / self.target_scale_
        C = self.C * check_sample_weight(sample_weight, len(y))
        return [[SVMProblem.regression(targets, C, self.epsilon)]]
