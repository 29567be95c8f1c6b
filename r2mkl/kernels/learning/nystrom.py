"""Nystrom's features for the kernel exp(-sum_l s_l (x_l - z_l)^2), and its gradient in s.

With landmarks Z and K(Z, Z) + ridge I = U'U, a row's features are K(x, Z) inv(U). Their inner
products approximate the kernel, and equal it, but for the ridge, where one row is a landmark.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dtrtri

from r2mkl.core.types import Floats
from r2mkl.kernels.distances import squared_euclidean
from r2mkl.kernels.elementwise import decay

_RIDGE = 1e-5  # bounds inv(U), and so what the rounding of a float32 kernel does to the features


@dataclass(frozen=True)
class LandmarkKernel:
    """The kernel between rows and `landmarks` (m, D), for column weights `scales` (D,).

    It is computed in the precision of the rows, and only from the columns that have weight.
    """

    landmarks: Floats
    scales: Floats

    def __call__(self, X: Floats) -> Floats:
        """Return shape (n, m)."""
        if not len(used := np.flatnonzero(self.scales)):
            return np.ones((len(X), len(self.landmarks)), X.dtype)
        roots = np.sqrt(self.scales[used]).astype(X.dtype)
        left, right = (rows.take(used, axis=1) * roots for rows in (X, self.landmarks))
        return decay(squared_euclidean(left, right.astype(X.dtype, copy=False)), 1.0)

    def whitener(self) -> Floats:
        """Return inv(U), upper triangular and of shape (m, m)."""
        K = self(self.landmarks.astype(float))
        K.flat[:: len(K) + 1] += _RIDGE
        return dtrtri(cholesky(K))[0]

    def gradient(self, X: Floats, left: Floats, right: Floats) -> Floats:
        """Return the gradient of trace(left' K(X, Z) right) in `scales`.

        `left` has shape (n, k) and `right` (m, k). The columns should be centred.
        """
        Z, W = self.landmarks.astype(X.dtype, copy=False), self(X)
        W *= left.astype(X.dtype) @ right.astype(X.dtype).T
        # -sum_ij W_ij (x_i - z_j)^2, with the square multiplied out.
        return (2 * (W.T @ X) * Z).sum(axis=0) - W.sum(axis=1) @ X**2 - W.sum(axis=0) @ Z**2
