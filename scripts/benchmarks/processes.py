"""Time a Python program, and gauge the memory of all its processes."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from scripts.benchmarks.measure import Run, reset_peak_memory
from scripts.benchmarks.page import ROOT

_SAMPLE_SECONDS = 0.2


def python(
    arguments: Sequence[str], folder: Path = ROOT, settings: Mapping[str, str] | None = None
) -> Run:
    """Run Python in `folder`, with more variables in its environment. The result is its output.

    Linux records the peak of the largest single process only, so the sum over all is also sampled.
    A child's record starts from its caller's, who therefore has to stay small.
    """
    # An installed package has its bytecode.
    usual = {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": ""}
    options = {"cwd": folder, "env": {**os.environ, **usual, **(settings or {})}}
    reset_peak_memory()
    ended, start = threading.Event(), time.perf_counter()
    with (
        tempfile.TemporaryFile("w+") as out,
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(
            [sys.executable, *arguments], stdout=out, stderr=errors, **options
        ) as child,
        ThreadPoolExecutor(1) as pool,
    ):
        sampled = pool.submit(_peak_of_tree, psutil.Process(child.pid), ended)
        try:
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
        finally:
            ended.set()
        out.seek(0)
        errors.seek(0)
        if code := os.waitstatus_to_exitcode(status):
            raise RuntimeError(f"{arguments} ended with {code}:\n{out.read()}{errors.read()}")
        return Run(out.read(), seconds, max(1024 * usage.ru_maxrss, sampled.result()))


def _peak_of_tree(process: psutil.Process, ended: threading.Event) -> int:
    peak = 0
    while not ended.wait(_SAMPLE_SECONDS):
        with suppress(psutil.NoSuchProcess):
            tree = process, *process.children(recursive=True)
            peak = max(peak, sum(each.memory_info().rss for each in tree))
    return peak


def best_of(count: int, measure: Callable[[], Run]) -> Run:
    return min((measure() for _ in range(count)), key=lambda run: run.seconds)
