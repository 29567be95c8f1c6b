"""What can be had without looking at the features."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import check_params
from r2mkl.core.types import Floats
from r2mkl.models.calibration import ProbabilityClassifier
from r2mkl.models.labels import weigh_classes


@offers(cost=True)
class _Constant(BaseEstimator):
    answer_: Floats

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        return np.tile(self.answer_, (X.shape[0], 1))

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        return Cost(flops=0, memory=0)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.sparse = True
        return tags


@estimator_class()
class MajorityClassifier(ProbabilityClassifier, _Constant):
    """A baseline that always predicts the most frequent training class.

    Attributes
    ----------
    answer_ : ndarray of shape (n_classes,) or (1,)
        Every row's scores: the classes' shares, or for two classes their difference.

    Examples
    --------
    >>> from r2mkl.models.baselines.constant import MajorityClassifier
    >>> MajorityClassifier().fit([[0], [1], [2]], ["no", "yes", "no"]).predict([[1]]).tolist()
    ['no']
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Count the labels `y`, of shape (n_samples,). `X` and `groups` serve `probability`."""
        check_params(self)
        X, y = validate_data(self, X, y, accept_sparse="csr")
        self.classes_, labels, _ = weigh_classes(y, class_weight=None, sample_weight=None)
        shares = np.bincount(labels) / len(labels)
        self.answer_ = shares if len(shares) > 2 else np.diff(shares)
        self._calibrate(X, y, groups=groups)
        return self


@estimator_class()
class MeanRegressor(RegressorMixin, _Constant):
    """A baseline that always predicts the mean training target.

    Attributes
    ----------
    answer_ : ndarray of shape (1,)
        That mean.

    Examples
    --------
    >>> from r2mkl.models.baselines.constant import MeanRegressor
    >>> MeanRegressor().fit([[0], [1]], [1.0, 4.0]).predict([[9]])
    array([2.5])
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Average the targets `y`, of shape (n_samples,). `X` is only checked."""
        _, y = validate_data(self, X, y, accept_sparse="csr", y_numeric=True)
        self.answer_ = y.mean(keepdims=True)
        return self

    def predict(self, X: Any) -> Floats:
        """Return that mean for each row, in shape (n_samples,)."""
        return self._scores(X)[:, 0]
