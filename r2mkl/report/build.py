"""Write every table and figure of a results folder."""

from pathlib import Path

from r2mkl.core.files import write_text
from r2mkl.experiment.results import load_results
from r2mkl.report import markup, style
from r2mkl.report.accuracy_figure import accuracy_figure
from r2mkl.report.probe_figures import probe_figure
from r2mkl.report.summary import summarize
from r2mkl.report.table import Table, lay_out


def write_report(folder: Path) -> Table:
    """Rebuild the report from the stored results alone, and return its table."""
    results = load_results(folder)
    summary = summarize(results)
    table = lay_out(summary)
    numbers = summary.rows.round(4).to_csv(index=False, lineterminator="\n")
    write_text(folder / "summary.csv", numbers)
    write_text(folder / "summary.md", markup.markdown(table))
    write_text(folder / "summary.tex", markup.latex(table))
    with style.paper_style():
        style.save(accuracy_figure(summary), folder / "accuracy")
        for name, panels in results.panels.items():
            style.save(probe_figure(name, panels, summary), folder / name)
    return table
