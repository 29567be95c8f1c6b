"""What the transformers of feature rows share."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.params import check_params
from r2mkl.core.types import Floats


class RowTransformer(TransformerMixin, BaseEstimator):
    """Takes 2-D input and keeps float32 as float32."""

    def _rows_to_fit(self, X: Any) -> Floats:
        check_params(self)
        return validate_data(self, X, dtype=(np.float64, np.float32), order="C")

    def _rows_to_transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=(np.float64, np.float32), order="C", reset=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
