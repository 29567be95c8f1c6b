"""Draw the figures that a config asks for, and gather the numbers behind them."""

from collections.abc import Iterator, Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING

import pandas as pd

from r2mkl.experiment.config.figures import FIGURES, known_figures
from r2mkl.experiment.results.files import Results
from r2mkl.experiment.results.folder import CROSS_VALIDATION
from r2mkl.report.figures.plot import FigureData, Plot
from r2mkl.report.figures.weight_panels import weight_numbers, weight_panels
from r2mkl.report.summary import Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_UNASKED_TITLES = {
    "accuracy": "Each method's score.",
    "views": "What the views add.",
    "curves": "The leading methods' predictions for the test cohort.",
}


def asked_figures(
    results: Results, summary: Summary, featured: Sequence[str] = ()
) -> Iterator[tuple[str, "Figure"]]:
    """Yield each figure by its name, unless the results hold nothing for it."""
    for name in known_figures([*results.config.get("figures", []), *results.panels]):
        if figure := _plot_of(name).draw(FigureData(name, results, summary, featured)):
            yield name, figure


def figure_numbers(results: Results) -> Iterator[tuple[str, pd.DataFrame]]:
    for name, spec in known_figures(results.config.get("figures", [])).items():
        if spec.numbers and (frame := resolve_name(spec.numbers)(results)) is not None:
            yield name, frame
    if weights := weight_panels(results):  # all figures of weights share this one
        yield "kernel_weights", weight_numbers(weights)


def title_of(name: str) -> str:
    if name.startswith(CROSS_VALIDATION):
        return f"{title_of(name.removeprefix(CROSS_VALIDATION))} From the training rows."
    return _UNASKED_TITLES.get(name) or _plot_of(name).title


def _plot_of(name: str) -> Plot:
    return resolve_name(FIGURES[name].plot)
