"""The plan of one split's features: which are stored, which computed on demand, at what cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import floor
from typing import Any

from sklearn.utils import get_tags

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError, unknown
from r2mkl.core.layout import Layout
from r2mkl.core.memory import PROCESS_BYTES
from r2mkl.datasets.dataset import Dataset
from r2mkl.experiment.config.column_selection import ColumnSelection
from r2mkl.experiment.config.estimator_types import is_built_in, type_name
from r2mkl.experiment.plan.data import LoadedData
from r2mkl.experiment.plan.input_checks import (
    FEATURE_STEPS,
    TO_DENSE,
    check_input,
    check_table_steps,
)
from r2mkl.experiment.plan.pipeline_cost import (
    Shape,
    cost_of,
    fitting_cost,
    overwrites,
    shapes_through,
)
from r2mkl.experiment.plan.splits import Split
from r2mkl.experiment.tasks.encode import Encode
from r2mkl.experiment.tasks.training_data import reads_in_place
from r2mkl.features.steps import keeps_views, ready_for
from r2mkl.features.views import ViewSelector, joined_layout

_STORED_SHARE = 1 / 3  # of a memory limit: a training also holds its own rows, and a layer's input
_LEAST_SPARE_GB = 0.01


@dataclass(frozen=True)
class PipelineSteps:
    """A pipeline's unfitted steps. Without branches, all of them come `after`."""

    before: Sequence[Any]
    branches: Mapping[str, Sequence[Any]]
    after: Sequence[Any]


@dataclass(frozen=True)
class FeaturePlan:
    """The tasks that make one split's features, and what is known beforehand of their output.

    Attributes
    ----------
    task, branch_tasks
        What gives the features, and what that needs if the pipeline branches.
    width, layout
        About how many columns there will be, and what they are.
    stored_bytes
        What is in memory while a classifier trains, beside the data set.
    row_flops
        If not zero, what is stored is an earlier step's output, and reading a row costs this.
    """

    loaded: LoadedData
    split: Split
    task: Encode
    width: int
    layout: Layout
    stored_bytes: float
    row_flops: float
    branch_tasks: Sequence[Encode] = ()

    @property
    def data(self) -> Dataset:
        return self.loaded.data

    @property
    def n_classes(self) -> int:
        return len(self.data.classes)

    @property
    def steps(self) -> list[Any]:
        return [step for task in (*self.branch_tasks, self.task) for step in task.steps]

    @property
    def has_outside_steps(self) -> bool:
        return not all(map(_is_own, self.steps))

    @property
    def may_learn_labels(self) -> bool:
        """Only r2mkl's own steps can be relied on to say whether they use the labels."""
        return self.has_outside_steps or any(get_tags(s).target_tags.required for s in self.steps)

    def spare_gb(self, estimator: Any, limit_gb: float) -> float:
        """Return what a memory limit leaves to `estimator`."""
        n_rows = len(self.split.train) - 1  # the most that a training on a selection can have
        held = self._held(estimator, self._fit_cost(estimator, n_rows, self.width), n_rows)
        return max(floor(100 * limit_gb - (PROCESS_BYTES + held) / 1e7) / 100, _LEAST_SPARE_GB)

    def training_cost(self, estimator: Any, n_rows: int, selection: ColumnSelection) -> Cost:
        """Add the rows' own share to the cost of fitting `estimator` on `n_rows` of them."""
        model, columns, _ = selection.applied(estimator, replace(self.layout, names=()), self.width)
        fit = self._fit_cost(model, n_rows, self.width if columns is None else len(columns))
        return Cost(
            flops=fit.flops + (fit.passes or 1) * n_rows * self.row_flops,
            memory=fit.memory + self._held(model, fit, n_rows),
            disk=fit.disk,
        )

    def _fit_cost(self, estimator: Any, n_rows: int, width: int) -> Cost:
        return cost_of(estimator, self.loaded.as_dense((n_rows, width)), self.n_classes)

    def _held(self, estimator: Any, fit: Cost, n_rows: int) -> float:
        """Return the bytes of rows that are in memory during a fit on `n_rows`."""
        if self.row_flops:
            is_copied = fit.passes is None
        else:
            train_bytes = self.loaded.bytes_of((len(self.split.train), self.width))
            is_in_place = not self.loaded.is_sparse and reads_in_place(estimator, train_bytes)
            is_copied = n_rows < len(self.split.train) and not is_in_place
        copied_bytes = self.loaded.bytes_of((n_rows, self.width)) if is_copied else 0
        return self.loaded.nbytes + self.stored_bytes + copied_bytes


def plan_features(
    loaded: LoadedData,
    split: Split,
    pipeline: PipelineSteps,
    limit_gb: float | None,
    place: Sequence[str],
) -> FeaturePlan:
    """Plan the pipeline on a split, which the words `place` tell from the others.

    Each branch is a task of its own, so that another config with that branch finds it cached.
    """
    if any(type_name(type(step)) == TO_DENSE for step in (*pipeline.before, *pipeline.after)):
        loaded = replace(loaded, turns_dense=True)
    data = loaded.data
    shape = (len(split.train) + len(split.test), *data.X.shape[1:])
    if pipeline.branches or pipeline.after:  # without any step, it depends on the classifier
        check_table_steps(loaded, pipeline.before if pipeline.branches else pipeline.after)
    if not pipeline.branches:
        check_input(loaded, pipeline.after)
        return _plan_chain(loaded, split, pipeline.after, shape, data.layout, limit_gb, place)
    parts = {}
    for view, own in pipeline.branches.items():
        steps = [*pipeline.before, *_selector(data.layout, view), *own]
        check_input(loaded, steps)
        parts[view] = _plan_chain(loaded, split, steps, shape, data.layout, None, [view, *place])
    layout = joined_layout({v: (Layout(), part.width) for v, part in parts.items()}, data.layout)
    shape = (shape[0], len(layout.names))
    whole = _plan_chain(loaded, split, pipeline.after, shape, layout, limit_gb, place)
    tasks = [part.task for part in parts.values()]
    joining = replace(whole.task, needs=tuple(task.key for task in tasks), views=list(parts))
    return replace(whole, task=joining, branch_tasks=tasks)


def for_sharding(features: FeaturePlan) -> FeaturePlan:
    """Leave to the workers the last steps that go row by row, and a step of images before them."""
    if features.loaded.is_sparse:
        raise InputError("sparse rows cannot be sharded; run without --shard")
    steps, n_stored = features.task.steps, len(features.task.steps)
    while n_stored and _goes_row_by_row(steps[n_stored - 1]):
        n_stored -= 1
    last = steps[n_stored - 1] if n_stored else None
    if _is_own(last) and get_tags(last).input_tags.three_d_array:
        n_stored -= 1
    return replace(features, task=replace(features.task, n_stored=n_stored, sharded=True))


def _is_own(step: Any) -> bool:
    return is_built_in(type(step)) or type(step) is ViewSelector


def _goes_row_by_row(step: Any) -> bool:
    return _is_own(step) and capabilities_of(step).row_by_row


def _selector(layout: Layout, view: str) -> list[ViewSelector]:
    """Where the data set has views, a branch takes the one that has its name."""
    if layout.views and view not in layout.views:
        raise InputError(f"pipeline: {unknown('view of the data set', view, layout.views)}")
    return [ViewSelector([view])] if layout.views else []


def _plan_chain(
    loaded: LoadedData,
    split: Split,
    steps: Sequence[Any],
    shape: Shape,
    layout: Layout,
    limit_gb: float | None,
    place: Sequence[str],
) -> FeaturePlan:
    data, n_classes = loaded.data, len(loaded.data.classes)
    informed = [ready_for(step, layout) for step in steps]  # one_hot's width depends on the layout
    shapes = shapes_through(informed, shape, layout, n_classes)
    if len(shapes[-1]) > 2:
        raise InputError(f"{loaded.name}: the pipeline ends with images; add {FEATURE_STEPS}")
    sizes, width = [loaded.bytes_of(shape) for shape in shapes], shapes[-1][1]
    n_stored = _count_stored(informed, shapes, sizes, limit_gb)
    dense_shapes = [loaded.as_dense(shape) for shape in shapes]
    cost, row_flops = fitting_cost(informed, dense_shapes, sizes, n_stored, n_classes)
    task = Encode(
        label=", ".join([f"{loaded.name} ({width:,} features)", *place]),
        needs=(),
        # The data set is held throughout, and at first its split's rows are too.
        cost=replace(cost, memory=loaded.nbytes + max(loaded.nbytes, cost.memory)),
        X=data.X,
        y=data.y,
        layout=data.layout,
        fingerprint=loaded.fingerprint,
        train=split.train,
        test=split.test,
        steps=steps,
        n_stored=n_stored,
        n_fitted=len(split.train) - len(split.development),
    )
    return FeaturePlan(
        loaded=loaded,
        split=split,
        task=task,
        width=width,
        layout=layout if all(map(keeps_views, steps)) else Layout(),
        stored_bytes=sizes[n_stored],
        row_flops=row_flops,
    )


def _count_stored(
    steps: Sequence[Any], shapes: Sequence[Shape], sizes: Sequence[float], limit_gb: float | None
) -> int:
    """Stop before the first new output that is too large, if the rest can work row by row."""
    for index, size in enumerate(sizes[1:]):
        is_large = limit_gb is not None and size > _STORED_SHARE * 1e9 * limit_gb
        is_new = not overwrites(steps, shapes, index)
        if is_large and is_new and all(map(_goes_row_by_row, steps[index:])):
            return index
    return len(steps)
