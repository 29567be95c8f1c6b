"""Terms without a short factor: n x n matrices, stored or else computed at each use."""

from dataclasses import dataclass, replace
from typing import Self, TypeAlias

from numpy.typing import DTypeLike

from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.base import BaseKernel
from r2mkl.kernels.elementwise import add_rows, submatrix


@dataclass(frozen=True)
class StoredTerm:
    """`values`, or their block among the rows `subset`, which is gathered only when asked for."""

    values: Floats
    subset: Ints | None = None

    def matrix(self) -> Floats:
        subset = self.subset
        return self.values if subset is None else submatrix(self.values, subset, subset)

    def diagonal(self) -> Floats:
        return self.matrix().diagonal()

    def on_rows(self, rows: Ints) -> Self:
        return replace(self, subset=rows if self.subset is None else self.subset[rows])

    def add_rows(self, total: Floats, rows: Ints, weight: float) -> None:
        """`total += weight * matrix()[rows]`"""
        add_rows(total, self.matrix(), rows, weight)


@dataclass(frozen=True)
class ComputedTerm:
    """`scale * kernel(X, X)`, with the methods of `StoredTerm`."""

    kernel: BaseKernel
    X: Floats
    scale: float
    dtype: DTypeLike

    def matrix(self) -> Floats:
        return (self.kernel(self.X, self.X) * self.scale).astype(self.dtype, copy=False)

    def diagonal(self) -> Floats:
        return self.kernel.diagonal(self.X) * self.scale

    def on_rows(self, rows: Ints) -> Self:
        return replace(self, X=self.X[rows])

    def add_rows(self, total: Floats, rows: Ints, weight: float) -> None:
        total += weight * self.scale * self.kernel(self.X[rows], self.X)


FullTerm: TypeAlias = StoredTerm | ComputedTerm
