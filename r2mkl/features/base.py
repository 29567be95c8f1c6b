"""What the transformers of feature rows share."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from r2mkl.core.lazy import Rows
from r2mkl.core.params import check_params
from r2mkl.core.types import Floats
from r2mkl.core.validation import checked_rows


class RowTransformer(TransformerMixin, BaseEstimator):
    """Takes 2-D input and keeps float32 as float32. Each row's output depends on it alone."""

    def _rows_to_fit(self, X: Any) -> Rows:
        check_params(self)
        return checked_rows(self, X, reset=True)

    def _rows_to_transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        return np.asarray(checked_rows(self, X, reset=False))

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape

    def transform_flops(self, width: int) -> float:
        """Return the matrix-product work that takes as long as transforming one row."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
