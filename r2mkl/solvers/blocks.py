"""Row blocks: the only view of the data that a large-scale solver has.

A solver maps functions over blocks and sums small results. Whatever it keeps per row stays inside
a block, so the solver does not care where blocks live.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol, TypeVar, cast

import numpy as np

from r2mkl.core.lazy import Rows
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Array

Block = TypeVar("Block", covariant=True)
Result = TypeVar("Result")
Matrix = TypeVar("Matrix", bound=Rows)

_MIN_ROWS = 128
_MIN_VALUES = 2**20  # about half a millisecond of work, against 50 microseconds to hand it out
_MAX_BLOCKS = 64
_PRODUCTS_PER_VALUE = 256


class Blocks(Protocol[Block]):
    def map(self, function: Callable[[Block], Result]) -> "Blocks[Result]":
        """Apply `function` to every block; the results are new blocks in the same places."""
        ...

    def sum(self, function: Callable[[Block], Array]) -> Array:
        """Add up `function(block)` in float64, always in the same order."""
        ...

    def gather(self, function: Callable[[Block], Array]) -> Array:
        """Concatenate `function(block)` in the order of the rows."""
        ...


@dataclass(frozen=True)
class LocalBlocks(Blocks[Block]):
    """Blocks in this process, worked on by threads. A `thread_team` scope keeps those alive."""

    blocks: Sequence[Block]

    def map(self, function: Callable[[Block], Result]) -> "LocalBlocks[Result]":
        with thread_team() as team:
            return LocalBlocks(team.map(function, self.blocks))

    def sum(self, function: Callable[[Block], Array]) -> Array:
        total = _OrderedSum()
        with thread_team() as team:
            team.map(lambda at: total.add(at, function(self.blocks[at])), range(len(self.blocks)))
        return total.value

    def gather(self, function: Callable[[Block], Array]) -> Array:
        return np.concatenate(self.map(function).blocks)


class _OrderedSum:
    """Adds each numbered part as soon as those before it are in, so that few are held at once."""

    value: Array

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[int, Array] = {}
        self._n_added = 0

    def add(self, number: int, part: Array) -> None:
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
    most = max(1, min(n_rows * row_size // _MIN_VALUES, n_rows // _MIN_ROWS, _MAX_BLOCKS))
    count = 1 << (most.bit_length() - 1)
    edges = [n_rows * index // count for index in range(count + 1)]
    return LocalBlocks([slice(*pair) for pair in pairwise(edges)])


def row_blocks(X: Matrix, row_size: int | None = None) -> Blocks[Matrix]:
    """Return views of the rows of a matrix; a row's work is its length unless `row_size` says."""
    return row_slices(len(X), row_size or X.shape[1]).map(lambda rows: cast(Matrix, X[rows]))


def matmul(A: Array, B: Array) -> Array:
    """A @ B, rounded alike on any number of threads."""
    return row_blocks(A, B.size // _PRODUCTS_PER_VALUE).gather(lambda rows: rows @ B)


def gram(A: Array) -> Array:
    """A'A in float64, rounded alike on any number of threads."""
    return row_blocks(A, A.shape[1] ** 2 // _PRODUCTS_PER_VALUE).sum(lambda rows: rows.T @ rows)
