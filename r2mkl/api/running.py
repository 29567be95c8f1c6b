"""The steps from a config to a results folder, for the commands and for Python alike."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from r2mkl.core.files.file_set import locked_for_writing
from r2mkl.experiment.cache.store import Cache
from r2mkl.experiment.cohort import cross_validation_plan, with_cross_validation
from r2mkl.experiment.config.loading import with_changes
from r2mkl.experiment.config.schema import Config
from r2mkl.experiment.plan.planner import Plan
from r2mkl.experiment.results.files import Results
from r2mkl.experiment.results.writing import require_usable
from r2mkl.experiment.run import run_plan
from r2mkl.experiment.workers.local import LocalWorkers, Workers
from r2mkl.report.analysis import Report
from r2mkl.report.build import write_report
from r2mkl.rows.devices import is_gpu, resolve_device


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """What changes a config for one run, and where that runs. Each is a flag of `r2mkl run`."""

    settings: Sequence[str] = ()
    only: Sequence[str] = ()
    sample: int | None = None
    jobs: int | None = None
    scheduler: str | None = None
    shard: bool = False
    device: str | None = None

    @classmethod
    def of(cls, flags: Mapping[str, Any]) -> Self:
        """Pick the options out of all of a command's `flags`."""
        return cls(**{each.name: flags[each.name] for each in fields(cls) if each.name in flags})

    def applied_to(self, config: Config, axes: Sequence[str] = ()) -> Config:
        implied = {"evaluation.sample": self.sample, "device": self.device, "shard": self.shard}
        settings = [*self.settings, *(f"{key}={value}" for key, value in implied.items() if value)]
        names = [name.strip() for listed in self.only for name in listed.split(",")]
        return with_changes(config, settings, axes, names)

    @contextmanager
    def workers(self, config: Config) -> Iterator[Workers]:
        if self.scheduler is not None:
            from r2mkl.experiment.workers.cluster import connected  # needs the cluster extra

            n_local = self.jobs or (1 if is_gpu(config.device) else None)
            with connected(self.scheduler, n_local) as workers:
                yield workers
        else:
            resolve_device(config.device)  # on a cluster, only the workers need it
            yield LocalWorkers(self.jobs, config.memory_gb)


def carry_out(plan: Plan, options: RunOptions, folder: Path | None) -> Results:
    """Run a plan, unless its results could not be saved to `folder`."""
    if folder is not None:
        require_usable(folder, plan.config.model_dump())
    training = cross_validation_plan(plan)
    with options.workers(plan.config) as workers:
        if training is None:
            return run_plan(plan, workers=workers)
        on_training = run_plan(training, workers=workers)
        return with_cross_validation(plan, run_plan(plan, workers=workers), on_training)


def save_with_report(results: Results, folder: Path) -> Report:
    with locked_for_writing(folder):  # so that the report is of this run
        results.save(folder)
        return write_report(folder, Cache())
