"""The commands that run experiments and report on them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from r2mkl.core.errors import InputError

_RUN_OPTIONS = (
    click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        help="The results folder.  [default: results/NAME]",
    ),
    click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="KEY=VALUE",
        help="Change a value of the config, such as r2svm.C=0.1. Repeatable.",
    ),
    click.option(
        "--only",
        multiple=True,
        metavar="NAMES",
        help="Run only these classifiers, such as linear,r2svm.",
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
        "--dry-run", is_flag=True, help="Show the tasks, memory and rough time, and stop."
    ),
)


def _run_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_RUN_OPTIONS):
        command = option(command)
    return command


@click.command()
@click.argument("config")
@_run_options
def run(config: str, **options: Any) -> None:
    """Run an experiment. CONFIG is a YAML file, or a name from `r2mkl configs`."""
    _run(config, axes=(), **options)


@click.command()
@click.argument("config", default="cifar10_layers")
@click.option("--layers", metavar="VALUES", help="Depths, such as 1..60.")
@click.option("--codes", metavar="VALUES", help="Codebook sizes, such as 50,200.")
@click.option(
    "--param",
    "axes",
    multiple=True,
    metavar="KEY=VALUES",
    help="Any key of the config, such as beta=0.05,0.1. Repeatable.",
)
@_run_options
def sweep(
    config: str, layers: str | None, codes: str | None, axes: Sequence[str], **options: Any
) -> None:
    """Run an experiment along an axis. CONFIG is cifar10_layers by default."""
    named = {"n_layers": layers, "n_codes": codes}
    shorthands = [f"{key}={values}" for key, values in named.items() if values is not None]
    _run(config, axes=[*shorthands, *axes], **options)


def _run(
    path_or_name: str,
    axes: Sequence[str],
    out: Path | None,
    settings: Sequence[str],
    only: Sequence[str],
    sample: int | None,
    jobs: int | None,
    dry_run: bool,
) -> None:
    from r2mkl.cli import display
    from r2mkl.experiment.cache import Cache
    from r2mkl.experiment.figures import require_drawable
    from r2mkl.experiment.loading import load_config, with_changes
    from r2mkl.experiment.plan import make_plan
    from r2mkl.experiment.resources import outlook, require_memory
    from r2mkl.experiment.results import default_folder, require_usable
    from r2mkl.experiment.run import run_plan
    from r2mkl.report.build import write_report

    written = load_config(path_or_name)
    settings = [*settings, f"evaluation.sample={sample}"] if sample else settings
    names = [name.strip() for listed in only for name in listed.split(",")]
    config = with_changes(written, settings, axes, names)
    folder = out or default_folder(config.model_dump(), changed=config != written)
    with display.progress_bars():
        plan = make_plan(config)
        for source in plan.sources:
            click.echo(display.describe_source(source), err=not dry_run)
        require_drawable(plan)
        if dry_run:
            ahead = outlook(plan, Cache())
            display.show_outlook(ahead, folder)
            require_memory(ahead.to_run, config.memory_gb)
            return
        require_usable(folder, config.model_dump())
        results = run_plan(plan, jobs=jobs)
    results.save(folder)
    display.show_table(write_report(folder), folder)
    if not results.succeeded:
        click.get_current_context().exit(1)


@click.command()
@click.argument(
    "folder", default="results", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
def report(folder: Path) -> None:
    """Rebuild the tables and figures of all results under FOLDER, by default `results`."""
    from r2mkl.cli import display
    from r2mkl.experiment.results import TABLE, find_results
    from r2mkl.report.build import write_report

    if not (found := find_results(folder)):
        raise InputError(f"there is no {TABLE} under {folder}; `r2mkl run` writes one")
    errors = []
    for each in found:
        try:
            display.show_table(write_report(each), each)
        except InputError as error:
            errors.append(str(error))
    if errors:
        raise InputError("\n".join(errors))
