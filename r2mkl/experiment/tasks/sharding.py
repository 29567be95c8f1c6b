"""Spread one split's rows over a cluster, and apply the last steps of its pipeline there."""

import warnings
from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from math import ceil
from typing import Any

import numpy as np

from r2mkl.core.types import Array
from r2mkl.experiment.cache.store import Cache, Entry
from r2mkl.persistence.codec import restored, stored
from r2mkl.rows.dask_arrays import DaskArray, current_client, is_dask_array, map_rows

_CHUNKS_PER_WORKER = 4
_MOST_CHUNK_ROWS = 8192


def spread(rows: Array) -> DaskArray:
    """Send rows or images of shape (n, ...) to the workers, as a matrix of flat rows."""
    import dask.array as da

    client = current_client()
    even = ceil(len(rows) / (_CHUNKS_PER_WORKER * max(1, len(client.nthreads()))))
    chunks = min(even, _MOST_CHUNK_ROWS), -1
    with warnings.catch_warnings():
        # The scheduler's copy is what lets a lost chunk be made again.
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.persist(da.from_array(rows.reshape(len(rows), -1), chunks, name=False))


def on_workers(step: Any, rows: Array | DaskArray) -> DaskArray:
    """Stand for a fitted step's output. Each row is encoded by the worker that has it."""
    if is_dask_array(rows):
        return step.transform(rows)
    first = step.transform(rows[:1])
    encode = partial(_transform_flat, step, rows.shape[1:])
    return map_rows(encode, spread(rows), first.shape[1], first.dtype)


def _transform_flat(step: Any, shape: Sequence[int], chunk: Array) -> Array:
    return step.transform(chunk.reshape(len(chunk), *shape))


@dataclass(frozen=True)
class ShardingCache(Cache):
    """Opens features as Dask arrays. The workers keep the last ones, for the next training."""

    _kept: dict[str, dict[str, Any]] = field(default_factory=dict)

    @contextmanager
    def open(self, key: str) -> Iterator[Entry]:
        with super().open(key) as entry:
            if key not in self._kept:
                self._kept.clear()
                steps = restored(entry, "pending")
                parts = {part: _encoded(steps, entry[part]) for part in ("X_train", "X_test")}
                self._kept[key] = parts | stored([], "pending")
            yield ChainMap(self._kept[key], entry)  # type: ignore[arg-type]


def _encoded(steps: Sequence[Any], rows: Array) -> DaskArray:
    if not len(rows):
        return np.empty((0, 0))
    for step in steps:
        rows = on_workers(step, rows)
    return current_client().persist(rows) if steps else spread(rows)
