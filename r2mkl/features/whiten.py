"""ZCA whitening."""

from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from r2mkl.core.params import Positive
from r2mkl.core.types import Floats
from r2mkl.features.base import RowTransformer
from r2mkl.solvers.blocks import row_blocks


class ZCAWhitener(OneToOneFeatureMixin, RowTransformer):
    """Map x to (x - mean) V diag(e + epsilon)^(-1/2) V', where V diag(e) V' is the covariance.

    Attributes
    ----------
    mean_ : array of shape (n_features,)
    matrix_ : symmetric array of shape (n_features, n_features)
    """

    def __init__(self, epsilon: Positive = 0.1) -> None:
        self.epsilon = epsilon

    def fit(self, X: Any, y: object = None) -> Self:
        X = self._rows_to_fit(X)
        self.mean_ = X.mean(axis=0, dtype=float)

        def scatter(rows: slice) -> Floats:
            centred = X[rows] - self.mean_
            return centred.T @ centred

        with row_blocks(*X.shape) as blocks:
            variances, axes = np.linalg.eigh(blocks.sum(scatter) / max(len(X) - 1, 1))
            self.matrix_ = axes / np.sqrt(np.maximum(variances, 0) + self.epsilon) @ axes.T
        return self

    def transform(self, X: Any) -> Floats:
        X = self._rows_to_transform(X)
        mean, matrix = self.mean_.astype(X.dtype), self.matrix_.astype(X.dtype)
        with row_blocks(*X.shape) as blocks:
            return blocks.gather(lambda rows: (X[rows] - mean) @ matrix)
