"""Where tasks run: what the executor asks of any workers, and the processes of this machine."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import joblib

from r2mkl.core import compiling
from r2mkl.core.errors import InputError
from r2mkl.core.processes import serve
from r2mkl.experiment.cache.store import Cache, Entry
from r2mkl.experiment.tasks.base import CacheView, Task
from r2mkl.experiment.workers.resources import affordable_workers, require_affordable, uses_gpu

_log = logging.getLogger(__name__)
WORKER_DIED = "its worker process died, perhaps for lack of memory"


class TaskResult(NamedTuple):
    key: str
    seconds: float
    error: str | None = None


class Workers(Protocol):
    def require_room(self, tasks: Sequence[Task]) -> None:
        """Refuse now what could not run later."""

    def run(self, tasks: Sequence[Task], cache: Cache) -> Iterator[TaskResult]:
        """Put the entries into `cache`, which has all that they need. Yield each as it ends."""


def failure(task: Task, error: Exception) -> TaskResult:
    _log.debug("traceback of %s", task.label, exc_info=error)
    return TaskResult(task.key, 0, f"{type(error).__name__}: {error}")


def attempt(task: Task, store: CacheView) -> tuple[Entry, TaskResult]:
    """Run a task here. The entry is empty if it failed."""
    start = time.perf_counter()
    try:
        return task.run(store), TaskResult(task.key, time.perf_counter() - start)
    except Exception as error:
        return {}, failure(task, error)


def store_entry(cache: Cache, entry: Entry, result: TaskResult) -> TaskResult:
    """A cache that takes no entry is no fault of the task, and stops the whole run."""
    if not result.error:
        cache.write(result.key, entry)
    return result


def run_and_store(task: Task, cache: Cache) -> TaskResult:
    return store_entry(cache, *attempt(task, cache))


@dataclass(frozen=True)
class LocalWorkers:
    """Up to `jobs` processes; by default as many as suit the tasks.

    Tasks on a GPU run in this process, one at a time. Each other process would take a CUDA context,
    and plan on the same free memory.
    """

    jobs: int | None = None
    memory_gb: float | None = None

    def require_room(self, tasks: Sequence[Task]) -> None:
        if any(task.sharded for task in tasks):
            raise InputError("sharding needs a cluster; add --scheduler ADDRESS, or `local`")
        require_affordable(tasks, self.memory_gb)

    def run(self, tasks: Sequence[Task], cache: Cache) -> Iterator[TaskResult]:
        yield from (run_and_store(task, cache) for task in tasks if uses_gpu(task))
        yield from self._run_on_cores([task for task in tasks if not uses_gpu(task)], cache)

    def _run_on_cores(self, tasks: Sequence[Task], cache: Cache) -> Iterator[TaskResult]:
        count = affordable_workers(tasks, self.jobs, self.memory_gb)
        if self.jobs and count < min(self.jobs, len(tasks)):
            _log.info("using %d of %d workers, as cores and memory allow", count, self.jobs)
        waiting = {task.key: task for task in tasks}
        try:
            for result in _in_processes(tasks, cache, count):
                del waiting[result.key]
                yield result
        except BrokenExecutor:
            _log.warning("a worker process died; running the remaining tasks one at a time")
            for task in waiting.values():
                yield _run_alone(task, cache, count)


def _run_alone(task: Task, cache: Cache, count: int) -> TaskResult:
    try:
        (result,) = _in_processes([task], cache, count)
    except BrokenExecutor:
        return TaskResult(task.key, 0, WORKER_DIED)
    return result


def _in_processes(tasks: Sequence[Task], cache: Cache, count: int) -> Iterator[TaskResult]:
    # joblib gives each worker an equal share of the cores as its BLAS thread budget.
    parallel = joblib.Parallel(
        count,
        return_as="generator_unordered",
        batch_size=1,
        initializer=serve,
        initargs=(os.getpid(), compiling.channel()),
    )
    if count > 1:
        tasks = sorted(tasks, key=lambda task: -task.cost.flops)
        cache = Cache(cache.root.absolute())  # workers are reused, and keep their first directory
    return parallel(joblib.delayed(run_and_store)(task, cache) for task in tasks)
