"""The workers of a Dask cluster. They share no disk: data goes to them, and entries come back."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import joblib

from r2mkl.core.errors import InputError, TaskError
from r2mkl.experiment.cache.keys import installation
from r2mkl.experiment.cache.store import Cache
from r2mkl.experiment.tasks.base import Task
from r2mkl.experiment.tasks.sharding import ShardingCache
from r2mkl.experiment.workers.local import (
    WORKER_DIED,
    TaskResult,
    failure,
    run_and_store,
    store_entry,
)
from r2mkl.experiment.workers.packing import Packer, attempt_packed

try:
    import distributed
except ImportError:
    raise InputError("a scheduler needs Dask: pip install 'r2mkl[cluster]'") from None

_log = logging.getLogger(__name__)
_CONNECT_SECONDS = 5
_MOST_ATTEMPTS = 5  # of a task whose input went down with a worker


@contextmanager
def connected(address: str, n_local: int | None = None) -> Iterator["ClusterWorkers"]:
    """Join the scheduler at `address`, or for "local" start one with `n_local` workers."""
    with ExitStack() as stack:
        if address == "local":
            address = stack.enter_context(_local_cluster(n_local)).scheduler_address
        try:
            client = stack.enter_context(distributed.Client(address, timeout=_CONNECT_SECONDS))
        except (OSError, ValueError, RuntimeError, TypeError) as error:
            raise InputError(
                f"cannot reach a Dask scheduler at {address} ({error}); give the address that "
                "`dask scheduler` printed, or `local` to start one"
            ) from None
        if not client.nthreads():
            _log.info("waiting for a worker to join %s", address)
            client.wait_for_workers(1)
        _require_same_code(client)
        yield ClusterWorkers(client)


def _local_cluster(n_workers: int | None) -> Any:
    return distributed.LocalCluster(
        n_workers=n_workers or joblib.cpu_count(),
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.ERROR,
    )


def _require_same_code(client: Any) -> None:
    def theirs() -> str:  # local, so that it travels by value to a worker that lacks this module
        try:
            from r2mkl.experiment.cache.keys import installation
        except ImportError:
            return "no r2mkl, or an older one"
        return installation()

    for worker, found in client.run(theirs).items():
        if found != installation():
            raise InputError(
                f"the worker {worker} has {found}, and this is {installation()}; install the same "
                "r2mkl everywhere, and restart the workers"
            )


class ClusterWorkers:
    """Keeps a future for every input and every needed entry, so that each travels once."""

    def __init__(self, client: Any) -> None:
        self.client = client
        self._packer = Packer()
        self._held: dict[str, Any] = {}
        self._cache: Cache | None = None
        self._sharding: ShardingCache | None = None

    def require_room(self, tasks: Sequence[Task]) -> None:
        workers = self.client.scheduler_info(n_workers=-1)["workers"].values()
        most = max((each["memory_limit"] or float("inf") for each in workers), default=float("inf"))
        for task in tasks:
            if task.cost.memory > most and not task.sharded:
                raise InputError(
                    f"{task.label} needs about {task.cost.memory / 1e9:,.1f} GB of memory, and no "
                    f"worker has over {most / 1e9:,.1f} GB; use larger workers, or --shard"
                )

    def run(self, tasks: Sequence[Task], cache: Cache) -> Iterator[TaskResult]:
        if self._sharding is None or cache is not self._cache:
            # Another run, such as the next permutation's: let the workers forget the last.
            self._cache, self._sharding = cache, ShardingCache(cache.root)
            self._packer, self._held = Packer(), {}
        yield from self._run_on_workers([task for task in tasks if not task.sharded], cache)
        for task in sorted((task for task in tasks if task.sharded), key=lambda task: task.needs):
            # An encoding reads its branches' rows itself.
            yield run_and_store(task, cache if task.is_needed else self._sharding)

    def _run_on_workers(self, tasks: Sequence[Task], cache: Cache) -> Iterator[TaskResult]:
        task_of, attempts = {}, Counter[str]()
        finished = distributed.as_completed(loop=self.client.loop)

        def submit(task: Task) -> None:
            attempts[task.key] += 1
            task_of[future := self._submit(task, cache)] = task
            finished.add(future)

        for task in sorted(tasks, key=lambda task: -task.cost.flops):
            submit(task)
        for future in finished:
            task = task_of.pop(future)
            try:
                yield self._collect(task, future, cache)
            except CancelledError:
                if self.client.status != "running":
                    raise TaskError("the scheduler has gone; the same command resumes") from None
                if attempts[task.key] < _MOST_ATTEMPTS:
                    submit(task)
                else:
                    yield TaskResult(task.key, 0, WORKER_DIED)

    def _submit(self, task: Task, cache: Cache) -> Any:
        packed = self._packer.pack(task)
        parts = {
            name: self._scattered(name, partial(self._packer.part, name)) for name in packed.parts
        }
        inputs = {
            key: self._scattered(key, lambda k=key: (cache.read(k), None)) for key in task.needs
        }
        return self.client.submit(attempt_packed, packed, parts, inputs, pure=False)

    def _scattered(self, name: str, read: Callable[..., Any]) -> Any:
        """Send a value to one worker, unless the cluster still has it. The others copy it."""
        if name not in self._held or self._held[name].status not in ("finished", "pending"):
            (self._held[name],) = self.client.scatter([read()], hash=False)
        return self._held[name]

    def _collect(self, task: Task, future: Any, cache: Cache) -> TaskResult:
        try:
            entry, result = future.result()
        except distributed.KilledWorker:
            return TaskResult(task.key, 0, WORKER_DIED)
        except CancelledError:
            raise
        except Exception as error:
            return failure(task, error)
        if task.is_needed and not result.error:
            self._held[task.key] = future
        return store_entry(cache, entry, result)
