"""The linear system of a weighted ridge regression, factorised on its smaller side."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from r2mkl.core.types import Floats


class RidgeSystem:
    """Solves `ridge * w - B' a = g` and `a = weights * (h - B w)` for `w` and `a`.

    `B` is (rows, columns), `weights` (rows,) is non-negative, and `ridge` (columns,) is positive.
    """

    def __init__(self, B: Floats, weights: Floats, ridge: Floats) -> None:
        self._row_scale = np.sqrt(weights)
        self._column_scale = 1 / np.sqrt(ridge)
        self._Z = Z = B * self._row_scale[:, None]
        Z *= self._column_scale
        self._is_tall = Z.shape[0] >= Z.shape[1]
        self._factor = _factor_plus_identity(Z.T @ Z if self._is_tall else Z @ Z.T)

    def solve(self, g: Floats, h: Floats) -> tuple[Floats, Floats]:
        Z, g, h = self._Z, g * self._column_scale, h * self._row_scale
        if self._is_tall:
            w = dpotrs(self._factor, g + h @ Z, lower=True)[0]
            a = h - Z @ w
        else:
            a = dpotrs(self._factor, h - Z @ g, lower=True)[0]
            w = g + a @ Z
        return w * self._column_scale, a * self._row_scale


def _factor_plus_identity(gram: Floats) -> Floats:
    """Cholesky of I + gram. Where rounding swallows the I, the diagonal is inflated to suit."""
    diagonal = gram.diagonal() + 1
    for inflation in (0, 1e-14, 1e-12, 1e-10, 1e-6):
        np.fill_diagonal(gram, diagonal * (1 + inflation))
        factor, failed = dpotrf(gram.T, lower=True, clean=False)
        if not failed:
            return factor
    raise np.linalg.LinAlgError("the Newton system is not finite; standardise the features")
