"""Say before a run which of its claims name rows that it will not have."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from r2mkl.core.errors import unknown
from r2mkl.experiment.config.claims import Claim
from r2mkl.experiment.config.coordinates import unmatched
from r2mkl.experiment.config.values import expand

_log = logging.getLogger(__name__)


def warn_of_absent_rows(claims: Sequence[Claim], rows: Sequence[Mapping[str, Any]]) -> None:
    """This is no fault: `--set`, `sweep` and `extends` may rightly have taken those rows away."""
    for claim in claims:
        for column, written in claim.where.items():
            cells = list({repr(row.get(column)): row.get(column) for row in rows}.values())
            if absent := unmatched(expand(written), cells):
                listed = [str(cell) for cell in cells if cell is not None]
                problem = unknown(column, absent[0], listed)
                _log.warning("the claim %r cannot be tested in full: %s", claim.text, problem)
