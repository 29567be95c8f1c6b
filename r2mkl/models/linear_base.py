"""What the classifiers on the linear solver share: checking rows and cutting them into blocks."""

from math import prod
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from r2mkl.core.capabilities import offers
from r2mkl.core.errors import InputError
from r2mkl.core.memory import memory_budget
from r2mkl.core.parameters import check_params
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.models.calibration import ProbabilityClassifier
from r2mkl.models.labels import ClassWeight, one_vs_all, weigh_classes
from r2mkl.rows.blocks import Blocks, LocalBlocks
from r2mkl.rows.cutting import zipped_blocks
from r2mkl.rows.dask_arrays import worker_memory
from r2mkl.rows.devices import HOST, Device, DeviceName
from r2mkl.rows.lazy import LazyRows, Rows, computed, on_device
from r2mkl.rows.placement import Room, on_demand
from r2mkl.rows.validation import checked_rows
from r2mkl.solvers.linear_svm.margins import LabelledRows

Examples: TypeAlias = tuple[Rows, Ints, Floats]  # rows, their class indices and their weights


@offers(cost=True, shards=True, device=True, memory_budget=True)
class LinearSolverClassifier(ProbabilityClassifier, BaseEstimator):
    """A method that takes `LocalBlocks` runs where those live, on a clone without fitted state."""

    class_weight: ClassWeight
    memory_gb: float | None
    device: DeviceName

    def _training_data(self, X: Any, y: Any, sample_weight: Any) -> Examples:
        """Check the input and set `classes_`."""
        check_params(self)
        y = validate_data(self, y=y)
        X = checked_rows(self, X, reset=True)
        check_consistent_length(X, y)
        self.classes_, labels, weights = weigh_classes(y, self.class_weight, sample_weight)
        return X, labels, weights

    def _blocks(self, X: Rows, *vectors: Array) -> Blocks[tuple[Any, ...]]:
        return zipped_blocks(X, *vectors, whole=self.device is not None)

    def _room(self, taken: float, device: Device) -> Room:
        """What is left of the budget in the process that calls this."""
        if device == HOST:
            return Room(min(memory_budget(self.memory_gb), worker_memory() / 2) - taken)
        budget = memory_budget(self.memory_gb) if self.memory_gb else device.free_memory() / 2
        return Room(budget - taken, device)

    def _label(
        self,
        blocks: LocalBlocks[Examples],
        n_classes: int,
        room: Room,
        origin: Floats | None = None,
    ) -> LocalBlocks[LabelledRows]:
        """Give X - origin as float32 on the room's device: a copy if it must be, and that fits."""
        first, device = blocks.blocks[0][0], room.device
        converts = origin is not None or first.dtype != np.float32
        worth_a_copy = device != HOST or (converts and not isinstance(first, LazyRows))
        place = (worth_a_copy and room.take_memory(4 * prod(shape_of(blocks)))) or on_demand

        def convert(rows: Floats) -> Floats:
            return _as_float32(rows if origin is None else rows - origin)

        def labelled(examples: Examples) -> LabelledRows:
            X, labels, weights = examples
            X = computed(convert, X, width=X.shape[1]) if converts else X
            signs = device.put(one_vs_all(labels, n_classes, np.int8))
            return LabelledRows(
                place(on_device(X, device)), signs, device.put(_as_float32(weights))
            )

        return blocks.map(labelled)

    def _rows_to_predict(self, X: Any) -> Rows:
        check_is_fitted(self)
        return checked_rows(self, X, reset=False)


def shape_of(blocks: LocalBlocks[tuple[Any, ...]]) -> tuple[int, int]:
    """Return the shape of the rows that lead these blocks, taken together."""
    return sum(len(X) for X, *_ in blocks.blocks), blocks.blocks[0][0].shape[1]


def some_rows(X: Rows) -> Floats:
    """Return about a hundred rows, evenly spread."""
    return np.asarray(X[:: max(1, len(X) // 100)])


def _as_float32(values: Floats) -> Floats:
    try:
        with np.errstate(over="raise"):
            return values.astype(np.float32, copy=False)
    except FloatingPointError:
        raise InputError("a value is too large for float32; standardise the features") from None
