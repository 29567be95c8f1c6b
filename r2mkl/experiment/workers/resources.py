"""What this machine can give: memory, workers and speed."""

import time
from collections.abc import Sequence

import joblib
import numpy as np

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.errors import InputError
from r2mkl.core.memory import PROCESS_BYTES, available_memory
from r2mkl.experiment.tasks.base import Task
from r2mkl.experiment.tasks.encode import Encode
from r2mkl.experiment.tasks.train import Training
from r2mkl.rows.devices import is_gpu

_MANY_TASKS, _SMALL_BYTES = 100, 1e9


def usable_memory(limit_gb: float | None) -> float:
    return min(available_memory(), 1e9 * (limit_gb or np.inf))


def require_affordable(tasks: Sequence[Task], limit_gb: float | None = None) -> None:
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


def uses_gpu(task: Task) -> bool:
    estimators = task.steps if isinstance(task, Encode) else []
    if isinstance(task, Training):
        estimators = [task.estimator]
    return any(capabilities_of(each).device and is_gpu(each.device) for each in estimators)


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


def gemm_rate(size: int = 1500) -> float:
    """Measure float32 matrix multiplication, in operations per second."""
    A, seconds = np.ones((size, size), np.float32), []
    for _ in range(3):
        start = time.perf_counter()
        np.matmul(A, A)
        seconds.append(time.perf_counter() - start)
    return 2 * size**3 / min(seconds)
