"""What the commands that run a config share: their options, and the run itself."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from r2mkl.cli.options import adding, plugin_option

if TYPE_CHECKING:
    from r2mkl.experiment.config.schema import Config
    from r2mkl.experiment.plan.data import Loader
    from r2mkl.experiment.workers.local import Workers

_TRAINING_OPTIONS = (
    click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="KEY=VALUE",
        help="Change a value of the config, such as r2svm.C=0.1. Repeatable.",
    ),
    click.option(
        "--sample",
        type=click.IntRange(min=1),
        metavar="N",
        help="Make a quick trial on N training rows.",
    ),
    click.option(
        "--jobs",
        type=click.IntRange(min=1),
        metavar="N",
        help="Share the cores among N processes.  [default: 1, or all for many small tasks]",
    ),
    click.option(
        "--scheduler",
        metavar="ADDRESS",
        help="Run the tasks on this Dask cluster; `local` starts one on this machine.",
    ),
    click.option(
        "--shard",
        is_flag=True,
        help="Spread the rows of each linear SVM and R2SVM over the cluster's workers.",
    ),
    click.option("--device", metavar="NAME", help="Compute with torch on cuda, cuda:1 or cpu."),
    plugin_option,
)
_EXPERIMENT_OPTIONS = (
    click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        help="The results folder.  [default: results/NAME]",
    ),
    click.option(
        "--only",
        multiple=True,
        metavar="NAMES",
        help="Run only these classifiers, such as linear,r2svm.",
    ),
    *_TRAINING_OPTIONS,
    click.option(
        "--dry-run", is_flag=True, help="Show the tasks, memory and rough time, and stop."
    ),
)


training_options, experiment_options = adding(*_TRAINING_OPTIONS), adding(*_EXPERIMENT_OPTIONS)


@dataclass(frozen=True)
class RunOptions:
    """The values of those options."""

    settings: Sequence[str]
    sample: int | None
    jobs: int | None
    scheduler: str | None
    shard: bool
    device: str | None
    out: Path | None = None
    only: Sequence[str] = ()
    dry_run: bool = False

    def applied_to(self, config: "Config", axes: Sequence[str] = ()) -> "Config":
        from r2mkl.experiment.config.loading import with_changes

        implied = {"evaluation.sample": self.sample, "device": self.device, "shard": self.shard}
        settings = [*self.settings, *(f"{key}={value}" for key, value in implied.items() if value)]
        names = [name.strip() for listed in self.only for name in listed.split(",")]
        return with_changes(config, settings, axes, names)

    @contextmanager
    def workers(self, config: "Config") -> Iterator["Workers"]:
        from r2mkl.experiment.workers.local import LocalWorkers
        from r2mkl.rows.devices import resolve_device

        if self.scheduler is not None:
            from r2mkl.experiment.workers.cluster import connected

            with connected(self.scheduler, self.jobs) as workers:
                yield workers
        else:
            resolve_device(config.device)  # on a cluster, only the workers need it
            yield LocalWorkers(self.jobs, config.memory_gb)


def run_config(
    written: "Config", options: RunOptions, axes: Sequence[str] = (), load: "Loader | None" = None
) -> None:
    from r2mkl.cli import display
    from r2mkl.core import compiling
    from r2mkl.core.file_set import locked_for_writing
    from r2mkl.experiment.cache.store import Cache
    from r2mkl.experiment.plan.data import load_source
    from r2mkl.experiment.plan.pending import pending_tasks
    from r2mkl.experiment.plan.planner import make_plan
    from r2mkl.experiment.results.folder import default_folder
    from r2mkl.experiment.results.writing import require_usable
    from r2mkl.experiment.run import run_plan
    from r2mkl.experiment.workers.resources import require_affordable
    from r2mkl.report.build import write_report

    config = options.applied_to(written, axes)
    folder = options.out or default_folder(config.model_dump(), changed=config != written)
    with display.progress_bars(), compiling.noted():
        plan = make_plan(config, load or load_source)
        for source in plan.sources:
            click.echo(display.describe_source(source), err=not options.dry_run)
        if options.dry_run:
            ahead = pending_tasks(plan, Cache())
            display.show_outlook(ahead, folder)
            require_affordable([] if options.scheduler else ahead.to_run, config.memory_gb)
            return
        require_usable(folder, config.model_dump())
        with options.workers(config) as workers:
            results = run_plan(plan, workers=workers)
        with locked_for_writing(folder):  # so that the report is of this run
            results.save(folder)
            report = write_report(folder, Cache())
    display.show_table(report, folder)
    if not results.succeeded:
        click.get_current_context().exit(1)
