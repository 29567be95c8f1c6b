"""What this machine can give, and what a plan asks of it."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import joblib
import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.memory import PROCESS_BYTES, available_memory
from r2mkl.experiment.cache import Cache
from r2mkl.experiment.plan import Plan
from r2mkl.experiment.tasks import Task

_MANY_TASKS, _SMALL_BYTES = 100, 1e9


def usable_memory(limit_gb: float | None) -> float:
    return min(available_memory(), 1e9 * (limit_gb or np.inf))


def require_memory(tasks: Sequence[Task], limit_gb: float | None = None) -> None:
    usable = usable_memory(limit_gb)
    for task in sorted(tasks, key=lambda task: -task.cost.memory):
        if (needed := task.cost.memory + PROCESS_BYTES) > usable:
            if limit_gb and usable == 1e9 * limit_gb:
                bound = f"memory_gb is {limit_gb:g}; raise that"
            else:
                bound = f"{usable / 1e9:,.1f} GB is available; set memory_gb below that"
            raise InputError(
                f"{task.label} needs about {needed / 1e9:,.1f} GB of memory, and {bound}, use "
                "fewer features, or --sample"
            )


def affordable_workers(
    tasks: Sequence[Task], wanted: int | None, limit_gb: float | None = None
) -> int:
    """Lower `wanted` to what the cores and memory allow.

    With no wish, only many small tasks get workers: a large one uses every core by itself.
    """
    largest = max((task.cost.memory for task in tasks), default=0)
    if wanted is None:
        wanted = len(tasks) if len(tasks) >= _MANY_TASKS and largest < _SMALL_BYTES else 1
    if any(task.cost.disk for task in tasks):
        return 1  # it has planned on having the disk to itself
    fitting = int((usable_memory(limit_gb) - PROCESS_BYTES) // (largest + PROCESS_BYTES))
    return max(1, min(wanted, joblib.cpu_count(), len(tasks), fitting))


@dataclass(frozen=True)
class Outlook:
    """The tasks of a plan by stage, and those that the cache lacks.

    `owners` names the classifier of each task that has one, by the task's key.
    """

    stages: dict[str, list[Task]]
    missing: dict[str, list[Task]]
    owners: dict[str, str]

    @property
    def to_run(self) -> list[Task]:
        return [task for tasks in self.missing.values() for task in tasks]

    def peak_memory(self) -> float:
        return PROCESS_BYTES + max((task.cost.memory for task in self.to_run), default=0)

    def peak_disk(self) -> float:
        return max((task.cost.disk for task in self.to_run), default=0)

    def seconds(self) -> dict[str, float]:
        """Return the time that the features and each classifier still need."""
        rate, seconds = gemm_rate(), defaultdict[str, float](float)
        for task in self.to_run:
            seconds[self.owners.get(task.key, "features")] += task.cost.flops / rate
        return seconds


def outlook(plan: Plan, cache: Cache) -> Outlook:
    """Where validation has yet to choose, the last of each cell's options stands in."""
    trials = {task.key: task for job in plan.jobs for task in job.trials}
    absent = {key for key in trials if not cache.has(key)}
    finals: dict[str, Task] = {}
    owners: dict[str, str] = {}
    for job in plan.jobs:
        rising = np.arange(len(job.values), dtype=float)
        keys = [task.key for task in job.trials]
        measured = [rising if key in absent else cache.read(key)["measured"] for key in keys]
        own = {task.key: task for choice in job.choose(measured) for task in choice.tasks}
        finals |= own
        owners |= dict.fromkeys([*keys, *own], job.name)
    absent |= {key for key in finals if not cache.has(key)}
    tasks: dict[str, Task] = {**plan.encodings, **trials, **finals}
    needed = set(absent)
    while needed:
        needed = {need for key in needed for need in tasks[key].needs}
        absent |= (needed := {key for key in needed if not cache.has(key)})
    stages: dict[str, Mapping[str, Task]] = {
        "encode": plan.encodings,
        "validate": trials,
        "train": finals,
    }
    return Outlook(
        {name: list(tasks.values()) for name, tasks in stages.items()},
        {name: [tasks[key] for key in tasks if key in absent] for name, tasks in stages.items()},
        owners,
    )


def gemm_rate(size: int = 1500) -> float:
    """Measure float32 matrix multiplication, in operations per second."""
    A, seconds = np.ones((size, size), np.float32), []
    for _ in range(3):
        start = time.perf_counter()
        np.matmul(A, A)
        seconds.append(time.perf_counter() - start)
    return 2 * size**3 / min(seconds)
