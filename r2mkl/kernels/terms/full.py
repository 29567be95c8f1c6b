"""Terms without a short factor: n x n matrices, stored or else computed at each use."""

from dataclasses import dataclass, replace
from typing import Self, TypeAlias

from numpy.typing import DTypeLike

from r2mkl.core.types import Ints
from r2mkl.kernels.base import BaseKernel, matrix_on
from r2mkl.kernels.elementwise import add_rows, gather_rows, submatrix
from r2mkl.rows.devices import Device, Tensor, to_host


@dataclass(frozen=True)
class StoredTerm:
    """`values`, or their block among the rows `subset`, which is gathered only when asked for."""

    values: Tensor
    subset: Ints | None = None

    def matrix(self) -> Tensor:
        subset = self.subset
        return self.values if subset is None else submatrix(self.values, subset, subset)

    def diagonal(self) -> Tensor:
        return self.matrix().diagonal()

    def on_rows(self, rows: Ints) -> Self:
        return replace(self, subset=rows if self.subset is None else self.subset[rows])

    def add_rows(self, total: Tensor, rows: Ints, weight: float) -> None:
        """`total += weight * matrix()[rows]`"""
        add_rows(total, self.matrix(), rows, weight)


@dataclass(frozen=True)
class ComputedTerm:
    """`scale * kernel(X, X)` for `device`, computed at each use on the device of `X`."""

    kernel: BaseKernel
    X: Tensor
    scale: float
    dtype: DTypeLike
    device: Device

    def matrix(self) -> Tensor:
        return self.device.put(self._from(self.X) * self.scale, self.dtype)

    def diagonal(self) -> Tensor:
        return self.device.put(self.kernel.diagonal(to_host(self.X)) * self.scale)

    def on_rows(self, rows: Ints) -> Self:
        return replace(self, X=gather_rows(self.X, rows))

    def add_rows(self, total: Tensor, rows: Ints, weight: float) -> None:
        total += weight * self.scale * self._from(gather_rows(self.X, rows))

    def _from(self, left: Tensor) -> Tensor:
        return matrix_on(self.device, self.kernel, left, self.X)


FullTerm: TypeAlias = StoredTerm | ComputedTerm
