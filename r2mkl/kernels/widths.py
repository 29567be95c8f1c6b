"""The rules that derive a kernel's `gamma`, and the columns' scales, from the training rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from r2mkl.core.types import Array, Floats
from r2mkl.kernels.distances import column_moments
from r2mkl.kernels.sparse import DenseOrSparse

_HUGE = 1000.0  # times the summed variance of all smaller columns
_FEW = 0.1  # of the columns, or else two
_FAR = 30.0  # a squared offset, in units of variance
_MOSTLY_NONZERO = 0.75
_SAFE_VARIANCES = (1e-20, 1e20)  # beyond these, float32 squares overflow or vanish


@dataclass(frozen=True)
class ColumnMoments:
    """Each column's mean and variance, of shape (D,). A constant one has exactly no variance."""

    means: Floats
    variances: Floats

    @classmethod
    def of(cls, X: DenseOrSparse) -> Self:
        if not issparse(X):
            return cls(*column_moments(X))
        means, variances = mean_variance_axis(X, axis=0)
        is_constant = X.min(axis=0).toarray().ravel() == X.max(axis=0).toarray().ravel()
        return cls(means, np.where(is_constant, 0.0, variances))

    def spread(self) -> float:
        """Return D times the variance of all values, whose inverse is the rule "scale"."""
        if len(self.means) <= 1:
            return float(self.variances.sum())
        return float(self.variances.sum() + len(self.means) * (self.means - self.means[0]).var())


@dataclass(frozen=True)
class ColumnScaling:
    """The map x -> (x - shifts) * scales, both of shape (D,), and the `spread` of the result."""

    shifts: Floats
    scales: Floats
    spread: float


def robust_scaling(X: DenseOrSparse) -> ColumnScaling:
    """Return the least change of the columns after which the rule "scale" suits them.

    Most data is left as it is. Otherwise constant columns are dropped, a few huge columns are
    shrunk to the size of the others, and offsets that would swamp the variance are subtracted.
    """
    moments, (least, most) = ColumnMoments.of(X), _SAFE_VARIANCES
    if X.shape[1] == 1 and least < moments.variances[0] < most:  # MKL asks for thousands of these
        return ColumnScaling(shifts=np.zeros(1), scales=np.ones(1), spread=moments.spread())
    is_kept = moments.variances > 0
    if not is_kept.all() and _has_many_zeros(X, is_kept):
        is_kept |= moments.means == 0  # such a column is empty by chance, and counts as in `SVC`
    scales = shrink_huge(moments.variances)
    is_far = moments.means**2 > _FAR * moments.variances
    shifts = np.where(is_far & (scales < 1), moments.means, 0.0)
    variances = (moments.variances * scales**2)[is_kept]

    def spread() -> float:
        return ColumnMoments(((moments.means - shifts) * scales)[is_kept], variances).spread()

    if spread() > _FAR * variances.sum():
        shifts = np.where(is_far, moments.means, 0.0)
    total = spread()
    unit = total if 0 < total < least or total > most else 1.0
    return ColumnScaling(
        shifts=shifts * is_kept, scales=scales * is_kept / unit**0.5, spread=total / unit
    )


def nonzero_constants(X: DenseOrSparse) -> Array:
    """Return, for each column, whether all rows have one value there, other than zero."""
    ends = X[[0, -1]].toarray() if issparse(X) else (X[0], X[-1])
    suspects = (ends[0] == ends[1]) & (ends[0] != 0)
    return suspects & (ColumnMoments.of(X).variances == 0) if suspects.any() else suspects


def sample_rows(X: DenseOrSparse, most: int = 1000) -> DenseOrSparse:
    """Return evenly spaced rows. The default is enough for a mean distance."""
    return X[:: X.shape[0] // most + 1]


def shrink_huge(variances: Floats) -> Floats:
    """Return a factor for each column, which gives the huge ones the mean variance of the rest."""
    scales = np.ones(len(variances))
    varying = np.sort(variances[variances > 0])
    smaller = np.cumsum(varying)[:-1]
    gaps = np.flatnonzero(varying[1:] > _HUGE * smaller)
    gaps = gaps[len(smaller) - gaps <= max(2, _FEW * len(varying))]
    if len(gaps):
        last = gaps[0]  # the largest of the ordinary columns
        is_huge = variances > varying[last]
        scales[is_huge] = np.sqrt(smaller[last] / (last + 1) / variances[is_huge])
    return scales


def _has_many_zeros(X: DenseOrSparse, columns: Array) -> bool:
    """Whether zeros are common in `columns`, as they are among counts, words and pixels."""
    sample = sample_rows(X)
    if issparse(X):
        n_nonzero = sample[:, columns].count_nonzero()
    else:
        n_nonzero = sum(np.count_nonzero(row[columns]) for row in sample)
    return bool(n_nonzero < _MOSTLY_NONZERO * sample.shape[0] * columns.sum())
