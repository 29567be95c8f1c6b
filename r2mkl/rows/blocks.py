"""Row blocks: the only view of the data that a large-scale solver has.

A solver maps functions over blocks and sums small results. Whatever it keeps per row stays inside
a block, so the solver does not care where blocks live.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol, TypeVar

from r2mkl.core.threads import Team, thread_team
from r2mkl.core.types import Array
from r2mkl.rows.devices import Tensor, device_of, to_host

Block = TypeVar("Block", covariant=True)
Result = TypeVar("Result")


class Blocks(Protocol[Block]):
    """Consecutive blocks of rows, each with whatever is kept beside it."""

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
        """Do nothing, since blocks in this process cannot be lost."""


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
