"""What the commands that run a config share: their options, and the run itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from r2mkl.cli.options import adding, plugin_option

if TYPE_CHECKING:
    from r2mkl.experiment.config.schema import Config
    from r2mkl.experiment.plan.data import Loader
    from r2mkl.experiment.plan.planner import Plan
    from r2mkl.report.analysis import Report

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


@dataclass(frozen=True, kw_only=True)
class FinishedRun:
    """A run in which no task failed, and the `folder_digest` of what it wrote."""

    plan: "Plan"
    report: "Report"
    folder: Path
    folder_digest: str


def run_config(
    written: "Config",
    flags: Mapping[str, Any],
    axes: Sequence[str] = (),
    load: "Loader | None" = None,
) -> FinishedRun | None:
    """Run a config as the values of `experiment_options` say, and show its table.

    A dry run returns None, and a failed task ends the command.
    """
    from r2mkl.api.running import RunOptions, carry_out, save_with_report
    from r2mkl.cli import display
    from r2mkl.core import compiling
    from r2mkl.core.files.file_set import locked_for_writing
    from r2mkl.experiment.plan.data import load_data
    from r2mkl.experiment.plan.planner import make_plan
    from r2mkl.experiment.results.folder import default_folder
    from r2mkl.experiment.results.writing import folder_digest

    options = RunOptions.of(flags)
    config = options.applied_to(written, axes)
    folder = flags["out"] or default_folder(config.model_dump(), changed=config != written)
    with display.progress_bars(), compiling.noted():
        plan = make_plan(config, load or load_data)
        for loaded in plan.datasets:
            click.echo(display.describe_data(loaded), err=not flags["dry_run"])
        if flags["dry_run"]:
            _show_dry_run(plan, folder, is_local=options.scheduler is None)
            return None
        results = carry_out(plan, options, folder)
        with locked_for_writing(folder):
            report, written_files = save_with_report(results, folder), folder_digest(folder)
    display.show_table(report, folder)
    if not results.succeeded:
        click.get_current_context().exit(1)
    return FinishedRun(plan=plan, report=report, folder=folder, folder_digest=written_files)


def _show_dry_run(plan: "Plan", folder: Path, is_local: bool) -> None:
    from r2mkl.cli import display
    from r2mkl.experiment.cache.store import Cache
    from r2mkl.experiment.cohort import cross_validation_plan
    from r2mkl.experiment.plan.pending import pending_tasks
    from r2mkl.experiment.workers.resources import require_affordable

    if training := cross_validation_plan(plan):
        plan = replace(plan, jobs=[*training.jobs, *plan.jobs])
    pending = pending_tasks(plan, Cache())
    display.show_pending(pending, folder)
    require_affordable(pending.to_run if is_local else [], plan.config.memory_gb)
