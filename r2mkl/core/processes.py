"""Tie a worker process to the run that started it. This imports little, to take effect at once."""

import os
import signal
import threading
import time
from contextlib import suppress

import psutil

_WATCH_SECONDS = 0.5


def serve(run: int) -> None:
    """Leave Ctrl-C to the process `run`, and end with it, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(run,), daemon=True).start()


def _end_with(run: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(run)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_WATCH_SECONDS)
    os._exit(1)
