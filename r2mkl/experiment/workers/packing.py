"""Pack a task for another machine, with its large parts left out so that each travels once."""

import io
import pickle
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from r2mkl.core.layout import Layout
from r2mkl.experiment.cache.keys import installation, names_a_matrix
from r2mkl.experiment.cache.store import Entry
from r2mkl.experiment.tasks.base import Task
from r2mkl.experiment.workers.local import TaskResult, attempt

_SMALL_BYTES = 20_000


@dataclass(frozen=True)
class PackedTask:
    """A task that lacks the values called `parts`, from a client with this `installation`."""

    pickled: bytes
    parts: tuple[str, ...]
    installation: str


class Packer:
    """Names each large value once, however many tasks hold it."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}  # also keeps their ids from being reused

    def pack(self, task: Task) -> PackedTask:
        parts: dict[str, None] = {}
        values = self._values

        class Pickler(cloudpickle.Pickler):
            def persistent_id(self, value: Any) -> str | None:
                if not _is_large(value):
                    return None
                name = value if isinstance(value, str) else str(id(value))
                values[name], parts[name] = value, None
                return name

        _ = task.key  # known from here on, since a worker lacks the files that it hashes
        Pickler(buffer := io.BytesIO()).dump(task)
        return PackedTask(buffer.getvalue(), tuple(parts), installation())

    def part(self, name: str) -> Any:
        value = self._values[name]
        return np.load(value, allow_pickle=False) if isinstance(value, str) else value


def _is_large(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.nbytes > _SMALL_BYTES
    return isinstance(value, Layout) or (names_a_matrix(value) and Path(value).is_file())


@dataclass(frozen=True)
class _ReceivedEntries:
    """Stands in for the client's cache. A worker keeps no checkpoints: its disk may go with it."""

    entries: Mapping[str, Entry]

    @contextmanager
    def open(self, key: str) -> Iterator[Entry]:
        yield self.entries[key]

    def checkpoints(self, code: str) -> None:
        return None


def attempt_packed(
    packed: PackedTask,
    parts: Mapping[str, Any],
    inputs: Mapping[str, tuple[Entry, TaskResult | None]],
) -> tuple[Entry, TaskResult]:
    """Run on a worker. `inputs` are what this returned for the tasks that it needs."""
    if installation() != packed.installation:
        raise RuntimeError(f"a worker has {installation()}, and the client {packed.installation}")

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, name: str) -> Any:
            return parts[name]

    task = Unpickler(io.BytesIO(packed.pickled)).load()
    return attempt(task, _ReceivedEntries({key: entry for key, (entry, _) in inputs.items()}))
