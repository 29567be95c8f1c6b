"""What figures need of a plan, and the refusal of those that it cannot draw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import cast

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.errors import InputError
from r2mkl.experiment.config.figures import FIGURES
from r2mkl.experiment.plan.backdrops import frames_images
from r2mkl.experiment.plan.jobs import Job
from r2mkl.features.registry import STEPS


@dataclass(frozen=True)
class Need:
    words: str
    is_met: Callable[[Sequence[Job]], bool]


def require_drawable(figures: Sequence[str], jobs: Sequence[Job]) -> None:
    for name in figures:
        if (location := FIGURES[name].need) and not (need := resolve_name(location)).is_met(jobs):
            raise InputError(f"the figure {name!r} needs {need.words}; take it out of `figures`")


def _codes_patches(job: Job) -> bool:
    return any(isinstance(step, cast(type, STEPS["patch_coding"])) for step in job.features.steps)


def _learns_one_kernel(job: Job) -> bool:
    return capabilities_of(job.estimator).objective and job.features.n_classes == 2


def _selects(jobs: Sequence[Job]) -> bool:
    return any(capabilities_of(job.estimator).weights for job in jobs)


def _selects_in_images(jobs: Sequence[Job]) -> bool:
    return _selects([job for job in jobs if frames_images(job.features.task.steps)])


def _has_importances(jobs: Sequence[Job]) -> bool:
    return any(capabilities_of(job.estimator).importances for job in jobs)


IMPORTANCES = Need("auto_mkl or auto_mkl_regressor", _has_importances)
CLASSES = Need("classes", lambda jobs: all(job.features.n_classes for job in jobs))
TWO_FEATURES = Need("two features", lambda jobs: all(job.features.width == 2 for job in jobs))
ONE_KERNEL = Need("mkl or gmkl, and two classes", lambda jobs: all(map(_learns_one_kernel, jobs)))
PATCH_CODING = Need("the pipeline step patch_coding", lambda jobs: any(map(_codes_patches, jobs)))
SELECTOR = Need("mkl, gmkl or another classifier that selects features", _selects)
SELECTOR_IN_IMAGES = Need(f"thumbnail or gist, and {SELECTOR.words}", _selects_in_images)
