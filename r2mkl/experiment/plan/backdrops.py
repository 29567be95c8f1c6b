"""The mean training images over which a report draws the weights of features."""

from collections.abc import Iterable, Sequence
from math import ceil
from typing import Any

import numpy as np
from sklearn.base import clone

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.layout import Layout
from r2mkl.core.types import Array
from r2mkl.experiment.plan.jobs import Job
from r2mkl.experiment.results.weights import Backdrop

_MOST_PIXELS = 64  # along a side


def frames_images(steps: Sequence[Any]) -> bool:
    return any(capabilities_of(step).frames_images for step in steps)


def backdrops(jobs: Iterable[Job]) -> dict[str, Backdrop]:
    """Give one to each data set whose features tile its images."""
    found: dict[str, Backdrop] = {}
    for job in jobs:
        task, name = job.features.task, job.rows[0].columns["dataset"]
        if name not in found and frames_images(task.steps):
            found[name] = backdrop_of(task.steps, task.X[task.train], task.y[task.train])
    return found


def backdrop_of(steps: Sequence[Any], images: Array, y: Array) -> Backdrop:
    """Fit `steps` up to the one that has a grid, and let that one frame the images."""
    for step in map(clone, steps):
        if capabilities_of(step).frames_images:
            break
        images = step.fit_transform(images, y)
    classes, grid = np.unique(y), step.fit(images, y).output_layout(Layout()).grid
    means = np.array([step.framed(images[y == label]).mean(axis=0) for label in classes])
    stride = ceil(min(means.shape[1:]) / _MOST_PIXELS)
    means = means[:, stride // 2 :: stride, stride // 2 :: stride] - means.min()
    return Backdrop(np.array(grid), classes, np.rint(255 * means / (means.max() or 1)).astype("u1"))
