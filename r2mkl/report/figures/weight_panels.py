"""The weights of each classifier at each sweep point, gathered over its runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from r2mkl.core.types import Array, Floats
from r2mkl.experiment.results.files import Results, point_of
from r2mkl.experiment.results.weights import Weights
from r2mkl.report.figures.prediction_panels import Panel
from r2mkl.report.measures import measures_of
from r2mkl.report.table import Table

WEIGHTS_NOTE = (
    "These weights are learnt from training error. They are no importances: a kernel of pure noise "
    "can get a large one."
)
_MOST_LISTED = 10


@dataclass(frozen=True)
class WeightPanel(Panel):
    """One classifier's weights over its runs: `shares` of shape (runs, sets, M), `names` (M,).

    `classes` name the sets, unless there is only one. `is_shown` is false for weights that were
    not learnt, or not over all views. `learner` is "classifier" or "regressor".
    """

    dataset: str
    names: Array
    classes: Sequence[str]
    shares: Floats
    is_shown: bool
    learner: str

    @property
    def mean(self) -> Floats:
        return self.shares.mean(axis=0)

    @property
    def sd(self) -> Floats:
        if len(self.shares) < 2:
            return np.full(self.shares.shape[1:], np.nan)
        return self.shares.std(axis=0, ddof=1)

    @property
    def frequency(self) -> Floats:
        """The share of the runs in which each weight was not zero."""
        return np.mean(self.shares > 0, axis=0)

    def leading(self, count: int) -> Array:
        """Index the `count` kernels of most weight, heaviest first; of many, only those in use."""
        overall = self.mean.mean(axis=0)
        order = np.argsort(-overall, kind="stable")
        return order if len(order) <= count else order[: np.clip(np.sum(overall > 0), 1, count)]


def weight_panels(results: Results) -> list[WeightPanel]:
    panels, learner = [], measures_of(results)[0].learner
    for runs in results.runs_by_point() if results.weights else ():
        if own := [each for row in runs.index if (each := results.weights[row])]:
            name, dataset = runs["classifier"].iloc[0], runs["dataset"].iloc[0]
            written = results.config.get("classifiers", {}).get(name, {})
            is_partial = written.get("views") or written.get("without")
            is_shown = written.get("method") != "uniform" and not is_partial
            names, shares = _aligned(own)
            classes = _set_names(results, runs, shares.shape[1])
            point = point_of(runs, results.axes)
            panels.append(
                WeightPanel(name, point, dataset, names, classes, shares, is_shown, learner)
            )
    return panels


def shown_weight_panels(results: Results) -> list[WeightPanel]:
    return [panel for panel in weight_panels(results) if panel.is_shown]


def _aligned(runs: Sequence[Weights]) -> tuple[Array, Floats]:
    """Stack the runs' shares. A split may lack a class, or a category and so its column."""
    shares = [run.shares for run in runs]
    is_shared = all((own == own[0]).all() for own in shares)
    if is_shared or len(set(map(len, shares))) > 1:
        shares = [own.mean(axis=0, keepdims=True) for own in shares]
    if all(np.array_equal(run.names, runs[0].names) for run in runs):
        return runs[0].names, np.array(shares)
    names = pd.Index(np.concatenate([run.names for run in runs])).unique()
    stacked = np.zeros((len(runs), len(shares[0]), len(names)))
    for place, run, own in zip(stacked, runs, shares, strict=True):
        np.add.at(place.T, names.get_indexer(run.names), own.T)
    return names.to_numpy(str), stacked


def _set_names(results: Results, runs: pd.DataFrame, n_sets: int) -> list[str]:
    if n_sets == 1:
        return []
    known = [each.test.classes for each in results.predictions_of(runs)]
    if backdrop := results.backdrops.get(runs["dataset"].iloc[0]):
        known.append(backdrop.classes)
    numbered = [f"set {number}" for number in range(1, n_sets + 1)]
    return next((list(map(str, own.tolist())) for own in known if len(own) == n_sets), numbered)


def weight_numbers(panels: Sequence[WeightPanel]) -> pd.DataFrame:
    """Give a line for each kernel of each set of weights."""
    frames = []
    for panel in panels:
        n_runs, n_sets, n_kernels = panel.shares.shape
        cells = {
            "class": np.repeat(panel.classes or [""], n_kernels),
            "kernel": np.tile(panel.names, n_sets),
            "share": panel.mean.ravel(),
            "sd": panel.sd.ravel(),
            "selection_frequency": panel.frequency.ravel(),
            "n_runs": n_runs,
        }
        point = {axis: "" if value is None else str(value) for axis, value in panel.point.items()}
        frames.append(pd.DataFrame({"classifier": panel.classifier} | point | cells))
    return pd.concat(frames)


def weights_table(panels: Sequence[WeightPanel]) -> Table | None:
    """List the leading kernels of the single sets of weights, unless there is a sweep."""
    rows = [
        [
            panel.title if at == 0 else "",
            str(panel.names[kernel]),
            " ± ".join(
                f"{100 * own[0, kernel]:.2f}"
                for own in (panel.mean, panel.sd)
                if not np.isnan(own[0, kernel])
            ),
            f"{np.count_nonzero(panel.shares[:, 0, kernel])} of {len(panel.shares)}",
        ]
        for panel in panels
        if panel.is_shown and not panel.classes and not panel.point
        for at, kernel in enumerate(panel.leading(_MOST_LISTED))
    ]
    if not rows:
        return None
    learner = panels[0].learner
    header = [learner.title(), "Kernel", "Share (%)", "Runs where not zero"]
    note = (
        f"At most {_MOST_LISTED} for each {learner}: the mean share of the weight ± its standard "
        "deviation over runs. kernel_weights.csv has them all. Of kernels that repeat each other, "
        "a sparse method may keep any one."
    )
    return Table("The largest kernel weights", header, rows, 2, [note, WEIGHTS_NOTE])
