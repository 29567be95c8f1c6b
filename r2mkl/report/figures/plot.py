"""The drawing half of a figure that a config can name; see `r2mkl.experiment.config.figures`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from r2mkl.experiment.results.files import Results
from r2mkl.report.summary import Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class FigureData:
    """What the figure called `name` is drawn from.

    If some classifiers are `featured`, a figure that has no room for all should show those.
    """

    name: str
    results: Results
    summary: Summary
    featured: Sequence[str] = ()


@dataclass(frozen=True)
class Plot:
    """A figure's title on the page, and what draws it, or gives None if it has no data."""

    title: str
    draw: Callable[[FigureData], "Figure | None"]
