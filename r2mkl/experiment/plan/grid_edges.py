"""Find the tuned values beyond which their grid has no other."""

from collections.abc import Sequence
from math import inf, nextafter
from typing import Any

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.errors import InputError
from r2mkl.core.parameters import check_value
from r2mkl.experiment.config.components import Component
from r2mkl.experiment.plan.jobs import Choice, Job


def edges_of(job: Job, choice: Choice) -> dict[str, str]:
    """Say "lowest" or "highest" of each choice at the end of a grid that could go further."""
    grids = dict(job.tuning.grid)
    if path := capabilities_of(job.estimator).path:
        grids[path] = choice.row.path_values
    edges = {}
    for name, value in choice.settings.items():
        direction = _outwards(value, grids[name])
        if direction and _has_room(job.classifier, name, value, direction):
            edges[name] = "highest" if direction > 0 else "lowest"
    return edges


def _outwards(value: Any, grid: Sequence[Any]) -> int:
    """Return -1 for the least number of `grid`, 1 for the greatest, and otherwise 0."""
    numbers = [each for each in grid if type(each) in (int, float)]
    if len(numbers) < 2 or type(value) not in (int, float):
        return 0
    if value == min(numbers):
        return -1
    # None in a grid of numbers means no limit, which lies beyond them all.
    return int(value == max(numbers) and None not in grid)


def _has_room(classifier: Component, name: str, value: float, direction: int) -> bool:
    """Whether the classifier accepts a value further out. Others' classes do not say."""
    if not classifier.is_built_in:
        return value != 0
    beyond = value + direction, nextafter(value, direction * inf)
    return any(_accepts(classifier, name, each) for each in beyond)


def _accepts(classifier: Component, name: str, value: float) -> bool:
    try:
        check_value(classifier.target, name, value)
    except InputError:
        return False
    return True
