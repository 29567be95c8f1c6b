"""What the transformers of feature rows share."""

from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from r2mkl.core.capabilities import offers
from r2mkl.core.parameters import check_params
from r2mkl.core.types import Floats
from r2mkl.rows.dask_arrays import is_dask_array, map_rows
from r2mkl.rows.lazy import Rows
from r2mkl.rows.validation import checked_chunks, checked_rows


@offers(cost=True, row_by_row=True)
class RowTransformer(TransformerMixin, BaseEstimator):
    """A transformer of 2-D input, in which each row's output depends on that row alone.

    It keeps float32 as float32.

    Attributes
    ----------
    n_features_in_ : int
        The number of columns that `fit` saw.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` was a data frame.
    """

    def fit(self, X: Any, y: object = None) -> Self:
        """Learn from `X` of shape (n_samples, n_features). `y` is ignored."""
        self._rows_to_fit(X)
        return self

    def transform(self, X: Any) -> Floats:
        """Return shape (n_samples, n_features_out). A Dask array's rows stay where they are."""
        if not is_dask_array(X):
            return self._transform(self._rows_to_transform(X))
        check_is_fitted(self)
        X = checked_chunks(self, X, reset=False)
        # A copy, since this one may have been fitted again by the time that chunks are computed.
        return map_rows(copy(self)._transform, X, self.output_shape(X.shape)[1], X.dtype)

    def _transform(self, X: Floats) -> Floats:
        raise NotImplementedError

    def _rows_to_fit(self, X: Any) -> Rows:
        check_params(self)
        return checked_rows(self, X, reset=True)

    def _rows_to_transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        return np.asarray(checked_rows(self, X, reset=False))

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """Return the shape of the output, for an input of `shape`."""
        return shape

    def transform_flops(self, width: int) -> float:
        """Return the matrix-product work that takes as long as transforming one row."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
