"""What steps and classifiers give and cost, worked out before any of them is fitted."""

from collections.abc import Sequence
from math import prod
from typing import Any, TypeAlias

from sklearn.utils import get_tags

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.cost import Cost
from r2mkl.core.layout import Layout
from r2mkl.experiment.tasks.encode import last_overwrites
from r2mkl.features.views import ViewSelector

Shape: TypeAlias = tuple[int, ...]

_FLOPS_PER_VALUE, _BYTES_PER_VALUE = 1e5, 16.0  # about a random forest's


def shapes_through(
    steps: Sequence[Any], shape: Shape, layout: Layout, n_classes: int
) -> list[Shape]:
    """Return the shape of the input, and then that of each step's output."""
    shapes = [shape]
    for step in steps:
        if isinstance(step, ViewSelector):
            shapes.append((shape[0], len(layout.columns_of(step.views))))
        elif not capabilities_of(step).cost:
            shapes.append(_guessed_shape(step, shapes[-1]))
        elif get_tags(step).target_tags.required:
            shapes.append(step.output_shape(shapes[-1], n_classes))
        else:
            shapes.append(step.output_shape(shapes[-1]))
    return shapes


def _guessed_shape(step: Any, shape: Shape) -> Shape:
    """Go by the names under which scikit-learn's transformers take their output's width."""
    params = step.get_params(deep=False)
    widths = [params.get(name) for name in ("n_components", "k", "n_features_to_select")]
    return shape[0], next((each for each in widths if isinstance(each, int)), prod(shape[1:]))


def cost_of(estimator: Any, shape: Shape, n_classes: int) -> Cost:
    """Return the cost of a fit as the estimator states it, or else a guess by its size."""
    if capabilities_of(estimator).cost:
        return estimator.estimate_cost(shape, n_classes)
    return Cost(flops=_FLOPS_PER_VALUE * prod(shape), memory=_BYTES_PER_VALUE * prod(shape))


def overwrites(steps: Sequence[Any], shapes: Sequence[Shape], index: int) -> bool:
    """Whether a step is sure to need no new matrix. The first may have to convert the data."""
    return index > 0 and last_overwrites(steps[: index + 1], shapes[index])


def fitting_cost(
    steps: Sequence[Any],
    shapes: Sequence[Shape],
    sizes: Sequence[float],
    n_stored: int,
    n_classes: int,
) -> tuple[Cost, float]:
    """Return the cost beside the data set itself, and the flops of reading a row afterwards.

    Step `i` gets an input of `shapes[i]`, which takes `sizes[i]` bytes. The output of the steps
    after the first `n_stored` is computed whenever it is read.
    """
    flops = row_flops = memory = 0.0
    for index, step in enumerate(steps):
        cost = cost_of(step, shapes[index], n_classes)
        flops += cost.flops + shapes[index][0] * row_flops
        stored_input = sizes[min(index, n_stored)] if index else 0  # the first reads the data set
        computes_whole_input = index > n_stored and cost.passes is None
        computed_input = sizes[index] if computes_whole_input else 0
        is_unmade = index >= n_stored or overwrites(steps, shapes, index)
        unmade_output = sizes[index + 1] if is_unmade else 0  # which `cost` counts
        memory = max(memory, stored_input + computed_input + cost.memory - unmade_output)
        if index >= n_stored:
            row_flops += step.transform_flops(shapes[index][1])
    return Cost(flops, memory), row_flops
