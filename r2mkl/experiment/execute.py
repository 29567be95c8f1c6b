"""Run tasks into the cache, in this process or on local workers."""

import functools
import logging
import os
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from typing import TypeAlias

import joblib

from r2mkl.core import progress
from r2mkl.experiment.cache import Cache
from r2mkl.experiment.resources import affordable_workers
from r2mkl.experiment.tasks import Task

_Outcome: TypeAlias = tuple[str, float, str | None]  # a task's key, seconds, and error if any
_log = logging.getLogger(__name__)
_NOTEWORTHY_SECONDS = 10


class Executor:
    """Runs what the cache lacks. A task that fails stops only the tasks that need it.

    `providers` are the tasks that others may need, by key.
    """

    def __init__(
        self,
        cache: Cache,
        providers: Mapping[str, Task],
        jobs: int | None,
        memory_gb: float | None = None,
    ) -> None:
        self._cache, self._providers, self._jobs = cache, providers, jobs
        self._memory_gb = memory_gb
        self._done: set[str] = set()
        self._failures: dict[str, str] = {}
        self.n_computed = 0

    def ensure(self, activity: str, tasks: Iterable[Task]) -> None:
        unsettled = {task.key: task for task in tasks if not self._is_settled(task.key)}
        if not unsettled:
            return
        self.ensure(
            "encoding", [self._providers[key] for task in unsettled.values() for key in task.needs]
        )
        ready = []
        for task in unsettled.values():
            if error := self.error_of(self._providers[key] for key in task.needs):
                self._failures[task.key] = error
            else:
                ready.append(task)
        with progress.bar(activity, len(ready)) as advance:
            for key, seconds, error in self._outcomes(ready):
                self._record(unsettled[key], seconds, error)
                advance(1)

    def error_of(self, tasks: Iterable[Task]) -> str | None:
        """Return the error of the first of `tasks` that failed."""
        return next((self._failures[t.key] for t in tasks if t.key in self._failures), None)

    def _is_settled(self, key: str) -> bool:
        if key not in self._done and key not in self._failures and self._cache.has(key):
            self._done.add(key)
        return key in self._done or key in self._failures

    def _outcomes(self, tasks: Sequence[Task]) -> Iterator[_Outcome]:
        workers = affordable_workers(tasks, self._jobs, self._memory_gb)
        if self._jobs and workers < min(self._jobs, len(tasks)):
            _log.info("using %d of %d workers, as cores and memory allow", workers, self._jobs)
        try:
            yield from self._on_workers(tasks, workers)
        except BrokenExecutor:
            _log.warning("a worker process died; running the remaining tasks one at a time")
            for task in tasks:
                yield from self._alone(task, workers)

    def _alone(self, task: Task, workers: int) -> Iterator[_Outcome]:
        try:
            if not self._is_settled(task.key):
                yield from self._on_workers([task], workers)
        except BrokenExecutor:
            yield task.key, 0, "its worker process died, perhaps for lack of memory"

    def _on_workers(self, tasks: Sequence[Task], workers: int) -> Iterator[_Outcome]:
        # joblib gives each worker an equal share of the cores as its BLAS thread budget.
        parallel = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1)
        ordered = sorted(tasks, key=lambda task: -task.cost.flops) if workers > 1 else tasks
        return parallel(
            joblib.delayed(_attempt)(task, self._cache, os.getpid()) for task in ordered
        )

    def _record(self, task: Task, seconds: float, error: str | None) -> None:
        if error:
            self._failures[task.key] = error
            _log.error("%s failed: %s", task.label, error)
            return
        self._done.add(task.key)
        self.n_computed += 1
        if seconds > _NOTEWORTHY_SECONDS:
            _log.info("%s took %.0f s", task.label, seconds)


@functools.cache
def _end_with(parent: int) -> None:
    """Keep a worker from holding on to its memory after the run is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.getppid() == parent:  # a launcher may stand between them
        threading.Thread(target=watch, daemon=True).start()


def _attempt(task: Task, cache: Cache, parent: int) -> _Outcome:
    if os.getpid() != parent:
        _end_with(parent)
    start = time.perf_counter()
    try:
        cache.write(task.key, task.run(cache))
    except Exception as error:
        _log.debug("traceback of %s", task.label, exc_info=True)
        return task.key, 0, f"{type(error).__name__}: {error}"
    return task.key, time.perf_counter() - start, None
