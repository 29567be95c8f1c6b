"""Which columns and views matter, measured on rows that took no part in the fit.

Leave-out errors will not do, since the columns' weights were learnt from them. So the whole
ensemble is fitted again without each of a few folds, and a column's values are shuffled among that
fold's rows. Its *gain* is by how much that raises the squared error. A column of pure noise gains
zero on average, whatever weight it was given.

The errors are those of predictions moved halfway to the mean. At full strength, a column that
others can stand in for would gain next to nothing, however well it predicts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import stats

from r2mkl.core.threads import stop_if_abandoned, thread_team
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.models.auto_mkl.coded_rows import CodedRows, sum_by_group
from r2mkl.models.auto_mkl.ensemble import Ensemble, fit_ensemble
from r2mkl.models.auto_mkl.members import MAX_EXACT_ROWS, Shuffles

_N_FOLDS = 4
_FALSE_ALARMS = 0.01  # the chance that noise has any column, or any view, called useful
_MAX_COLUMNS = 500  # that a fold shuffles one by one
_KERNEL_VALUES = 1e8  # that a fold's member computes for them
_FEWEST_ROWS = 100  # of a fold, however many columns there are
_MAX_COLUMN_SHUFFLES, _VIEW_SHUFFLES = 4, 8
_UNCLIPPED_SHARE = 0.85
_HOPELESS_FALSE_SHARE = 0.25  # a gain is discounted to nothing at this false discovery rate
_LEAST_CREDENCE = 0.01  # keeps doubtful columns in the order of their gains


@dataclass(frozen=True, kw_only=True)
class Importances:
    """How much each of k columns, or views, adds to predictions on held-out rows.

    Attributes
    ----------
    gain : ndarray of shape (k,)
        The rise in squared error when it is shuffled, as a share of the targets' variance.
    noise : ndarray of shape (k,)
        The gain that pure noise could reach in its place. With probability 0.99, no column of noise
        passes its own.
    useful : ndarray of shape (k,)
        Whether `gain` exceeds `noise`.
    shares : ndarray of shape (k,)
        The positive gains, discounted as far as chance explains them, and scaled to sum to 1. They
        say nothing unless something is `useful`.
    """

    gain: Floats
    noise: Floats
    useful: Array
    shares: Floats

    @classmethod
    def of(cls, gains: Floats, groups: Ints, weights: Floats) -> Self:
        """Summarise each held-out row's `gains` (n, k). Groups are the independent units."""
        gain, error = _mean_and_error(gains, groups, weights)
        # A few huge gains, as a skewed column has, inflate the error. So clipped ones may testify.
        limits = np.quantile(np.abs(gains), _UNCLIPPED_SHARE, axis=0)
        clipped, clipped_error = _mean_and_error(gains.clip(-limits, limits), groups, weights)
        growth = np.divide(gain, clipped, out=np.ones(len(gain)), where=clipped > 0).clip(1)
        error = np.where(clipped > 0, np.minimum(error, growth * clipped_error), error)
        freedom = max(len(np.unique(groups)) - 1, 1)
        is_tested = error > 0
        noise = stats.t.isf(_FALSE_ALARMS / max(is_tested.sum(), 1), freedom) * error
        credence = np.zeros(len(gain))
        if is_tested.any():
            p_values = stats.t.sf(gain[is_tested] / error[is_tested], freedom)
            false_shares = stats.false_discovery_control(p_values)
            credence[is_tested] = np.maximum(
                1 - false_shares / _HOPELESS_FALSE_SHARE, _LEAST_CREDENCE
            )
        credit = credence * gain.clip(0)
        shares = credit / credit.sum() if credit.any() else np.full(len(gain), 1 / len(gain))
        return cls(gain=gain, noise=noise, useful=is_tested & (gain > noise), shares=shares)


def _mean_and_error(gains: Floats, groups: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """Return the mean of each column of `gains` (n, k), and its standard error among groups."""
    shares = weights[:, None] / weights.sum()
    mean = (shares * gains).sum(axis=0)
    deviations = sum_by_group(shares * (gains - mean), groups)
    variance = np.square(deviations).sum(axis=0) * len(deviations) / max(len(deviations) - 1, 1)
    # Two rows in different folds each help to predict the other, which doubles the variance.
    return mean, np.sqrt(2 * variance)


@dataclass(frozen=True, kw_only=True)
class Findings:
    """The importances of D columns and of the views, and the columns' `directions` (D, c)."""

    columns: Importances
    views: Importances
    directions: Floats


def measure_importances(data: CodedRows, n_columns: int, views: Sequence[Ints]) -> Findings:
    """Measure the table's `n_columns`, and `views` of them. Without views, each column is one."""
    data = data.on_rows(np.sort(data.shuffled_rows()[:MAX_EXACT_ROWS]))
    gains = np.zeros((len(data), n_columns + len(views)))
    is_scored = np.zeros(len(data), bool)
    trends = np.zeros((3, n_columns, data.targets.shape[1]))
    for fold in data.folds(_N_FOLDS):
        rows, own_gains, own_trends = _shuffle_in_fold(data, fold, n_columns, views)
        gains[rows], is_scored[rows] = own_gains, True
        trends += own_trends
    rows = np.flatnonzero(is_scored if is_scored.any() else ~is_scored)
    gains /= np.vdot(data.weights[:, None] * data.centred, data.centred) / len(data) or 1.0
    of_columns, of_views = np.hsplit(gains[rows], [n_columns])
    columns = Importances.of(of_columns, data.groups[rows], data.weights[rows])
    spreads = np.sqrt(trends[1] * trends[2])
    return Findings(
        columns=columns,
        views=Importances.of(of_views, data.groups[rows], data.weights[rows]) if views else columns,
        directions=np.divide(trends[0], spreads, out=np.zeros_like(spreads), where=spreads > 0),
    )


def _shuffle_in_fold(
    data: CodedRows, fold: Ints, n_columns: int, views: Sequence[Ints]
) -> tuple[Ints, Floats, Floats]:
    """Return the rows that were scored, their gains, and the sums (3, D, c) for `directions`."""
    rest = data.without(fold)
    ensemble, sources = fit_ensemble(rest)[0], rest.strongest_sources(_MAX_COLUMNS)
    affordable = _KERNEL_VALUES / (len(data) * max(len(sources), 1))
    rows = np.random.default_rng(data.seed).permutation(fold)[: max(int(affordable), _FEWEST_ROWS)]
    n_shuffles = int(np.clip(affordable / (4 * len(rows)), 1, _MAX_COLUMN_SHUFFLES))
    shuffler = _Shuffler(ensemble, data.positions[rows], data.targets[rows], data.seed)

    def of_column(source: int) -> tuple[Floats, Floats]:
        is_own = data.sources == source
        changes = shuffler.changes(is_own, n_shuffles)
        return shuffler.gains(changes), shuffler.trend(int(is_own.argmax()), changes)

    gains = np.zeros((len(rows), n_columns + len(views)))
    trends = np.zeros((3, n_columns, data.targets.shape[1]))
    with thread_team() as team:
        for source, found in zip(sources, team.map(of_column, sources), strict=True):
            gains[:, source], trends[:, source] = found
        for number, view in enumerate(views, start=n_columns):
            changes = shuffler.changes(np.isin(data.sources, view), _VIEW_SHUFFLES)
            gains[:, number] = shuffler.gains(changes)
    return rows, gains, trends


class _Shuffler:
    """Predicts some rows again and again, with a few of their columns shuffled."""

    def __init__(self, ensemble: Ensemble, positions: Floats, targets: Floats, seed: int) -> None:
        self._positions, self._shares = positions, ensemble.shares
        self._members = [Shuffles(member, positions) for member in ensemble.members]
        self._errors = targets - ensemble.mean
        for share, member in zip(self._shares, self._members, strict=True):
            self._errors -= share * member.scores / 2
        # Each row takes the values of one that is some places further on, so none keeps its own.
        shifts = 1 + np.random.default_rng(seed).permutation(max(len(positions) - 1, 1))
        rows = np.arange(len(positions))
        self._orders = (rows + shifts[:_VIEW_SHUFFLES, None]) % len(rows)

    def changes(self, is_shuffled: Array, n_shuffles: int) -> Floats:
        """Return how shuffling these coded columns changes the predictions: (shuffles, n, c)."""
        stop_if_abandoned()
        orders = self._orders[:n_shuffles]
        changes = np.zeros((len(orders), *self._errors.shape))
        for share, member in zip(self._shares, self._members, strict=True):
            changes += share * member.changes(is_shuffled, orders)
        return changes

    def gains(self, changes: Floats) -> Floats:
        """Return each row's mean rise in squared error, times 2 to make up for the halving."""
        return np.vecdot(changes, changes / 2 - 2 * self._errors).mean(axis=0)

    def trend(self, column: int, changes: Floats) -> Floats:
        """Return the three sums (3, c) that correlate a coded column's changes with `changes`."""
        values = self._positions[:, column]
        moves = (values[self._orders[: len(changes)]] - values)[..., None]
        products = np.broadcast_arrays(moves * changes, moves**2, changes**2)
        return np.sum(products, axis=(1, 2))
