"""95% confidence intervals for differences in accuracy, and for standard deviations.

A row's difference is 1 if only the first classifier got it right, -1 if only the second, else 0.
`groups` are codes from 0 up, of shape (n_rows,), for rows that are not independent.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, ndtri, stdtrit

from r2mkl.core.types import Array, Floats, Ints

_UPPER = 0.975
_Z = float(ndtri(_UPPER))


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float


def paired_interval(differences: Array, groups: Ints | None = None) -> Interval:
    """Bound the mean of `differences`, shape (n_runs, n_rows), over new rows and new runs.

    For one run without groups this is Agresti and Min's interval. Groups, of which there must be
    two, widen it to the jackknife's. Several runs are a second random factor, crossed with rows.
    """
    n_runs, n_rows = differences.shape
    by_row = differences.mean(axis=0)
    # Half a row more in each cell of the 2 x 2 table: two rows, whose squares sum to 1.
    padded = n_rows + 2
    centre = by_row.sum() / padded
    squared_reach = _Z**2 * ((np.square(by_row).sum() + 1) / padded - centre**2) / padded
    if groups is not None:
        clustered = (_t(_freedom_of(groups)) * standard_error(by_row, groups)) ** 2
        squared_reach = max(squared_reach, clustered)
    if n_runs > 1:
        of_runs = differences.mean(axis=1).var(ddof=1) / n_runs
        # Both the rows' variance and the runs' hold their interaction, which must count once.
        residuals = sum(standard_error(run - by_row, groups) ** 2 for run in differences)
        interaction = residuals / (n_runs * (n_runs - 1))
        # Each part keeps its own quantile: pooled degrees of freedom cover too little at 3 runs.
        squared_reach += max(_t(n_runs - 1) ** 2 * of_runs - _Z**2 * interaction, 0)
    return _difference(by_row.mean(), centre, np.sqrt(squared_reach))


def resampled_interval(differences: Floats, n_test: float, n_others: float) -> Interval:
    """Nadeau and Bengio's corrected t, from each split's mean difference, shape (n_splits,).

    Every split tests on `n_test` rows of one data set, and leaves `n_others` to train on.
    """
    n_splits, mean = len(differences), differences.mean()
    # Accuracy moves by whole rows, so splits can tie by chance; that must not mean certainty.
    sd = max(differences.std(ddof=1), 1 / n_test)
    reach = _t(n_splits - 1) * sd * np.sqrt(1 / n_splits + n_test / n_others)
    return _difference(mean, mean, reach)


def sd_interval(values: Floats) -> Interval:
    """The chi-squared interval for the standard deviation of normal `values`, shape (n,)."""
    freedom, sd = len(values) - 1, float(values.std(ddof=1))
    low, high = sd * np.sqrt(freedom / chdtri(freedom, [1 - _UPPER, _UPPER]))
    return Interval(sd, float(low), float(high))


def standard_error(values: Array, groups: Ints | None = None) -> float:
    """The jackknife's for the mean of `values`, shape (n_rows,), leaving out a group at a time."""
    groups = np.arange(len(values)) if groups is None else groups
    sums, sizes = np.bincount(groups, values), np.bincount(groups)
    if len(sizes) < 2:
        return np.nan
    means = (sums.sum() - sums) / (len(values) - sizes)
    return float(np.sqrt((len(sizes) - 1) * means.var()))


def _freedom_of(groups: Ints) -> float:
    """One less than the number of groups, or fewer where a few large ones sway the mean."""
    shares = np.square(np.bincount(groups) / len(groups))  # of the mean's variance
    return max(shares.sum() ** 2 / np.square(shares).sum() - 1, 1)


def _t(freedom: float) -> float:
    return float(stdtrit(freedom, _UPPER))


def _difference(estimate: float, centre: float, reach: float) -> Interval:
    return Interval(float(estimate), float(max(centre - reach, -1)), float(min(centre + reach, 1)))
