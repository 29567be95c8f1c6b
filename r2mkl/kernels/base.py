"""Base kernels: the similarities between rows that an SVM uses and kernel learning combines."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import comb
from typing import Any, NamedTuple

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.types import Floats
from r2mkl.kernels.distances import (
    chi_squared,
    mean_chi_squared,
    mean_squared_euclidean,
    squared_euclidean,
)
from r2mkl.kernels.elementwise import decay, gram_to_distances
from r2mkl.kernels.low_rank import factor_one_column
from r2mkl.rows.devices import HOST, Device, Tensor, device_of


class BaseKernel(ABC):
    """A positive semi-definite function of two rows. `X` has shape (n, D) and `Z` (m, D).

    Subclass it and define `__call__`; an instance then serves as any estimator's `kernel`. The
    other methods have defaults, and are for checks and for speed.
    """

    @abstractmethod
    def __call__(self, X: Floats, Z: Floats) -> Floats:
        """Return the kernel matrix, a new array of shape (n, m)."""

    def check(self, X: Floats) -> None:  # noqa: B027  (most kernels accept any rows)
        """Raise `InputError` unless this is a valid kernel on the training rows `X`."""

    def diagonal(self, X: Floats) -> Floats:
        """Return k(x, x) for every row, of shape (n,)."""
        blocks = np.array_split(X, len(X) // 256 + 1)
        return np.concatenate([self(block, block).diagonal() for block in blocks])

    def features(self, X: Floats) -> Floats | None:
        """Return a short, exact feature map of shape (rank, n), if there is one."""
        return None

    def factor(self, X: Floats, tol: float) -> Floats | None:
        """Return F of shape (rank, n) with F'F within `tol` of k(X, X), if a short one exists."""
        return self.features(X)

    def exponent(self, X: Floats) -> "BaseKernel":
        """Return the g that stands for this kernel in a product, given the training rows.

        The product's factor is exp(-d * distance), with distance = g(x, x) + g(z, z) - 2 g(x, z).
        """
        return self

    def operand(self, X: Tensor, origin: Floats) -> Any:
        """Prepare rows, which may be overwritten, for many calls of `tile`.

        `origin`, of shape (D,), is amid the training rows and the same for all operands.
        """
        return X

    def tile(self, left: Any, right: Any) -> Tensor:
        """Return the kernel matrix between two results of `operand`."""
        return self(left, right)


@dataclass(frozen=True)
class Linear(BaseKernel):
    """scale * (x - origin)'(z - origin)"""

    scale: float = 1.0
    origin: Floats | float = 0.0

    def __call__(self, X: Floats, Z: Floats) -> Floats:
        left = self.features(X)
        return left.T @ (left if Z is X else self.features(Z))  # lets BLAS use the symmetry

    def features(self, X: Floats) -> Floats:
        origin = device_of(X).put(self.origin) if np.ndim(self.origin) else self.origin
        return (X - origin).T * self.scale**0.5

    def factor(self, X: Floats, tol: float) -> Floats | None:
        return None if _is_wide(X) else self.features(X)

    def exponent(self, X: Floats) -> BaseKernel:
        if _is_wide(X):
            return _Exponent(RBF(self.scale))
        # Distances ignore the origin, and one amid the rows saves float32's digits.
        # Taking the mean relative to a row turns a constant column into exact zeros.
        return Linear(self.scale, X[0] + (X - X[0]).sum(axis=0) / len(X))


@dataclass(frozen=True)
class Polynomial(BaseKernel):
    """(gamma * x'z + coef0) ** degree"""

    gamma: float = 1.0
    degree: int = 3
    coef0: float = 1.0

    def __call__(self, X: Floats, Z: Floats) -> Floats:
        return ((X * self.gamma) @ Z.T + self.coef0) ** self.degree

    def features(self, X: Floats) -> Floats | None:
        if X.shape[1] > 1:
            return None
        x, degree = X[:, 0] * self.gamma**0.5, self.degree
        binomial = (comb(degree, k) * self.coef0 ** (degree - k) for k in range(degree + 1))
        return np.array([weight**0.5 * x**k for k, weight in enumerate(binomial)])


@dataclass(frozen=True)
class DistanceKernel(BaseKernel):
    """exp(-gamma * distance(x, z))"""

    gamma: float = 1.0

    @abstractmethod
    def distances(self, X: Floats, Z: Floats) -> Floats:
        """Return a new array of shape (n, m)."""

    def mean_distance(self, X: Floats) -> float:
        """Return the mean over all pairs of rows."""
        return float(self.distances(X, X).mean())

    def __call__(self, X: Floats, Z: Floats) -> Floats:
        return decay(self.distances(X, Z), float(self.gamma))

    def diagonal(self, X: Floats) -> Floats:
        return np.ones(len(X), X.dtype)

    def exponent(self, X: Floats) -> BaseKernel:
        return _Exponent(self)


@dataclass(frozen=True)
class _Exponent(BaseKernel):
    """-gamma * distance / 2, whose own distance is gamma * distance."""

    kernel: DistanceKernel

    def __call__(self, X: Floats, Z: Floats) -> Floats:
        return self.kernel.distances(X, Z) * (-self.kernel.gamma / 2)

    def diagonal(self, X: Floats) -> Floats:
        return np.zeros(len(X), X.dtype)


class _Centred(NamedTuple):
    rows: Tensor
    squared_norms: Tensor


class RBF(DistanceKernel):
    """exp(-gamma * |x - z|^2)"""

    def distances(self, X: Floats, Z: Floats) -> Floats:
        return squared_euclidean(X, Z)

    def mean_distance(self, X: Floats) -> float:
        if X.shape[1] == 1:
            return super().mean_distance(X)
        return mean_squared_euclidean(X)

    def factor(self, X: Floats, tol: float) -> Floats | None:
        return factor_one_column(X, self.gamma, tol, relative=False)

    def exponent(self, X: Floats) -> BaseKernel:
        return Linear(self.gamma).exponent(X)

    def operand(self, X: Tensor, origin: Floats) -> Tensor | _Centred:
        if type(self) is not RBF or X.shape[1] == 1:  # a subclass may have other distances
            return X
        device = device_of(X)
        X -= device.put(origin)
        return _Centred(X, device.xp.linalg.vecdot(X, X))

    def tile(self, left: Any, right: Any) -> Tensor:
        if not isinstance(left, _Centred):
            return self(left, right)
        gram = left.rows @ right.rows.T
        distances = gram_to_distances(gram, left.squared_norms, right.squared_norms)
        return decay(distances, float(self.gamma))


class ChiSquared(DistanceKernel):
    """exp(-gamma * sum((x - z)^2 / (x + z))), for histograms"""

    def distances(self, X: Floats, Z: Floats) -> Floats:
        return chi_squared(_histograms(X), _histograms(Z))

    def mean_distance(self, X: Floats) -> float:
        return mean_chi_squared(_histograms(X))

    def factor(self, X: Floats, tol: float) -> Floats | None:
        return factor_one_column(_histograms(X), self.gamma, tol, relative=True)


def home_of(kernel: BaseKernel, device: Device) -> Device:
    """Return `device` if the kernel takes its arrays, and else the host. No subclass does."""
    inner = kernel.kernel if isinstance(kernel, _Exponent) else kernel
    return device if type(inner) in (Linear, Polynomial, RBF) else HOST


def matrix_on(device: Device, kernel: BaseKernel, X: Tensor, Z: Tensor) -> Tensor:
    """Return `kernel(X, Z)` on `device`, computed there if it can be."""
    home = home_of(kernel, device)
    left = home.put(X)
    return device.put(kernel(left, left if Z is X else home.put(Z)))


def _histograms(X: Floats) -> Floats:
    if X.min() < 0:
        raise InputError(
            f"the chi2 kernel takes no negative values, got {X.min():g}; do not standardise"
        )
    return X


def _is_wide(X: Floats) -> bool:
    """Whether the rows take more room, and more work at each step, than their kernel matrix."""
    return X.shape[1] > len(X)
