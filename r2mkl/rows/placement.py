"""Where a large intermediate matrix lives: in memory, in a scratch file, or nowhere."""

import os
import shutil
import tempfile
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import BinaryIO, TypeAlias

import numpy as np

from r2mkl.core.folders import cache_folder
from r2mkl.core.types import Floats
from r2mkl.rows.devices import HOST, Device, device_of, to_host
from r2mkl.rows.lazy import (
    Index,
    LazyRows,
    Rows,
    as_rows,
    on_device,
    read,
    read_tiles,
    tile_rows,
)

Place: TypeAlias = Callable[[Rows], Rows]
_DISK_SHARE = 0.8  # of the free space


def in_memory(rows: Rows) -> Rows:
    """Compute the rows once, and hold them on their device."""
    return as_rows(read(rows))


def on_demand(rows: Rows) -> Rows:
    """Hold nothing: lazy rows are computed each time that they are read."""
    return rows


class ScratchFile:
    """A place on disk. The file has no name, so it vanishes however the process ends.

    A tile is mapped only while it is in use, and rows that are dropped give their space back.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._end = 0
        self._free: defaultdict[int, list[int]] = defaultdict(list)  # offsets, by size

    def __call__(self, rows: Rows) -> Rows:
        (n_rows, width), dtype = rows.shape, rows.dtype
        row_bytes = width * dtype.itemsize
        offset = self._allocate(n_rows * row_bytes)
        for tile, values in read_tiles(rows):
            with self._lock:
                self._file.seek(offset + tile.start * row_bytes)
                self._file.write(np.ascontiguousarray(to_host(values)).data)
                self._file.flush()

        def load(index: Index) -> Floats:
            with self._lock:  # np.memmap moves the file's position
                mapped = np.memmap(self._file, dtype, "r", offset, (n_rows, width))
            if isinstance(index, slice) and hasattr(os, "posix_fadvise"):
                # Have the disk fetch the next tile while this one is worked on.
                _, stop, _ = index.indices(n_rows)
                ahead = offset + stop * row_bytes, tile_rows(width) * row_bytes
                os.posix_fadvise(self._file.fileno(), *ahead, os.POSIX_FADV_WILLNEED)
            return np.asarray(mapped[index])

        weakref.finalize(load, self._free[n_rows * row_bytes].append, offset)
        return on_device(LazyRows(load, range(n_rows), width, dtype), device_of(rows))

    @cached_property
    def _file(self) -> BinaryIO:
        cache_folder().mkdir(parents=True, exist_ok=True)
        file = tempfile.TemporaryFile(dir=cache_folder())  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def _allocate(self, size: int) -> int:
        with self._lock:
            if self._free[size]:
                return self._free[size].pop()
            self._end += size
            return self._end - size


class MemoryBudget:
    """Hands out `memory` bytes of a device, and the cache's free disk, in order of asking."""

    def __init__(self, memory: float, device: Device = HOST) -> None:
        self._memory, self.device = memory, device
        self.memory_taken = self.disk_taken = 0.0

    def take_memory(self, size: float) -> Place | None:
        if size and self.memory_taken + size > self._memory:
            return None
        self.memory_taken += size
        return in_memory

    def take_disk(self, size: float) -> Place | None:
        if self.disk_taken + size > self._disk:
            return None
        self.disk_taken += size
        return ScratchFile()

    @cached_property
    def _disk(self) -> float:
        folder = cache_folder().absolute()
        existing = next(path for path in (folder, *folder.parents) if path.exists())
        return _DISK_SHARE * shutil.disk_usage(existing).free
