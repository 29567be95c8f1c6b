"""Say before a run which of its claims name rows that it will not have."""

import json
import logging
from collections.abc import Mapping, Sequence
from typing import Any

from r2mkl.core.errors import unknown
from r2mkl.experiment.claims import Claim
from r2mkl.experiment.values import expand

_log = logging.getLogger(__name__)


def warn_of_absent_rows(claims: Sequence[Claim], rows: Sequence[Mapping[str, Any]]) -> None:
    """This is no fault: `--set`, `sweep` and `extends` may rightly have taken those rows away."""
    for claim in claims:
        for column, written in claim.where.items():
            cells = list({repr(row.get(column)): row.get(column) for row in rows}.values())
            words = {word for cell in cells for word in _spellings(cell)}
            absent = [v for v in expand(written) if v not in cells and not words & _spellings(v)]
            if absent:
                listed = [str(cell) for cell in cells if cell is not None]
                problem = unknown(column, absent[0], listed)
                _log.warning("the claim %r cannot be tested in full: %s", claim.text, problem)


def _spellings(value: Any) -> set[str]:
    return {str(value), json.dumps(value)}
