"""Refuse a config that asks for too much work, before any data is read or any task built."""

from collections.abc import Iterable
from math import prod
from typing import Any

from r2mkl.core import limits
from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.errors import InputError
from r2mkl.experiment.config.components import Component
from r2mkl.experiment.config.schema import Config
from r2mkl.experiment.config.values import is_tuned, options


def require_plannable(points: Iterable[Config]) -> None:
    """`points` are the sweep's. Those that differ only along a path share their trials."""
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


def _beside_the_path(classifier: Component) -> dict[str, Any]:
    """Leave out the parameter for which one training serves every value."""
    path = capabilities_of(classifier.target).path
    return {key: value for key, value in classifier.params.items() if key != path}


def _require(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise InputError(
            f"the config asks for {count:,} {what}, and the limit is {limit:,}; {remedy}"
        )
