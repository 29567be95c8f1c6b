"""Check that a loaded object's arrays agree in shape, wherever a compiled loop relies on that.

NumPy refuses arrays that do not fit together. A compiled loop would read or write past their ends.
"""

from math import comb
from operator import attrgetter
from typing import Any

import numpy as np

from r2mkl.kernels.gram import GramColumns

# Each attribute's axes, by letter. Equal letters are equally long, and d is `n_features_in_`.
_KERNEL_LEARNER = {"support_vectors_": "sd", "dual_coef_": "ps"}
_KERNEL_SVM = {"_svms.support.X": "sd"}
_PATCH_CODER = {"coder_.filters_": "fk", "coder_.offsets_": "k"}
_AXES = {
    "FeatureSVM": {"features": "f", "support": "sf"},
    "GMKLClassifier": _KERNEL_LEARNER,
    "GMKLRegressor": _KERNEL_LEARNER,
    "KernelRidgeClassifier": {"rows_": "sd"},
    "KernelSVMClassifier": _KERNEL_SVM,
    "KernelSVMRegressor": _KERNEL_SVM,
    "MKLClassifier": _KERNEL_LEARNER,
    "MKLRegressor": _KERNEL_LEARNER,
    "NearestNeighbourClassifier": {"rows_": "sd"},
    "PatchCoder": _PATCH_CODER,
    "Standardizer": {"mean_": "d", "scale_": "d"},
    "Voters": {"coef": "svc", "intercept": "vp"},
    "WindowedPatchCoder": _PATCH_CODER,
}


def check_shapes(name: str, instance: Any) -> None:
    """Raise `ValueError` unless the shapes agree in this object of the stored class `name`."""
    axes = _AXES.get(name, {})
    if not any(attribute.partition(".")[0] in vars(instance) for attribute in axes):
        return  # it is not fitted, as the steps that `Views` takes as parameters are not
    if axes is _KERNEL_SVM and isinstance(instance._svms.kernel.kernel, GramColumns):
        return  # its support vectors are indices, which NumPy checks
    sizes = {"d": instance.n_features_in_} if "d" in "".join(axes.values()) else {}
    if name == "Voters":
        sizes["p"] = comb(instance.coef.shape[-1], 2)
    for attribute, letters in axes.items():
        shape = np.shape(attrgetter(attribute)(instance))
        expected = tuple(sizes.setdefault(*axis) for axis in zip(letters, shape, strict=False))
        if shape != expected or len(shape) != len(letters):
            raise ValueError(f"{name}.{attribute} has the shape {shape}, unlike the other arrays")
