"""Run what the cache lacks, each task after those that it needs."""

import logging
from collections.abc import Iterable, Mapping, Sequence

from r2mkl.core import progress
from r2mkl.experiment.cache.store import Cache, Entry
from r2mkl.experiment.plan.jobs import Choice, Job
from r2mkl.experiment.plan.pending import look_up, pending_tasks
from r2mkl.experiment.plan.planner import Plan
from r2mkl.experiment.tasks.base import Task
from r2mkl.experiment.workers.local import TaskResult, Workers

_log = logging.getLogger(__name__)
_NOTEWORTHY_SECONDS = 10


class Executor:
    """A task that fails stops only the tasks that need it.

    `providers` are the tasks that others may need, by key, and `found` what `look_up` has given
    already. Unless `quiet`, each warning of the tasks is shown once, as soon as it is known.
    """

    def __init__(
        self,
        cache: Cache,
        providers: Mapping[str, Task],
        workers: Workers,
        found: Mapping[str, Entry] | None = None,
        quiet: bool = False,
    ) -> None:
        self._cache, self._providers, self._workers, self._quiet = cache, providers, workers, quiet
        self._done: dict[str, Entry] = {}
        self._failures: dict[str, str] = {}
        self._warnings: set[str] = set()
        self.n_computed = 0
        for key, entry in (found or {}).items():
            self._keep(key, entry)

    @classmethod
    def of(cls, plan: Plan, cache: Cache, workers: Workers, quiet: bool = False) -> "Executor":
        """Refuse a plan for which the workers have no room: now, and not after an hour."""
        ahead = pending_tasks(plan, cache)
        workers.require_room(ahead.to_run)
        return cls(cache, plan.encodings, workers, ahead.found, quiet)

    def tune(self, jobs: Sequence[Job]) -> list[tuple[Job, Choice]]:
        """Run the validation trials, and return the choices of each job whose trials succeeded."""
        self.ensure("validating", [task for job in jobs for task in job.trials])
        return [
            (job, choice)
            for job in jobs
            if not self.error_of(job.trials)
            for choice in job.choose([self.entry_of(task)["measured"] for task in job.trials])
        ]

    def ensure(self, activity: str, tasks: Iterable[Task]) -> None:
        """Run those of `tasks` that have neither an entry nor a failure yet."""
        unsettled = {task.key: task for task in tasks if not self._is_settled(task)}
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
            for result in self._workers.run(ready, self._cache):
                self._record(unsettled[result.key], result)
                advance(1)

    def error_of(self, tasks: Iterable[Task]) -> str | None:
        """Return the error of the first of `tasks` that failed."""
        return next((self._failures[t.key] for t in tasks if t.key in self._failures), None)

    def entry_of(self, task: Task) -> Entry:
        """Return what a finished task gave, unless it is one that others need."""
        return self._done[task.key]

    def _is_settled(self, task: Task) -> bool:
        if task.key in self._done or task.key in self._failures:
            return True
        if entry := look_up(task, self._cache):
            self._keep(task.key, entry)
        return bool(entry)

    def _record(self, task: Task, result: TaskResult) -> None:
        if result.error:
            self._failures[task.key] = result.error
            _log.error("%s failed: %s", task.label, result.error)
            return
        with self._cache.open(task.key) as entry:
            self._keep(task.key, task.for_the_run(entry))
        self.n_computed += 1
        if result.seconds > _NOTEWORTHY_SECONDS:
            _log.info("%s took %.0f s", task.label, result.seconds)

    def _keep(self, key: str, entry: Entry) -> None:
        self._done[key] = entry
        for message in entry["warnings"].tolist():
            if message not in self._warnings and not self._quiet:
                _log.warning("%s", message)
            self._warnings.add(message)
