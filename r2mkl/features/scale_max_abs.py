"""Scaling that keeps zeros, and so suits sparse rows."""

from math import prod
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.rows.validation import FLOAT_TYPES


@offers(cost=True)
@estimator_class()
class MaxAbsScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Divide each column by its largest absolute training value. Sparse rows stay sparse.

    Unlike in scikit-learn's class of this name, a column that is constant in training becomes zero,
    so that its later values have no effect.

    Attributes
    ----------
    factors_ : ndarray of shape (n_features,)
        What each column is multiplied by.

    Examples
    --------
    >>> from r2mkl import MaxAbsScaler
    >>> MaxAbsScaler().fit([[2.0, 0.0], [-4.0, 0.0]]).transform([[1.0, 7.0]])
    array([[0.25, 0.  ]])
    """

    def fit(self, X: Any, y: object = None) -> Self:
        """Learn from `X` of shape (samples, features); `y` is ignored."""
        X = validate_data(self, X, accept_sparse="csr", dtype=FLOAT_TYPES)
        low, high = X.min(axis=0), X.max(axis=0)
        if sparse.issparse(X):
            low, high = low.toarray().ravel(), high.toarray().ravel()
        self.factors_ = 1 / np.where(low < high, np.maximum(-low, high).astype(float), np.inf)
        return self

    def transform(self, X: Any) -> Any:
        """Return the scaled rows, of the same shape and kind as `X`."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=FLOAT_TYPES, copy=True, reset=False)
        if sparse.issparse(X):
            X.data *= self.factors_[X.indices]
        else:
            X *= self.factors_
        return X

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """Return the shape of the output, which is that of the input."""
        return shape

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        """Return the rough work and memory of a fit on rows of this `shape`."""
        return Cost(flops=500.0 * prod(shape), memory=16.0 * prod(shape))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
