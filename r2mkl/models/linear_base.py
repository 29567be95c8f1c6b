"""What the classifiers on the linear solver share: checking rows and cutting them into blocks."""

from collections.abc import Callable
from math import inf, prod
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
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
from r2mkl.rows.lazy import LazyRows, Rows, mapped, on_device, read
from r2mkl.rows.moments import Moments, weighted_moments
from r2mkl.rows.placement import MemoryBudget, Place, on_demand
from r2mkl.rows.repeats import split_groups
from r2mkl.rows.sparse import CSR, SparseRows, converted
from r2mkl.rows.validation import checked_without_copy
from r2mkl.solvers.linear_svm.problem import LabelledRows

Examples: TypeAlias = tuple[Rows, Ints, Floats]  # rows, their class indices and their weights

_SOLVER_SHARE = 0.4  # of `memory_gb`, for the solver's samples and Hessians
_TOO_LARGE = "a value or a weight is too large to compute with; divide them all by a constant"


@offers(cost=True, shards=True, device=True, memory_budget=True)
class LinearSolverClassifier(ProbabilityClassifier, BaseEstimator):
    """A classifier that the linear solver trains on row blocks.

    A method that takes `LocalBlocks` runs where those live, on a clone without fitted state.
    """

    class_weight: ClassWeight
    memory_gb: float | None
    device: DeviceName

    def _training_data(self, X: Any, y: Any, sample_weight: Any) -> Examples:
        """Check the input and set `classes_`."""
        check_params(self)
        y = validate_data(self, y=y)
        X = self._checked(X, reset=True)
        check_consistent_length(X, y)
        self.classes_, labels, weights = weigh_classes(y, self.class_weight, sample_weight)
        return X, labels, weights

    def _rows_to_predict(self, X: Any) -> Rows:
        check_is_fitted(self)
        return self._checked(X, reset=False)

    def _checked(self, X: Any, *, reset: bool) -> Rows:
        rows = checked_without_copy(self, X, reset=reset)
        if isinstance(rows, SparseRows) and self.device is not None:
            raise InputError("sparse input is worked on by the CPU; leave the device out")
        return rows

    def _blocks(self, X: Rows, *vectors: Array) -> Blocks[tuple[Any, ...]]:
        # A pass does little with each value, so its blocks are larger than others'.
        row_size = max(1, X.shape[1] // 2)
        return zipped_blocks(X, *vectors, row_size=row_size, whole=self.device is not None)

    def _solver_memory(self) -> float:
        return inf if self.memory_gb is None else _SOLVER_SHARE * memory_budget(self.memory_gb)

    def _budget_left(self, taken: float, device: Device) -> MemoryBudget:
        """Return what is left of the budget in the process that calls this."""
        if device == HOST:
            return MemoryBudget(min(memory_budget(self.memory_gb), worker_memory() / 2) - taken)
        free = device.free_memory()  # a config's `memory_gb` may have been meant for the host
        budget = min(memory_budget(self.memory_gb), free) if self.memory_gb else free / 2
        return MemoryBudget(budget - taken, device)

    def _label(
        self, blocks: LocalBlocks[Examples], n_classes: int, budget: MemoryBudget
    ) -> LocalBlocks[LabelledRows]:
        """Give the rows as float32 on the budget's device: a copy if it must be, and that fits."""
        blocks = blocks.map(_in_float32)
        device, place = budget.device, place_for(blocks, budget)

        def labelled(examples: Examples) -> LabelledRows:
            X, labels, weights = examples
            return LabelledRows(
                X=place(on_device(X, device)),
                signs=device.put(one_vs_all(labels, n_classes, np.int8)),
                weights=device.put(_as_float32(weights)),
            )

        return blocks.map(labelled)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def shape_of(blocks: LocalBlocks[tuple[Any, ...]]) -> tuple[int, int]:
    """Return the shape of the rows that lead these blocks, taken together."""
    return sum(len(X) for X, *_ in blocks.blocks), blocks.blocks[0][0].shape[1]


def place_for(blocks: LocalBlocks[tuple[Any, ...]], budget: MemoryBudget) -> Place:
    """Hold the leading rows if they fit, and would else be converted or sent on every pass."""
    first = blocks.blocks[0][0]
    is_converted = isinstance(first, LazyRows) and first.converts_array
    if budget.device == HOST and not is_converted:
        return on_demand
    return budget.take_memory(first.dtype.itemsize * prod(shape_of(blocks))) or on_demand


def map_leading_rows(
    function: Callable[[Any], Any], blocks: Blocks[tuple[Any, ...]], width: int, dtype: Any = None
) -> Blocks[tuple[Any, ...]]:
    """Put `function(rows)` in place of the rows that lead each block, by default in their dtype."""
    return blocks.map(
        lambda block: (mapped(function, block[0], width, dtype or block[0].dtype), *block[1:])
    )


def checked_moments(blocks: Blocks[Examples]) -> Moments:
    """Describe the columns of the rows that have weight."""
    moments = weighted_moments(blocks)
    if not np.isfinite(moments.variance).all():
        raise InputError(_TOO_LARGE)
    return moments


def groups_of(X: Rows, groups: Any) -> Ints | None:
    """Return the groups that a split of checked rows must keep whole."""
    return split_groups(X.matrix if isinstance(X, SparseRows) else X, groups)


def some_rows(X: Rows) -> Floats | CSR:
    """Return about a hundred rows, evenly spread, in float64."""
    return converted(read(X[:: max(1, len(X) // 100)]), np.float64)


def _in_float32(examples: Examples) -> Examples:
    X, labels, weights = examples
    if X.dtype != np.float32:
        X = mapped(_as_float32, X, X.shape[1], np.float32)
    return X, labels, weights


def _as_float32(values: Floats | CSR) -> Floats | CSR:
    try:
        with np.errstate(over="raise"):
            return converted(values, np.float32)
    except FloatingPointError:
        raise InputError(_TOO_LARGE) from None
