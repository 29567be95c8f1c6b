"""Standardisation without large temporaries."""

from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from r2mkl.core.compiled import compiled
from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.types import Floats
from r2mkl.features.base import RowTransformer
from r2mkl.rows.cutting import row_blocks
from r2mkl.rows.devices import HOST
from r2mkl.rows.moments import column_moments


@estimator_class()
class Standardizer(OneToOneFeatureMixin, RowTransformer):
    """Give each column zero mean and unit variance.

    A value x becomes ``(x - mean_) / scale_``. A column that is constant in training becomes zero,
    so that its later values have no effect. Otherwise the result is that of scikit-learn's
    `StandardScaler`, without its float64 copy of float32 input, and the rows may also be in a
    memory map or a Dask array.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
        Each column's mean.
    scale_ : ndarray of shape (n_features,)
        Each column's standard deviation, or infinity if it is constant.

    Examples
    --------
    >>> from r2mkl import Standardizer
    >>> Standardizer().fit([[0, 10, 2020], [2, 30, 2020]]).transform([[2, 0, 2030]])
    array([[ 1., -2.,  0.]])
    """

    def fit(self, X: Any, y: object = None) -> Self:
        """Measure the columns of `X`, of shape (n_samples, n_features). `y` is ignored."""
        X = self._rows_to_fit(X)
        self.mean_, variance = column_moments(row_blocks(X))
        deviation = np.sqrt(variance)
        is_rounding = deviation <= np.finfo(X.dtype).eps * np.abs(self.mean_)
        self.scale_ = np.where(is_rounding, np.inf, deviation)
        return self

    def _transform(self, X: Floats) -> Floats:
        standardized = HOST.empty(X.shape, X.dtype)
        _standardize(X, self.mean_.astype(X.dtype), self.scale_.astype(X.dtype), standardized)
        return standardized

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        values = float(np.prod(shape))
        return Cost(flops=200 * values, memory=4 * values, passes=1)

    def transform_flops(self, width: int) -> float:
        return 50.0 * width


@compiled(error_model="numpy")
def _standardize(X: Floats, mean: Floats, scale: Floats, out: Floats) -> None:
    for i in range(len(X)):
        row, target = X[i], out[i]
        for j in range(len(mean)):
            target[j] = (row[j] - mean[j]) / scale[j]
