"""Draw what the probes of `r2mkl.experiment.probes` found, one panel for each finding."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from r2mkl.core.text import shortened
from r2mkl.core.types import Floats
from r2mkl.experiment.cache import Entry
from r2mkl.report.style import caption, colour, label, marker, panel_grid
from r2mkl.report.summary import Summary

_MAX_NUMBERED_CLASSES = 16
_MAX_NAME_LENGTH = 18
_MAX_CLASS_NAMES = 105  # along one side of the largest matrix


def _boundaries(axes: Axes, probe: Entry) -> None:
    grid = probe["xs"], probe["ys"]
    for code in np.unique(probe["labels"]):
        region, points = probe["regions"] == code, probe["X"][probe["labels"] == code]
        if region.any():
            axes.contourf(*grid, region, levels=[0.5, 1.5], colors=colour(code), alpha=0.2)
        if region.any() and not region.all():
            axes.contour(*grid, region, levels=[0.5], colors="0.2", linewidths=0.6)
        axes.plot(*points.T, marker(code), color=colour(code), markersize=2.2, zorder=3)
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
    first, second = (f"Weight of {label(name)}" for name in probe["names"])
    axes.set(xlabel=first, ylabel=second)


def _shades(count: int) -> list[str]:
    return [str(grey) for grey in np.linspace(1, 0.45, count - 1)]


def _codebook(axes: Axes, probe: Entry) -> None:
    axes.imshow(mosaic(probe["atoms"]), interpolation="none")
    axes.set_axis_off()


def mosaic(atoms: Floats) -> Floats:
    """Tile atoms (n_codes, side, side, channels) into one RGB image, with white lines between."""
    n_codes, side, _, channels = atoms.shape
    atoms = atoms if channels == 3 else atoms.mean(axis=3, keepdims=True)
    peaks = np.abs(atoms).max(axis=(1, 2, 3), keepdims=True)
    across = ceil(sqrt(n_codes))
    down = ceil(n_codes / across)
    tiles = np.ones((down * across, side + 1, side + 1, 3))
    tiles[:n_codes, :side, :side] = 0.5 + atoms / np.where(peaks > 0, 2 * peaks, 1)
    rows = tiles.reshape(down, across, side + 1, side + 1, 3).swapaxes(1, 2)
    return rows.reshape(down * (side + 1), across * (side + 1), 3)[:-1, :-1]


def _codebook_inches(probe: Entry) -> float:
    return float(np.clip(0.15 * sqrt(len(probe["atoms"])), 2.7, 7))


def _confusion(axes: Axes, probe: Entry) -> None:
    counts, n_classes = probe["counts"], len(probe["classes"])
    percent = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    # On a square-root scale the errors show beside the diagonal.
    image = axes.imshow(percent, cmap="Blues", norm=PowerNorm(0.5, 0, 100), interpolation="none")
    numbered = n_classes <= _MAX_NUMBERED_CLASSES
    if numbered:
        for true, predicted in np.argwhere(counts):
            share = percent[true, predicted]
            text, ink = f"{share:.0f}" if share >= 1 else "<1", "white" if share > 40 else "black"
            axes.text(predicted, true, text, color=ink, size=7, ha="center", va="center_baseline")
    else:
        axes.figure.colorbar(image, ax=axes, ticks=[0, 1, 5, 10, 25, 50, 100], shrink=0.5)
    ticks = range(0, n_classes, ceil(n_classes / _MAX_CLASS_NAMES))
    names = [shortened(str(probe["classes"][tick]), _MAX_NAME_LENGTH) for tick in ticks]
    size = 8 if numbered else 5.5
    axes.set_xticks(ticks, names, size=size, rotation=90 * (max(map(len, names)) > 1 + numbered))
    axes.set_yticks(ticks, names, size=size)
    axes.tick_params(length=0 if numbered else 1.5, pad=2)
    axes.spines[:].set_visible(False)
    axes.set(xlabel="Predicted class", ylabel="True class")


def _confusion_inches(probe: Entry) -> float:
    n_classes = len(probe["classes"])
    if n_classes <= _MAX_NUMBERED_CLASSES:
        return max(2.7, 1.2 + 0.23 * n_classes)
    return max(4.0, 1.2 + 0.085 * ceil(n_classes / ceil(n_classes / _MAX_CLASS_NAMES)))


@dataclass(frozen=True)
class _Drawing:
    """`inches` gives the side of the panel that a finding needs."""

    draw: Callable[[Axes, Entry], None]
    note: str = "From the training rows of the first split."
    inches: Callable[[Entry], float] = lambda probe: 2.7


_DRAWINGS = {
    "boundaries": _Drawing(_boundaries),
    "objective_surface": _Drawing(_objective_surface),
    "codebook": _Drawing(
        _codebook,
        "Atoms in the whitened space, from the training rows of the first split. Grey is zero, and "
        "each atom is scaled to full contrast.",
        _codebook_inches,
    ),
    "confusion": _Drawing(
        _confusion, "Per cent of each true class's test rows, over all runs.", _confusion_inches
    ),
}


def most_panels(name: str, probe: Entry) -> int:
    """How many panels like this one make a figure that can still be read."""
    return 12 if _DRAWINGS[name].inches(probe) < 5 else 4


def probe_figure(
    name: str, panels: Mapping[str, Entry], summary: Summary, notes: Sequence[str] = ()
) -> Figure:
    drawing = _DRAWINGS[name]
    side = max(map(drawing.inches, panels.values()))
    figure, all_axes = panel_grid(list(panels), height=side, width=side)
    for axes, probe in zip(all_axes, panels.values(), strict=True):
        drawing.draw(axes, probe)
    caption(figure, summary.title, [drawing.note, *notes, *summary.provenance])
    return figure
