"""From labels to weighted binary problems, and from their scores back to labels."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from r2mkl.core.errors import InputError
from r2mkl.core.parameters import Positive
from r2mkl.core.types import Array, Floats, Ints

ClassWeight: TypeAlias = Literal["balanced"] | dict[Any, Positive] | None


def check_sample_weight(sample_weight: Array | None, n_rows: int) -> Floats:
    """Return one weight per row, of shape (n_rows,)."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight must have shape ({n_rows},); got {weights.shape}")
    if not np.isfinite(weights).all() or weights.min() < 0 or not weights.any():
        raise InputError("sample weights must be finite and non-negative, and not all zero")
    return weights


def weigh_classes(
    y: Array, class_weight: ClassWeight, sample_weight: Array | None
) -> tuple[Array, Ints, Floats]:
    """Return the classes, and for each row its class's index and its weight."""
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"training needs at least two classes; got one class, {classes[0]}")
    weights = check_sample_weight(sample_weight, len(y))
    totals = np.bincount(labels, weights)
    if len(unweighted := classes[totals == 0]):
        raise InputError(f"every row of class {unweighted[0]} has a sample weight of zero")
    if class_weight is None:
        return classes, labels, weights
    if class_weight == "balanced":
        return classes, labels, weights * (totals.mean() / totals)[labels]
    factors = compute_class_weight(class_weight, classes=classes, y=y)
    return classes, labels, weights * factors[labels]


def n_binary_problems(n_classes: int) -> int:
    """There is a problem for each class, or of two classes only for the second."""
    return n_classes if n_classes > 2 else 1


def one_vs_all(labels: Ints, n_classes: int, dtype: DTypeLike = float) -> Array:
    """Turn class indices (n,) into -1 and +1, shape (binary problems, n)."""
    positives = np.arange(n_classes)[-n_binary_problems(n_classes) :]
    return 2 * (labels == positives[:, None]).astype(dtype) - 1


def predicted_indices(scores: Floats) -> Ints:
    """Turn scores of shape (n, binary problems) into class indices (n,)."""
    return (scores[:, 0] > 0).astype(int) if scores.shape[1] == 1 else scores.argmax(axis=1)


class ScoringClassifier(ClassifierMixin):
    """Predicts the class with the highest score; a single score favours the second of two.

    `_scores(X)` checks `X`, and returns shape (n_samples, n_classes), or (n_samples, 1) for two.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    """

    classes_: Array
    _scores: Callable[..., Floats]

    def decision_function(self, X: Any) -> Floats:
        """Return scores of shape (n_samples, n_classes), or (n_samples,) for two classes."""
        return self._decisions(self._scores(X))

    def predict(self, X: Any) -> Array:
        """Return labels of shape (n_samples,)."""
        return self._labels(self._scores(X))

    def _decisions(self, scores: Floats) -> Floats:
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def _labels(self, scores: Floats) -> Array:
        return self.classes_[predicted_indices(scores)]
