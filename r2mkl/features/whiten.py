"""ZCA whitening."""

from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Positive
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats
from r2mkl.features.base import RowTransformer
from r2mkl.kernels.widths import shrink_huge
from r2mkl.rows.cutting import gram, matmul, row_blocks
from r2mkl.rows.lazy import LazyRows
from r2mkl.rows.moments import column_moments

_MAX_DENSE_WIDTH = 2048
_EPSILON_SHARE = 0.1  # of the mean variance


@offers(mixes_columns=True)
@estimator_class()
class ZCAWhitener(OneToOneFeatureMixin, RowTransformer):
    """Decorrelate the columns, and keep each as near as possible to what it was: ZCA whitening.

    With `V diag(e) V'` the covariance of the training rows, a row x becomes

        (x - mean) V diag(e + epsilon)^(-1/2) V'

    A column that was constant in training is ignored.

    Parameters
    ----------
    epsilon : float or None
        What is added to each variance, so that directions with hardly any are not blown up. None
        is a tenth of the columns' mean variance, after a few huge columns have been shrunk to the
        size of the others.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
        The mean of the training rows.
    scales_ : ndarray of shape (n_features,)
        What each centred column is multiplied by first: 1, unless it is constant or was shrunk.
    epsilon_ : float
        The epsilon that was used.
    matrix_ : ndarray of shape (n_features, n_features) or None
        The symmetric whitening map. It is None for over 2,048 columns and under half as many rows.
    axes_, gains_ : ndarray of shapes (n_features, n_samples) and (n_samples,)
        Without `matrix_`, the map is `I / sqrt(epsilon_) + axes_ diag(gains_) axes_'`.

    References
    ----------
    A. J. Bell and T. J. Sejnowski, "The 'independent components' of natural scenes are edge
    filters", Vision Research 37, 1997.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import ZCAWhitener
    >>> X = np.random.default_rng(0).normal(size=(100, 2)) @ [[2, 1], [1, 2]]
    >>> np.allclose(np.cov(ZCAWhitener(epsilon=1e-12).fit_transform(X).T), np.eye(2))
    True
    """

    epsilon: Positive | None = None

    def fit(self, X: Any, y: object = None) -> Self:
        """Learn the map from `X` of shape (n_samples, n_features). `y` is ignored."""
        X = self._rows_to_fit(X)
        X = np.asarray(X) if isinstance(X, LazyRows) else X
        with thread_team():
            self.mean_, variances = column_moments(row_blocks(X))
            self.scales_, self.epsilon_ = self._scales_and_epsilon(variances)
            if _is_wide(X.shape):
                self._fit_in_span((np.asarray(X) - self.mean_) * self.scales_)
            else:
                self._fit_covariance(gram(X, self.mean_) / max(len(X) - 1, 1))
        return self

    def _scales_and_epsilon(self, variances: Floats) -> tuple[Floats, float]:
        varies = variances > 0
        if self.epsilon is not None:
            return varies.astype(float), self.epsilon
        scales = varies * shrink_huge(variances)
        typical = (variances * scales**2)[varies].mean() if varies.any() else 1.0
        return scales, _EPSILON_SHARE * float(typical)

    def _fit_covariance(self, covariance: Floats) -> None:
        variances, axes = np.linalg.eigh(covariance * np.outer(self.scales_, self.scales_))
        roots = np.sqrt(np.maximum(variances, 0) + self.epsilon_)
        self.matrix_: Floats | None = axes / roots @ axes.T

    def _fit_in_span(self, centred: Floats) -> None:
        """Across the span of the rows the variance is zero, and the map only scales."""
        self.axes_, singular, _ = np.linalg.svd(centred.T, full_matrices=False)
        variances = singular**2 / max(len(centred) - 1, 1)
        self.gains_ = (variances + self.epsilon_) ** -0.5 - self.epsilon_**-0.5
        self.matrix_ = None

    def pull_back(self, directions: Floats) -> Floats:
        """Return the F with `(X - mean_) @ F == transform(X) @ directions`.

        Both have shape (n_features, k).
        """
        return self.scales_[:, None] * self._whitened(directions)

    def _whitened(self, columns: Floats) -> Floats:
        if self.matrix_ is not None:
            return matmul(self.matrix_, columns)
        along = matmul(self.axes_, self.gains_[:, None] * matmul(self.axes_.T, columns))
        return along + columns * self.epsilon_**-0.5

    def _transform(self, X: Floats) -> Floats:
        centred = X - self.mean_.astype(X.dtype)
        if self.matrix_ is None:
            return np.ascontiguousarray(self._whitened((centred * self.scales_).T).T, X.dtype)
        return matmul(centred, (self.scales_[:, None] * self.matrix_).astype(X.dtype))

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
