"""Row blocks: the only view of the data that a large-scale solver has.

A solver maps functions over blocks and sums small results. Whatever it keeps per row stays inside
a block, so the solver does not care where blocks live.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Generic, Protocol, TypeVar

import numpy as np

from r2mkl.core.threads import Team, thread_team
from r2mkl.core.types import Array

Block = TypeVar("Block", covariant=True)
Result = TypeVar("Result")

_MIN_ROWS = 128
_MIN_VALUES = 2**20  # about half a millisecond of work, against 50 microseconds to hand it out
_MAX_BLOCKS = 64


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
class LocalBlocks(Generic[Block]):
    """Blocks in this process, worked on by a team of threads."""

    blocks: Sequence[Block]
    team: Team

    def map(self, function: Callable[[Block], Result]) -> "LocalBlocks[Result]":
        return LocalBlocks(self.team.map(function, self.blocks), self.team)

    def sum(self, function: Callable[[Block], Array]) -> Array:
        first, *others = self.team.map(function, self.blocks)
        return reduce(
            lambda total, part: np.add(total, part, out=total), others, first.astype(float)
        )

    def gather(self, function: Callable[[Block], Array]) -> Array:
        return np.concatenate(self.team.map(function, self.blocks))


@contextmanager
def row_blocks(n_rows: int, row_size: int) -> Iterator[Blocks[slice]]:
    """Cut the rows into slices, where a row takes about `row_size` values' worth of work.

    The cut depends on the shape alone, so sums round alike on any number of threads. The number
    of slices is a power of two, which shares out evenly over the usual core counts.
    """
    most = max(1, min(n_rows * row_size // _MIN_VALUES, n_rows // _MIN_ROWS, _MAX_BLOCKS))
    count = 1 << (most.bit_length() - 1)
    edges = [n_rows * index // count for index in range(count + 1)]
    with thread_team() as team:
        yield LocalBlocks([slice(*pair) for pair in pairwise(edges)], team)


def tiles(n_rows: int, size: int) -> Iterator[slice]:
    """Cut a block into pieces of `size` rows, to bound temporaries and keep them in cache."""
    return (slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size))
