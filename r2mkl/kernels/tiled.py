"""Large kernel matrices, one tile at a time."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from math import ceil
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
from scipy.sparse import issparse

from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.base import BaseKernel, device_for
from r2mkl.kernels.sparse import DenseOrSparse
from r2mkl.rows.devices import HOST, Device, Tensor, device_of, to_host
from r2mkl.rows.lazy import device_tiles, tiles

Item = TypeVar("Item")
Result = TypeVar("Result")
Visit: TypeAlias = Callable[[slice, slice, Tensor], None]

_PANEL_TILES = 4  # column tiles that are held while all row tiles pass them
_MIN_HEIGHT = 256
_ORIGIN_ROWS = 64
_MIRROR_ROWS = 64  # a strip this high is transposed within the cache
_DEVICE_BYTES = 2**31  # for a sweep; what is free would let rounding differ between runs


@dataclass(frozen=True)
class Subset:
    """`X[indices]`, without the copy."""

    X: DenseOrSparse
    indices: Ints

    @classmethod
    def whole(cls, X: DenseOrSparse) -> Self:
        return cls(X, np.arange(X.shape[0]))

    @property
    def nbytes(self) -> int:
        """What the copy would take."""
        if not issparse(self.X):
            return len(self) * self.X[0].nbytes
        n_values = np.diff(self.X.indptr)[self.indices].sum()
        return int(n_values) * (self.X.data.itemsize + self.X.indices.itemsize)

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, part: slice | Ints) -> "Subset":
        return Subset(self.X, self.indices[part])

    def gather(self) -> DenseOrSparse:
        return self.X[self.indices]


@dataclass(frozen=True)
class _Operand:
    """One side of a tile: the rows `span`, as the kernel has prepared them."""

    span: slice
    values: Any


@dataclass(frozen=True)
class TiledKernel:
    """A kernel in tiles of at most `side` x `side`, of which `n_threads` are in work at once.

    Tiles share one `origin` amid the rows, so a kernel can centre a row once for many tiles, and
    they are computed in its precision. The cut depends on the shapes and `side` alone, so the
    number of threads changes no result.

    Tiles of dense rows are computed on the `device` of each call, if the kernel can be. A torch
    device takes larger tiles, one at a time. All else is the host's.
    """

    kernel: BaseKernel
    origin: Floats
    side: int
    n_threads: int

    def sweep(
        self,
        left: Subset,
        right: Subset,
        visit: Visit,
        device: Device = HOST,
        *,
        lower: bool = False,
    ) -> None:
        """Call `visit(rows, columns, tile)` for all tiles, or with `lower` up to the diagonal.

        The tiles of the same rows come one after another, from left to right.
        """
        device = HOST if issparse(left.X) else device_for(self.kernel, device)
        height, width = self._tile_shape(right, device)
        row_spans, column_spans = _cut(len(left), height), _cut(len(right), width)
        n_threads = self.n_threads if device == HOST else device.tiles_at_once()
        prepare = partial(self._operand, device)

        def pass_panel(panel: list[_Operand], span: slice) -> None:
            shared = [operand for operand in panel if lower and operand.span == span]
            rows = shared[0] if shared else prepare(left, span)
            for columns in panel:
                if not lower or columns.span.start <= span.start:
                    visit(span, columns.span, self.kernel.tile(rows.values, columns.values))

        with device.turn():
            for part in tiles(len(column_spans), _PANEL_TILES):
                panel = map_at_most(n_threads, partial(prepare, right), column_spans[part])
                longest_first = row_spans[part.start if lower else 0 :][::-1]
                map_at_most(n_threads, partial(pass_panel, panel), longest_first)
                del panel  # before the next is made

    def fill_within(self, out: Floats, rows: Subset, device: Device = HOST) -> Floats:
        """Write the kernel among `rows` to `out` of shape (n, n), and return it."""
        self.sweep(rows, rows, partial(_write, out, out), device, lower=True)
        return out

    def fill_between(
        self, out: Floats, mirror: Floats, left: Subset, right: Subset, device: Device = HOST
    ) -> None:
        """Write the kernel to `out` of shape (n, m), and its transpose to `mirror`."""
        self.sweep(left, right, partial(_write, out, mirror), device)

    def product(
        self, left: Subset, right: Subset, weights: Floats, device: Device = HOST
    ) -> Floats:
        """Return k(left, right) @ weights in float64, for `weights` of shape (m,)."""
        total = np.zeros(len(left))

        def add(rows: slice, columns: slice, tile: Tensor) -> None:
            total[rows] += weigh(tile, weights[columns])

        self.sweep(left, right, add, device)
        return total

    def _tile_shape(self, right: Subset, device: Device) -> tuple[int, int]:
        """Return the most rows and columns of a tile."""
        if device == HOST:
            # Against few columns, tall tiles would only push their own rows out of the cache.
            return min(self.side, max(len(right), _MIN_HEIGHT)), self.side
        side, n_features = device.tile_scale * self.side, right.X.shape[1]
        while side > 1 and tile_bytes(side, n_features, self.origin.itemsize) > _DEVICE_BYTES:
            side //= 2
        return side, side

    def _operand(self, device: Device, rows: Subset, span: slice) -> _Operand:
        values = rows[span].gather().astype(self.origin.dtype, copy=False)
        there = values if issparse(values) else device.put(values)
        return _Operand(span, self.kernel.operand(there, self.origin))


def weigh(tile: Tensor, weights: Floats) -> Floats:
    """Return `tile @ weights`, computed in float64 where the tile is."""
    device = device_of(tile)
    return to_host(device.put(tile, np.float64) @ device.put(weights))


def central_row(X: DenseOrSparse) -> Floats:
    """Return a point amid the rows of `X`, of shape (D,). For sparse rows it is a single zero."""
    if issparse(X):
        return np.zeros(1)
    return X[:: len(X) // _ORIGIN_ROWS + 1].mean(axis=0)


def tile_bytes(side: int, n_features: int, itemsize: int) -> int:
    """Bound what one thread of a sweep holds: a panel, a row tile and the kernel's temporaries.

    A kernel may keep two forms of each tile of rows.
    """
    return itemsize * side * ((2 * _PANEL_TILES + 5) * n_features + 5 * side)


def map_at_most(
    n_threads: int, function: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """Map on the thread team, `n_threads` items at a time. One leaves the team to `function`."""
    if n_threads == 1 or len(items) <= 1:
        return [function(item) for item in items]
    gate = threading.Semaphore(n_threads)

    def gated(item: Item) -> Result:
        with gate:
            return function(item)

    with thread_team() as team:
        return team.map(gated, items)


def _cut(n_rows: int, most: int) -> list[slice]:
    """Cut into the fewest even pieces of at most `most` rows."""
    count = ceil(n_rows / most)
    edges = [n_rows * index // max(count, 1) for index in range(count + 1)]
    return [slice(*pair) for pair in pairwise(edges)]


def _write(out: Floats, mirror: Floats, rows: slice, columns: slice, tile: Tensor) -> None:
    """A device's tile is fetched in bands, since the host has no room planned for all of it."""
    for band in device_tiles(len(tile), tile.shape[1], HOST, min_rows=1):
        out[rows, columns][band] = values = to_host(tile[band])
        if mirror is not out or rows != columns:
            target = mirror[columns, rows][:, band]
            for strip in tiles(len(values), _MIRROR_ROWS):
                target[:, strip] = values[strip].T
