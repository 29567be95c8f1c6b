"""Draw the figures that a config asks for, and gather the numbers behind them."""

from collections.abc import Iterator, Sequence

import pandas as pd
from matplotlib.figure import Figure

from r2mkl.experiment.components import figures_of
from r2mkl.experiment.results import Results
from r2mkl.report.accuracy_figure import prediction_time_figure
from r2mkl.report.prediction_panels import PANEL_NUMBERS, prediction_panels, thinned
from r2mkl.report.probe_figures import most_panels, probe_figure
from r2mkl.report.summary import Summary
from r2mkl.report.weight_figure import kernel_weights_figure
from r2mkl.report.weight_maps import class_weight_maps_figure, weight_maps_figure
from r2mkl.report.weight_panels import weight_numbers, weight_panels


def asked_figures(
    results: Results, summary: Summary, featured: Sequence[str] = ()
) -> Iterator[tuple[str, Figure]]:
    """Yield each figure by its name, unless the results hold nothing for it.

    If some classifiers are `featured`, a figure of predictions shows only those. Otherwise it
    shows all, or as many of the best as can be read.
    """
    asked = results.config.get("figures", [])
    for name in dict.fromkeys([*asked, *results.panels]):
        if figure := _figure(name, results, summary, featured):
            yield name, figure


def _figure(
    name: str, results: Results, summary: Summary, featured: Sequence[str]
) -> Figure | None:
    if name in results.panels:
        return probe_figure(name, results.panels[name], summary)
    if figures_of("predictions", [name]):
        return _prediction_figure(name, results, summary, featured)
    if figures_of("weights", [name]):
        return _weight_figure(name, results, summary)
    return prediction_time_figure(summary) if name == "prediction_time" else None


def _prediction_figure(
    name: str, results: Results, summary: Summary, featured: Sequence[str]
) -> Figure | None:
    if not (panels := prediction_panels(name, results)):
        return None
    limit = min(most_panels(name, panel.arrays) for panel in panels)
    rows = featured[:limit] or _best(summary, limit)
    shown = thinned([panel for panel in panels if panel.classifier in rows], limit)
    note = f"These are {len(shown)} of the {len(panels)} panels in {name}.csv."
    by_title = {panel.title: panel.arrays for panel in shown}
    return probe_figure(name, by_title, summary, [note] * (len(shown) < len(panels)))


def _best(summary: Summary, count: int) -> list[str]:
    """Name the `count` classifiers that reach the best scores."""
    merits = summary.main.metric.sign * summary.rows[summary.main.mean_column]
    peaks = merits.groupby(summary.rows["classifier"], sort=False).max()
    return peaks.index[peaks.rank(method="first", ascending=False) <= count].tolist()


def _weight_figure(name: str, results: Results, summary: Summary) -> Figure | None:
    if not (panels := [panel for panel in weight_panels(results) if panel.is_shown]):
        return None
    if name == "kernel_weights":
        return kernel_weights_figure(panels, summary)
    draw = weight_maps_figure if name == "weight_maps" else class_weight_maps_figure
    return draw(panels, results.backdrops, summary)


def figure_numbers(results: Results) -> Iterator[tuple[str, pd.DataFrame]]:
    for name in figures_of("predictions", results.config.get("figures", [])):
        if panels := prediction_panels(name, results):
            yield name, PANEL_NUMBERS[name](panels)
    if weights := weight_panels(results):
        yield "kernel_weights", weight_numbers(weights)
