"""Kernels that are a decreasing function, the profile, of a distance that sums over columns.

Beside its values, each gives what learning needs, the gradient in the rows themselves, and what
explaining needs, the distances when columns are shuffled. `X` has shape (n, M) and `Z` (m, M).
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.base import BaseKernel
from r2mkl.kernels.distances import manhattan, squared_euclidean
from r2mkl.kernels.elementwise import decay

_TIP = 4e-4  # added to a squared distance, lest its root have an infinite slope at zero
_FAR = 30.0  # exp(-r) is all rounding error beyond this, which the factor 1 + r would magnify


class RadialKernel(BaseKernel):
    """profile(distance(x, z))"""

    power: ClassVar[int]
    """Multiplying the rows by c multiplies their distances by c ** power."""

    @abstractmethod
    def distances(self, X: Floats, Z: Floats) -> Floats:
        """Return a new array of shape (n, m)."""

    @abstractmethod
    def profile(self, distances: Floats) -> tuple[Floats, Floats]:
        """Return the kernel's values and minus their derivatives. It overwrites `distances`."""

    @abstractmethod
    def row_gradient(self, X: Floats, W: Floats) -> Floats:
        """Return the gradient in `X` of sum(W * distances(X, X)), for a symmetric `W`."""

    def shuffled_distances(
        self, X: Floats, Z: Floats, distances: Floats, columns: Ints, orders: Iterable[Ints]
    ) -> Iterator[Floats]:
        """Yield what the `distances` of `X` and `Z` become as `columns` take each order of rows."""
        own = self.distances(X.take(columns, axis=1), Z.take(columns, axis=1))
        rest = np.maximum(distances - own, 0)
        for order in orders:
            yield rest + own[order]

    def __call__(self, X: Floats, Z: Floats) -> Floats:
        return self.profile(self.distances(X, Z))[0]


@dataclass(frozen=True)
class LaplaceProduct(RadialKernel):
    """exp(-sum_m |x_m - z_m|), the product of a Laplace kernel on each column"""

    power: ClassVar[int] = 1

    def distances(self, X: Floats, Z: Floats) -> Floats:
        return manhattan(X, Z)

    def profile(self, distances: Floats) -> tuple[Floats, Floats]:
        values = decay(distances, 1.0)
        return values, values

    def row_gradient(self, X: Floats, W: Floats) -> Floats:
        sums = np.empty(X.shape, W.dtype)
        _signed_sums(np.ascontiguousarray(X.T), W, sums)
        return 2 * sums


@compiled(fastmath=True)
def _signed_sums(by_column: Floats, W: Floats, sums: Floats) -> None:
    """Set `sums` to sum_j W_ij sign(x_im - x_jm), where `by_column` is X'."""
    zero = W.dtype.type(0)
    for i in range(len(W)):
        for m in range(len(by_column)):
            weights, column = W[i], by_column[m]
            own, total = column[i], zero
            for j in range(len(column)):
                up = weights[j] if own > column[j] else zero
                down = weights[j] if own < column[j] else zero
                total += up - down
            sums[i, m] = total


@dataclass(frozen=True)
class Matern(RadialKernel):
    """exp(-r) at `order` 1, and (1 + r) exp(-r) at `order` 3, where r = |(x - z) mixing|.

    These are the Matern kernels of smoothness order / 2. `mixing` has shape (M, M), and None stands
    for the identity. The distance is r^2.
    """

    power: ClassVar[int] = 2

    order: Literal[1, 3]
    mixing: Floats | None = None

    def distances(self, X: Floats, Z: Floats) -> Floats:
        left = self._mixed(X)
        return squared_euclidean(left, left if Z is X else self._mixed(Z))

    def profile(self, distances: Floats) -> tuple[Floats, Floats]:
        distances += _TIP
        r = np.sqrt(np.minimum(distances, _FAR**2, out=distances), out=distances)
        decayed = decay(r.copy(), 1.0)
        if self.order == 1:
            r *= 2
            return decayed, np.divide(decayed, r, out=r)
        r += 1
        r *= decayed
        decayed /= 2
        return r, decayed

    def row_gradient(self, X: Floats, W: Floats) -> Floats:
        return self._times_metric(_pull(X, W))

    def mixing_gradient(self, X: Floats, W: Floats) -> Floats:
        """Return the gradient in `mixing` of sum(W * distances(X, X)), for a symmetric `W`."""
        return X.T @ self._mixed(_pull(X, W))

    def shuffled_distances(
        self, X: Floats, Z: Floats, distances: Floats, columns: Ints, orders: Iterable[Ints]
    ) -> Iterator[Floats]:
        if self.mixing is None:
            yield from super().shuffled_distances(X, Z, distances, columns, orders)
            return
        shuffled = X.copy()
        for order in orders:
            shuffled[:, columns] = X[np.ix_(order, columns)]
            yield self.distances(shuffled, Z)

    def _mixed(self, X: Floats) -> Floats:
        return X if self.mixing is None else X @ self.mixing.astype(X.dtype)

    def _times_metric(self, X: Floats) -> Floats:
        """X Q, where Q = mixing mixing'"""
        return X if self.mixing is None else X @ (self.mixing @ self.mixing.T).astype(X.dtype)


def _pull(X: Floats, W: Floats) -> Floats:
    """The gradient in `X` of sum_ij W_ij |x_i - x_j|^2."""
    return 4 * (W.sum(axis=1)[:, None] * X - W @ X)
