"""The figures that a config can name.

Their parts are given as `"module:attribute"`, and imported only by whoever uses them. So a run
never loads a plot, and no task's key depends on one.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Literal, TypeAlias

Subject: TypeAlias = Literal["model", "pipeline", "weights", "backdrops", "times", "importances"]


@dataclass(frozen=True)
class FigureSpec:
    """Where a figure's parts are, and what a run must do for it.

    Attributes
    ----------
    plot
        Its `Plot`.
    subjects
        What it shows beside the table and the predictions, which every run stores.
    need
        The `Need` that a plan must meet.
    probe
        The function that looks into a "model" or the "pipeline", for `<name>.npz`.
    numbers
        The function from `Results` to the frame, if any, for `<name>.csv`.
    """

    plot: str
    subjects: Collection[Subject] = ()
    need: str = ""
    probe: str = ""
    numbers: str = ""


FIGURES = {
    "boundaries": FigureSpec(
        "r2mkl.report.figures.probes:BOUNDARIES",
        subjects=["model"],
        need="r2mkl.experiment.plan.figure_needs:TWO_FEATURES",
        probe="r2mkl.experiment.tasks.probes:boundaries",
    ),
    "class_weight_maps": FigureSpec(
        "r2mkl.report.figures.weight_maps:CLASS_WEIGHT_MAPS",
        subjects=["weights", "backdrops"],
        need="r2mkl.experiment.plan.figure_needs:SELECTOR_IN_IMAGES",
    ),
    "codebook": FigureSpec(
        "r2mkl.report.figures.probes:CODEBOOK",
        subjects=["pipeline"],
        need="r2mkl.experiment.plan.figure_needs:PATCH_CODING",
        probe="r2mkl.experiment.tasks.probes:codebook",
    ),
    "confusion": FigureSpec(
        "r2mkl.report.figures.confusion:CONFUSION",
        need="r2mkl.experiment.plan.figure_needs:CLASSES",
        numbers="r2mkl.report.figures.confusion:confusion_numbers",
    ),
    "effects": FigureSpec(
        "r2mkl.report.figures.importances:EFFECTS",
        subjects=["importances"],
        need="r2mkl.experiment.plan.figure_needs:IMPORTANCES",
    ),
    "importances": FigureSpec(
        "r2mkl.report.figures.importances:GAINS",
        subjects=["importances"],
        need="r2mkl.experiment.plan.figure_needs:IMPORTANCES",
        numbers="r2mkl.report.importances:importance_numbers",
    ),
    "kernel_weights": FigureSpec(
        "r2mkl.report.figures.weights:KERNEL_WEIGHTS",
        subjects=["weights"],
        need="r2mkl.experiment.plan.figure_needs:SELECTOR",
    ),
    "objective_surface": FigureSpec(
        "r2mkl.report.figures.probes:OBJECTIVE_SURFACE",
        subjects=["model"],
        need="r2mkl.experiment.plan.figure_needs:ONE_KERNEL",
        probe="r2mkl.experiment.tasks.probes:objective_surface",
    ),
    "prediction_time": FigureSpec("r2mkl.report.figures.accuracy:PREDICTION_TIME", ["times"]),
    "weight_maps": FigureSpec(
        "r2mkl.report.figures.weight_maps:WEIGHT_MAPS",
        subjects=["weights", "backdrops"],
        need="r2mkl.experiment.plan.figure_needs:SELECTOR_IN_IMAGES",
    ),
}


def known_figures(names: Iterable[str]) -> dict[str, FigureSpec]:
    """Stored results may name figures that this version lacks."""
    return {name: FIGURES[name] for name in names if name in FIGURES}


def figures_of(subject: Subject, names: Iterable[str]) -> list[str]:
    return [name for name, spec in known_figures(names).items() if subject in spec.subjects]


def probe_of(name: str) -> Callable[..., Any]:
    return resolve_name(FIGURES[name].probe)
