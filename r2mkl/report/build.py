"""Write every table and figure of a results folder."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from r2mkl.core.files import write_text
from r2mkl.experiment.components import figures_of
from r2mkl.experiment.results import Results, load_results
from r2mkl.report import markup, style
from r2mkl.report.accuracy_figure import accuracy_figure
from r2mkl.report.claims import judge_claims
from r2mkl.report.claims_table import claim_numbers, lay_out_claims
from r2mkl.report.prediction_panels import PANEL_NUMBERS, prediction_panels, thinned
from r2mkl.report.probe_figures import most_panels, probe_figure
from r2mkl.report.summary import Summary, summarize
from r2mkl.report.table import Table, lay_out


@dataclass(frozen=True)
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
        for name, panels in results.panels.items():
            style.save(probe_figure(name, panels, summary), folder / name)
        for name in figures_of("predictions", results.config.get("figures", [])):
            _write_prediction_figure(name, results, summary, folder)
    return Report(**vars(table), claims=claims)


def _write_claims(results: Results, summary: Summary, folder: Path) -> Table | None:
    if not (findings := judge_claims(results)):
        return None
    table = lay_out_claims(findings, summary)
    _write_csv(folder / "claims.csv", claim_numbers(findings, summary))
    write_text(folder / "claims.md", markup.markdown(table))
    return table


def _write_prediction_figure(name: str, results: Results, summary: Summary, folder: Path) -> None:
    if not (panels := prediction_panels(name, results)):
        return
    _write_csv(folder / f"{name}.csv", PANEL_NUMBERS[name](panels))
    shown = thinned(panels, min(most_panels(name, panel.arrays) for panel in panels))
    note = f"These are {len(shown)} of the {len(panels)} panels in {name}.csv."
    by_title = {panel.title: panel.arrays for panel in shown}
    figure = probe_figure(name, by_title, summary, [note] * (len(shown) < len(panels)))
    style.save(figure, folder / name)


def _write_csv(path: Path, numbers: pd.DataFrame) -> None:
    write_text(path, numbers.round(4).to_csv(index=False, lineterminator="\n"))
