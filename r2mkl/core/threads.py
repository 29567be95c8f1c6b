"""Threads for work that releases the GIL.

The thread budget is BLAS's own, so `OMP_NUM_THREADS`, threadpoolctl and joblib all govern it. A
team spends that budget on independent pieces of work and holds BLAS to one thread meanwhile: the
cores are never over-subscribed, and results do not depend on their number.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_blas_is_held = threading.Lock()
_this_thread = threading.local()


class Team:
    """The calling thread and `size - 1` others."""

    def __init__(self, pool: ThreadPoolExecutor, size: int) -> None:
        self._pool = pool
        self.size = size
        self._busy = False

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Return `function(item)` for every item, in order."""
        stop_if_abandoned()
        if self._busy or len(items) == 1:
            return [function(item) for item in items]
        results: dict[int, Result] = {}
        unclaimed, abandoned = list(reversed(range(len(items)))), threading.Event()

        def work() -> None:
            try:
                while (index := _pop(unclaimed)) is not None:
                    results[index] = function(items[index])
            finally:
                unclaimed.clear()  # after an error or Ctrl-C, the others stop too

        def assist() -> None:
            _this_thread.abandoned = abandoned
            work()

        others = [self._pool.submit(assist) for _ in range(min(self.size, len(items)) - 1)]
        self._busy = True
        try:
            work()
            wait(others)
        finally:
            abandoned.set()  # any that are still at work have nobody to give their result to
            self._busy = False
            wait(others)
        for other in others:
            other.result()
        return [results[index] for index in range(len(items))]


def stop_if_abandoned() -> None:
    """Raise if this thread works for one that has met an error or Ctrl-C.

    Only the main thread hears Ctrl-C. So a long loop calls this, unless it maps on a team.
    """
    if hasattr(_this_thread, "abandoned") and _this_thread.abandoned.is_set():
        raise CancelledError


def _pop(indices: list[int]) -> int | None:
    try:
        return indices.pop()
    except IndexError:
        return None


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def thread_budget() -> int:
    """Return the number of threads that BLAS may use."""
    return min((library["num_threads"] for library in _blas().info()), default=os.cpu_count() or 1)


@contextmanager
def _serial_blas() -> Iterator[int]:
    """Hold BLAS to one thread unless another scope does; yield the threads that this sets free.

    The thread that sets the limit is the one that lifts it, since threadpoolctl ignores any other.
    """
    if not _blas_is_held.acquire(blocking=False):
        yield 1
        return
    try:
        budget = thread_budget()
        with _blas().limit(limits=1):
            yield budget
    finally:
        _blas_is_held.release()


@contextmanager
def thread_team() -> Iterator[Team]:
    """Turn the BLAS thread budget into a team. Nested scopes of one thread share theirs."""
    if hasattr(_this_thread, "team"):
        yield _this_thread.team
        return
    with _serial_blas() as size, ThreadPoolExecutor(size) as pool:
        _this_thread.team = Team(pool, size)
        try:
            yield _this_thread.team
        finally:
            del _this_thread.team
