"""The rules that derive a kernel's `gamma`, and the columns' scales, from the training rows."""

import numpy as np
from scipy.sparse import issparse

from r2mkl.core.types import Array, Floats
from r2mkl.kernels.sparse import DenseOrSparse
from r2mkl.rows.moments import Moments, matrix_moments
from r2mkl.rows.rescaling import ColumnRescaling, finite_moments
from r2mkl.rows.sparse import dense

_HUGE = 1000.0  # times the summed variance of all smaller columns
_FEW = 0.5  # of the columns, or else two. If most are huge, it is the others that are tiny.
_FAR = 30.0  # a squared offset, in units of variance
_MOSTLY_NONZERO = 0.75
_SAFE_VARIANCES = (1e-20, 1e20)  # beyond these, float32 squares overflow or vanish


def total_variance(means: Floats, variances: Floats) -> float:
    """Return D times the variance of all values of D columns. Its inverse is the rule "scale"."""
    if len(means) <= 1:
        return float(variances.sum())
    return float(variances.sum() + len(means) * (means - means[0]).var())


def robust_rescaling(X: DenseOrSparse) -> tuple[ColumnRescaling, float]:
    """Return the least change of the columns that suits the rule "scale", and `total_variance`.

    Most data is left as it is. Otherwise constant columns are dropped, a few huge columns are
    shrunk to the size of the others, and offsets that would swamp the variance are subtracted.
    """
    least, most = _SAFE_VARIANCES
    if X.shape[1] == 1 and not issparse(X) and (variance := single_column_variances(X).get(0)):
        return ColumnRescaling(shifts=np.zeros(1), scales=np.ones(1)), variance
    moments = finite_moments(X)
    means, variances = moments.mean, moments.variance
    is_kept, scales = _informative_columns(moments), shrink_huge(variances)
    is_far = means**2 > _FAR * variances
    kept_variances = (variances * scales**2)[is_kept]

    def total_after(shifts: Floats) -> float:
        return total_variance(((means - shifts) * scales)[is_kept], kept_variances)

    shifts = np.where(is_far & (scales < 1), means, 0.0)
    if total_after(shifts) > _FAR * kept_variances.sum():
        shifts = np.where(is_far, means, 0.0)
    total = total_after(shifts)
    divisor = total if 0 < total < least or total > most else 1.0
    rescaling = ColumnRescaling(shifts=shifts * is_kept, scales=scales * is_kept / divisor**0.5)
    return rescaling, total / divisor


def single_column_variances(X: Floats) -> dict[int, float]:
    """Return the variance of each column that `robust_rescaling` would leave as it is, if alone."""
    (least, most), variances = _SAFE_VARIANCES, matrix_moments(X).variance.tolist()
    return {column: each for column, each in enumerate(variances) if least < each < most}


def _informative_columns(moments: Moments) -> Array:
    """Return which columns vary, or are empty only by chance.

    That is so where zeros are common, as among counts, words and pixels. `SVC` counts those too.
    """
    varies = moments.variance > 0
    has_many_zeros = moments.density[varies].sum() < _MOSTLY_NONZERO * varies.sum()
    return varies | (moments.density == 0) if has_many_zeros else varies


def nonzero_constants(X: DenseOrSparse) -> Array:
    """Return, for each column, whether all rows have one value there, other than zero."""
    first, last = dense(X[[0, -1]])
    suspects = (first == last) & (first != 0)
    return suspects & (matrix_moments(X).variance == 0) if suspects.any() else suspects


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
