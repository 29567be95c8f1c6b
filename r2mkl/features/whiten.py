"""ZCA whitening."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from r2mkl.core.cost import Cost
from r2mkl.core.lazy import LazyRows
from r2mkl.core.params import Positive
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats
from r2mkl.features.base import RowTransformer
from r2mkl.solvers.cutting import gram, matmul


@dataclass(eq=False, repr=False)
class ZCAWhitener(OneToOneFeatureMixin, RowTransformer):
    """Map x to (x - mean) V diag(e + epsilon)^(-1/2) V', where V diag(e) V' is the covariance.

    Args:
        epsilon: added to each variance, so that directions with hardly any are not blown up.

    Attributes:
        mean_: array of shape (n_features,)
        matrix_: symmetric array of shape (n_features, n_features)
    """

    epsilon: Positive = 0.1
    mixes_columns: ClassVar[bool] = True

    def fit(self, X: Any, y: object = None) -> Self:
        X = self._rows_to_fit(X)
        X = np.asarray(X) if isinstance(X, LazyRows) else X
        self.mean_ = np.asarray(X.mean(axis=0, dtype=float))
        with thread_team():
            variances, axes = np.linalg.eigh(gram(X, self.mean_) / max(len(X) - 1, 1))
            self.matrix_ = axes / np.sqrt(np.maximum(variances, 0) + self.epsilon) @ axes.T
        return self

    def _transform(self, X: Floats) -> Floats:
        return matmul(X - self.mean_.astype(X.dtype), self.matrix_.astype(X.dtype))

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        n_rows, width = shape
        return Cost(
            flops=width**2 * (4.0 * n_rows + 40 * width),
            memory=width * (16.0 * n_rows + 40 * width),
        )

    def transform_flops(self, width: int) -> float:
        return 2.0 * width**2
