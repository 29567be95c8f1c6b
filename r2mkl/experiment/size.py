"""Refuse a config that asks for too much work, before any data is read or any task built."""

from collections.abc import Iterable
from math import prod

from r2mkl.core import limits
from r2mkl.core.errors import InputError
from r2mkl.experiment.config import Component, Config
from r2mkl.experiment.values import is_tuned, options


def require_plannable(points: Iterable[Config]) -> None:
    """`points` are the sweep's. Each counts in full, though some may turn out to share tasks."""
    n_tasks = 0
    for config in points:
        evaluation = config.evaluation
        n_splits = evaluation.repeats * (evaluation.folds or 1)
        _require(n_splits, limits.SPLITS, "splits", "lower evaluation.repeats or folds")
        shuffles = evaluation.permutations or 0
        _require(shuffles, limits.PERMUTATIONS, "permutations", "lower evaluation.permutations")
        n_tasks += n_splits * sum(_n_trainings(config.classifier(n)) for n in config.classifiers)
    _require(
        n_tasks, limits.TASKS, "tasks", "tune or sweep fewer values, or lower evaluation.repeats"
    )


def _n_trainings(classifier: Component) -> int:
    """Count the trials and the final training. One training serves every value of a path."""
    path = getattr(classifier.target, "path_parameter", None)
    tuned = {key: len(options(v)) for key, v in classifier.params.items() if is_tuned(v)}
    return 1 + (prod(count for key, count in tuned.items() if key != path) if tuned else 0)


def _require(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise InputError(
            f"the config asks for {count:,} {what}, and the limit is {limit:,}; {remedy}"
        )
