"""Row blocks: the only view of the data that a large-scale solver has.

A solver maps functions over blocks and sums small results. Whatever it keeps per row stays inside
a block, so the solver does not care where blocks live.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from operator import itemgetter
from typing import Any, Protocol, TypeVar

from r2mkl.core.dask_rows import is_dask_array
from r2mkl.core.devices import Tensor, device_of, is_tensor, to_host
from r2mkl.core.lazy import Rows
from r2mkl.core.threads import Team, thread_team
from r2mkl.core.types import Array

Block = TypeVar("Block", covariant=True)
Result = TypeVar("Result")
Matrix = TypeVar("Matrix", bound=Rows)

_MIN_ROWS = 128
_MIN_CHUNK_ROWS = 4096  # there may be thousands of chunks, and each block has a gradient to add
_MIN_VALUES = 2**20  # about half a millisecond of work, against 50 microseconds to hand it out
_MAX_BLOCKS = 64
_PRODUCTS_PER_VALUE = 256


class Blocks(Protocol[Block]):
    def map(self, function: Callable[[Block], Result]) -> "Blocks[Result]":
        """Apply `function` to every block; the results are new blocks in the same places."""
        ...

    def map_locally(
        self, function: Callable[["LocalBlocks[Block]"], "LocalBlocks[Result]"]
    ) -> "Blocks[Result]":
        """Have each process map its own blocks, for work that shares memory or a costly set-up."""
        ...

    def sum(self, function: Callable[[Block], Array]) -> Array:
        """Add up `function(block)` on the host in float64; in a process, always in one order."""
        ...

    def gather(self, function: Callable[[Block], Array]) -> Array:
        """Concatenate `function(block)` in the order of the rows. Tensors stay where they can."""
        ...

    def remember(
        self, change: Callable[["LocalBlocks[Block]"], object], *, keep: bool = False
    ) -> None:
        """After changing blocks in place, say how ones that are made anew would catch up.

        `change` replaces the one before it, unless that was to `keep`. It is called only if
        blocks are lost.
        """
        ...


@dataclass(frozen=True)
class LocalBlocks(Blocks[Block]):
    """Blocks in this process, worked on by threads. A `thread_team` scope keeps those alive."""

    blocks: Sequence[Block]
    team: Callable[[], AbstractContextManager[Team]] = thread_team

    def map(self, function: Callable[[Block], Result]) -> "LocalBlocks[Result]":
        with self.team() as team:
            return LocalBlocks(team.map(function, self.blocks), self.team)

    def map_locally(
        self, function: Callable[["LocalBlocks[Block]"], "LocalBlocks[Result]"]
    ) -> "LocalBlocks[Result]":
        return function(self)

    def sum(self, function: Callable[[Block], Array]) -> Array:
        total = _OrderedSum()
        with self.team() as team:
            team.map(lambda at: total.add(at, function(self.blocks[at])), range(len(self.blocks)))
        return total.value

    def gather(self, function: Callable[[Block], Array]) -> Array:
        parts = self.map(function).blocks
        return device_of(parts[0]).xp.concatenate(parts)

    def remember(
        self, change: Callable[["LocalBlocks[Block]"], object], *, keep: bool = False
    ) -> None:
        """These cannot be lost."""


class _OrderedSum:
    """Adds each numbered part as soon as those before it are in, so that few are held at once."""

    value: Array

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[int, Array] = {}
        self._n_added = 0

    def add(self, number: int, part: Tensor) -> None:
        part = to_host(part)
        with self._lock:
            self._waiting[number] = part
            while (due := self._waiting.pop(self._n_added, None)) is not None:
                if self._n_added:
                    self.value += due
                else:
                    self.value = due.astype(float)
                self._n_added += 1


def row_slices(n_rows: int, row_size: int) -> Blocks[slice]:
    """Cut the rows into slices, where a row takes about `row_size` values' worth of work.

    The cut depends on the shape alone, so sums round alike on any number of threads. The number
    of slices is a power of two, which shares out evenly over the usual core counts.
    """
    return LocalBlocks(_cut(n_rows, row_size))


def _cut(n_rows: int, row_size: int, min_rows: int = _MIN_ROWS) -> list[slice]:
    most = max(1, min(n_rows * row_size // _MIN_VALUES, n_rows // min_rows, _MAX_BLOCKS))
    count = 1 << (most.bit_length() - 1)
    edges = [n_rows * index // count for index in range(count + 1)]
    return [slice(*pair) for pair in pairwise(edges)]


def zipped_blocks(
    X: Rows, *vectors: Array, row_size: int | None = None, whole: bool = False
) -> Blocks[tuple[Any, ...]]:
    """Return tuples of views: some rows of a matrix, and their entries in each vector.

    A row's work is its length unless `row_size` says. A Dask array's blocks are on its workers.
    For a device, which needs no threads, the matrix or each of its chunks is left `whole`.
    """
    cut = partial(_cut, row_size=0 if whole else row_size or X.shape[1])
    if is_dask_array(X):
        from r2mkl.solvers.sharded_blocks import sharded_blocks

        return sharded_blocks(X, vectors, partial(cut, min_rows=_MIN_CHUNK_ROWS))
    return LocalBlocks([tuple(each[rows] for each in (X, *vectors)) for rows in cut(len(X))])


def row_blocks(X: Matrix, row_size: int | None = None, *, whole: bool = False) -> Blocks[Matrix]:
    """Return views of the rows of a matrix, cut as by `zipped_blocks`."""
    return zipped_blocks(X, row_size=row_size, whole=whole).map(itemgetter(0))


def matmul(A: Tensor, B: Tensor) -> Tensor:
    """A @ B, rounded alike on any number of threads."""
    if is_tensor(A):
        return A @ B
    return row_blocks(A, B.size // _PRODUCTS_PER_VALUE).gather(lambda rows: rows @ B)


def gram(A: Tensor, origin: Tensor | None = None) -> Tensor:
    """A'A, or that of A - origin, in float64 and rounded alike on any number of threads."""

    def products(rows: Array) -> Array:
        rows = rows if origin is None else rows - origin
        return rows.T @ rows

    if is_tensor(A):
        return device_of(A).put(products(A), float)
    return row_blocks(A, A.shape[1] ** 2 // _PRODUCTS_PER_VALUE).sum(products)
