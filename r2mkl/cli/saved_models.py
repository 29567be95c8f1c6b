"""The commands that apply a saved model to new files: predict and score."""

import json
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from r2mkl.cli.file_kinds import require_data, require_model_first
from r2mkl.cli.options import adding, plugin_option
from r2mkl.cli.table_options import format_options, pop_format
from r2mkl.core.errors import suspecting

if TYPE_CHECKING:
    from r2mkl.datasets.new_inputs import NewInputs
    from r2mkl.persistence.model import Model

_model_and_files = adding(
    click.argument("model", type=click.Path(path_type=Path)),
    click.argument("files", nargs=-1, required=True, metavar="FILE..."),
    click.option(
        "--id", metavar="COLUMN", help="Names each subject, if not the column of training."
    ),
)


@click.command()
@_model_and_files
@click.option(
    "--explain", is_flag=True, help="Add the three columns that count most in each prediction."
)
@format_options
@plugin_option
def predict(model: Path, files: Sequence[str], explain: bool, **options: Any) -> None:
    """Apply a saved model to new rows, and print CSV.

    FILE... are tables, whose columns are matched by name; or images, recordings or their folders.
    Each table is a view, which NAME=FILE names.
    """
    import pandas as pd

    from r2mkl.core.files.spreadsheet import csv_text
    from r2mkl.persistence.explanations import explanation_table

    with _applying(model, files, options) as (loaded, new):
        table = loaded.prediction_table(new)
        if explain:
            table = pd.concat([table, explanation_table(loaded, new)], axis=1)
    click.echo(csv_text(table, float_format="%.10g"), nl=False)


@click.command()
@_model_and_files
@click.option("--label", metavar="COLUMN", help="The true labels, if not the column of training.")
@click.option("--groups", metavar="COLUMN", help="Ties rows together, which widens the intervals.")
@click.option(
    "--json", "as_json", is_flag=True, help="Print the metrics as JSON, shares from 0 to 1."
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write a report to this folder, with ROC, precision-recall and calibration curves.",
)
@format_options
@plugin_option
def score(
    model: Path,
    files: Sequence[str],
    label: str | None,
    groups: str | None,
    as_json: bool,
    out: Path | None,
    **options: Any,
) -> None:
    """Score a saved model on labelled rows that it was not trained on, with 95% intervals.

    FILE... are tables as for predict, one of which has the labels; or a folder of class folders.
    """
    from r2mkl.api.running import save_with_report
    from r2mkl.cli import display
    from r2mkl.experiment.results.writing import require_usable
    from r2mkl.experiment.score_model import score_model
    from r2mkl.report.analysis import Analysis
    from r2mkl.report.comparison.cohort import cohort_numbers

    with _applying(model, files, options) as (loaded, new):
        name = " + ".join(Path(file).name for file in files)
        results = score_model(loaded, new, name, label, groups)
    command = shlex.join(["r2mkl", "score", str(model), *files])
    analysis = Analysis.of(replace(results, record=results.record | {"command": command}))
    report = analysis.report()
    if out:
        require_usable(out, results.config)
        with display.progress_bars():
            report = save_with_report(analysis.results, out)
    if as_json and analysis.comparison:
        click.echo(json.dumps(cohort_numbers(analysis.comparison, results), indent=2))
    else:
        display.show_table(report, out)


@contextmanager
def _applying(
    model: Path, files: Sequence[str], options: dict[str, Any]
) -> Iterator[tuple["Model", "NewInputs"]]:
    """Give the model and the rows of `files`, and blame those two for any failure in this scope."""
    from r2mkl.cli.display import progress_bars
    from r2mkl.core import compiling
    from r2mkl.persistence.model import Model
    from r2mkl.persistence.model_file import load_model

    require_model_first(model, files)
    require_data(files)
    keywords = pop_format(options)
    if options["id"]:
        keywords["id"] = options["id"]
    problem = f"the model {model} cannot predict these rows"
    remedy = "if its file was edited, copy or fit it again"
    with progress_bars(), compiling.noted(), suspecting(problem, remedy):
        loaded = Model.around(load_model(model))
        yield loaded, loaded.read(*files, **keywords)
