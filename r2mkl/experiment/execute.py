"""Run what the cache lacks, each task after those that it needs."""

import logging
from collections.abc import Iterable, Mapping

from r2mkl.core import progress
from r2mkl.experiment.cache import Cache
from r2mkl.experiment.tasks import Task
from r2mkl.experiment.workers import Workers

_log = logging.getLogger(__name__)
_NOTEWORTHY_SECONDS = 10


class Executor:
    """A task that fails stops only the tasks that need it.

    `providers` are the tasks that others may need, by key.
    """

    def __init__(self, cache: Cache, providers: Mapping[str, Task], workers: Workers) -> None:
        self._cache, self._providers, self._workers = cache, providers, workers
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
            elif task.key not in self._done:  # one of the others may have needed it
                ready.append(task)
        with progress.bar(activity, len(ready)) as advance:
            for key, seconds, error in self._workers.run(ready, self._cache):
                self._record(unsettled[key], seconds, error)
                advance(1)

    def error_of(self, tasks: Iterable[Task]) -> str | None:
        """Return the error of the first of `tasks` that failed."""
        return next((self._failures[t.key] for t in tasks if t.key in self._failures), None)

    def _is_settled(self, key: str) -> bool:
        if key not in self._done and key not in self._failures and self._cache.has(key):
            self._done.add(key)
        return key in self._done or key in self._failures

    def _record(self, task: Task, seconds: float, error: str | None) -> None:
        if error:
            self._failures[task.key] = error
            _log.error("%s failed: %s", task.label, error)
            return
        self._done.add(task.key)
        self.n_computed += 1
        if seconds > _NOTEWORTHY_SECONDS:
            _log.info("%s took %.0f s", task.label, seconds)
