"""Run every shipped config that has a folder in results/ again, into a folder of the same name.

Tasks are cached by their contents, so configs share their features and trainings in any order, and
an interrupted run resumes. Set R2MKL_CACHE to an empty folder to compute everything afresh.
"""

import subprocess
import sys
from pathlib import Path

import click

from r2mkl.core.folders import shipped_configs
from r2mkl.datasets.published.catalogue import catalogue
from r2mkl.experiment.config.loading import load_config
from r2mkl.experiment.config.overrides import sweep_points
from r2mkl.experiment.results.folder import find_results

RESULTS = Path(__file__).parents[1] / "results"


def configs_with_results() -> list[str]:
    return [folder.name for folder in find_results(RESULTS) if folder.name in shipped_configs()]


def absent_data(name: str) -> list[str]:
    sources = {point.source.type for _, point in sweep_points(load_config(name))}
    needed = (each for each in catalogue().values() if each.name in sources)
    return [each.name for each in needed if each.state == "absent"]


def regenerate(name: str, folder: Path) -> str:
    """Run one config in a process of its own, so that its record has its own peak memory."""
    if absent := absent_data(name):
        return f"skipped; see `r2mkl data fetch {absent[0]}`"
    status = subprocess.call([sys.executable, "-m", "r2mkl", "run", name, "--out", folder])
    return f"failed with exit status {status}" if status else "done"


@click.command(help=__doc__)
@click.argument(
    "names", nargs=-1, type=click.Choice(list(shipped_configs())), metavar="[CONFIG]..."
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default=RESULTS,
    help="Write the folders here, and leave results/ as it is.",
)
def main(names: tuple[str, ...], out: Path) -> None:
    outcomes = {name: regenerate(name, out / name) for name in names or configs_with_results()}
    for name, outcome in outcomes.items():
        click.echo(f"{name}: {outcome}")
    if any(outcome.startswith("failed") for outcome in outcomes.values()):
        sys.exit(1)


if __name__ == "__main__":
    main()
