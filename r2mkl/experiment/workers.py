"""Where tasks run: what the executor asks of any workers, and the processes of this machine."""

import functools
import logging
import os
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import joblib

from r2mkl.experiment.cache import Cache
from r2mkl.experiment.resources import affordable_workers, require_memory
from r2mkl.experiment.tasks import Task

_log = logging.getLogger(__name__)
WORKER_DIED = "its worker process died, perhaps for lack of memory"


class Outcome(NamedTuple):
    key: str
    seconds: float
    error: str | None = None


class Workers(Protocol):
    def require_room(self, tasks: Sequence[Task]) -> None:
        """Refuse now what could not run later."""

    def run(self, tasks: Sequence[Task], cache: Cache) -> Iterator[Outcome]:
        """Put the entries into `cache`, which has all that they need. Yield each as it ends."""


def failure(task: Task, error: Exception) -> Outcome:
    _log.debug("traceback of %s", task.label, exc_info=error)
    return Outcome(task.key, 0, f"{type(error).__name__}: {error}")


@dataclass(frozen=True)
class LocalWorkers:
    """Up to `jobs` processes; by default as many as suit the tasks."""

    jobs: int | None = None
    memory_gb: float | None = None

    def require_room(self, tasks: Sequence[Task]) -> None:
        require_memory(tasks, self.memory_gb)

    def run(self, tasks: Sequence[Task], cache: Cache) -> Iterator[Outcome]:
        count = affordable_workers(tasks, self.jobs, self.memory_gb)
        if self.jobs and count < min(self.jobs, len(tasks)):
            _log.info("using %d of %d workers, as cores and memory allow", count, self.jobs)
        waiting = {task.key: task for task in tasks}
        try:
            for outcome in _in_processes(tasks, cache, count):
                del waiting[outcome.key]
                yield outcome
        except BrokenExecutor:
            _log.warning("a worker process died; running the remaining tasks one at a time")
            for task in waiting.values():
                yield _alone(task, cache, count)


def _alone(task: Task, cache: Cache, count: int) -> Outcome:
    try:
        (outcome,) = _in_processes([task], cache, count)
    except BrokenExecutor:
        return Outcome(task.key, 0, WORKER_DIED)
    return outcome


def _in_processes(tasks: Sequence[Task], cache: Cache, count: int) -> Iterator[Outcome]:
    # joblib gives each worker an equal share of the cores as its BLAS thread budget.
    parallel = joblib.Parallel(count, return_as="generator_unordered", batch_size=1)
    ordered = sorted(tasks, key=lambda task: -task.cost.flops) if count > 1 else tasks
    return parallel(joblib.delayed(attempt)(task, cache, os.getpid()) for task in ordered)


@functools.cache
def _end_with(parent: int) -> None:
    """Keep a worker from holding on to its memory after the run is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.getppid() == parent:  # a launcher may stand between them
        threading.Thread(target=watch, daemon=True).start()


def attempt(task: Task, cache: Cache, parent: int) -> Outcome:
    if os.getpid() != parent:
        _end_with(parent)
    start = time.perf_counter()
    try:
        cache.write(task.key, task.run(cache))
    except Exception as error:
        return failure(task, error)
    return Outcome(task.key, time.perf_counter() - start)
