"""Write every table and figure of a results folder, and the page that shows them."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from r2mkl.core.files.file_set import locked
from r2mkl.core.files.spreadsheet import csv_text
from r2mkl.experiment.cache.store import Cache
from r2mkl.experiment.config import yaml_text
from r2mkl.experiment.config.figures import figures_of
from r2mkl.experiment.results.files import Results, load_results
from r2mkl.experiment.results.folder import (
    CAPTIONS,
    CROSS_VALIDATION,
    PAGE,
    config_as_run,
    config_path,
)
from r2mkl.experiment.results.writing import write_report_files
from r2mkl.report import markup
from r2mkl.report.analysis import Analysis, Report
from r2mkl.report.drawings import Drawings
from r2mkl.report.figures.requested import asked_figures
from r2mkl.report.figures.weight_panels import weight_panels, weights_table
from r2mkl.report.latex import floats
from r2mkl.report.page import Page, Picture, Section
from r2mkl.report.protocol import classifiers_table, protocol_of
from r2mkl.report.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_log = logging.getLogger(__name__)
_ROUNDED = ("summary", "claims")  # the frames that have their own digits


def write_report(folder: Path, cache: Cache | None = None) -> Report:
    """Rebuild the report from the stored results alone, and return its main tables.

    With a `cache`, figures of the same results are not drawn twice.
    """
    with locked(folder):  # or another run could replace the results under this report
        analysis = Analysis.of(_results_as_run(folder))
        report, figures = analysis.report(), _figures(analysis)
        drawn = Drawings.cached(figures, analysis.results, cache) if cache else Drawings.of(figures)
        texts = dict(_tables(analysis, report))
        texts[CAPTIONS] = floats.figures(
            analysis.results.config["name"], report.title, drawn.pictures
        )
        page = _page(analysis, drawn.pictures)
        if command := analysis.results.record.get("command"):
            page = replace(page, command=command, config="")
        else:
            page = replace(page, command=f"r2mkl run {config_path(folder).name}")
        files = {name: text.encode() for name, text in (texts | {PAGE: page.html()}).items()}
        return replace(report, page=write_report_files(folder, files | drawn.files)[PAGE])


def draw_figures(analysis: Analysis) -> dict[str, "Figure"]:
    """Draw the report's figures, by the stems of their files."""
    from r2mkl.report.figures.style import paper_style

    with paper_style():
        figures = dict(_figures(analysis))
        for figure in figures.values():
            figure.draw_without_rendering()  # so that its ticks get this style too
    return figures


def notebook_html(analysis: Analysis) -> str:
    """Return the report's finding, tables and figures as a part of a page."""
    pictures = Drawings.of(_figures(analysis)).pictures
    return _page(analysis, pictures).html("notebook.html")


def _results_as_run(folder: Path) -> Results:
    if not (results := load_results(folder)).was_edited:
        return results
    results = replace(results, config=config_as_run(folder))
    effect = "may not describe" if results.was_edited else "describes"
    _log.warning(
        "%s was edited after the run; the report %s the settings that ran, and `r2mkl run` of "
        "that file gives the new ones' results",
        config_path(folder),
        effect,
    )
    return results


def _tables(analysis: Analysis, report: Report) -> Iterator[tuple[str, str]]:
    """Yield the text of each file of tables, by its name."""
    for name, frame in analysis.frames():
        is_rounded = name.removeprefix(CROSS_VALIDATION) in _ROUNDED
        yield f"{name}.csv", csv_text(frame, None if is_rounded else "%.6g")
    tests = analysis.test_tables() + analysis.importance_tables()
    if training := analysis.cross_validation:
        tests.append(replace(training.report(), title="Cross-validation on the training rows"))
        tests += training.importance_tables()
    yield "summary.md", markup.markdown(report, tests, report.finding)
    yield (
        "summary.tex",
        floats.tables(analysis.results.config["name"], report, tests, report.finding),
    )
    if report.claims:
        yield "claims.md", markup.markdown(report.claims)


def _figures(analysis: Analysis) -> Iterator[tuple[str, "Figure"]]:
    # A run whose drawings are cached never comes here, and is spared loading matplotlib.
    from r2mkl.report.comparison.curves import curves_figure
    from r2mkl.report.comparison.figures import scores_figure, views_figure
    from r2mkl.report.figures.accuracy import accuracy_figure

    results, summary, comparison = analysis.results, analysis.summary, analysis.comparison
    yield "accuracy", scores_figure(comparison, summary) if comparison else accuracy_figure(summary)
    if comparison and (views := views_figure(comparison, summary)):
        yield "views", views
    if results.is_of_cohort and (
        curves := curves_figure(analysis.predictions_of_leaders(), summary)
    ):
        yield "curves", curves
    yield from asked_figures(results, summary, analysis.leaders)
    if analysis.cross_validation:
        for name, figure in _figures(analysis.cross_validation):
            yield CROSS_VALIDATION + name, figure


def _page(analysis: Analysis, pictures: Mapping[str, Picture]) -> Page:
    results, summary = analysis.results, analysis.summary
    own = {name: each for name, each in pictures.items() if not name.startswith(CROSS_VALIDATION)}
    sections = _sections(analysis, own)
    if training := analysis.cross_validation:
        others = {
            name.removeprefix(CROSS_VALIDATION): pictures[name]
            for name in pictures
            if name not in own
        }
        first, *rest = _sections(training, others)
        sections += [
            replace(section, title=f"{section.title}, from the training rows")
            for section in (replace(first, text=training.about_scores()), *rest)
        ]
    return Page(
        title=summary.title,
        name=results.config["name"],
        finding=analysis.finding,
        caveats=summary.caveats,
        sections=sections,
        protocol=protocol_of(results, summary),
        classifiers=classifiers_table(results),
        config=yaml_text.dump(results.config),
        warnings=[
            text for each in results.record.get("data", ()) for text in each.get("warnings", ())
        ],
    )


def _sections(analysis: Analysis, pictures: Mapping[str, Picture]) -> list[Section]:
    report, rest = analysis.report(), dict(pictures)
    weighing = [rest.pop(name) for name in figures_of("weights", pictures)]
    ranking = [rest.pop(name) for name in figures_of("importances", pictures)]
    tested = "test cohort" if analysis.results.is_of_cohort else "test rows"
    claims = report.claims and replace(report.claims, title="Do the claims hold?")
    items: dict[str, list[Table | Picture | None]] = {
        "Scores": [
            replace(report, title=f"Scores on the {tested}"),
            rest.pop("accuracy", None),
            rest.pop("curves", None),
        ],
        "Views and columns": [*ranking, *analysis.importance_tables()],
        "Tests": [claims, *analysis.test_tables(), rest.pop("views", None)],
        "Kernel weights": [*weighing, weights_table(weight_panels(analysis.results))],
        "Further figures": [*rest.values()],
    }
    return [Section(title, list(filter(None, own))) for title, own in items.items()]
