"""From a kernel's name and plain settings to a base kernel that suits the training rows."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.parameters import Positive
from r2mkl.core.types import Floats
from r2mkl.kernels.base import RBF, BaseKernel, ChiSquared, DistanceKernel, Linear, Polynomial
from r2mkl.kernels.precomputed import PrecomputedDistance, PrecomputedKernel, StoredMatrix

# Each is a dataclass. Its fields `gamma`, `degree`, `coef0` and `matrix` are filled by a `Recipe`.
KERNELS: dict[str, type[Any]] = {
    "linear": Linear,
    "polynomial": Polynomial,
    "rbf": RBF,
    "chi2": ChiSquared,
    "precomputed": PrecomputedKernel,
    "precomputed_distance": PrecomputedDistance,
}

if TYPE_CHECKING:
    KernelName: TypeAlias = str
else:
    KernelName = Literal[*KERNELS]
Kernel: TypeAlias = KernelName | BaseKernel
Gamma: TypeAlias = Positive | Literal["auto", "scale", "mean"]
MatrixSource: TypeAlias = np.ndarray | str | Path

_SAMPLE_ROWS = 1000  # enough for a mean distance


@dataclass(frozen=True)
class Recipe:
    """The settings that named kernels draw on.

    `gamma` is a number or a rule: "auto" is 1 / columns, "scale" 1 / (columns * variance), and
    "mean" 1 / (mean distance between training rows). It is then divided by `width`.
    """

    gamma: Gamma
    degree: int
    coef0: float
    width: float = 1.0

    def build(self, kernel: Kernel, X: Floats, matrix: StoredMatrix | None = None) -> BaseKernel:
        """Return `kernel` set up for, and checked on, the training rows `X` of shape (n, D)."""
        built = kernel if isinstance(kernel, BaseKernel) else self._named(kernel, X, matrix)
        built.check(X)
        return built

    def _named(self, name: KernelName, X: Floats, matrix: StoredMatrix | None) -> BaseKernel:
        kind = KERNELS[name]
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
        unit = kind(**{key: offered[key] for key in wanted & offered.keys()})
        if "gamma" not in wanted:
            return unit
        # With a matrix, X holds indices, whose variance and count say nothing.
        rule = replace(self, gamma="mean") if matrix and isinstance(self.gamma, str) else self
        metric = unit if isinstance(unit, DistanceKernel) else RBF()
        return replace(unit, gamma=rule._gamma(metric, X))

    def _gamma(self, unit: DistanceKernel, X: Floats) -> float:
        match self.gamma:
            case "auto":
                spread = float(X.shape[1])
            case "scale":
                spread = X.shape[1] * float(X.var())
            case "mean":
                spread = unit.mean_distance(X[:: len(X) // _SAMPLE_ROWS + 1])
            case number:
                return float(number) / self.width
        return 1 / ((spread or 1.0) * self.width)
