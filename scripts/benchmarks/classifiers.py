"""Every classifier.

Each has its defaults, with no tuning, on CIFAR-10's 400 features at 50 codes, and is scored on
training images that it did not see. An arrow leads to ten times the rows. The linear SVM, the
R2SVMs and their rivals are also timed on all ten classes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.base import is_classifier

from r2mkl.core.types import Floats, Ints
from r2mkl.models.registry import CLASSIFIERS
from r2mkl.report.figures import style
from scripts.benchmarks import cifar
from scripts.benchmarks.measure import GROWTH_COLUMNS, Run, best_run, growth_cells
from scripts.benchmarks.page import PATH, table

CAR, TRUCK = 1, 9
N_PAIR_ROWS, N_ROWS, N_HELD_OUT = 2000, 20_000, 5000
_WARM_UP_ROWS = 1200  # enough to load the compiled loops for large problems
FOR_MANY_ROWS = ("linear", "r2svm", "r2svm_cv", "r2svm_finetuned", "dcn", "rbf", "kernel_ridge")
FIGURE = PATH.with_name("accuracy-against-time.png")


@dataclass(frozen=True)
class Trial:
    accuracy: float
    fit: Run


def run() -> Iterator[str]:
    X, y = cifar.features()
    pair = np.isin(y, (CAR, TRUCK))
    every = [name for name in CLASSIFIERS.entries if is_classifier(CLASSIFIERS[name]())]
    problems = {
        "Cars against trucks": (X[pair], y[pair], N_PAIR_ROWS, every),
        "Ten classes": (X, y, N_ROWS, FOR_MANY_ROWS),
    }
    yield f"![Accuracy against the time of a fit]({FIGURE.name})"
    with style.paper_style():
        figure = Figure(figsize=(10, 4.6))
        panels = figure.subplots(1, 2, width_ratios=[3, 2])
        for axes, (title, (X, y, n_rows, names)) in zip(panels, problems.items(), strict=True):
            sizes = n_rows // 10, n_rows
            trials = {name: [_trial(name, X, y, size) for size in sizes] for name in names}
            title += f", {sizes[0]:,} → {sizes[1]:,} rows"
            rows = [_cells(name, *both) for name, both in trials.items()]
            yield table((title, "Accuracy (%)", *GROWTH_COLUMNS), rows)
            _draw(axes, title, trials, every)
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
        figure.savefig(FIGURE, dpi=120)


def _trial(name: str, X: Floats, y: Ints, n_rows: int) -> Trial:
    model = CLASSIFIERS[name]()
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    n_warming = min(n_rows, _WARM_UP_ROWS)
    model.fit(X[:n_warming, :20], y[:n_warming])
    fit = best_run(partial(model.fit, X[:n_rows], y[:n_rows]), patience=0.3)
    return Trial(100 * model.score(X[-N_HELD_OUT:], y[-N_HELD_OUT:]), fit)


def _cells(name: str, small: Trial, large: Trial) -> tuple[str, ...]:
    accuracies = f"{small.accuracy:.1f} → {large.accuracy:.1f}"
    return f"`{name}`", accuracies, *growth_cells(small.fit, large.fit)


def _draw(axes: Axes, title: str, trials: dict[str, list[Trial]], every: Sequence[str]) -> None:
    for name, both in trials.items():
        index, (start, end) = every.index(name), ((t.fit.seconds, t.accuracy) for t in both)
        colour = style.colour(index)
        axes.plot(*end, style.marker(index), color=colour, markersize=6, label=name)
        axes.plot(*start, ".", color=colour)
        axes.annotate("", end, start, arrowprops={"arrowstyle": "->", "color": colour, "lw": 0.7})
    axes.set(title=title, xscale="log", xlabel="Fit (s)", ylabel="Held-out accuracy (%)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid()
