"""Finished tasks on disk: one `.npz` file each, named by the task's key.

An entry appears whole or not at all, and its checksums expose later damage. So any number of runs
can share a cache, and one that is killed loses only the tasks in progress.
"""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from filelock import FileLock

from r2mkl.core.files.atomic import PARTIAL_FILES, DiskFullError, atomic_write, needing_room
from r2mkl.core.folders import cache_folder
from r2mkl.core.types import Array
from r2mkl.experiment.cache.archive import DAMAGE, Archive, write_archive

Entry: TypeAlias = Mapping[str, Array]
_FORMAT = "tasks-v1"
_KEY = "[0-9a-f]" * 32  # as a pattern of file names


@dataclass(frozen=True)
class Cache:
    root: Path = field(default_factory=cache_folder)

    def has(self, key: str) -> bool:
        return self.find(key) is not None

    def find(self, key: str) -> Entry | None:
        """Return the entry if it is there and undamaged, which takes reading it through."""
        with suppress(*DAMAGE), self._path(key).open("rb") as file:
            return Archive(file).checked()
        return None

    @contextmanager
    def open(self, key: str) -> Iterator[Entry]:
        """Give an entry that the cache `has`. Each array is read or mapped when it is asked for."""
        with self._path(key).open("rb") as file:
            yield Archive(file)

    def read(self, key: str) -> Entry:
        with self.open(key) as entry:
            return dict(entry)

    def write(self, key: str, entry: Entry) -> None:
        with self._writing(), atomic_write(self._path(key)) as file:
            write_archive(file, entry)

    def checkpoints(self, code: str) -> Path:
        """Return the folder for the layers that one version of an estimator's code has trained."""
        return self.root / _FORMAT / f"checkpoints-{code}"

    @contextmanager
    def scratch(self, name: str) -> Iterator["Cache"]:
        """Lend a cache to one run at a time. An interrupted run leaves its entries to the next."""
        folder = self.root / _FORMAT / f"scratch-{name}"
        lock = FileLock(folder.with_suffix(".lock"))
        with self._writing(), needing_room(folder):
            lock.acquire()
        try:
            yield Cache(folder)
            shutil.rmtree(folder, ignore_errors=True)
        finally:
            lock.release()

    def files(self) -> list[Path]:
        """List the entries, and what killed runs left half written; never anything else."""
        patterns = (f"{_KEY}.npz", f"layer-*-{_KEY}*.npz", PARTIAL_FILES)
        return [path for pattern in patterns for path in (self.root / _FORMAT).rglob(pattern)]

    def clear(self) -> int:
        """Delete those files and count them. The locks that no run holds go too."""
        files = self.files()
        for path in files:
            path.unlink(missing_ok=True)
        for lock in (self.root / _FORMAT).glob("scratch-*.lock"):
            with suppress(OSError), FileLock(lock, timeout=0):  # a timeout is an OSError
                lock.unlink()
        return len(files)

    def _path(self, key: str) -> Path:
        return self.root / _FORMAT / f"{key}.npz"

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except DiskFullError as error:
            raise DiskFullError(
                f"the disk of the cache {self.root} is full; free some space or set R2MKL_CACHE to "
                "another folder. The same command resumes from the finished tasks."
            ) from error
        except OSError as error:
            raise OSError(
                f"cannot write to the cache {self.root}: {error.strerror}; set R2MKL_CACHE to "
                "another folder"
            ) from error
