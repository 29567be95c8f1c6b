"""What work tells its user as it goes: progress bars, and a record of its log messages."""

import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeAlias, TypeVar

Item = TypeVar("Item")
Advance: TypeAlias = Callable[[float], None]
Display: TypeAlias = Callable[[str, float], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def displayed_by(display: Display) -> Iterator[None]:
    """Send the bars opened in this scope to `display(label, total)`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def bar(label: str, total: float) -> AbstractContextManager[Advance]:
    """Open a bar, and give the function that advances it; any thread may call that."""
    display = _display.get()
    return display(label, total) if display else nullcontext(lambda amount: None)


def track(label: str, items: Collection[Item]) -> Iterator[Item]:
    with bar(label, len(items)) as advance:
        for item in items:
            yield item
            advance(1)


class _Recorder(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.records: list[logging.LogRecord] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.records.append(record)
        # A handler's mere presence turns off Python's fallback to standard error.
        is_alone = logging.getLogger("r2mkl").handlers == [self] and not logging.root.handlers
        if is_alone and logging.lastResort and record.levelno >= logging.WARNING:
            logging.lastResort.handle(record)


@contextmanager
def recorded() -> Iterator[list[logging.LogRecord]]:
    """Give the records of this scope, which are shown as they would be without it."""
    log, recorder = logging.getLogger("r2mkl"), _Recorder()
    log.addHandler(recorder)
    try:
        yield recorder.records
    finally:
        log.removeHandler(recorder)
