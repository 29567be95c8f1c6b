"""Run benchmarks in this environment. `scripts/benchmark.py` makes one that has the peers."""

import traceback

import click

from scripts.benchmarks import PARTS
from scripts.benchmarks.measure import in_new_process, measure_part, unset_blas_settings


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
def main(parts: tuple[str, ...]) -> None:
    unset_blas_settings()
    failed = []
    for name in parts or PARTS:
        try:
            in_new_process(measure_part, name)
        except Exception:
            traceback.print_exc()
            failed.append(name)
    if failed:
        raise click.ClickException(f"these parts failed: {' '.join(failed)}")


if __name__ == "__main__":
    main()
