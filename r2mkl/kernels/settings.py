"""From a kernel's name and plain settings to a base kernel that suits the training rows."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.parameters import Positive
from r2mkl.core.types import Array
from r2mkl.kernels.base import (
    RBF,
    BaseKernel,
    ChiSquared,
    DistanceKernel,
    Laplace,
    Linear,
    Polynomial,
    Rescaled,
    Sigmoid,
)
from r2mkl.kernels.precomputed import PrecomputedDistance, PrecomputedKernel, StoredMatrix
from r2mkl.kernels.sparse import DenseOrSparse
from r2mkl.kernels.widths import nonzero_constants, robust_rescaling, sample_rows, total_variance
from r2mkl.rows.moments import matrix_moments

# Each is a dataclass, whose fields `gamma`, `degree`, `coef0` and `matrix` `KernelSettings` fills.
KERNELS: dict[str, type[Any]] = {
    "linear": Linear,
    "polynomial": Polynomial,
    "rbf": RBF,
    "laplace": Laplace,
    "chi2": ChiSquared,
    "precomputed": PrecomputedKernel,
    "precomputed_distance": PrecomputedDistance,
}
# The plain SVM also takes `SVC`'s, which need not be positive semi-definite.
SVM_KERNELS: dict[str, type[Any]] = KERNELS | {"poly": Polynomial, "sigmoid": Sigmoid}

if TYPE_CHECKING:
    KernelName: TypeAlias = str
    SVMKernelName: TypeAlias = str
else:
    KernelName = Literal[*KERNELS]
    SVMKernelName = Literal[*SVM_KERNELS]
Kernel: TypeAlias = KernelName | BaseKernel
Gamma: TypeAlias = Positive | Literal["robust", "scale", "mean", "auto"]
MatrixSource: TypeAlias = np.ndarray | str | Path

_SAMPLE_VALUES = 2**18  # wide rows have nearly equal distances, so fewer of them tell the mean


@dataclass(frozen=True)
class KernelSettings:
    """The settings that named kernels draw on.

    `gamma` is a number or one of these rules, and is then divided by `width`:

    - "auto" is 1 / columns.
    - "scale" is 1 / (columns * variance of all values).
    - "mean" is 1 / (mean distance between training rows).
    - "robust" is "scale" after `robust_rescaling`, which leaves most data as it is. For a
      distance other than the squared Euclidean one, it is "mean" after that rescaling.

    The linear kernel and the distance kernels always ignore a column that is constant, and not
    zero, in the training rows. That changes only what they make of another value there.
    """

    gamma: Gamma
    degree: int = 3
    coef0: float = 1.0
    width: float = 1.0

    def build(
        self, kernel: Kernel, X: DenseOrSparse, matrix: StoredMatrix | None = None
    ) -> BaseKernel:
        """Return `kernel` set up for, and checked on, the training rows `X` of shape (n, D)."""
        if isinstance(kernel, str):
            template = self._named(kernel, matrix)
            set_up = self._for_features if matrix is None else self._for_indices
            kernel = set_up(template, X)
        kernel.check(X)
        return kernel

    def _named(self, name: str, matrix: StoredMatrix | None) -> Any:
        """Return the named kernel with every setting but `gamma`."""
        kind = SVM_KERNELS[name]
        wanted = {field.name for field in fields(kind)}
        if matrix is not None and "matrix" not in wanted:
            raise InputError(
                f"kernel={name!r} cannot use the stored matrix {matrix.name!r}; "
                "set kernel='precomputed' or 'precomputed_distance'"
            )
        if matrix is None and "matrix" in wanted:
            raise InputError(
                f"kernel={name!r} needs its matrix in `store`, square and between all rows; X then "
                "has shape (n, 1) and holds row indices"
            )
        offered = {"degree": self.degree, "coef0": self.coef0, "matrix": matrix}
        return kind(**{key: offered[key] for key in wanted & offered.keys()})

    def _for_indices(self, template: Any, X: Array) -> BaseKernel:
        """`X` holds indices into a matrix, whose variance and count say nothing."""
        settings = replace(self, gamma="mean") if isinstance(self.gamma, str) else self
        return settings._with_gamma(template, X)

    def _for_features(self, template: Any, X: DenseOrSparse) -> BaseKernel:
        if self.gamma == "robust" and _has_gamma(template):
            return self._robust(template, X)
        kernel = self._with_gamma(template, X)
        if isinstance(kernel, Linear | DistanceKernel) and (ignored := nonzero_constants(X)).any():
            return Rescaled(kernel, np.zeros(X.shape[1]), 1.0 - ignored)
        return kernel

    def _robust(self, template: Any, X: DenseOrSparse) -> BaseKernel:
        rescaling, spread = robust_rescaling(X)
        if isinstance(template, DistanceKernel) and not isinstance(template, RBF):
            # A shift would make histograms negative.
            rescaling = replace(rescaling, shifts=np.zeros(X.shape[1]))
            sample = sample_rows(X, int(np.clip(_SAMPLE_VALUES // X.shape[1], 100, 1000)))
            rescaled = Rescaled(template, rescaling.shifts, rescaling.scales)
            spread = template.mean_distance(rescaled.rescale(sample.astype(float)))
        kernel = self._with_spread(template, spread)
        if rescaling.is_identity:
            return kernel
        return Rescaled(kernel, rescaling.shifts, rescaling.scales)

    def _with_gamma(self, template: Any, X: DenseOrSparse) -> BaseKernel:
        if not _has_gamma(template):
            return template
        match self.gamma:
            case "auto":
                return self._with_spread(template, X.shape[1])
            case "scale":
                moments = matrix_moments(X)
                return self._with_spread(template, total_variance(moments.mean, moments.variance))
            case "mean":
                metric = template if isinstance(template, DistanceKernel) else RBF()
                sample = sample_rows(X)
                floats = sample if sample.dtype.kind == "f" else sample.astype(float)
                return self._with_spread(template, metric.mean_distance(floats))
            case number:
                return replace(template, gamma=float(number) / self.width)

    def _with_spread(self, template: Any, spread: float) -> BaseKernel:
        return replace(template, gamma=1 / ((spread or 1.0) * self.width))


def _has_gamma(kernel: Any) -> bool:
    return any(field.name == "gamma" for field in fields(kernel))
