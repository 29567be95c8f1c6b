"""A probe gives the arrays of one panel of a figure, from what a run does not otherwise store.

A probe of a model takes a fitted classifier and its training rows, and one of a pipeline its
fitted steps.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.errors import InputError
from r2mkl.core.types import Array, Floats
from r2mkl.features.registry import STEPS
from r2mkl.features.steps import every_step

_BOUNDARY_STEPS, _SURFACE_STEPS = 300, 41


def boundaries(classifier: Any, X: Floats, y: Array) -> dict[str, Array]:
    """Predict a grid over two features; `regions[i, j]` is the class at (xs[j], ys[i])."""
    if X.shape[1] != 2:
        raise InputError(f"the figure 'boundaries' needs two features; got {X.shape[1]}")
    classes, labels = np.unique(y, return_inverse=True)
    margin = np.ptp(X, axis=0) / 12
    xs, ys = np.linspace(X.min(axis=0) - margin, X.max(axis=0) + margin, _BOUNDARY_STEPS).T
    grid = np.stack(np.meshgrid(xs, ys), axis=-1)
    regions = np.searchsorted(classes, classifier.predict(grid.reshape(-1, 2)))
    return {
        "X": X,
        "labels": labels,
        "xs": xs,
        "ys": ys,
        "regions": regions.reshape(grid.shape[:2]),
    }


def objective_surface(classifier: Any, X: Floats, y: Array) -> dict[str, Array]:
    """Evaluate T(d) around the optimiser's path; `values[i, j]` is T at (xs[j], ys[i])."""
    if not capabilities_of(classifier).objective or classifier.kernel_weights_.shape != (1, 2):
        raise InputError(
            "the figure 'objective_surface' needs mkl or gmkl with two classes and two kernels"
        )
    path, objective = classifier.weight_history_[0], classifier.objective_function(X, y)
    xs = ys = np.linspace(0, 1.2 * path.max(), _SURFACE_STEPS)
    return {
        "xs": xs,
        "ys": ys,
        "values": np.array(
            [[objective(np.array([first, second])) for first in xs] for second in ys]
        ),
        "path": path,
        "names": classifier.kernel_names_.astype(str),
    }


def codebook(steps: Sequence[Any]) -> dict[str, Array]:
    """Give `atoms`, of shape (n_codes, side, side, channels), or nothing if no step has any."""
    patch_coder: Any = STEPS["patch_coding"]
    for step in every_step(steps):
        if isinstance(step, patch_coder):
            side = step.patch_size
            return {"atoms": step.coder_.atoms_.reshape(step.n_codes, side, side, -1)}
    return {}
