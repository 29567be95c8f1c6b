"""Clocks and gauges that the benchmarks share."""

import ctypes
import gc
import re
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from importlib import import_module
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import patch

from joblib import cpu_count

from scripts.benchmarks.page import Section


@dataclass(frozen=True)
class Run:
    result: Any
    seconds: float
    memory: float  # bytes at the peak, beyond those held before

    @property
    def cells(self) -> tuple[str, str]:
        return seconds_text(self.seconds), f"{self.memory / 1e6:,.0f} MB"


def seconds_text(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds < 1000 else f"{seconds:,.0f} s"


def best_run(function: Callable[[], Any], patience: float = 3.0) -> Run:
    """Call `function` until `patience` seconds have gone by, and keep the shortest time."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or freed memory that is used again would not count
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    held, times = _memory("VmRSS"), []
    time.sleep(0.3)  # BLAS threads spin for a while after a product
    while not times or sum(times) < patience:
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
        if len(times) == 1:
            memory = _memory("VmHWM") - held
    return Run(result, min(times), memory)


def _memory(gauge: str) -> float:
    return 1024 * int(re.search(rf"{gauge}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


@contextmanager
def seconds_in(module: ModuleType, name: str) -> Iterator[list[float]]:
    """Collect the time of each call to a module's function."""
    function, seconds = getattr(module, name), []

    def timed(*arguments: Any) -> Any:
        start = time.perf_counter()
        result = function(*arguments)
        seconds.append(time.perf_counter() - start)
        return result

    with patch.object(module, name, timed):
        yield seconds


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure_part(name: str) -> Section:
    warnings.simplefilter("ignore")  # solvers are stopped early on purpose
    module, items = import_module(f"{__package__}.{name}"), []
    for item in module.run():
        print(item, flush=True)
        items.append(item)
    return Section.of(name, module.__doc__, items, _provenance(getattr(module, "PEERS", ())))


def _provenance(peers: Sequence[str]) -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    versions = "".join(f", {name} {version(name)}" for name in peers)
    return f"{date.today()}, {cpu_count()} cores of an {processor}{versions}."
