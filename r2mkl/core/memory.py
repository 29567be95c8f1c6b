"""How much memory this process may use, and how much it has used, in bytes."""

import sys
from contextlib import suppress
from pathlib import Path

import psutil

PROCESS_BYTES = 3e8  # an interpreter with the libraries loaded
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available_memory() -> float:
    limits = [psutil.virtual_memory().available]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return float(min(limits))


def peak_memory() -> float:
    """Return the most bytes that this process, without its workers, has had resident."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def memory_budget(memory_gb: float | None) -> float:
    """Return what an estimator's parameter `memory_gb` allows: by default half of what is free."""
    return available_memory() / 2 if memory_gb is None else 1e9 * memory_gb
