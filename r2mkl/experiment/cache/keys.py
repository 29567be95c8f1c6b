"""Digests that say when a stored result still holds, and seeds that depend only on names."""

import hashlib
import json
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from r2mkl import __version__
from r2mkl.core.code_digest import source_digest
from r2mkl.core.folders import PACKAGE

_NUMERICAL_PACKAGES = (
    "librosa",
    "numba",
    "numpy",
    "pillow",
    "scikit-image",
    "scikit-learn",
    "scipy",
)
_MEANS = ("checkpoint", "memory_gb")  # they change a result by less than its solver's tolerance


def digest(*parts: Any) -> str:
    """Hash plain data and arrays by content. The order of a mapping's keys does not matter."""
    return hashlib.sha256(json.dumps(_canonical(parts)).encode()).hexdigest()[:32]


def _canonical(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        content = hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
        return {"array": [value.dtype.str, value.shape, content]}
    if is_dataclass(value):
        return _canonical({field.name: getattr(value, field.name) for field in fields(value)})
    if isinstance(value, dict):
        return {"mapping": sorted((repr(key), _canonical(item)) for key, item in value.items())}
    if isinstance(value, list | tuple):
        return [_canonical(item) for item in value]
    return value


def derive_seed(*names: Any) -> int:
    return int(digest(*names)[:8], 16)


def identity(estimator: Any) -> list[Any]:
    """Return all that decides what an unfitted estimator computes."""
    kind = type(estimator)
    params = {name: value for name, value in estimator.get_params().items() if name not in _MEANS}
    return [kind.__qualname__, code_digest(kind.__module__), _with_contents(params)]


def _with_contents(value: Any) -> Any:
    """Put the digest of each stored matrix in the place of its file's name."""
    if isinstance(value, dict):
        return {key: _with_contents(item) for key, item in value.items()}
    if names_a_matrix(value):
        status = (path := Path(value)).stat()
        state = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return {"file": _file_digest(path.absolute(), state)}
    return value


@cache
def _file_digest(path: Path, state: tuple[int, ...]) -> str:
    """Every task's key has the file's contents, which are read again only when `state` changes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def names_a_matrix(value: object) -> bool:
    """Whether a parameter's value stands for the contents of a file, as a stored kernel's does."""
    return isinstance(value, str) and value.endswith(".npy")


@cache
def installation() -> str:
    """Name this copy of r2mkl so that only one with the same code has the same name."""
    files = sorted(PACKAGE.rglob("*.py"), key=Path.as_posix)
    code = digest("".join(path.read_text(encoding="utf-8") for path in files))
    return f"r2mkl {__version__} (code {code[:8]})"


@cache
def code_digest(module: str) -> str:
    """Hash the code that a module runs: our own, and the numerical libraries' versions."""
    return digest(source_digest(module), numerical_versions())


@cache
def numerical_versions() -> dict[str, str]:
    return {name: version(name) for name in _NUMERICAL_PACKAGES}
