"""Standardisation of each row by itself."""

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.types import Floats
from r2mkl.features.base import RowTransformer


@offers(mixes_columns=True)
@estimator_class()
class RowStandardizer(OneToOneFeatureMixin, RowTransformer):
    """Give each row zero mean and unit variance.

    A row x becomes ``(x - mean(x)) / std(x)``, and a constant row becomes zeros. On rows of pixels,
    this removes each image's brightness and contrast. Nothing is learnt from the training rows.

    Examples
    --------
    >>> from r2mkl import RowStandardizer
    >>> RowStandardizer().fit_transform([[1, 3], [50, 10], [7, 7]])
    array([[-1.,  1.],
           [ 1., -1.],
           [ 0.,  0.]])
    """

    def _transform(self, X: Floats) -> Floats:
        centred = X - X[:, :1]  # makes a constant row exactly zero
        centred -= centred.mean(axis=1, keepdims=True)
        deviation = centred.std(axis=1, keepdims=True)
        return np.divide(centred, deviation, out=centred, where=deviation > 0)

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        n_rows, width = shape
        return Cost(n_rows * self.transform_flops(width), memory=8.0 * n_rows * width, passes=1)

    def transform_flops(self, width: int) -> float:
        return 200.0 * width
