"""The unit of work: a pure function of its fields, whose key hashes all that matter."""

import warnings
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from r2mkl.core.cost import Cost
from r2mkl.experiment.cache import Entry
from r2mkl.experiment.keys import code_digest, digest


class Store(Protocol):
    """What a running task sees of the cache."""

    def open(self, key: str) -> AbstractContextManager[Entry]: ...

    def checkpoints(self, code: str) -> Path | None: ...


@dataclass(frozen=True)
class Task(ABC):
    """`needs` are the keys of the tasks whose entries this one reads."""

    label: str
    needs: tuple[str, ...]
    cost: Cost
    is_needed: ClassVar[bool] = False  # whether other tasks read this kind's entries

    @cached_property
    def key(self) -> str:
        kind = type(self)
        return digest(kind.__name__, code_digest(kind.__module__), self.needs, self._definition())

    def run(self, cache: Store) -> Entry:
        """Compute the entry. It keeps its warnings and its inputs', for a cached run to show."""
        with warnings.catch_warnings(record=True) as caught, ExitStack() as stack:
            warnings.simplefilter("always", UserWarning)
            warnings.simplefilter("ignore", ConvergenceWarning)  # stages record convergence
            inputs = [stack.enter_context(cache.open(key)) for key in self.needs]
            entry = self._compute(cache, *inputs)
            messages = {str(text) for each in inputs for text in each["warnings"]}
        messages |= {str(warning.message) for warning in caught}
        return {**entry, "warnings": np.array(sorted(messages), str)}

    @abstractmethod
    def _definition(self) -> Any: ...

    @abstractmethod
    def _compute(self, cache: Store, *inputs: Entry) -> Entry: ...
