"""What can be had without looking at the features."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.types import Floats
from r2mkl.models.labels import ScoringClassifier, weigh_classes


@offers(cost=True)
class _Constant(BaseEstimator):
    answer_: Floats

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        return np.tile(self.answer_, (len(validate_data(self, X, reset=False)), 1))

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        return Cost(flops=0, memory=0)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


@estimator_class()
class MajorityClassifier(ScoringClassifier, _Constant):
    """Always predicts the most frequent training class."""

    def fit(self, X: Any, y: Any) -> Self:
        """Count the labels `y`; `X` is only checked."""
        self.classes_, labels, _ = weigh_classes(validate_data(self, X, y)[1], None, None)
        shares = np.bincount(labels) / len(labels)
        self.answer_ = shares if len(shares) > 2 else np.diff(shares)
        return self


@estimator_class()
class MeanRegressor(RegressorMixin, _Constant):
    """Always predicts the mean training target."""

    def fit(self, X: Any, y: Any) -> Self:
        """Average the targets `y`; `X` is only checked."""
        self.answer_ = validate_data(self, X, y, y_numeric=True)[1].mean(keepdims=True)
        return self

    def predict(self, X: Any) -> Floats:
        """Return that mean for each row."""
        return self._scores(X)[:, 0]
