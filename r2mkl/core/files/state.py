"""Tell that a file or a folder's listing has changed, without reading it."""

from pathlib import Path

_TICK_SECONDS = 2.0  # of the coarsest file system's clock


def file_state(path: Path) -> str | None:
    """Return a text that any write or replacement changes, or None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def is_settled(path: Path, moment: float) -> bool:
    """Whether `path` was last changed well before `moment`, as given by `time.time`.

    Only then is its state that of what was read since: two writes within a tick look like one.
    """
    try:
        status = path.stat()
    except OSError:
        return True
    return max(status.st_mtime, status.st_ctime) <= moment - _TICK_SECONDS
