"""Say once that loops are being compiled, here or in a worker, which explains a slow first run."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing import Pipe
from typing import Any

from numba.core import event

_COMPILE = "numba:compile"  # loading a loop from disk is no such event
_NOTE = "compiling loops for this machine, which can take a minute or two; later runs reuse them"
_log = logging.getLogger(__name__)


@cache  # joblib keeps its workers only for as long as their arguments stay the same
def _pipe() -> tuple[Any, Any]:
    return Pipe(duplex=False)


def channel() -> Any:
    """Return what a worker of this process gives to `report_to`."""
    return _pipe()[1]


def report_to(writer: Any) -> None:
    event.register(_COMPILE, _Reporter(writer))


class _Reporter(event.Listener):
    def __init__(self, writer: Any) -> None:
        self._writer, self._has_told = writer, False

    def on_start(self, started: event.Event) -> None:
        stats = getattr(started.data["dispatcher"], "stats", None)
        if stats and stats.cache_path and not self._has_told:  # other code is compiled every time
            self._has_told = True
            with suppress(OSError):  # the run has ended
                self._writer.send(True)

    def on_end(self, ended: event.Event) -> None:
        pass


@contextmanager
def noted() -> Iterator[None]:
    """Log one note as soon as this process compiles, or a worker that reports to it."""
    reader, writer = _pipe()

    def listen() -> None:
        for n_earlier, _ in enumerate(iter(reader.recv, False)):
            if not n_earlier:
                _log.info(_NOTE)

    listening = threading.Thread(target=listen, daemon=True)
    listening.start()
    try:
        with event.install_listener(_COMPILE, _Reporter(writer)):
            yield
    finally:
        writer.send(False)
        listening.join()
