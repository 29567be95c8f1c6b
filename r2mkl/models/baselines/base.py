"""What the baselines share: checking rows and labels."""

from abc import abstractmethod

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.types import Array, Floats, Ints
from r2mkl.models.feature_budget import BudgetedSelector, Problem, S
from r2mkl.models.labels import ScoringClassifier, weigh_classes


class SelectingClassifier(ScoringClassifier, BudgetedSelector[S]):
    """A classifier whose candidates are the columns of `X`."""

    @abstractmethod
    def _problem(self, X: Floats, labels: Ints) -> Problem[S]:
        """Pose the method on `X` (samples, features) and class indices (samples,)."""

    @abstractmethod
    def _score_rows(self, X: Floats) -> Floats:
        """Score rows that are already checked; shape (samples, binary problems)."""

    def _scores(self, X: Array) -> Floats:
        check_is_fitted(self)
        return self._score_rows(validate_data(self, X, reset=False, dtype=np.float64))

    def _pose(self, X: Array, y: Array) -> Problem[S]:
        X, y = validate_data(self, X, y, dtype=np.float64)
        self.classes_, labels, _ = weigh_classes(y, None, None)
        return self._problem(X, labels)
