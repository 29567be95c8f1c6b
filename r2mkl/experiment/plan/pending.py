"""What a plan has yet to do, given what the cache holds."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from r2mkl.core.memory import PROCESS_BYTES
from r2mkl.experiment.cache.store import Cache, Entry
from r2mkl.experiment.plan.planner import Plan
from r2mkl.experiment.tasks.base import Task
from r2mkl.experiment.workers.resources import gemm_rate


@dataclass(frozen=True)
class PendingTasks:
    """The tasks of a plan by stage, and those that the cache lacks.

    `owners` names the classifier of each task that has one, by the task's key. `found` has what
    `look_up` gave, so that the run need not read it again.
    """

    stages: dict[str, list[Task]]
    missing: dict[str, list[Task]]
    owners: dict[str, str]
    found: dict[str, Entry]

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


def look_up(task: Task, cache: Cache) -> Entry | None:
    """Return what a run keeps of a task's entry, if that is there and undamaged."""
    entry = cache.find(task.key)
    return task.for_the_run(entry) if entry else None


def pending_tasks(plan: Plan, cache: Cache) -> PendingTasks:
    """Where validation has yet to choose, the last of each row's path values stands in.

    Features are looked at only if a missing task needs them.
    """
    entries: dict[str, Entry | None] = {}
    encodings, owners = plan.encodings, dict[str, str]()

    def look_for(tasks: Iterable[Task]) -> None:
        for task in tasks:
            if task.key not in entries:
                entries[task.key] = look_up(task, cache)
                if not entries[task.key]:
                    look_for(encodings[key] for key in task.needs)

    trials: list[Task] = []
    finals: list[Task] = [*plan.pipeline_probes]
    for job in plan.jobs:
        look_for(job.trials)
        rising = {"measured": np.arange(len(job.path), dtype=float)}
        measured = [(entries[task.key] or rising)["measured"] for task in job.trials]
        own = [task for choice in job.choose(measured) for task in choice.tasks]
        trials += job.trials
        finals += own
        owners |= {task.key: job.name for task in (*job.trials, *own)}
    look_for(finals)
    listed = {"encode": encodings.values(), "validate": trials, "train": finals}
    stages = {name: list({t.key: t for t in tasks}.values()) for name, tasks in listed.items()}
    found = {key: entry for key, entry in entries.items() if entry}
    absent = entries.keys() - found.keys()
    missing = {name: [t for t in tasks if t.key in absent] for name, tasks in stages.items()}
    return PendingTasks(stages, missing, owners, found)
