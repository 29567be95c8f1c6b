"""A last row that sums up the others."""

import logging
import re

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.datasets.tables.sheets.cells import EMPTY, NUMBER, Cells
from r2mkl.datasets.tables.wording import option

_CAPTION = re.compile(r"(?i)((grand |sub)?total[se]?|sum(me|a)?|gesamt|mean|average):?")
_ROUNDING = 5e-3
_LEAST_TERMS = 6  # in a sum without a caption, lest it be chance
_COLUMNS_CONSULTED = 100
_log = logging.getLogger(__name__)


def without_totals(path: str, cells: Cells, place: str) -> Cells:
    """Leave out the last row, which is at `place`, if its numbers add up the rows above."""
    if len(cells) < 3:
        return cells
    last, above = cells[-1], cells[:-1]
    first = int(np.argmax(last.kinds != EMPTY))
    (caption,) = last[[first]].texts()
    is_captioned = bool(_CAPTION.fullmatch(caption)) and caption not in above[:, first].texts()
    columns = np.flatnonzero(last.kinds == NUMBER)[:_COLUMNS_CONSULTED]
    values, stated = above.numbers[:, columns], last.numbers[columns]
    sums = np.sum(values, axis=0, where=np.isfinite(values))
    counts = np.isfinite(values).sum(axis=0)
    is_sum = np.isclose(stated, sums, rtol=_ROUNDING)
    if is_captioned:
        is_mean = np.isclose(stated * counts, sums, rtol=_ROUNDING)
        adds_up = ((is_sum | is_mean) & (stated != 0)).any()
    else:
        n_terms = np.count_nonzero(np.nan_to_num(values), axis=0)
        adds_up = is_sum.all() and np.count_nonzero(n_terms >= _LEAST_TERMS) > 1
    keep = option("skip_footer", "0")
    if adds_up:
        _log.warning("%s: left out %s, which totals the others; %s keeps it", path, place, keep)
        return above
    if is_captioned:
        raise InputError(
            f"{place} begins with {caption!r}, like a row of totals; leave it out with "
            f"{option('skip_footer', '1')}, or keep it with {keep}"
        )
    return cells
