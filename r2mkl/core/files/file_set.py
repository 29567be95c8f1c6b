"""Replace several files of a folder together: a crash leaves all the old ones or all the new.

The new files are written to a hidden subfolder, and renaming that commits them. Whoever opens the
folder next finishes moving them into place, which needs no free space.
"""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from r2mkl.core.files.atomic import needing_room

_STAGED, _COMMITTED = ".r2mkl-staged", ".r2mkl-committed"
_REMOVAL = ".remove"  # ends the name of an empty file that stands for one to delete
_held: ContextVar[tuple[os.stat_result, ...]] = ContextVar("locked folders", default=())


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes from replacing the files in this scope, and let it see one whole set.

    Scopes on one folder may be nested.
    """
    with _exclusive(folder):
        _move_into_place(folder)
        yield


@contextmanager
def locked_for_writing(folder: Path) -> Iterator[None]:
    """Like `locked`, for writing: a folder that is absent is made, so that it can be locked."""
    with needing_room(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        yield


def replace_files(folder: Path, contents: Mapping[str, bytes], obsolete: Iterable[str]) -> None:
    """Write `contents` by name, and delete the other files that are `obsolete`."""
    removals = {name + _REMOVAL: b"" for name in obsolete if name not in contents}
    staged = folder / _STAGED
    with locked_for_writing(folder), needing_room(folder):
        shutil.rmtree(staged, ignore_errors=True)
        try:
            staged.mkdir()
            for name, content in {**contents, **removals}.items():
                with (staged / name).open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            staged.rename(folder / _COMMITTED)
        finally:
            shutil.rmtree(staged, ignore_errors=True)
        _move_into_place(folder)


def _move_into_place(folder: Path) -> None:
    committed = folder / _COMMITTED
    if not committed.is_dir() or committed.is_symlink():
        return
    for path in sorted(committed.iterdir(), key=lambda path: path.suffix != _REMOVAL):
        if path.suffix == _REMOVAL:
            (folder / path.stem).unlink(missing_ok=True)
            path.unlink()
        else:
            path.replace(folder / path.name)
    committed.rmdir()


@contextmanager
def _exclusive(folder: Path) -> Iterator[None]:
    """Lock the folder itself, which leaves no file, and works where nothing may be written."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # it may be absent, or on a file system without locks
                stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
                status = os.fstat(descriptor)
                if not any(os.path.samestat(status, each) for each in _held.get()):
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
                    stack.callback(_held.reset, _held.set((*_held.get(), status)))
        yield
