"""The command that shows how a user's files are understood."""

import json
import logging
from collections.abc import Iterator, Sequence
from typing import Any

import click

from r2mkl.cli.table_options import pop_dataset, table_options
from r2mkl.core.messages import recorded
from r2mkl.core.text import counted, printable
from r2mkl.datasets.tables.wording import quoted, some

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "whitespace": "whitespace"}
_MAX_CLASSES = 30
_log = logging.getLogger(__name__)


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@table_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def inspect(files: Sequence[str], as_json: bool, **options: Any) -> None:
    """Show how your tables are read, and warn of suspect columns.

    Each FILE is a view, and NAME=FILE names it.
    """
    from r2mkl.cli.display import progress_bars
    from r2mkl.datasets.table import read_tables
    from r2mkl.datasets.tables.checks import column_warnings
    from r2mkl.datasets.tables.summary import summarise

    dataset, groups = pop_dataset(files, options)
    del dataset["source"]
    with progress_bars(), recorded() as records:
        reading = read_tables(**dataset, groups=groups)
        for warning in column_warnings(reading.dataset):
            _log.warning("%s", warning)
        messages = {
            key: [record.getMessage() for record in records if record.levelno == level]
            for key, level in (("notes", logging.INFO), ("warnings", logging.WARNING))
        }
    summary = summarise(reading) | messages
    if as_json:
        click.echo(json.dumps(summary, indent=2))
    else:
        click.echo("\n".join(map(printable, _lines(summary))))


def _lines(summary: dict[str, Any]) -> Iterator[str]:
    for file in summary["files"]:
        yield file["path"] + f" (view {file['name']!r})" * bool(
            len(summary["files"]) > 1 and file["n_features"]
        )
        yield from (f"  {name:<14}{text}" for name, text in _file_facts(file) if text)
        yield ""
    sizes = {"n_samples": "sample", "n_features": "feature", "n_missing": "missing cell"}
    yield ", ".join(counted(summary[key], noun) for key, noun in sizes.items())
    facts = {
        "ID": summary["id"] and repr(summary["id"]),
        "Groups": summary["n_groups"],
        "Confounds": quoted(summary["confounds"]),
        "Column groups": some(
            f"{name!r} ({size:,})" for name, size in summary["column_groups"].items()
        ),
        "Left out": summary["n_unlabelled"]
        and f"{counted(summary['n_unlabelled'], 'row')} without a label",
    }
    yield from (f"  {name:<14}{text}" for name, text in facts.items() if text)
    if summary["range"]:
        low, high = summary["range"]
        yield f"  {'Label':<14}{summary['label']!r}, a number from {low:g} to {high:g}"
        return
    classes = list(summary["classes"].items())
    yield f"  {'Label':<14}{summary['label']!r}, with {len(classes):,} class" + "es" * (
        len(classes) > 1
    )
    yield from (f"  {count:>12,}  {name}" for name, count in classes[:_MAX_CLASSES])
    yield from [f"  {'':>12}  ..."] * (len(classes) > _MAX_CLASSES)


def _file_facts(file: dict[str, Any]) -> Iterator[tuple[str, str]]:
    separator = file.get("separator")
    saved = [
        file["format"],
        file.get("encoding"),
        separator and f"separated by {_SEPARATORS.get(separator, repr(separator))}",
        file.get("decimal") == "," and "decimal commas",
        "sheet" in file and f"sheet {file['sheet']!r}",
        "named columns" if file["header"] else "no header",
        file["transposed"] and "subjects in columns",
    ]
    yield "Format", ", ".join(fact for fact in saved if fact)
    yield "Rows", f"{file['n_rows']:,}"
    categorical = file["categorical"]
    if file["kernel"]:
        yield "Kernel", f"between {counted(file['n_features'], 'subject')}"
    else:
        yield "Numeric", counted(file["n_features"] - len(categorical), "column")
    yield (
        "Categorical",
        some((f"{name!r} ({quoted(own)})" for name, own in categorical.items()), "; "),
    )
    yield "Not features", quoted(file["not_features"])
    if file["n_missing"]:
        yield (
            "Missing",
            f"{counted(file['n_missing'], 'cell')}: {some(file['first_missing'], '; ')}",
        )
    if absent := file["unmatched_ids"]:
        yield "Lacks", f"{counted(len(absent), 'ID')}: {quoted(absent)}"
