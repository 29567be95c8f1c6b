"""The unit in which the columns are measured, from which defaults that are free of it follow."""

from dataclasses import dataclass

import numpy as np

from r2mkl.core.types import Floats
from r2mkl.rows.moments import Moments
from r2mkl.rows.sparse import CSR, scaled, shifted

_NEAR_ONE = 4  # a unit within this factor of 1 counts as 1
_EQUAL_LENGTHS = 1e-3
_SPARSE = 0.25  # of the cells
_OUTSIZE = 10  # times a typical column's spread
_OFF_CENTRE = 3  # spreads


def column_unit(moments: Moments) -> float:
    """Return the median spread of the columns that vary, or 1 if that is near 1.

    A column's spread is its standard deviation, scaled up for the share of zeros. So standardised
    columns, indicators and small counts all have the unit 1.
    """
    spreads = _spreads(moments)[moments.variance > 0]
    if not len(spreads):
        return 1.0
    lower_middle = (len(spreads) - 1) // 2
    return _rounded(float(np.partition(spreads, lower_middle)[lower_middle]))


def default_C(moments: Moments, sample: Floats | CSR) -> float:
    """Return 1 / u^2, where u is the columns' unit, or the length of rows that are normalised."""
    unit = column_unit(moments)
    if unit == 1:
        return 1.0
    lengths = np.sqrt((sample * sample).sum(axis=1))
    longest = float(lengths.max())
    if moments.density.mean() < _SPARSE and _rounded(longest) == 1:
        return 1.0  # such as tf-idf, of which some columns are selected
    are_equal = np.all((lengths == 0) | (lengths > (1 - _EQUAL_LENGTHS) * longest))
    # One huge column can make the lengths equal too.
    is_normalised = are_equal and 0 < longest < _OUTSIZE * unit * np.sqrt(sample.shape[1])
    return (_rounded(longest) if is_normalised else unit) ** -2


@dataclass(frozen=True)
class UnitScaling:
    """Maps a row x to x * factors - origin, where most `factors` are 1 / `unit`.

    It leaves standardised columns as they are. Others lose their common unit, and any offset or
    spread that is large beside it. A constant column keeps one value, whatever it holds later; if
    that is all that it does, it `keeps_training_rows`.
    """

    factors: Floats
    origin: Floats
    unit: float
    keeps_training_rows: bool

    @classmethod
    def of(cls, moments: Moments) -> "UnitScaling | None":
        """Return None if every column is fine as it is."""
        unit, spreads, mean = column_unit(moments), _spreads(moments), moments.mean
        factors = 1 / np.where(spreads > _OUTSIZE * unit, spreads, unit)
        is_off_centre = np.abs(mean) > _OFF_CENTRE * np.maximum(spreads, unit)
        origin = np.where(is_off_centre, mean * factors, 0)
        keeps_training_rows = bool(np.all(factors == 1) and not origin.any())
        is_constant = spreads == 0
        if keeps_training_rows and not is_constant.any():
            return None
        return cls(
            factors=np.where(is_constant, 0, factors),
            origin=np.where(is_constant, origin - mean * factors, origin),
            unit=unit,
            keeps_training_rows=keeps_training_rows,
        )

    def __call__(self, rows: Floats | CSR) -> Floats | CSR:
        return shifted(scaled(rows, self.factors), self.origin)


def _spreads(moments: Moments) -> Floats:
    return np.sqrt(moments.variance / np.where(moments.density > 0, moments.density, 1))


def _rounded(unit: float) -> float:
    return 1.0 if 1 / _NEAR_ONE <= unit <= _NEAR_ONE else unit
