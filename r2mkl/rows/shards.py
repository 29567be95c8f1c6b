"""A Dask array's chunks, dealt out so that each worker has one shard to keep state beside.

That state changes in place, so Dask must never copy, move or recompute it. A shard is therefore
an actor, and a turn on it is a task that is tied to its worker and depends on no other task.
"""

import asyncio
import logging
import weakref
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar
from uuid import uuid4

import cloudpickle
import dask
import numpy as np
from distributed import KilledWorker, futures_of, get_worker, wait

from r2mkl.core.errors import InputError
from r2mkl.core.threads import Team, thread_team
from r2mkl.core.types import Array
from r2mkl.rows.blocks import LocalBlocks
from r2mkl.rows.dask_arrays import DaskArray, current_client

Result = TypeVar("Result")
Cut: TypeAlias = Callable[[int], Sequence[slice]]

_WATCH_SECONDS = 0.5
_WORTH_A_DEAL = 1.5  # times as many workers as the last one had
_log = logging.getLogger(__name__)
_shards: weakref.WeakValueDictionary[str, "Shard"] = weakref.WeakValueDictionary()


class ShardLostError(Exception):
    """A shard is gone, or may not be in the state that its next turn expects."""


class Shard:
    """One worker's blocks, by number; those of number 0 are tuples of rows and their vectors.

    `starts` has the first row of each block.
    """

    def __init__(self, name: str, cut: Cut, chunks: Sequence[tuple[int, list[Array]]]) -> None:
        self.starts, pieces = [], []
        for start, arrays in chunks:
            for piece in cut(len(arrays[0])):
                self.starts.append(start + piece.start)
                pieces.append(tuple(array[piece] for array in arrays))
        self.blocks: dict[int, LocalBlocks[Any]] = {0: LocalBlocks(pieces, _worker_team)}
        self.n_turns = 0
        _shards[name] = self


@contextmanager
def _worker_team() -> Iterator[Team]:
    """A turn is its worker's only task, so it takes all of that worker's threads."""
    with thread_team() as team:
        size = max(team.size, get_worker().state.nthreads)
        with ThreadPoolExecutor(size) as pool:
            yield Team(pool, size)


def take_turn(name: str, turn: int, pickled: bytes) -> Any:
    """Apply a function to a shard, unless this turn has been begun before or one was missed."""
    shard = _shards.get(name)
    if shard is None or shard.n_turns != turn:
        raise ShardLostError
    shard.n_turns += 1
    return cloudpickle.loads(pickled)(shard)


class Deal:
    """The shards of an array, and of vectors with an entry for each row, on today's workers."""

    def __init__(self, X: DaskArray, vectors: Sequence[Array], cut: Cut) -> None:
        self._client, self._name, self._n_turns = current_client(), uuid4().hex, 0
        chunks, spans = _computed_chunks(X)
        held = self._client.who_has(chunks)
        holders = [held.get(chunk.key, ()) for chunk in chunks]
        workers = self._all_workers()
        hands = deal_out([span.stop - span.start for span in spans], holders, workers)
        parts = [
            (span.start, [chunk, *(vector[span] for vector in vectors)])
            for chunk, span in zip(chunks, spans, strict=True)
        ]
        self._n_chunks, self._n_available, self._workers = len(chunks), len(workers), list(hands)
        self._actors = [
            self._submit(Shard, worker, cut, [parts[at] for at in hand], actor=True)
            for worker, hand in hands.items()
        ]
        self._results(self._actors)

    def run(self, function: Callable[[Shard], Result]) -> list[Result]:
        """Give every shard a turn: one round trip."""
        pickled = cloudpickle.dumps(function)
        turns = [
            self._submit(take_turn, worker, self._n_turns, pickled) for worker in self._workers
        ]
        self._n_turns += 1
        return self._results(turns)

    def is_outgrown(self) -> bool:
        """Whether enough workers have joined, or come back, to repay starting afresh."""
        usable = min(len(self._client.nthreads()), self._n_chunks)
        return usable >= _WORTH_A_DEAL * self._n_available

    def _all_workers(self) -> list[str]:
        while not (workers := sorted(self._client.nthreads())):
            _log.warning("the cluster has no worker; waiting for one")
            self._client.wait_for_workers(1)
        return workers

    def _submit(self, task: Callable[..., Any], worker: str, *args: Any, **options: Any) -> Any:
        """Call `task` on a worker, with the name of its shard as the first argument."""
        options |= {"key": (f"{task.__name__}-{self._name}", self._n_turns, worker)}
        # Weights are meant to travel with a task, however large they are.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            return self._client.submit(task, self._name + worker, *args, workers=worker, **options)

    def _results(self, futures: Sequence[Any]) -> list[Any]:
        try:
            return self._client.sync(_gather_while_alive, self._client, futures, self._workers)
        except (KilledWorker, CancelledError) as error:
            raise ShardLostError from error


async def _gather_while_alive(client: Any, futures: Sequence[Any], workers: Sequence[str]) -> Any:
    """A task that is tied to a dead worker would wait for ever."""

    async def gather() -> Any:  # `client.gather` would log an error on being cancelled
        return await asyncio.gather(*futures)

    gathering = asyncio.create_task(gather())
    try:
        while not gathering.done():
            await asyncio.wait([gathering], timeout=_WATCH_SECONDS)
            if not gathering.done() and set(workers) - set(await client.nthreads()):
                raise ShardLostError
        return gathering.result()
    finally:
        gathering.cancel()


def _computed_chunks(X: DaskArray) -> tuple[list[Any], list[slice]]:
    """Wait for the chunks of a persisted array; return the future and rows of each that has any."""
    futures = {future.key: future for future in futures_of(X)}
    try:
        wait(list(futures.values()))
    except CancelledError:
        raise InputError(
            "rows of the Dask array are lost, and Dask cannot compute them again; make it with "
            "da.from_array or from files, since scattered data dies with its worker"
        ) from None
    edges = np.cumsum([0, *X.chunks[0]]).tolist()
    filled = np.flatnonzero(X.chunks[0]).tolist()
    return [futures[X.name, at, 0] for at in filled], [slice(*edges[at : at + 2]) for at in filled]


def deal_out(
    sizes: Sequence[int], holders: Sequence[Collection[str]], workers: Sequence[str]
) -> dict[str, list[int]]:
    """Give the workers about equally many rows. A chunk stays with a holder that has room."""
    hands: dict[str, list[int]] = {worker: [] for worker in workers}
    loads = dict.fromkeys(workers, 0)
    share, homeless = sum(sizes) / len(workers), []

    def give(chunk: int, candidates: Collection[str]) -> None:
        worker = min(candidates, key=loads.__getitem__)
        hands[worker].append(chunk)
        loads[worker] += sizes[chunk]

    for chunk in sorted(range(len(sizes)), key=lambda chunk: -sizes[chunk]):
        present = [worker for worker in holders[chunk] if worker in loads]
        if roomy := [w for w in present if not loads[w] or loads[w] + sizes[chunk] / 2 < share]:
            give(chunk, roomy)
        else:
            homeless.append(chunk)
    for chunk in homeless:
        give(chunk, workers)
    return {worker: sorted(hand) for worker, hand in hands.items() if hand}
