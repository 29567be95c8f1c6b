"""Digests of this package's own code, by which caches tell that it has changed."""

import hashlib
import re
from functools import cache
from pathlib import Path

from r2mkl.core.folders import PACKAGE

# Quicker than parsing, which would slow every start. A false match only adds a file to a digest.
_IMPORT = re.compile(r"^\s*(?:from (\S+) )?import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def source_digest(module: str) -> str:
    """Hash a module of this package, together with those that it imports, directly or not."""
    sources: dict[str, str] = {}
    waiting = {module}
    while waiting:
        name = waiting.pop()
        if name not in sources and (path := _file_of(name, PACKAGE)):
            sources[name] = path.read_text(encoding="utf-8")
            waiting |= imported_names(sources[name])
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()


@cache
def _file_of(module: str, folder: Path) -> Path | None:
    package, *parts = module.split(".")
    path = folder.joinpath(*filter(None, parts)).with_suffix(".py")
    return path if package == folder.name and path.is_file() else None


@cache
def imported_names(source: str) -> frozenset[str]:
    """Return every name that might be an imported module."""
    names = set()
    for parent, listed in _IMPORT.findall(source):
        for name in re.findall(r"[\w.]+", listed):
            names |= {parent, f"{parent}.{name}"} if parent else {name}
    return frozenset(names)
