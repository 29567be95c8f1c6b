"""The shift and scale of each column, by which an estimator's defaults suit data in any unit."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from r2mkl.core.compiled import compiled
from r2mkl.core.errors import InputError
from r2mkl.core.types import Array, Floats
from r2mkl.rows.moments import Moments, matrix_moments
from r2mkl.rows.sparse import CSR


def finite_moments(X: Array | CSR) -> Moments:
    """Return the columns' moments, or raise `InputError` if no scale can be derived from them."""
    moments = matrix_moments(X)
    if not np.isfinite(moments.variance).all():
        raise InputError("the variance of a column overflows float64; give it a larger unit")
    return moments


@dataclass(frozen=True)
class ColumnRescaling:
    """The map x -> (x - shifts) * scales, both of shape (n_features,).

    A column that was constant in training has the scale zero, so its later values have no effect.
    """

    shifts: Floats
    scales: Floats

    @classmethod
    def standardizing(cls, X: Floats) -> Self:
        """Return the map that gives the columns of `X` zero mean and unit variance."""
        moments = finite_moments(X)
        deviations = np.sqrt(moments.variance)
        varies = deviations > np.finfo(X.dtype).eps * np.abs(moments.mean)
        return cls(moments.mean, np.divide(1, deviations, out=np.zeros(X.shape[1]), where=varies))

    @classmethod
    def equalizing_ranges(cls, X: Floats) -> Self:
        """Return the map that gives the columns of `X` one range, and a mean variance of one.

        Unlike standardising, this does not magnify a column that is almost always the same.
        """
        standard = cls.standardizing(X)
        varies, scales = standard.scales > 0, standard.scales.copy()
        if varies.any():
            deviations = 1 / (scales[varies] * np.ptp(X, axis=0)[varies])  # in units of the range
            scales[varies] *= deviations / np.sqrt(np.mean(deviations**2))
        return cls(standard.shifts, scales)

    @classmethod
    def keeping_units(cls, X: Floats) -> Self:
        """Return the map that changes only the constant columns of `X`."""
        return cls(np.zeros(X.shape[1]), (X.max(axis=0) > X.min(axis=0)).astype(float))

    @property
    def is_identity(self) -> bool:
        return not self.shifts.any() and bool(np.all(self.scales == 1))

    def __call__(self, X: Floats, dtype: DTypeLike | None = None) -> Floats:
        """Return a new array of `dtype`, or of that of `X`. It is computed in float64."""
        rescaled = np.empty(X.shape, dtype or X.dtype)
        _rescale(X, self.shifts, self.scales, rescaled)
        return rescaled


@compiled()
def _rescale(X: Floats, shifts: Floats, scales: Floats, out: Floats) -> None:
    if not len(shifts) == len(scales) == X.shape[1]:
        raise ValueError("the rescaling is for another number of columns")
    for i in range(len(X)):
        row, target = X[i], out[i]
        for j in range(len(row)):
            target[j] = (row[j] - shifts[j]) * scales[j]
