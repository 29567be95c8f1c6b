"""Keep what the library logs, for a summary or a report."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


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
