"""Write every table and figure of a results folder, and the page that shows them."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from r2mkl.core.file_set import locked
from r2mkl.core.spreadsheet import csv_text
from r2mkl.experiment.cache.store import Cache
from r2mkl.experiment.config import yaml_text
from r2mkl.experiment.config.figures import figures_of
from r2mkl.experiment.results.files import Results, load_results
from r2mkl.experiment.results.folder import PAGE, config_as_run, config_path
from r2mkl.experiment.results.writing import write_report_files
from r2mkl.report import markup
from r2mkl.report.claims import JudgedClaim, judge_claims
from r2mkl.report.claims_table import claim_numbers, lay_out_claims
from r2mkl.report.comparison import tables
from r2mkl.report.comparison.contrasts import Comparison, compare
from r2mkl.report.comparison.finding import finding_of
from r2mkl.report.comparison.permutations import PermutationTest, permutation_tests
from r2mkl.report.comparison.samples import sample_numbers
from r2mkl.report.drawings import Drawings
from r2mkl.report.figures.requested import asked_figures, figure_numbers
from r2mkl.report.figures.weight_panels import weight_panels, weights_table
from r2mkl.report.overview import overview_of
from r2mkl.report.page import Page, Picture, Section
from r2mkl.report.protocol import classifiers_table, protocol_of
from r2mkl.report.summary import Summary, summarize
from r2mkl.report.table import Table, lay_out

_log = logging.getLogger(__name__)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LEADERS = 3  # of a comparison, whose confusion matrices are drawn


@dataclass
class Report(Table):
    """The table of scores, that of the config's claims, and the finding of a comparison."""

    claims: Table | None
    finding: str = ""
    page: Path | None = None


@dataclass(frozen=True)
class _Analysis:
    results: Results
    summary: Summary
    claims: Sequence[JudgedClaim]
    comparison: Comparison | None
    permutations: Sequence[PermutationTest]


def write_report(folder: Path, cache: Cache | None = None) -> Report:
    """Rebuild the report from the stored results alone, and return its main tables.

    With a `cache`, figures of the same results are not drawn twice.
    """
    with locked(folder):  # or another run could replace the results under this report
        analysis = _analyse(_results_as_run(folder))
        report, figures = _report(analysis), _figures(analysis)
        drawn = Drawings.cached(figures, analysis.results, cache) if cache else Drawings.of(figures)
        texts = {name: text.encode() for name, text in _texts(analysis, report, drawn.pictures)}
        report.page = write_report_files(folder, texts | drawn.files)[PAGE]
    return report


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


def _texts(
    analysis: _Analysis, report: Report, pictures: Mapping[str, Picture]
) -> Iterator[tuple[str, str]]:
    tests = _test_tables(analysis)
    for name, text in _csv_files(analysis):
        yield f"{name}.csv", text
    yield "summary.md", markup.markdown(report, tests, report.finding)
    yield "summary.tex", markup.latex(report, tests, report.finding)
    if report.claims:
        yield "claims.md", markup.markdown(report.claims)
    yield PAGE, _page(analysis, report, tests, pictures).html()


def _analyse(results: Results) -> _Analysis:
    summary = summarize(results)
    comparison = compare(results) if results.config.get("comparison") else None
    permutations = permutation_tests(results, summary.main)
    return _Analysis(results, summary, judge_claims(results), comparison, permutations)


def _report(analysis: _Analysis) -> Report:
    summary, comparison = analysis.summary, analysis.comparison
    claims = lay_out_claims(analysis.claims, summary) if analysis.claims else None
    if comparison is None:
        return Report(**vars(lay_out(summary)), claims=claims)
    finding = finding_of(comparison, analysis.permutations)
    return Report(**vars(tables.scores_table(comparison, summary)), claims=claims, finding=finding)


def _test_tables(analysis: _Analysis) -> list[Table]:
    tests = tables.contrast_tables(analysis.comparison) if analysis.comparison else []
    if analysis.permutations:
        tests.append(tables.permutation_table(analysis.permutations, analysis.summary.main))
    return tests


def _csv_files(analysis: _Analysis) -> Iterator[tuple[str, str]]:
    summary = analysis.summary
    decimals = {  # an error in a small unit needs more
        column: max(4, measure.decimals + 1)
        for measure in summary.measures
        for column in (measure.mean_column, measure.sd_column)
    }
    yield "summary", csv_text(summary.rows.round(dict.fromkeys(summary.rows, 4) | decimals))
    if analysis.claims:
        yield "claims", csv_text(claim_numbers(analysis.claims, summary).round(4))
    numbers = dict(figure_numbers(analysis.results))
    if analysis.comparison:
        numbers["comparison"] = tables.score_numbers(analysis.comparison)
        numbers["comparison_tests"] = tables.contrast_numbers(analysis.comparison)
        numbers["predictions"] = sample_numbers(analysis.results)
    if analysis.permutations:
        numbers["permutation_test"] = pd.DataFrame(analysis.permutations)
    for name, frame in numbers.items():
        if frame is not None:
            yield name, csv_text(frame, "%.6g")


def _figures(analysis: _Analysis) -> Iterator[tuple[str, "Figure"]]:
    # A run whose drawings are cached never comes here, and is spared loading matplotlib.
    from r2mkl.report.comparison.figures import scores_figure, views_figure
    from r2mkl.report.figures.accuracy import accuracy_figure

    summary, comparison = analysis.summary, analysis.comparison
    yield "accuracy", scores_figure(comparison, summary) if comparison else accuracy_figure(summary)
    if comparison and (views := views_figure(comparison, summary)):
        yield "views", views
    leaders = [row.name for row in comparison.methods[:_LEADERS]] if comparison else []
    yield from asked_figures(analysis.results, summary, leaders)


def _page(
    analysis: _Analysis, report: Report, tests: Sequence[Table], pictures: Mapping[str, Picture]
) -> Page:
    results, summary, rest = analysis.results, analysis.summary, dict(pictures)
    weighing = [rest.pop(name) for name in figures_of("weights", pictures)]
    claims = report.claims and replace(report.claims, title="Do the claims hold?")
    items: dict[str, list[Table | Picture | None]] = {
        "Scores": [replace(report, title="Scores on the test rows"), rest.pop("accuracy")],
        "Tests": [claims, *tests, rest.pop("views", None)],
        "Weights": [*weighing, weights_table(weight_panels(results))],
        "Further figures": [*rest.values()],
    }
    return Page(
        title=summary.title,
        name=results.config["name"],
        finding=report.finding or overview_of(summary, analysis.claims),
        caveats=summary.caveats,
        sections=[Section(title, list(filter(None, own))) for title, own in items.items()],
        protocol=protocol_of(results, summary),
        classifiers=classifiers_table(results),
        config=yaml_text.dump(results.config),
        warnings=[
            text for each in results.record.get("data", ()) for text in each.get("warnings", ())
        ],
    )
