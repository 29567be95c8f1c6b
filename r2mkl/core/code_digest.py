"""Digests of this package's own code, by which caches tell that it has changed."""

import hashlib
import re
from functools import cache
from pathlib import Path

from r2mkl.core.folders import PACKAGE, shipped

# Quicker than parsing, which would slow every start. A false match only adds a file to a digest.
_IMPORT = re.compile(r"^\s*(?:from (\S+) )?import (\([^)]*\)|.*)", re.MULTILINE)
_SOURCE_SUFFIXES = (".py", ".html", ".css")


def package_digest() -> str:
    """Hash all of this package as it is on disk: its code, templates and shipped data."""
    own = [path for path in PACKAGE.rglob("*.*") if path.suffix in _SOURCE_SUFFIXES]
    files = [*sorted(own, key=Path.as_posix), *sorted(shipped("data").glob("*.yaml"))]
    texts = "\0".join(path.read_text(encoding="utf-8") for path in files)
    return hashlib.sha256(texts.encode()).hexdigest()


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
