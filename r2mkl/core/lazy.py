"""Matrices too large to hold, whose rows are computed or read when they are needed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from r2mkl.core.types import Array, Floats, Ints

Index: TypeAlias = slice | Ints

_TILE_VALUES = 2**22
_MIN_TILE_ROWS = 1024  # with fewer, a matrix product spends its time on packing the other factor


@dataclass(frozen=True)
class LazyRows:
    """The rows `index` of the matrix that `compute` gives any rows of, as a C-ordered array.

    Selecting rows computes nothing, and `np.asarray` computes them all. So code that goes through
    `read_tiles` takes an array or these alike. `n_read` counts the values that go into a row.
    """

    compute: Callable[[Index], Floats]
    index: range | Ints
    width: int
    dtype: np.dtype[Any]
    n_read: int = 0

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.index), self.width

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, rows: Index) -> "LazyRows":
        if isinstance(rows, slice):
            return replace(self, index=self.index[rows])
        every = self.index
        listed = (
            np.arange(every.start, every.stop, every.step) if isinstance(every, range) else every
        )
        return replace(self, index=listed[rows])

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Floats:
        size = tile_rows(max(self.width, self.n_read))
        if len(self) <= size and not copy:
            return self._computed()
        whole = np.empty(self.shape, self.dtype)
        for tile in tiles(len(self), size):
            whole[tile] = self[tile]._computed()
        return whole

    def _computed(self) -> Floats:
        rows = self.index
        if isinstance(rows, range) and rows.step > 0:
            return self.compute(slice(rows.start, rows.stop, rows.step))
        return self.compute(np.asarray(rows, np.intp))


Rows: TypeAlias = Array | LazyRows


def computed(
    function: Callable[..., Floats], *sources: Rows, width: int, dtype: Any = np.float32
) -> LazyRows:
    """Stand for `function(*sources)`, where each row depends only on that row of the sources."""

    def compute(rows: Index) -> Floats:
        return function(*(np.asarray(source[rows]) for source in sources))

    n_read = sum(source.shape[1] for source in sources)
    return LazyRows(compute, range(len(sources[0])), width, np.dtype(dtype), n_read)


def tile_rows(width: int) -> int:
    return max(_MIN_TILE_ROWS, _TILE_VALUES // width)


def tiles(n_rows: int, size: int) -> Iterator[slice]:
    """Cut rows into pieces of `size`, to bound temporaries and keep them in cache."""
    return (slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size))


def read_tiles(X: Rows) -> Iterator[tuple[slice, Array]]:
    """Yield the rows as arrays. The cut depends on the shape alone, and so does any rounding."""
    for tile in tiles(len(X), tile_rows(X.shape[1])):
        yield tile, np.asarray(X[tile])
