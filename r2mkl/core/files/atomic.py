"""Writes that a crash cannot leave half done."""

import errno
import os
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

PARTIAL_FILES = f".*.{'[0-9a-f]' * 32}.partial"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SECONDS_TO_LOCK = 60  # far more than a writer takes from making its file to locking it


class DiskFullError(OSError):
    """There is no room for a file. The message says which."""


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Give a file that replaces `path` once it is whole and on disk, and otherwise vanishes.

    What a killed process leaves behind is removed by the next one that writes to that folder.
    """
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    with needing_room(path), ExitStack() as until_renamed:
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(path.parent.absolute())
        until_renamed.callback(partial.unlink, missing_ok=True)
        with partial.open("wb") as file:
            until_renamed.enter_context(_in_use(file))
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode())


@contextmanager
def needing_room(path: Path) -> Iterator[None]:
    """Name `path` if the disk fills up in this scope, which the system's own error does not."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise DiskFullError(
            f"cannot write {path}: {error.strerror}; free some space there, and repeat the command"
        ) from error


@contextmanager
def _in_use(file: BinaryIO) -> Iterator[None]:
    """Hold a lock that outlasts closing `file`, and ends with the process."""
    with ExitStack() as stack:
        if sys.platform != "win32":  # which by itself refuses to delete an open file
            import fcntl

            stack.callback(os.close, twin := os.dup(file.fileno()))
            with suppress(OSError):  # some file systems have no locks
                fcntl.flock(twin, fcntl.LOCK_EX)
        yield


@cache  # once for each process
def _remove_abandoned(folder: Path) -> None:
    for partial in folder.glob(PARTIAL_FILES):
        with suppress(OSError):
            status = partial.stat()
            if not status.st_size and time.time() < status.st_mtime + _SECONDS_TO_LOCK:
                continue
            if sys.platform != "win32":
                import fcntl

                with partial.open("rb") as file:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            partial.unlink()


def probe_folder(folder: Path) -> None:
    """Raise the `OSError` that making `folder` and writing to it would, and leave nothing there."""
    folder = Path(os.path.abspath(folder))  # noqa: PTH100 (`resolve` would hide a broken link)
    existing = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    with tempfile.TemporaryDirectory(prefix=".r2mkl-", dir=existing) as stand_in:
        Path(stand_in, folder.relative_to(existing)).mkdir(parents=True, exist_ok=True)
