"""The unit of work: a pure function of its fields, whose key hashes all that matter."""

import warnings
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np

from r2mkl.core.cost import Cost
from r2mkl.core.plugins import Plugin, allowed_plugins
from r2mkl.experiment.cache.keys import code_digest, digest
from r2mkl.experiment.cache.store import Entry


class CacheView(Protocol):
    """What a running task sees of the cache."""

    def open(self, key: str) -> AbstractContextManager[Entry]: ...

    def checkpoints(self, code: str) -> Path | None: ...


@dataclass(frozen=True)
class Task(ABC):
    """`needs` are the keys of the tasks whose entries this one reads.

    One that is `sharded` is run by a cluster's client, and spreads its rows over the workers.
    """

    label: str
    needs: tuple[str, ...]
    cost: Cost
    sharded: bool = field(default=False, kw_only=True)
    # A worker unpickles these before the fields of a subclass, which may hold their classes.
    plugins: tuple[Plugin, ...] = field(default_factory=allowed_plugins, kw_only=True)
    is_needed: ClassVar[bool] = False  # whether other tasks read this kind's entries
    unreported: ClassVar[tuple[type[Warning], ...]] = ()

    @cached_property
    def key(self) -> str:
        kind = type(self)
        return digest(kind.__name__, code_digest(kind.__module__), self.needs, self._definition())

    def run(self, cache: CacheView) -> Entry:
        """Compute the entry. It keeps its warnings and its inputs', for a cached run to show."""
        with warnings.catch_warnings(record=True) as caught, ExitStack() as stack:
            warnings.simplefilter("always", UserWarning)
            for category in self.unreported:
                warnings.simplefilter("ignore", category)
            inputs = [stack.enter_context(cache.open(key)) for key in self.needs]
            entry = self._compute(cache, *inputs)
            messages = {str(text) for each in inputs for text in each["warnings"]}
        messages |= {str(warning.message) for warning in caught}
        return {**entry, "warnings": np.array(sorted(messages), str)}

    def for_the_run(self, entry: Entry) -> Entry:
        """Leave out what only other tasks read."""
        return {"warnings": entry["warnings"]} if self.is_needed else dict(entry)

    @abstractmethod
    def _definition(self) -> Any: ...

    @abstractmethod
    def _compute(self, cache: CacheView, *inputs: Entry) -> Entry: ...
