"""Finished tasks on disk: one `.npz` file each, named by the task's key.

An entry appears whole or not at all, and its checksums expose later damage. So any number of runs
can share a cache, and one that is killed loses only the tasks in progress.
"""

import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np

from r2mkl.core.files import PARTIAL_SUFFIX, atomic_write
from r2mkl.core.folders import cache_folder
from r2mkl.core.types import Array

Entry: TypeAlias = Mapping[str, Array]
_FORMAT = "tasks-v1"


@dataclass(frozen=True)
class Cache:
    root: Path = field(default_factory=cache_folder)

    def has(self, key: str) -> bool:
        """Say whether the entry is there and undamaged, which takes reading it through."""
        try:
            with zipfile.ZipFile(self._path(key)) as archive:
                return archive.testzip() is None
        except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile):
            return False

    @contextmanager
    def open(self, key: str) -> Iterator[Entry]:
        """Give the entry's arrays, each of which is read when it is asked for."""
        with np.load(self._path(key), allow_pickle=False) as entry:
            yield entry

    def read(self, key: str) -> Entry:
        with self.open(key) as entry:
            return dict(entry)

    def write(self, key: str, entry: Entry) -> None:
        with atomic_write(self._path(key)) as file:
            np.savez(file, allow_pickle=False, **entry)

    def checkpoints(self, code: str) -> Path:
        """Return the folder for the layers that one version of an estimator's code has trained."""
        return self.root / _FORMAT / f"checkpoints-{code}"

    def files(self) -> list[Path]:
        """List the entries, and what killed runs left half written; never anything else."""
        patterns = ("*.npz", f".*{PARTIAL_SUFFIX}")
        return [path for pattern in patterns for path in (self.root / _FORMAT).rglob(pattern)]

    def _path(self, key: str) -> Path:
        return self.root / _FORMAT / f"{key}.npz"
