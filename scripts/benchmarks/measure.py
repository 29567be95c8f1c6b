"""Clocks and gauges that the benchmarks share."""

import ctypes
import gc
import os
import re
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import date
from functools import partial
from importlib import import_module
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import scipy.linalg  # noqa: F401  (loads NumPy's BLAS and SciPy's, whose kernels are recorded)
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from scripts.benchmarks import page

GROWTH_COLUMNS = ("Time", "Growth", "Memory")
UNFINISHED = "This part did not finish."


@dataclass(frozen=True)
class Run:
    result: Any
    seconds: float
    memory: float  # bytes at the peak: a call's beyond those held before, or all of a program's

    @property
    def cells(self) -> tuple[str, str]:
        return seconds_text(self.seconds), f"{self.memory / 1e6:,.0f} MB"


def seconds_text(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds < 1000 else f"{seconds:,.0f} s"


def growth_cells(small: Run, large: Run) -> tuple[str, str, str]:
    """Return the `GROWTH_COLUMNS` of the same work at two sizes."""
    times, memories = map(" → ".join, zip(small.cells, large.cells, strict=True))
    return times, f"{large.seconds / small.seconds:.1f}x", memories


def best_run(function: Callable[[], Any], patience: float = 3.0) -> Run:
    """Call `function` until `patience` seconds have gone by, and keep the shortest time."""
    reset_peak_memory()
    held, times = _memory("VmRSS"), []
    time.sleep(0.3)  # BLAS threads spin for a while after a product
    while not times or sum(times) < patience:
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
        if len(times) == 1:
            memory = _memory("VmHWM") - held
    return Run(result, min(times), memory)


def reset_peak_memory() -> None:
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or freed memory that is used again would not count
    Path("/proc/self/clear_refs").write_text("5")


def _memory(gauge: str) -> float:
    return 1024 * int(re.search(rf"{gauge}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def unset_blas_settings() -> None:
    """Let new processes choose their own BLAS kernel and threads. A preset can halve the speed."""
    for name in list(os.environ):
        if name.startswith(("OPENBLAS_", "OMP_", "MKL_")):
            del os.environ[name]


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure_part(name: str) -> None:
    """Write the part's section after each result, so that a failure loses none of them."""
    warnings.simplefilter("ignore")  # solvers are stopped early on purpose
    module, items, start = import_module(f"{__package__}.{name}"), [], time.perf_counter()
    section = partial(page.Section.of, name, module.__doc__, items)
    provenance = _provenance(getattr(module, "PEERS", ()))
    for item in module.run():
        print(item, flush=True)
        items.append(item)
        page.write(section(f"{provenance} {UNFINISHED}"))
    page.write(section(provenance))
    print(f"{name} took {(time.perf_counter() - start) / 60:.1f} minutes", flush=True)


def _provenance(peers: Sequence[str]) -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    versions = "".join(f", {name} {version(name)}" for name in peers)
    return f"{date.today()}, {cpu_count()} cores of an {processor}, {_blas_kernels()}{versions}."


def _blas_kernels() -> str:
    libraries = ThreadpoolController().select(internal_api="openblas").info()
    return f"OpenBLAS's {' and '.join(sorted({each['architecture'] for each in libraries}))} kernel"
