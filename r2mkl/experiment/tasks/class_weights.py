"""Class weights for scikit-learn's tree ensembles, given as the equal sample weights.

Those look a label such as "0" up as the number 0, or by its position, and so miss its weight.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.types import Array, Floats


def as_sample_weights(model: Any, y: Array) -> dict[str, Floats]:
    """Take such a model's `class_weight` away, and return what its `fit` needs in place of it."""
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return {f"{name}__{key}": own for key, own in as_sample_weights(last, y).items()}
    if not type(model).__module__.startswith("sklearn.ensemble.") or y.dtype.kind != "U":
        return {}
    params = model.get_params(deep=False)
    class_weight = params.get("class_weight")
    if class_weight is None or (class_weight == "balanced_subsample" and params["bootstrap"]):
        return {}
    model.set_params(class_weight=None)
    return {"sample_weight": _row_weights(class_weight, y)}


def _row_weights(class_weight: str | Mapping[Any, float], y: Array) -> Floats:
    classes, labels, counts = np.unique(y, return_inverse=True, return_counts=True)
    if isinstance(class_weight, str):
        return (counts.mean() / counts)[labels]
    by_label = {str(label): weight for label, weight in class_weight.items()}
    strangers = sorted(by_label.keys() - set(classes))
    if strangers and set(classes) - by_label.keys():  # or else these rows merely lack a class
        raise InputError(f"class_weight: {unknown('class', strangers[0], classes.tolist())}")
    return np.array([by_label.get(label, 1.0) for label in classes], float)[labels]
