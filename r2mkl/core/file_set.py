"""Replace several files of a folder together: a crash leaves all the old ones or all the new.

The new files are written to a hidden subfolder, and renaming that commits them. Whoever opens the
folder next finishes moving them into place, which needs no free space.
"""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from r2mkl.core.files import needing_room

_STAGED, _COMMITTED = ".r2mkl-staged", ".r2mkl-committed"
_REMOVAL = ".remove"  # ends the name of an empty file that stands for one to delete


@contextmanager
def settled(folder: Path) -> Iterator[None]:
    """Keep other processes from replacing the files in this scope, and let it see one whole set."""
    with _locked(folder):
        _move_into_place(folder)
        yield


def replace_files(folder: Path, contents: Mapping[str, bytes], obsolete: Iterable[str]) -> None:
    """Write `contents` by name, and delete the other files that are `obsolete`."""
    removals = {name + _REMOVAL: b"" for name in obsolete if name not in contents}
    staged = folder / _STAGED
    with needing_room(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with settled(folder):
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
def _locked(folder: Path) -> Iterator[None]:
    """Lock the folder itself, which leaves no file, and works where nothing may be written."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # it may be absent, or on a file system without locks
                stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
