"""What the classifiers on the linear solver share: their input, labels and warnings."""

import warnings
from typing import Any, Literal, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.errors import InputError
from r2mkl.core.params import NonNegative, check_params
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.solvers.blocks import Blocks, row_slices
from r2mkl.solvers.margins import LabelledRows

ClassWeight: TypeAlias = Literal["balanced"] | dict[Any, NonNegative] | None
_DTYPES = (np.float64, np.float32)


class OneVsAllClassifier(ClassifierMixin, BaseEstimator):
    """One binary problem per class, or a single one for two classes."""

    class_weight: ClassWeight
    max_iter: int

    def decision_function(self, X: Any) -> Floats:
        """Return shape (n_samples, n_classes), or (n_samples,) for two classes."""
        raise NotImplementedError

    def predict(self, X: Any) -> Array:
        return self._labels(self.decision_function(X))

    def _training_data(self, X: Any, y: Any, sample_weight: Any) -> tuple[Floats, Ints, Floats]:
        """Check the input and set `classes_`; return rows, class indices and row weights."""
        check_params(self)
        X, y = validate_data(self, X, y, dtype=_DTYPES, order="C")
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        weights = np.ones(len(y)) if sample_weight is None else _checked(sample_weight, y)
        if self.class_weight == "balanced":
            totals = np.bincount(labels, weights)
            weights *= totals[totals > 0].mean() / np.where(totals > 0, totals, 1)[labels]
        else:
            weights *= compute_class_weight(self.class_weight, classes=self.classes_, y=y)[labels]
        if len(np.unique(labels[weights > 0])) < 2:
            raise InputError("need two classes or more with non-zero weight; got one class or none")
        return X, labels, weights

    def _blocks(self, X: Floats, labels: Ints, weights: Floats) -> Blocks[LabelledRows]:
        n_classes = len(self.classes_)
        positives = np.arange(n_classes == 2, n_classes)[:, None]

        def labelled(rows: slice) -> LabelledRows:
            signs = np.where(labels[rows] == positives, np.int8(1), np.int8(-1))
            return LabelledRows(_as_float32(X[rows]), signs, _as_float32(weights[rows]))

        return row_slices(*X.shape).map(labelled)

    def _rows_to_predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=_DTYPES, order="C", reset=False)

    def _decisions(self, scores: Floats) -> Floats:
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def _labels(self, decisions: Floats) -> Array:
        chosen = (decisions > 0).astype(int) if decisions.ndim == 1 else decisions.argmax(axis=1)
        return self.classes_[chosen]

    def _record_convergence(self, converged: bool) -> None:
        self.converged_ = converged
        if not converged:
            warnings.warn(
                f"{type(self).__name__} did not converge in {self.max_iter} iterations; "
                "standardise the features, lower C or raise max_iter",
                ConvergenceWarning,
                stacklevel=3,
            )


def _checked(sample_weight: Any, y: Array) -> Floats:
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=float, copy=True, input_name="sample_weight"
    )
    if weights.shape != y.shape or weights.min() < 0:
        raise InputError(f"sample_weight must be {len(y)} non-negative numbers, one for each row")
    return weights


def _as_float32(values: Floats) -> Floats:
    try:
        with np.errstate(over="raise"):
            return values.astype(np.float32, copy=False)
    except FloatingPointError:
        raise InputError("a value is too large for float32; standardise the features") from None
