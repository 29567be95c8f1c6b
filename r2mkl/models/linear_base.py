"""What the classifiers on the linear solver share: checking rows and cutting them into blocks."""

from math import prod
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from r2mkl.core.errors import InputError
from r2mkl.core.lazy import LazyRows, Rows, computed
from r2mkl.core.memory import memory_budget
from r2mkl.core.params import check_params
from r2mkl.core.storage import Room, on_demand
from r2mkl.core.types import Floats, Ints
from r2mkl.core.validation import checked_rows
from r2mkl.models.labels import ClassWeight, ScoringClassifier, one_vs_all, weigh_classes
from r2mkl.solvers.blocks import Blocks, row_slices
from r2mkl.solvers.margins import LabelledRows


class LinearSolverClassifier(ScoringClassifier, BaseEstimator):
    class_weight: ClassWeight
    memory_gb: float | None

    def _training_data(self, X: Any, y: Any, sample_weight: Any) -> tuple[Rows, Ints, Floats]:
        """Check the input and set `classes_`; return rows, class indices and row weights."""
        check_params(self)
        y = validate_data(self, y=y)
        X = checked_rows(self, X, reset=True)
        check_consistent_length(X, y)
        self.classes_, labels, weights = weigh_classes(y, self.class_weight, sample_weight)
        return X, labels, weights

    def _room(self, taken: float) -> Room:
        return Room(memory_budget(self.memory_gb) - taken)

    def _blocks(
        self, X: Rows, labels: Ints, weights: Floats, room: Room, origin: Floats | None = None
    ) -> Blocks[LabelledRows]:
        """Cut up X - origin as float32. That is a copy only if it must be and `room` allows."""
        converted = X
        if origin is not None:
            converted = computed(lambda rows: _as_float32(rows - origin), X, width=X.shape[1])
        elif X.dtype != np.float32:
            converted = computed(_as_float32, X, width=X.shape[1])
        worth_a_copy = converted is not X and not isinstance(X, LazyRows)
        place = (worth_a_copy and room.take_memory(4 * prod(X.shape))) or on_demand

        def labelled(rows: slice) -> LabelledRows:
            signs = one_vs_all(labels[rows], len(self.classes_), np.int8)
            return LabelledRows(place(converted[rows]), signs, _as_float32(weights[rows]))

        return row_slices(*X.shape).map(labelled)

    def _rows_to_predict(self, X: Any) -> Rows:
        check_is_fitted(self)
        return checked_rows(self, X, reset=False)


def some_rows(X: Rows) -> Floats:
    """Return about a hundred rows, evenly spread."""
    return np.asarray(X[:: max(1, len(X) // 100)])


def _as_float32(values: Floats) -> Floats:
    try:
        with np.errstate(over="raise"):
            return values.astype(np.float32, copy=False)
    except FloatingPointError:
        raise InputError("a value is too large for float32; standardise the features") from None
