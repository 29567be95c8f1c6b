"""Run benchmarks in this environment. `scripts/benchmark.py` makes one that has the peers."""

import click

from r2mkl.core.files.atomic import write_text
from scripts.benchmarks import PARTS, page
from scripts.benchmarks.measure import in_new_process, measure_part


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
def main(parts: tuple[str, ...]) -> None:
    for name in parts or PARTS:
        section = in_new_process(measure_part, name)
        write_text(page.PATH, page.updated(page.PATH.read_text(encoding="utf-8"), section))


if __name__ == "__main__":
    main()
