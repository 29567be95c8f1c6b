"""ZCA whitening."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Positive
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats
from r2mkl.features.base import RowTransformer
from r2mkl.rows.cutting import gram, matmul
from r2mkl.rows.lazy import LazyRows

_MAX_DENSE_WIDTH = 2048


@estimator_class()
class ZCAWhitener(OneToOneFeatureMixin, RowTransformer):
    """Map x to (x - mean) V diag(e + epsilon)^(-1/2) V', where V diag(e) V' is the covariance.

    Parameters
    ----------
    epsilon
        Added to each variance, so that directions with hardly any are not blown up.

    Attributes
    ----------
    mean_
        Array of shape (n_features,)
    matrix_
        That map, symmetric and of shape (n_features, n_features). It is None for over 2,048 columns
        and under half as many rows, when `axes_` and `gains_` stand for it.
    axes_, gains_
        The map is then I / sqrt(epsilon) + axes_ diag(gains_) axes_'.
    """

    epsilon: Positive = 0.1
    mixes_columns: ClassVar[bool] = True

    def fit(self, X: Any, y: object = None) -> Self:
        X = self._rows_to_fit(X)
        X = np.asarray(X) if isinstance(X, LazyRows) else X
        self.mean_ = np.asarray(X.mean(axis=0, dtype=float))
        with thread_team():
            if _is_wide(X.shape):
                return self._fit_in_span(np.asarray(X) - self.mean_)
            variances, axes = np.linalg.eigh(gram(X, self.mean_) / max(len(X) - 1, 1))
            self.matrix_: Floats | None = (
                axes / np.sqrt(np.maximum(variances, 0) + self.epsilon) @ axes.T
            )
        return self

    def _fit_in_span(self, centred: Floats) -> Self:
        """Across the span of the rows the variance is zero, and the map only scales."""
        self.axes_, singular, _ = np.linalg.svd(centred.T, full_matrices=False)
        variances = singular**2 / max(len(centred) - 1, 1)
        self.matrix_, self.gains_ = None, (variances + self.epsilon) ** -0.5 - self.epsilon**-0.5
        return self

    def times(self, columns: Floats) -> Floats:
        """Apply the map, without the centring, to `columns` of shape (n_features, k)."""
        if self.matrix_ is not None:
            return matmul(self.matrix_, columns)
        along = matmul(self.axes_, self.gains_[:, None] * matmul(self.axes_.T, columns))
        return along + columns * self.epsilon**-0.5

    def _transform(self, X: Floats) -> Floats:
        centred = X - self.mean_.astype(X.dtype)
        if self.matrix_ is None:
            return np.ascontiguousarray(self.times(centred.T).T, X.dtype)
        return matmul(centred, self.matrix_.astype(X.dtype))

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        n_rows, width = shape
        rank = n_rows if _is_wide(shape) else width
        return Cost(
            flops=width * rank * (4.0 * n_rows + 40 * rank),
            memory=width * (16.0 * n_rows + 40 * rank),
        )

    def transform_flops(self, width: int) -> float:
        return 2.0 * width**2


def _is_wide(shape: tuple[int, ...]) -> bool:
    return shape[1] > max(_MAX_DENSE_WIDTH, 2 * shape[0])
