"""What the classifiers on the linear solver share: checking rows and cutting them into blocks."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.errors import InputError
from r2mkl.core.params import check_params
from r2mkl.core.types import Floats, Ints
from r2mkl.models.labels import ClassWeight, ScoringClassifier, one_vs_all, weigh_classes
from r2mkl.solvers.blocks import Blocks, row_slices
from r2mkl.solvers.margins import LabelledRows

_DTYPES = (np.float64, np.float32)


class LinearSolverClassifier(ScoringClassifier, BaseEstimator):
    class_weight: ClassWeight

    def _training_data(self, X: Any, y: Any, sample_weight: Any) -> tuple[Floats, Ints, Floats]:
        """Check the input and set `classes_`; return rows, class indices and row weights."""
        check_params(self)
        X, y = validate_data(self, X, y, dtype=_DTYPES, order="C")
        self.classes_, labels, weights = weigh_classes(y, self.class_weight, sample_weight)
        return X, labels, weights

    def _blocks(self, X: Floats, labels: Ints, weights: Floats) -> Blocks[LabelledRows]:
        def labelled(rows: slice) -> LabelledRows:
            signs = one_vs_all(labels[rows], len(self.classes_), np.int8)
            return LabelledRows(_as_float32(X[rows]), signs, _as_float32(weights[rows]))

        return row_slices(*X.shape).map(labelled)

    def _rows_to_predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=_DTYPES, order="C", reset=False)


def _as_float32(values: Floats) -> Floats:
    try:
        with np.errstate(over="raise"):
            return values.astype(np.float32, copy=False)
    except FloatingPointError:
        raise InputError("a value is too large for float32; standardise the features") from None
