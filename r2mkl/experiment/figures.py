"""Refuse the figures that a plan cannot draw, and gather the panels of pipeline figures."""

from collections.abc import Callable, Sequence

from r2mkl.core.errors import InputError
from r2mkl.experiment.cache import Entry
from r2mkl.experiment.columns import point_words
from r2mkl.experiment.components import STEPS
from r2mkl.experiment.execute import Executor
from r2mkl.experiment.jobs import Job
from r2mkl.experiment.plan import Plan
from r2mkl.experiment.weights import Backdrop, frames_images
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


def require_drawable(plan: Plan) -> None:
    for name, (need, is_met) in _NEEDS.items():
        if name in plan.config.figures and not is_met(plan.jobs):
            raise InputError(f"the figure {name!r} needs {need}; take it out of `figures`")


def pipeline_panels(plan: Plan, executor: Executor) -> dict[str, dict[str, Entry]]:
    """Gather what the pipeline probes found: by figure, then by the panel's title."""
    panels: dict[str, dict[str, Entry]] = {}
    titles = _pipeline_titles(plan)
    for task in plan.pipeline_probes:
        if not executor.error_of([task]):
            found = {k: v for k, v in executor.entry_of(task).items() if k != "warnings"}
            if found:
                panels.setdefault(task.figure, {})[titles[task.needs[0]]] = found
    return panels


def backdrops(plan: Plan) -> dict[str, Backdrop]:
    """Give each data set whose features tile its images the picture to draw weights over."""
    found: dict[str, Backdrop] = {}
    is_wanted = any(name.endswith("weight_maps") for name in plan.config.figures)
    for job in plan.jobs if is_wanted else ():
        task, name = job.features.task, job.cells[0].columns["dataset"]
        if name not in found and frames_images(task.steps):
            found[name] = Backdrop.of(task.steps, task.X[task.train], task.y[task.train])
    return found


def _pipeline_titles(plan: Plan) -> dict[str, str]:
    """Name each encoding of the first split by its data set and the swept values that fix it."""
    points: dict[str, dict[str, object]] = {}
    for job in plan.jobs:
        if job.features.split.is_first:
            for cell in job.cells:
                own = {axis: cell.columns[axis] for axis in ("dataset", *plan.axes)}
                shared = points.get(key := job.features.task.key, own)
                points[key] = {axis: value for axis, value in shared.items() if own[axis] == value}
    return {key: ", ".join(point_words(point)) or "pipeline" for key, point in points.items()}
