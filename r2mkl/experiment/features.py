"""The plan of one split's features: which are stored, which computed on demand, at what cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import floor, prod
from typing import Any

from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.memory import PROCESS_BYTES
from r2mkl.datasets.dataset import Dataset
from r2mkl.experiment.components import STEPS
from r2mkl.experiment.splits import Split
from r2mkl.experiment.tasks import Encode
from r2mkl.features.base import RowTransformer
from r2mkl.features.frames import Frames

_STORED_SHARE = 1 / 3  # of a memory limit: a training also holds its own rows, and a layer's input
_LEAST_SPARE_GB = 0.01


@dataclass(frozen=True)
class Source:
    name: str
    data: Dataset
    fingerprint: str


@dataclass(frozen=True)
class Features:
    """A split as the pipeline leaves it, in `width` columns.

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

    def spare_gb(self, estimator: Any, limit_gb: float) -> float:
        """Return what a memory limit leaves to `estimator`."""
        n_rows = len(self.split.train) - 1  # the most that a training on a selection can have
        held = self._held(estimator.estimate_cost((n_rows, self.width), self.n_classes), n_rows)
        return max(floor(100 * limit_gb - (PROCESS_BYTES + held) / 1e7) / 100, _LEAST_SPARE_GB)

    def training_cost(self, estimator: Any, n_rows: int) -> Cost:
        """Add the rows' own share to the cost of fitting `estimator` on `n_rows` of them."""
        fit = estimator.estimate_cost((n_rows, self.width), self.n_classes)
        return Cost(
            flops=fit.flops + (fit.passes or 1) * n_rows * self.row_flops,
            memory=fit.memory + self._held(fit, n_rows),
            disk=fit.disk,
        )

    def _held(self, fit: Cost, n_rows: int) -> float:
        copies = fit.passes is None if self.row_flops else n_rows < len(self.split.train)
        return self.data.X.nbytes + self.stored_bytes + self.itemsize * n_rows * self.width * copies


def plan_features(
    source: Source, split: Split, steps: Sequence[Any], limit_gb: float | None, place: Sequence[str]
) -> Features:
    """`place` are the words that tell this split from the others."""
    data, n_classes = source.data, len(source.data.classes)
    _check_input(source, steps)
    shapes = [(len(split.train) + len(split.test), *data.X.shape[1:])]
    for step in steps:
        shapes.append(step.output_shape(shapes[-1]))
    itemsize = 8 if len(shapes[0]) == 2 and getattr(data.X, "dtype", "f4") != "f4" else 4
    sizes = [float(itemsize * prod(shape)) for shape in shapes]
    n_stored = _count_stored(steps, sizes[1:], limit_gb)

    flops, row_flops, memory = 0.0, 0.0, 2.0 * data.X.nbytes
    for index, (step, shape) in enumerate(zip(steps, shapes, strict=False)):
        cost, held = step.estimate_cost(shape, n_classes), sizes[min(index, n_stored)] * bool(index)
        flops += cost.flops + shape[0] * row_flops
        if index >= n_stored:
            held += sizes[index] * (index > n_stored and cost.passes is None) - sizes[index + 1]
            row_flops += step.transform_flops(shape[1])
        memory = max(memory, data.X.nbytes + held + cost.memory)
    width = shapes[-1][1]
    label = ", ".join([f"{source.name} ({width:,} features)", *place])
    rows = data.X, data.y, source.fingerprint, split.train, split.test
    n_fitted = len(split.train) - len(split.development)
    task = Encode(label, (), Cost(flops, memory), *rows, steps, n_stored, n_fitted)
    return Features(task, split, width, n_classes, data, itemsize, sizes[n_stored], row_flops)


def _count_stored(steps: Sequence[Any], sizes: Sequence[float], limit_gb: float | None) -> int:
    """Stop before the first output that is too large, if the rest can work row by row."""
    for index, size in enumerate(sizes):
        is_large = limit_gb is not None and size > _STORED_SHARE * 1e9 * limit_gb
        if is_large and all(isinstance(step, RowTransformer) for step in steps[index:]):
            return index
    return len(steps)


def _check_input(source: Source, steps: Sequence[Any]) -> None:
    """Images and audio need their own first step, and all other steps and classifiers need rows."""
    X = source.data.X
    if isinstance(X, Frames):
        holds, first = "audio", "mfcc"
    elif X.ndim > 2:
        holds, first = "images", "patch_coding"
    else:
        return
    if not steps or type(steps[0]) is not STEPS[first]:
        raise InputError(
            f"{source.name} holds {holds}, and a classifier needs rows of features; start the "
            f"pipeline with {first}"
        )
