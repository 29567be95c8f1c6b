"""How rows, and the layout of their columns, pass through any pipeline steps."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from sklearn.base import OneToOneFeatureMixin, clone

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.layout import Layout
from r2mkl.features.matrices import as_matrix
from r2mkl.features.table_steps import TableStep


def ready_for(step: Any, layout: Layout) -> Any:
    """Return an unfitted copy of `step`, which knows its input's layout if it asks for one."""
    step = clone(step)
    return step.set_params(layout=layout) if "layout" in step.get_params(deep=False) else step


def layout_after(step: Any, layout: Layout) -> Layout:
    """Describe the output of a fitted `step`, whose input has `layout`."""
    if capabilities_of(step).layout:
        return step.output_layout(layout)
    if keeps_views(step):
        return layout
    keeps_names = isinstance(step, OneToOneFeatureMixin)
    return replace(layout, views={}, groups={}) if keeps_names else Layout()


def keeps_views(step: Any) -> bool:
    """Whether each output column comes from one input column, and so from one view."""
    is_by_column = isinstance(step, OneToOneFeatureMixin | TableStep)
    return is_by_column and not capabilities_of(step).mixes_columns


def transformed(steps: Sequence[Any], X: Any) -> Any:
    for step in steps:
        X = as_matrix(step.transform(X))
    return X


def every_step(steps: Iterable[Any]) -> Iterator[Any]:
    """Yield fitted steps, each followed by those in its branches."""
    for step in steps:
        yield step
        if capabilities_of(step).branches:
            for branch in step.branches_.values():
                yield from every_step(branch)
