"""Tie a worker process to the run that started it. This imports little, to take effect at once."""

import os
import signal
import threading
import time
from contextlib import suppress

import psutil

from r2mkl.core.garbage import spare_full_collections

_WATCH_SECONDS = 0.5


def serve(run: int, channel: object) -> None:
    """Leave Ctrl-C to the process `run`, and end with it, even if it is killed.

    `channel` is that process's `compiling.channel()`.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(run,), daemon=True).start()
    spare_full_collections()
    from r2mkl.core.compiling import report_to

    report_to(channel)


def _end_with(run: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(run)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_WATCH_SECONDS)
    os._exit(1)
