"""Draw what the probes of `r2mkl.experiment.probes` stored, one panel for each model."""

from collections.abc import Callable, Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from r2mkl.experiment.cache import Entry
from r2mkl.report.style import caption, colour, marker, panel_grid
from r2mkl.report.summary import Summary


def _boundaries(axes: Axes, probe: Entry) -> None:
    grid = probe["xs"], probe["ys"]
    for label in np.unique(probe["labels"]):
        region, points = probe["regions"] == label, probe["X"][probe["labels"] == label]
        if region.any():
            axes.contourf(*grid, region, levels=[0.5, 1.5], colors=colour(label), alpha=0.2)
        if region.any() and not region.all():
            axes.contour(*grid, region, levels=[0.5], colors="0.2", linewidths=0.6)
        axes.plot(*points.T, marker(label), color=colour(label), markersize=2.2, zorder=3)
    axes.set(xlabel="First feature", ylabel="Second feature")


def _objective_surface(axes: Axes, probe: Entry) -> None:
    values, path = probe["values"], probe["path"]
    # Levels at equal shares of the area, so that the flat floor of the valley gets some too.
    levels = np.unique(np.quantile(values, np.linspace(0, 1, 15)))
    filled = axes.contourf(probe["xs"], probe["ys"], values, levels, colors=_shades(len(levels)))
    axes.figure.colorbar(filled, ax=axes, label="T(d)", format="%.0f", shrink=0.8)
    axes.plot(
        *path.T, "o-", color=colour(1), markersize=3, label=f"{len(path) - 1} steps", clip_on=False
    )
    axes.plot(*path[0], "s", color="black", label="start")
    axes.plot(*path[-1], "*", color="black", markersize=8, label="end", clip_on=False)
    axes.legend(frameon=True)
    first, second = (f"Weight of {name}" for name in probe["names"])
    axes.set(xlabel=first, ylabel=second)


def _shades(count: int) -> list[str]:
    return [str(grey) for grey in np.linspace(1, 0.45, count - 1)]


_DRAWERS: dict[str, Callable[[Axes, Entry], None]] = {
    "boundaries": _boundaries,
    "objective_surface": _objective_surface,
}


def probe_figure(name: str, panels: Mapping[str, Entry], summary: Summary) -> Figure:
    figure, all_axes = panel_grid(list(panels), height=2.7)
    for axes, probe in zip(all_axes, panels.values(), strict=True):
        _DRAWERS[name](axes, probe)
    caption(
        figure, summary.title, ["From the training rows of the first split.", *summary.provenance]
    )
    return figure
