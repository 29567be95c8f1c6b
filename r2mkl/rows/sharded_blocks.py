"""Row blocks on the workers of a Dask cluster.

The client knows how each set of blocks was made, and how it catches up with changes in place.
When a shard is lost, the rows are dealt out again, all blocks are made anew from those recipes,
and the interrupted call is repeated. No block of the old deal is used again, so none steps twice.
"""

import logging
import weakref
from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import count
from typing import Any

import numpy as np

from r2mkl.core.types import Array
from r2mkl.rows.blocks import Block, Blocks, LocalBlocks, Result
from r2mkl.rows.dask_arrays import DaskArray, current_client
from r2mkl.rows.devices import to_host
from r2mkl.rows.shards import Cut, Deal, Shard, ShardLostError

_MAX_ATTEMPTS = 5  # at one call
_log = logging.getLogger(__name__)

_Local = Callable[[LocalBlocks[Any]], Any]


def sharded_blocks(X: DaskArray, vectors: Sequence[Array], cut: Cut) -> Blocks[tuple[Any, ...]]:
    """Return tuples of some rows and their part of each vector; `cut` slices up a chunk."""
    return _ShardedBlocks(_Cluster(partial(Deal, current_client().persist(X), vectors, cut)))


class _Cluster:
    """What all the blocks that stem from one array share. `made` are numbers in today's deal."""

    def __init__(self, new_deal: Callable[[], Deal]) -> None:
        self._new_deal = new_deal
        self._deal: Deal | None = None
        self.numbers = count()
        self.in_use: weakref.WeakValueDictionary[int, object] = weakref.WeakValueDictionary()
        self.made: set[int] = set()

    def persevere(self, call: Callable[[], Result]) -> Result:
        for _ in range(_MAX_ATTEMPTS):
            try:
                if self._deal is None:
                    self._deal, self.made = self._new_deal(), {0}
                return call()
            except ShardLostError:
                _log.warning("a worker was lost; rebuilding from the rows and the weights")
                self._deal = None
        raise RuntimeError(
            f"workers were lost {_MAX_ATTEMPTS} times at the same step; see their logs, and if "
            "they ran out of memory, add workers or lower memory_gb"
        )

    def run(self, function: Callable[[Shard], Result]) -> list[Result]:
        assert self._deal is not None
        return self._deal.run(partial(_tidy_and_call, set(self.in_use), function))

    def use_new_workers(self) -> None:
        if self._deal is not None and self._deal.is_outgrown():
            self._deal = None


class _ShardedBlocks(Blocks[Block]):
    def __init__(
        self, cluster: _Cluster, recipe: tuple["_ShardedBlocks[Any]", _Local] | None = None
    ) -> None:
        self._cluster, self._recipe = cluster, recipe
        self._kept_changes: list[_Local] = []
        self._last_change: list[_Local] = []
        self._number = next(cluster.numbers)
        cluster.in_use[self._number] = self

    def map(self, function: Callable[[Block], Result]) -> Blocks[Result]:
        return self.map_locally(partial(LocalBlocks.map, function=function))

    def map_locally(
        self, function: Callable[[LocalBlocks[Block]], LocalBlocks[Result]]
    ) -> Blocks[Result]:
        self._cluster.use_new_workers()
        mapped: _ShardedBlocks[Result] = _ShardedBlocks(self._cluster, (self, function))
        self._cluster.persevere(mapped._make)
        return mapped

    def sum(self, function: Callable[[Block], Array]) -> Array:
        return reduce(np.add, self._ask(partial(_sum, self._number, function)))

    def gather(self, function: Callable[[Block], Array]) -> Array:
        shares = self._ask(partial(_by_first_row, self._number, function))
        parts = {start: part for share in shares for start, part in share.items()}
        return np.concatenate([parts[start] for start in sorted(parts)])

    def remember(
        self, change: Callable[[LocalBlocks[Block]], object], *, keep: bool = False
    ) -> None:
        self._last_change = []
        (self._kept_changes if keep else self._last_change).append(change)

    def _ask(self, question: Callable[[Shard], Result]) -> list[Result]:
        def make_and_ask() -> list[Result]:
            self._make()
            return self._cluster.run(question)

        return self._cluster.persevere(make_and_ask)

    def _make(self) -> None:
        """Have the workers make these blocks and those that they stem from, if they lack them."""
        if self._recipe is None or self._number in self._cluster.made:
            return
        source, function = self._recipe
        source._make()
        self._cluster.run(partial(_derive, source._number, function, self._number))
        for change in self._kept_changes + self._last_change:
            self._cluster.run(partial(_change, self._number, change))
        self._cluster.made.add(self._number)


def _tidy_and_call(in_use: set[int], function: Callable[[Shard], Result], shard: Shard) -> Result:
    shard.blocks = {number: each for number, each in shard.blocks.items() if number in in_use}
    return function(shard)


def _derive(source: int, function: _Local, number: int, shard: Shard) -> None:
    shard.blocks[number] = function(shard.blocks[source])


def _change(number: int, change: _Local, shard: Shard) -> None:
    change(shard.blocks[number])


def _sum(number: int, function: Callable[[Any], Array], shard: Shard) -> Array:
    return shard.blocks[number].sum(function)


def _by_first_row(number: int, function: Callable[[Any], Array], shard: Shard) -> dict[int, Array]:
    parts = shard.blocks[number].map(function).blocks
    return dict(zip(shard.starts, map(to_host, parts), strict=True))
