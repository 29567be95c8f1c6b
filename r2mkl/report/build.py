"""Write every table and figure of a results folder."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from r2mkl.core.files import write_text
from r2mkl.core.spreadsheet import csv_text
from r2mkl.experiment.results import Results, load_results
from r2mkl.report import markup, style
from r2mkl.report.accuracy_figure import accuracy_figure
from r2mkl.report.claims import judge_claims
from r2mkl.report.claims_table import claim_numbers, lay_out_claims
from r2mkl.report.figures import asked_figures, figure_numbers
from r2mkl.report.summary import Summary, summarize
from r2mkl.report.table import Table, lay_out


@dataclass
class Report(Table):
    """The table of accuracies, and that of the claims if the config makes any."""

    claims: Table | None


def write_report(folder: Path) -> Report:
    """Rebuild the report from the stored results alone, and return its tables."""
    results = load_results(folder)
    summary = summarize(results)
    table = lay_out(summary)
    _write_csv(folder / "summary.csv", summary.rows)
    write_text(folder / "summary.md", markup.markdown(table))
    write_text(folder / "summary.tex", markup.latex(table))
    claims = _write_claims(results, summary, folder)
    with style.paper_style():
        style.save(accuracy_figure(summary), folder / "accuracy")
        for name, figure in asked_figures(results, summary):
            style.save(figure, folder / name)
    for name, numbers in figure_numbers(results):
        write_text(folder / f"{name}.csv", csv_text(numbers, "%.6g"))
    return Report(**vars(table), claims=claims)


def _write_claims(results: Results, summary: Summary, folder: Path) -> Table | None:
    if not (findings := judge_claims(results)):
        return None
    table = lay_out_claims(findings, summary)
    _write_csv(folder / "claims.csv", claim_numbers(findings, summary))
    write_text(folder / "claims.md", markup.markdown(table))
    return table


def _write_csv(path: Path, numbers: pd.DataFrame) -> None:
    write_text(path, csv_text(numbers.round(4)))
