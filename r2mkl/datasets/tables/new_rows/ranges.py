"""The ranges of the training columns, which tell on new rows in other units or another order."""

import logging

import numpy as np

from r2mkl.core.layout import Layout
from r2mkl.core.text import counted, some
from r2mkl.core.types import Floats

_MARGIN = 0.5  # of a range's length, on either side of it
_log = logging.getLogger(__name__)


def column_ranges(X: Floats) -> Floats:
    """Return the lowest and highest known values, in shape (2, columns)."""
    return np.array([np.fmin.reduce(X), np.fmax.reduce(X)], float)


def warn_if_outside(X: Floats, ranges: Floats, layout: Layout) -> None:
    low, high = ranges
    margin = _MARGIN * (high - low)
    n_far = ((low - margin > X) | (high + margin < X)).sum(axis=0)
    is_odd = (2 * n_far > (~np.isnan(X)).sum(axis=0)) & (low < high)
    in_kernels = [column for view in layout.kernels for column in layout.views[view]]
    is_odd[[*layout.categories, *in_kernels]] = False
    if odd := np.flatnonzero(is_odd).tolist():
        found = (
            f"{layout.names[n]!r} is about {np.nanmedian(X[:, n]):g}, "
            f"against {low[n]:g} to {high[n]:g}"
            for n in odd
        )
        _log.warning(
            "in %s most values are far outside those of training (%s); check the units and the "
            "order of the columns",
            counted(len(odd), "column"),
            some(found, "; "),
        )
