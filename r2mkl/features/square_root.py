"""Damp large values."""

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.types import Floats
from r2mkl.features.base import RowTransformer


@estimator_class()
class SquareRoot(OneToOneFeatureMixin, RowTransformer):
    """Replace each value x by ``sign(x) * sqrt(|x|)``.

    This keeps a few large counts or codes from ruling a distance. Between histograms that sum to
    one, the Euclidean distance of the square roots is proportional to the Hellinger distance.

    Examples
    --------
    >>> from r2mkl import SquareRoot
    >>> SquareRoot().fit_transform([[100, -4, 0]])
    array([[10., -2.,  0.]])
    """

    def _transform(self, X: Floats) -> Floats:
        roots = np.abs(X)
        return np.copysign(np.sqrt(roots, out=roots), X, out=roots)

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        values = float(np.prod(shape))
        return Cost(flops=200 * values, memory=4 * values, passes=0)

    def transform_flops(self, width: int) -> float:
        return 200.0 * width
