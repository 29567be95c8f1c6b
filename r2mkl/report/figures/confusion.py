"""Which classes are confused, from the stored predictions."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from r2mkl.core.text import shortened
from r2mkl.experiment.cache.store import Entry
from r2mkl.experiment.results.files import Results
from r2mkl.experiment.results.predictions import Prediction
from r2mkl.report.figures.panels import PanelDrawing
from r2mkl.report.figures.plot import FigureData, Plot
from r2mkl.report.figures.prediction_panels import prediction_panels, thinned
from r2mkl.report.summary import Summary

_MAX_NUMBERED_CLASSES = 16
_MAX_NAME_LENGTH = 18
_MAX_CLASS_NAMES = 105  # along one side of the largest matrix
_NOTE = "Per cent of each true class's test rows, over all runs."


def _matrix(runs: Sequence[Prediction]) -> Entry:
    """Over all runs, `counts[i, j]` test rows of `classes[i]` were taken for `classes[j]`."""
    classes = runs[0].test.classes
    counts = np.zeros((len(classes), len(classes)), np.int64)
    for run in runs:
        np.add.at(counts, (run.test.labels, run.codes), 1)
    return {"classes": classes, "counts": counts}


def confusion_numbers(results: Results) -> pd.DataFrame | None:
    """Give a line for each cell of each matrix that is not zero."""
    frames = []
    for panel in prediction_panels(results, _matrix):
        counts, classes = panel.arrays["counts"], panel.arrays["classes"]
        true, predicted = np.nonzero(counts)
        setting = {"classifier": panel.classifier} | panel.point
        cells = {
            "true": classes[true],
            "predicted": classes[predicted],
            "count": counts[true, predicted],
        }
        frames.append(pd.DataFrame(setting | cells, dtype=object))
    return pd.concat(frames) if frames else None


def _figure(data: FigureData) -> Figure | None:
    """Show the featured classifiers, or else all, or as many of the best as can be read."""
    if not (panels := prediction_panels(data.results, _matrix)):
        return None
    limit = min(_most_panels(panel.arrays) for panel in panels)
    rows = data.featured[:limit] or _best(data.summary, limit)
    shown = thinned([panel for panel in panels if panel.classifier in rows], limit)
    note = f"These are {len(shown)} of the {len(panels)} panels in {data.name}.csv."
    notes = [note] if len(shown) < len(panels) else []
    by_title = {panel.title: panel.arrays for panel in shown}
    return PanelDrawing(_draw_matrix, _NOTE, _inches).figure(by_title, data.summary, notes)


def _most_panels(matrix: Entry) -> int:
    """How many panels like this one make a figure that can still be read."""
    return 12 if _inches(matrix) < 5 else 4


def _best(summary: Summary, count: int) -> list[str]:
    """Name the `count` classifiers that reach the best scores."""
    merits = summary.main.metric.sign * summary.rows[summary.main.mean_column]
    peaks = merits.groupby(summary.rows["classifier"], sort=False).max()
    return peaks.index[peaks.rank(method="first", ascending=False) <= count].tolist()


def _draw_matrix(axes: Axes, matrix: Entry) -> None:
    counts, n_classes = matrix["counts"], len(matrix["classes"])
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
    names = [shortened(str(matrix["classes"][tick]), _MAX_NAME_LENGTH) for tick in ticks]
    size = 8 if numbered else 5.5
    fits_across = max(map(len, names)) <= (2 if numbered else 1)
    axes.set_xticks(ticks, names, size=size, rotation=0 if fits_across else 90)
    axes.set_yticks(ticks, names, size=size)
    axes.tick_params(length=0 if numbered else 1.5, pad=2)
    axes.spines[:].set_visible(False)
    axes.set(xlabel="Predicted class", ylabel="True class")


def _inches(matrix: Entry) -> float:
    n_classes = len(matrix["classes"])
    if n_classes <= _MAX_NUMBERED_CLASSES:
        return max(2.2, 1.2 + 0.23 * n_classes)
    return max(4.0, 1.2 + 0.085 * ceil(n_classes / ceil(n_classes / _MAX_CLASS_NAMES)))


CONFUSION = Plot("Which classes are confused.", _figure)
