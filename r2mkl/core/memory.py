"""How much memory this process may use, and how much it has used, in bytes."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

PROCESS_BYTES = 3e8  # an interpreter with the libraries loaded
_MEMBERSHIPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller, for cgroups 2 and 1: the limit's file, and the use that cannot be reclaimed.
_GROUP_KEYS = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


def available_memory() -> float:
    """Return the least that the machine, its control groups and `ulimit` leave to this process."""
    left = psutil.virtual_memory().available, *_left_by_groups(), *_left_by_ulimit()
    return float(max(0, min(left)))


def _left_by_groups() -> Iterator[int]:
    for limit, statistics, key in _group_limits():
        used = 0
        with suppress(OSError, ValueError):
            words = statistics.read_text().split()
            used = int(words[words.index(key) + 1])
        yield limit - used


@cache
def _group_limits() -> list[tuple[int, Path, str]]:
    """A container's limit is on the topmost group that it sees, a batch job's on one further in."""
    own = dict.fromkeys(_GROUP_KEYS, "/")
    with suppress(OSError, ValueError):
        own |= dict(line.split(":", 2)[1:] for line in _MEMBERSHIPS.read_text().splitlines())
    limits = []
    for controller, (name, key) in _GROUP_KEYS.items():
        group = Path(own[controller].lstrip("/"))
        for folder in (_GROUPS / controller / each for each in (group, *group.parents)):
            with suppress(OSError, ValueError):
                if (limit := int((folder / name).read_text())) < psutil.virtual_memory().total:
                    limits.append((limit, folder / "memory.stat", key))
    return limits


def _left_by_ulimit() -> Iterator[int]:
    if sys.platform == "linux":  # elsewhere these limits are absent or not enforced
        import resource

        for kind, use in ((resource.RLIMIT_AS, "vms"), (resource.RLIMIT_DATA, "data")):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                yield limit - getattr(psutil.Process().memory_info(), use)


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
