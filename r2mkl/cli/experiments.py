"""The commands that run experiments and report on them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from r2mkl.cli.file_kinds import refuse_model
from r2mkl.cli.running import FinishedRun, experiment_options, run_config
from r2mkl.core.errors import InputError, suspecting

if TYPE_CHECKING:
    from r2mkl.experiment.config.schema import Config

_MEND_RESULTS = "undo any edit to them, or run the config again"


@click.command()
@click.argument("config")
@experiment_options
def run(config: str, **options: Any) -> None:
    """Run an experiment. CONFIG is a YAML file, or a name from `r2mkl configs`."""
    from r2mkl.cli.up_to_date import run_unless_up_to_date

    run_unless_up_to_date(config, lambda: run_config(_load(config), options))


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
@experiment_options
def sweep(
    config: str, layers: str | None, codes: str | None, axes: Sequence[str], **options: Any
) -> None:
    """Run an experiment along an axis. CONFIG is cifar10_layers by default."""
    from r2mkl.cli.up_to_date import run_unless_up_to_date

    named = {"n_layers": layers, "n_codes": codes}
    shorthands = [f"{key}={values}" for key, values in named.items() if values is not None]
    run_unless_up_to_date(config, lambda: _sweep(_load(config), [*shorthands, *axes], options))


def _sweep(written: "Config", axes: Sequence[str], options: dict[str, Any]) -> FinishedRun | None:
    from r2mkl.api.running import RunOptions

    if not (axes or written.sweep or RunOptions.of(options).applied_to(written).sweep):
        click.echo("nothing is swept; --layers, --codes or --param adds an axis", err=True)
    return run_config(written, options, axes)


def _load(path_or_name: str) -> "Config":
    from r2mkl.experiment.config.loading import load_config

    refuse_model(path_or_name)
    return load_config(path_or_name)


@click.command()
@click.argument(
    "folder", default="results", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
def report(folder: Path) -> None:
    """Rebuild the tables and figures of all results under FOLDER, by default `results`.

    If FOLDER holds results folders, its `index.html` lists them.
    """
    from r2mkl.cli import display
    from r2mkl.experiment.results.folder import TABLE, find_results
    from r2mkl.report.build import write_report
    from r2mkl.report.index.page import write_index

    if not (found := find_results(folder)):
        raise InputError(f"there is no {TABLE} under {folder}; `r2mkl run` writes one")
    pages, errors = {}, []
    for each in found:
        try:
            with suspecting(f"the files in {each} do not fit together", _MEND_RESULTS):
                with display.progress_bars():
                    written = write_report(each)
                display.show_table(written, each)
                pages[each] = written.page
        except InputError as error:
            errors.append(str(error))
    if found != [folder]:
        click.echo(f"Index: {write_index(folder, {each: pages.get(each) for each in found})}")
    if errors:
        raise InputError("\n".join(errors))
