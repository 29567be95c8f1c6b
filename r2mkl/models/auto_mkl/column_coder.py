"""From a table's cells to the columns that the kernels see, whatever their units.

A numeric column becomes positions among its knots. A level of a category becomes an indicator, and
so does a column's gap. A column that is constant in training becomes nothing.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.leave_out.warping import N_BINS, Knots

_TWO_VALUE_GAP = 3**0.5  # between the ranks of two values, where ranks have unit variance
_BEND = 3.0  # standard deviations, beyond which a column is on a logarithmic scale
_MAX_DEVIATIONS = 8.0
_FEWEST_LEVELS, _MOST_LEVELS = 32, 256  # that a column may keep, by the size of the table
_INDICATOR_CELLS = 3e7


@dataclass(frozen=True, kw_only=True)
class ColumnCoder:
    """Makes M coded columns: first the positions, then the indicators.

    Attributes
    ----------
    numeric : ndarray of shape (n_numeric,)
        The table's columns that have `knots`.
    indicated, codes : ndarray of shape (n_indicators,)
        Each indicator is 1 where that column of the table has that code, which may be NaN.
    """

    numeric: Ints
    knots: Knots
    indicated: Ints
    codes: Floats

    @classmethod
    def of(cls, cells: Floats, used: Ints, categorical: Collection[int]) -> Self:
        """Learn the coding of the `used` columns of `cells` (n, D)."""
        is_categorical = np.isin(used, list(categorical))
        numbers, gaps = used[~is_categorical], np.isnan(cells).sum(axis=0)
        varies = np.fmax.reduce(cells) > np.fmin.reduce(cells)
        room = _INDICATOR_CELLS / (len(cells) * max(is_categorical.sum(), 1))
        max_levels = int(np.clip(room, _FEWEST_LEVELS, _MOST_LEVELS))
        indicators = [(column, np.nan) for column in used if 0 < gaps[column] < len(cells)]
        for column in used[is_categorical & varies[used]]:
            indicators += [(column, code) for code in _common_codes(cells[:, column], max_levels)]
        numeric = numbers[varies[numbers]]
        return cls(
            numeric=numeric,
            knots=Knots.of(cells.take(numeric, axis=1)),
            indicated=np.array([column for column, _ in indicators], dtype=np.intp),
            codes=np.array([code for _, code in indicators], dtype=np.float64),
        )

    @property
    def sources(self) -> Ints:
        """The table's column that each coded column comes from, of shape (M,)."""
        return np.concatenate([self.numeric, self.indicated])

    def positions(self, cells: Floats) -> Floats:
        """Turn `cells` (n, D) into float32 positions (n, M)."""
        values = cells.take(self.indicated, axis=1)
        indicators = (values == self.codes) | (np.isnan(values) & np.isnan(self.codes))
        return np.hstack([self.knots.positions(cells.take(self.numeric, axis=1)), indicators])

    def values_of(self, column: int) -> Floats:
        """Return a column's distinct knots, or the codes of its levels from the commonest on."""
        knots = np.unique(self.knots.values[self.numeric == column])
        return np.append(knots, self.codes[(self.indicated == column) & ~np.isnan(self.codes)])

    def rank_steps(self) -> Floats:
        """Return steps (M, N_BINS) that make ranks of unit variance, for Manhattan distances."""
        return self._with_indicators(np.diff(self.knots.ranks) * 12**0.5, power=1)

    def value_steps(self) -> Floats:
        """Return steps (M, N_BINS) that standardise and draw outliers in, for squared distances."""
        scores = _standard_scores(self.knots)
        heights = (_BEND * np.arcsinh(scores / _BEND)).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
        return self._with_indicators(np.diff(heights), power=2)

    def _with_indicators(self, steps: Floats, power: int) -> Floats:
        """Two values lie equally far apart however rare one is, and so do any two levels."""
        has_two_values = self.knots.values[:, 1] == self.knots.values[:, -1]
        steps[has_two_values, 0] = _TWO_VALUE_GAP
        indicators = np.zeros((len(self.codes), N_BINS))
        indicators[:, 0] = _TWO_VALUE_GAP / 2 ** (1 / power)
        return np.vstack([steps, indicators])


def _common_codes(codes: Floats, max_levels: int) -> Floats:
    """The commonest codes. One that occurs once, as an identifier does, can teach nothing."""
    values, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:max_levels]
    return values[commonest[counts[commonest] > 1]]


def _standard_scores(knots: Knots) -> Floats:
    """Standardise the knots, by a spread that a few huge values cannot inflate."""
    values = knots.values / np.abs(knots.values).max(axis=1, keepdims=True)
    borders = (knots.ranks[:, 1:] + knots.ranks[:, :-1]) / 2
    masses = np.diff(borders, prepend=0, append=1)
    median = np.take_along_axis(values, np.abs(knots.ranks - 0.5).argmin(axis=1)[:, None], axis=1)
    values -= median
    mean = np.vecdot(masses, values)[:, None]
    deviation = np.sqrt(np.vecdot(masses, (values - mean) ** 2))
    middle_range = values[:, -N_BINS // 4 - 1] - values[:, N_BINS // 4]
    spread = np.where(middle_range > 0, np.minimum(deviation, 2 * middle_range), deviation)
    return values / spread[:, None]
