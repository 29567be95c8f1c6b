"""What is said of a config before any work: that it asks too much, or claims absent rows."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import Any

from r2mkl.core import limits
from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.errors import InputError, unknown
from r2mkl.experiment.config.claims import Claim
from r2mkl.experiment.config.components import Component
from r2mkl.experiment.config.coordinates import unmatched
from r2mkl.experiment.config.schema import Config
from r2mkl.experiment.config.values import expand, is_tuned, options

_log = logging.getLogger(__name__)


def require_plannable(points: Iterable[Config]) -> None:
    """Refuse a sweep whose `points` need too many tasks. Those along a path share trials."""
    n_finals, n_trials = 0, dict[str, int]()
    for config in points:
        evaluation = config.evaluation
        n_splits = evaluation.repeats * (evaluation.folds or 1)
        _require(n_splits, limits.SPLITS, "splits", "lower evaluation.repeats or folds")
        shuffles = evaluation.permutations or 0
        _require(shuffles, limits.PERMUTATIONS, "permutations", "lower evaluation.permutations")
        n_finals += n_splits * len(config.classifiers)
        for name, written in config.classifiers.items():
            if any(map(is_tuned, written.values())):
                params = _beside_the_path(config.classifier(name))
                setting = repr((config.dataset, config.pipeline, evaluation, name, params))
                grid = [len(options(value)) for value in params.values() if is_tuned(value)]
                n_trials[setting] = n_splits * prod(grid)
    n_tasks = n_finals + sum(n_trials.values())
    _require(
        n_tasks, limits.TASKS, "tasks", "tune or sweep fewer values, or lower evaluation.repeats"
    )


def warn_of_absent_rows(claims: Sequence[Claim], rows: Sequence[Mapping[str, Any]]) -> None:
    """Name the claims about rows that a plan lacks. `--set` may rightly have taken those away."""
    for claim in claims:
        for column, written in claim.where.items():
            cells = list({repr(row.get(column)): row.get(column) for row in rows}.values())
            if absent := unmatched(expand(written), cells):
                listed = [str(cell) for cell in cells if cell is not None]
                problem = unknown(column, absent[0], listed)
                _log.warning("the claim %r cannot be tested in full: %s", claim.text, problem)


def _beside_the_path(classifier: Component) -> dict[str, Any]:
    """Leave out the parameter for which one training serves every value."""
    path = capabilities_of(classifier.target).path
    return {key: value for key, value in classifier.params.items() if key != path}


def _require(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise InputError(
            f"the config asks for {count:,} {what}, and the limit is {limit:,}; {remedy}"
        )
