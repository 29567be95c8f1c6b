"""Say once that loops are being compiled, here or in a worker, which explains a slow first fit.

A command logs the note. A program that calls the library prints it, and only on a terminal.
"""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from multiprocessing import Pipe
from typing import Any

from numba.core import event

_COMPILE = "numba:compile"  # loading a loop from disk is no such event
_PACKAGES = ("r2mkl", "librosa")  # a user's own loops are not ours to announce
_NOTE = "compiling loops for this machine, which takes some seconds; later runs reuse them"
_log = logging.getLogger(__name__)


class _Watcher(event.Listener):
    """Calls `tell` at the next compilation of a loop that will be kept, and then forgets it."""

    def __init__(self, tell: Callable[[], None]) -> None:
        self.tell: Callable[[], None] | None = tell

    def on_start(self, started: event.Event) -> None:
        loop = started.data["dispatcher"]
        stats, package = getattr(loop, "stats", None), str(loop.__module__).partition(".")[0]
        if self.tell and package in _PACKAGES and stats and stats.cache_path:
            tell, self.tell = self.tell, None
            tell()

    def on_end(self, ended: event.Event) -> None:
        pass


@cache
def watch() -> _Watcher:
    """Start this process's one watcher, unless it has begun."""
    event.register(_COMPILE, watcher := _Watcher(_print_on_terminal))
    return watcher


def _print_on_terminal() -> None:
    if sys.stderr and sys.stderr.isatty():
        print(f"r2mkl: {_NOTE}", file=sys.stderr)


@cache  # joblib keeps its workers only for as long as their arguments stay the same
def _pipe() -> tuple[Any, Any]:
    return Pipe(duplex=False)


def channel() -> Any:
    """Return what a worker of this process gives to `report_to`."""
    return _pipe()[1]


def report_to(writer: Any) -> None:
    watch().tell = partial(_send, writer)


def _send(writer: Any) -> None:
    with suppress(OSError):  # the run has ended
        writer.send(True)


@contextmanager
def noted() -> Iterator[None]:
    """Log one note as soon as this process compiles, or a worker that reports to it."""
    (reader, writer), outside = _pipe(), watch().tell

    def listen() -> None:
        for n_earlier, _ in enumerate(iter(reader.recv, False)):
            if not n_earlier:
                _log.info(_NOTE)

    listening = threading.Thread(target=listen, daemon=True)
    listening.start()
    report_to(writer)
    try:
        yield
    finally:
        watch().tell = outside
        writer.send(False)
        listening.join()
