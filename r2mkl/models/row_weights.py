"""Labels and weights as the kernel machines need them."""

from typing import Any, Literal, TypeAlias

import numpy as np
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from r2mkl.core.errors import InputError
from r2mkl.core.params import Positive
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
    if len(unweighted := classes[np.bincount(labels, weights) == 0]):
        raise InputError(f"every row of class {unweighted[0]} has a sample weight of zero")
    if class_weight is not None:
        weights = weights * compute_class_weight(class_weight, classes=classes, y=y)[labels]
    return classes, labels, weights
