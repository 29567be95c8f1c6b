"""Names for classes and functions that are imported only when they are asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from r2mkl.core.errors import InputError, unknown


@dataclass(frozen=True)
class Registry:
    """Maps the names that configs use to `"module:attribute"`."""

    kind: str
    entries: dict[str, str]

    def __getitem__(self, name: str) -> Callable[..., Any]:
        if name not in self.entries:
            raise InputError(unknown(self.kind, name, self.entries))
        module, attribute = self.entries[name].split(":")
        return getattr(import_module(module), attribute)
