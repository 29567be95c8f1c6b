"""The classifiers, pipeline steps and figures that a config can name."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from r2mkl.core.registry import Registry
from r2mkl.features.registry import STEPS as STEPS
from r2mkl.models.registry import CLASSIFIERS as CLASSIFIERS

Subject: TypeAlias = Literal["model", "pipeline", "predictions", "weights", "table"]

# What each figure looks into. For the first three, the function of its name in `probes` does that.
_SUBJECTS: dict[str, Subject] = {
    "boundaries": "model",
    "class_weight_maps": "weights",
    "codebook": "pipeline",
    "confusion": "predictions",
    "kernel_weights": "weights",
    "objective_surface": "model",
    "prediction_time": "table",
    "weight_maps": "weights",
}
FIGURES = Registry("figure", {name: f"r2mkl.experiment.probes:{name}" for name in _SUBJECTS})


def figures_of(subject: Subject, names: Iterable[str]) -> list[str]:
    return [name for name in names if _SUBJECTS.get(name) == subject]
