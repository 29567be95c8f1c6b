"""Matrices too large to hold, whose rows are computed or read when they are needed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from r2mkl.core.types import Array, Floats, Ints
from r2mkl.rows.devices import HOST, Device, Tensor, device_of, to_host
from r2mkl.rows.sparse import SparseRows, converted

Index: TypeAlias = slice | Ints

_FEW_VALUES = 10**6  # on fewer, a loop would not save the time that compiling it takes
_TILE_VALUES = 2**22
_MIN_TILE_ROWS = 1024  # with fewer, a matrix product spends its time on packing the other factor


@dataclass(frozen=True)
class LazyRows:
    """The rows `index` of the matrix that `compute` gives any rows of, as a C-ordered array.

    Selecting rows computes nothing, and `np.asarray` computes them all. So code that goes through
    `read_tiles` takes an array or these alike. `n_read` counts the values that go into a row.
    The rows are computed on `device`, where `read` leaves them. If it merely `converts_array`, it
    is worth keeping where there is room.
    """

    compute: Callable[[Index], Tensor]
    index: range | Ints
    width: int
    dtype: np.dtype[Any]
    n_read: int = 0
    device: Device = HOST
    converts_array: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.index), self.width

    def __len__(self) -> int:
        return len(self.index)

    @property
    def indices(self) -> Ints:
        every = self.index
        if isinstance(every, range):
            return np.arange(every.start, every.stop, every.step)
        return np.ascontiguousarray(every, np.intp)

    def __getitem__(self, rows: Index) -> "LazyRows":
        index = self.index[rows] if isinstance(rows, slice) else self.indices[rows]
        return replace(self, index=index)

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Floats:
        return to_host(self.read(bool(copy)))

    def read(self, copy: bool = False) -> Tensor:
        pieces = list(device_tiles(len(self), max(self.width, self.n_read), self.device))
        if len(pieces) <= 1 and not copy:
            return self._computed()
        whole = self.device.empty(self.shape, self.dtype)
        for tile in pieces:
            whole[tile] = self[tile]._computed()
        return whole

    def _computed(self) -> Tensor:
        rows = self.index
        if isinstance(rows, range) and rows.step > 0:
            return self.compute(slice(rows.start, rows.stop, rows.step))
        return self.compute(np.asarray(rows, np.intp))


@dataclass(frozen=True, kw_only=True)
class ArrayRows(LazyRows):
    """The rows `index` of an `array` on the host, times `unit`. Loops can read them in place."""

    array: Array
    unit: float

    @property
    def values(self) -> Array:
        """The array, flat and read-only: a loop is then compiled once, whoever may write it."""
        values = self.array.reshape(-1)
        values.flags.writeable = False
        return values

    @property
    def starts(self) -> Ints:
        """Where each row starts in `values`."""
        return self.width * self.indices


Rows: TypeAlias = Array | LazyRows | SparseRows


def array_rows(array: Array) -> ArrayRows:
    """Stand for an array, so that selecting some of its rows copies none."""
    index, width = range(len(array)), array.shape[1]
    return ArrayRows(array.__getitem__, index, width, array.dtype, array=array, unit=1.0)


def for_loops(X: Rows) -> ArrayRows | None:
    """Return float32 rows as compiled loops read them in place, if they can and are worth it."""
    if X.dtype != np.float32 or len(X) * X.shape[1] <= _FEW_VALUES:
        return None
    rows = array_rows(X) if isinstance(X, np.ndarray) else X
    return rows if isinstance(rows, ArrayRows) and rows.array.flags.c_contiguous else None


def from_levels(levels: Rows, unit: float) -> LazyRows:
    """Stand for whole numbers times `unit`, as float32."""
    rows = computed(partial(np.multiply, np.float32(unit)), levels, width=levels.shape[1])
    if not isinstance(levels, np.ndarray):
        return rows
    return ArrayRows(rows.compute, rows.index, rows.width, rows.dtype, array=levels, unit=unit)


def computed(
    function: Callable[..., Tensor], *sources: Rows, width: int, dtype: Any = np.float32
) -> LazyRows:
    """Stand for `function(*sources)`, where each row depends only on that row of the sources."""

    def compute(rows: Index) -> Tensor:
        return function(*(read(source[rows]) for source in sources))

    n_read, device = sum(source.shape[1] for source in sources), device_of(sources[0])
    return LazyRows(compute, range(len(sources[0])), width, np.dtype(dtype), n_read, device)


def mapped(function: Callable[[Any], Any], rows: Rows, width: int, dtype: Any) -> Rows:
    """Stand for `function(rows)` as `dtype`. Sparse rows stay sparse, and are mapped at once."""
    if isinstance(rows, SparseRows):
        return SparseRows(converted(function(rows.matrix), dtype))
    lazy = computed(lambda tile: converted(function(tile), dtype), rows, width=width, dtype=dtype)
    converts = not isinstance(rows, LazyRows) or isinstance(rows, ArrayRows) or rows.converts_array
    return replace(lazy, converts_array=converts)


def on_device(rows: Rows, device: Device) -> Rows:
    """Stand for the host's `rows` on a device, to which they are sent whenever they are read."""
    if device == HOST:
        return rows
    return replace(computed(device.put, rows, width=rows.shape[1], dtype=rows.dtype), device=device)


def as_rows(matrix: Tensor) -> Rows:
    """Return an array as it is, and a tensor as lazy rows: only code that reads tiles meets one."""
    if (device := device_of(matrix)) == HOST:
        return matrix

    def select(rows: Index) -> Tensor:
        return matrix[rows if isinstance(rows, slice) else device.put(rows)]

    dtype = np.dtype(str(matrix.dtype).removeprefix("torch."))
    return LazyRows(select, range(len(matrix)), matrix.shape[1], dtype, device=device)


def read(rows: Rows) -> Tensor:
    """Return all the rows as one array on their device, or as one sparse matrix."""
    if isinstance(rows, SparseRows):
        return rows.matrix
    return rows.read() if isinstance(rows, LazyRows) else np.asarray(rows)


def tile_rows(width: int) -> int:
    """Return the number of rows in a tile on the host."""
    return max(_MIN_TILE_ROWS, _TILE_VALUES // width)


def tiles(n_rows: int, size: int) -> Iterator[slice]:
    """Cut rows into pieces of `size`, to bound temporaries and keep them in cache."""
    return (slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size))


def device_tiles(
    n_rows: int, width: int, device: Device, min_rows: int | None = None
) -> Iterator[slice]:
    """Cut rows whose temporaries are `width` wide into pieces of the size that suits a device."""
    if min_rows is None:
        return tiles(n_rows, device.tile_scale * tile_rows(width))
    return tiles(n_rows, max(min_rows, device.tile_scale * _TILE_VALUES // width))


def read_tiles(X: Rows) -> Iterator[tuple[slice, Tensor]]:
    """Yield the rows as arrays. The cut depends on the shape alone, and so does any rounding."""
    if isinstance(X, SparseRows):
        yield slice(0, len(X)), X.matrix
        return
    for tile in device_tiles(len(X), X.shape[1], device_of(X)):
        yield tile, read(X[tile])
