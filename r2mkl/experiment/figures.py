"""Refuse the figures that a plan cannot draw."""

from collections.abc import Callable, Sequence

from r2mkl.core.errors import InputError
from r2mkl.experiment.backdrops import frames_images
from r2mkl.experiment.components import STEPS
from r2mkl.experiment.jobs import Job
from r2mkl.models.selection import BudgetedSelector


def _codes_patches(job: Job) -> bool:
    return any(type(step) is STEPS["patch_coding"] for step in job.features.steps)


def _learns_one_kernel(job: Job) -> bool:
    return hasattr(job.estimator, "objective_function") and job.features.n_classes == 2


def _selects(jobs: Sequence[Job]) -> bool:
    return any(isinstance(job.estimator, BudgetedSelector) for job in jobs)


def _selects_in_images(jobs: Sequence[Job]) -> bool:
    return _selects([job for job in jobs if frames_images(job.features.task.steps)])


_SELECTOR = "mkl, gmkl or another classifier that selects features"
_NEEDS: dict[str, tuple[str, Callable[[Sequence[Job]], bool]]] = {
    "boundaries": ("two features", lambda jobs: all(job.features.width == 2 for job in jobs)),
    "objective_surface": (
        "mkl or gmkl, and two classes",
        lambda jobs: all(map(_learns_one_kernel, jobs)),
    ),
    "codebook": ("the pipeline step patch_coding", lambda jobs: any(map(_codes_patches, jobs))),
    "confusion": ("classes", lambda jobs: all(job.features.n_classes for job in jobs)),
    "kernel_weights": (_SELECTOR, _selects),
    "weight_maps": (f"thumbnail or gist, and {_SELECTOR}", _selects_in_images),
    "class_weight_maps": (f"thumbnail or gist, and {_SELECTOR}", _selects_in_images),
}


def require_drawable(figures: Sequence[str], jobs: Sequence[Job]) -> None:
    for name, (need, is_met) in _NEEDS.items():
        if name in figures and not is_met(jobs):
            raise InputError(f"the figure {name!r} needs {need}; take it out of `figures`")
