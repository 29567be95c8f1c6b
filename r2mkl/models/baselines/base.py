"""What the baselines share: input checks, labels, and turning scores into classes."""

from abc import abstractmethod

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.types import Array, Floats, Ints
from r2mkl.models.row_weights import weigh_classes
from r2mkl.models.selection import BudgetedSelector, Problem, S


def one_vs_all(labels: Ints) -> list[Floats]:
    """Turn class indices (n,) into labels of -1 and +1 for each class; of two, for the second."""
    n_classes = labels.max() + 1
    positives = range(n_classes) if n_classes > 2 else [1]
    return [np.where(labels == positive, 1.0, -1.0) for positive in positives]


class SelectingClassifier(ClassifierMixin, BudgetedSelector[S]):
    """A classifier whose candidates are the columns of `X`."""

    @abstractmethod
    def _problem(self, X: Floats, labels: Ints) -> Problem[S]:
        """Pose the method on `X` (samples, features) and class indices (samples,)."""

    @abstractmethod
    def _scores(self, X: Floats) -> Floats:
        """Score rows that are already checked; shape (samples, binary problems)."""

    def decision_function(self, X: Array) -> Floats:
        """Return scores of shape (samples, classes); of two classes, the second's (samples,)."""
        check_is_fitted(self)
        scores = self._scores(validate_data(self, X, reset=False, dtype=np.float64))
        return scores if scores.shape[1] > 1 else scores[:, 0]

    def predict(self, X: Array) -> Array:
        scores = self.decision_function(X)
        return self.classes_[scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0) * 1]

    def _pose(self, X: Array, y: Array) -> Problem[S]:
        X, y = validate_data(self, X, y, dtype=np.float64)
        self.classes_, labels, _ = weigh_classes(y, None, None)
        return self._problem(X, labels)
