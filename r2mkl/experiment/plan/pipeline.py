"""The plan of one split's features: which are stored, which computed on demand, at what cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import floor, prod
from typing import Any

from sklearn.utils import get_tags

from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError, unknown
from r2mkl.core.layout import Layout
from r2mkl.core.memory import PROCESS_BYTES
from r2mkl.datasets.dataset import Dataset
from r2mkl.experiment.config.column_choice import Reach
from r2mkl.experiment.plan.data import FEATURE_STEPS, Source, check_input, check_table_steps
from r2mkl.experiment.plan.pipeline_cost import Shape, fitting_cost, shapes_through
from r2mkl.experiment.plan.splits import Split
from r2mkl.experiment.tasks.encode import Encode
from r2mkl.features.base import RowTransformer
from r2mkl.features.steps import keeps_views
from r2mkl.features.views import ViewSelector, joined_layout

_STORED_SHARE = 1 / 3  # of a memory limit: a training also holds its own rows, and a layer's input
_LEAST_SPARE_GB = 0.01


@dataclass(frozen=True)
class Branched:
    """A pipeline's unfitted steps. Without branches, all of them come `after`."""

    before: Sequence[Any]
    branches: Mapping[str, Sequence[Any]]
    after: Sequence[Any]


@dataclass(frozen=True)
class Features:
    """A split as the pipeline leaves it, in about `width` columns with about this `layout`.

    `stored_bytes` are in memory while a classifier trains. If `row_flops` is not zero they are an
    earlier step's output, and every reading of a row costs that much.
    """

    task: Encode
    split: Split
    width: int
    n_classes: int
    data: Dataset
    itemsize: int
    stored_bytes: float
    row_flops: float
    layout: Layout
    branch_tasks: Sequence[Encode] = ()

    @property
    def steps(self) -> list[Any]:
        return [step for task in (*self.branch_tasks, self.task) for step in task.steps]

    def spare_gb(self, estimator: Any, limit_gb: float) -> float:
        """Return what a memory limit leaves to `estimator`."""
        n_rows = len(self.split.train) - 1  # the most that a training on a selection can have
        held = self._held(estimator.estimate_cost((n_rows, self.width), self.n_classes), n_rows)
        return max(floor(100 * limit_gb - (PROCESS_BYTES + held) / 1e7) / 100, _LEAST_SPARE_GB)

    def training_cost(self, estimator: Any, n_rows: int, reach: Reach) -> Cost:
        """Add the rows' own share to the cost of fitting `estimator` on `n_rows` of them."""
        model, columns, _ = reach.applied(estimator, replace(self.layout, names=()), self.width)
        width = self.width if columns is None else len(columns)
        fit = model.estimate_cost((n_rows, width), self.n_classes)
        return Cost(
            flops=fit.flops + (fit.passes or 1) * n_rows * self.row_flops,
            memory=fit.memory + self._held(fit, n_rows),
            disk=fit.disk,
        )

    def _held(self, fit: Cost, n_rows: int) -> float:
        copies = fit.passes is None if self.row_flops else n_rows < len(self.split.train)
        return self.data.X.nbytes + self.stored_bytes + self.itemsize * n_rows * self.width * copies


def plan_features(
    source: Source, split: Split, pipeline: Branched, limit_gb: float | None, place: Sequence[str]
) -> Features:
    """`place` are the words that tell this split from the others.

    Each branch is a task of its own, so that another config with that branch finds it cached.
    """
    data = source.data
    shape = (len(split.train) + len(split.test), *data.X.shape[1:])
    check_table_steps(source, pipeline.before if pipeline.branches else pipeline.after)
    if not pipeline.branches:
        check_input(source, pipeline.after)
        return _plan_chain(source, split, pipeline.after, shape, data.layout, limit_gb, place)
    parts = {}
    for view, own in pipeline.branches.items():
        steps = [*pipeline.before, *_selector(data.layout, view), *own]
        check_input(source, steps)
        parts[view] = _plan_chain(source, split, steps, shape, data.layout, None, [view, *place])
    layout = joined_layout({v: (Layout(), part.width) for v, part in parts.items()}, data.layout)
    shape = (shape[0], len(layout.names))
    whole = _plan_chain(source, split, pipeline.after, shape, layout, limit_gb, place)
    tasks = [part.task for part in parts.values()]
    joining = replace(whole.task, needs=tuple(task.key for task in tasks), views=list(parts))
    return replace(whole, task=joining, branch_tasks=tasks)


def for_sharding(features: Features) -> Features:
    """Leave to the workers the last steps that go row by row, and a step of images before them."""
    steps, n_stored = features.task.steps, len(features.task.steps)
    while n_stored and isinstance(steps[n_stored - 1], RowTransformer):
        n_stored -= 1
    if n_stored and get_tags(steps[n_stored - 1]).input_tags.three_d_array:
        n_stored -= 1
    return replace(features, task=replace(features.task, n_stored=n_stored, sharded=True))


def _selector(layout: Layout, view: str) -> list[ViewSelector]:
    """Where the data set has views, a branch takes the one that has its name."""
    if layout.views and view not in layout.views:
        raise InputError(f"pipeline: {unknown('view of the data set', view, layout.views)}")
    return [ViewSelector([view])] if layout.views else []


def _plan_chain(
    source: Source,
    split: Split,
    steps: Sequence[Any],
    shape: Shape,
    layout: Layout,
    limit_gb: float | None,
    place: Sequence[str],
) -> Features:
    data, n_classes = source.data, len(source.data.classes)
    shapes = shapes_through(steps, shape, layout, n_classes)
    if len(shapes[-1]) > 2:
        raise InputError(f"{source.name}: the pipeline ends with images; add {FEATURE_STEPS}")
    itemsize = 8 if len(data.X.shape) == 2 and getattr(data.X, "dtype", "f4") != "f4" else 4
    sizes = [float(itemsize * prod(shape)) for shape in shapes]
    n_stored = _count_stored(steps, sizes[1:], limit_gb)
    cost, row_flops = fitting_cost(steps, shapes, sizes, n_stored, n_classes)
    # The data set is held throughout, and at first its split's rows are too.
    cost = replace(cost, memory=data.X.nbytes + max(data.X.nbytes, cost.memory))
    width = shapes[-1][1]
    label = ", ".join([f"{source.name} ({width:,} features)", *place])
    rows = data.X, data.y, data.layout, source.fingerprint, split.train, split.test
    n_fitted = len(split.train) - len(split.development)
    task = Encode(label, (), cost, *rows, steps, n_stored, n_fitted)
    layout = layout if all(map(keeps_views, steps)) else Layout()
    return Features(
        task, split, width, n_classes, data, itemsize, sizes[n_stored], row_flops, layout
    )


def _count_stored(steps: Sequence[Any], sizes: Sequence[float], limit_gb: float | None) -> int:
    """Stop before the first output that is too large, if the rest can work row by row."""
    for index, size in enumerate(sizes):
        is_large = limit_gb is not None and size > _STORED_SHARE * 1e9 * limit_gb
        if is_large and all(isinstance(step, RowTransformer) for step in steps[index:]):
            return index
    return len(steps)
