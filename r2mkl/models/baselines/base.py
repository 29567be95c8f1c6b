"""What the selecting baselines share: `fit`, and the checks of rows and labels."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.types import Array, Floats, Ints
from r2mkl.models.calibration import ProbabilityClassifier
from r2mkl.models.feature_budget import BudgetedSelector, Problem, S
from r2mkl.models.labels import weigh_classes
from r2mkl.rows.validation import refuse_list_of_matrices


class SelectingClassifier(ProbabilityClassifier, BudgetedSelector[S]):
    """A classifier whose candidates are the columns of `X`."""

    @abstractmethod
    def _problem(self, X: Floats, labels: Ints) -> Problem[S]:
        """Set the method up for `X` (n_samples, n_features) and class indices (n_samples,)."""

    @abstractmethod
    def _score_rows(self, X: Floats) -> Floats:
        """Return scores of shape (n_samples, n_problems) for rows that are already checked."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Train on `X` of shape (n_samples, n_features) and labels `y` of shape (n_samples,).

        `groups` are the rows that the folds of `probability` keep together.
        """
        self._fit(X, y)
        self._calibrate(X, y, groups=groups)
        return self

    def _scores(self, X: Array) -> Floats:
        check_is_fitted(self)
        return self._score_rows(validate_data(self, X, reset=False, dtype=np.float64))

    def _build_problem(self, X: Array, y: Array) -> Problem[S]:
        refuse_list_of_matrices(X)
        X, y = validate_data(self, X, y, dtype=np.float64)
        self.classes_, labels, _ = weigh_classes(y, None, None)
        return self._problem(X, labels)
