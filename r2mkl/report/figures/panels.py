"""Figures that have a square panel for each set of arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from r2mkl.experiment.cache.store import Entry
from r2mkl.report.figures.plot import FigureData
from r2mkl.report.figures.style import caption, panel_grid
from r2mkl.report.summary import Summary


@dataclass(frozen=True)
class PanelDrawing:
    """How to `draw` one panel, and how many `inches` its side needs."""

    draw: Callable[[Axes, Entry], None]
    note: str = "From the training rows of the first split."
    inches: Callable[[Entry], float] = lambda arrays: 2.3

    def figure(
        self, panels: Mapping[str, Entry], summary: Summary, notes: Sequence[str] = ()
    ) -> Figure:
        side = max(map(self.inches, panels.values()))
        titles = list(map(summary.legend.title, panels))
        figure, all_axes = panel_grid(titles, height=side + 0.2, width=side)
        figure.set_layout_engine("compressed")  # which keeps the titles of square panels in view
        for axes, arrays in zip(all_axes, panels.values(), strict=True):
            self.draw(axes, arrays)
        caption(figure, [self.note, *notes, *summary.provenance])
        return figure

    def of_probe(self, data: FigureData) -> Figure | None:
        """Draw what the figure's probe found."""
        panels = data.results.panels.get(data.name)
        return self.figure(panels, data.summary) if panels else None
