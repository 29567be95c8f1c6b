"""Classification and regression: the SVMs inside kernel learning, and how to read their output."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import check_array

from r2mkl.core.params import NonNegative, Positive
from r2mkl.core.types import Array, Floats
from r2mkl.models.kernel_learning.learner import KernelLearner
from r2mkl.models.row_weights import ClassWeight, check_sample_weight, weigh_classes
from r2mkl.solvers.smo import SVMProblem


@dataclass(eq=False, repr=False, kw_only=True)
class Classification(ClassifierMixin, KernelLearner):
    """One SVM for two classes, and otherwise one per class against the rest.

    Args:
        class_weight: "balanced", or a factor on `C` for each class.
        share_weights: learn one set of kernel weights for all classes, not one for each.
    """

    class_weight: ClassWeight = None
    share_weights: bool = False

    def decision_function(self, X: Array) -> Floats:
        """Return scores of shape (samples,) for two classes, and otherwise (samples, classes)."""
        scores = self._scores(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Array) -> Array:
        scores = self.decision_function(X)
        return self.classes_[scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0) * 1]

    def _svm_problems(self, y: Array, sample_weight: Array | None) -> list[list[SVMProblem]]:
        self.classes_, labels, weights = weigh_classes(y, self.class_weight, sample_weight)
        positives = range(len(self.classes_)) if len(self.classes_) > 2 else [1]
        problems = [SVMProblem.classification(labels == k, self.C * weights) for k in positives]
        return [problems] if self.share_weights else [[problem] for problem in problems]


@dataclass(eq=False, repr=False, kw_only=True)
class Regression(RegressorMixin, KernelLearner):
    """One support vector regression. Its defaults suit a standardised target.

    Args:
        epsilon: the error that costs nothing, in the target's unit.
    """

    C: Positive = 1.0
    sigma: Positive = 10.0
    epsilon: NonNegative = 0.1

    def predict(self, X: Array) -> Floats:
        return self._scores(X)[:, 0]

    def _svm_problems(self, y: Array, sample_weight: Array | None) -> list[list[SVMProblem]]:
        targets = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        C = self.C * check_sample_weight(sample_weight, len(y))
        return [[SVMProblem.regression(targets, C, self.epsilon)]]
