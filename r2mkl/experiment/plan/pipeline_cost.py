"""What a chain of steps gives and costs, worked out before any of it is fitted."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from sklearn.utils import get_tags

from r2mkl.core.cost import Cost
from r2mkl.core.layout import Layout
from r2mkl.features.views import ViewSelector

Shape: TypeAlias = tuple[int, ...]


def shapes_through(
    steps: Sequence[Any], shape: Shape, layout: Layout, n_classes: int
) -> list[Shape]:
    """Return the shape of the input, and then that of each step's output."""
    shapes = [shape]
    for step in steps:
        if isinstance(step, ViewSelector):
            shapes.append((shape[0], len(layout.columns_of(step.views))))
        elif get_tags(step).target_tags.required:
            shapes.append(step.output_shape(shapes[-1], n_classes))
        else:
            shapes.append(step.output_shape(shapes[-1]))
    return shapes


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
        cost = step.estimate_cost(shapes[index], n_classes)
        flops += cost.flops + shapes[index][0] * row_flops
        stored_input = sizes[min(index, n_stored)] if index else 0  # the first reads the data set
        computes_whole_input = index > n_stored and cost.passes is None
        computed_input = sizes[index] if computes_whole_input else 0
        unmade_output = sizes[index + 1] if index >= n_stored else 0  # which `cost` counts
        memory = max(memory, stored_input + computed_input + cost.memory - unmade_output)
        if index >= n_stored:
            row_flops += step.transform_flops(shapes[index][1])
    return Cost(flops, memory), row_flops
