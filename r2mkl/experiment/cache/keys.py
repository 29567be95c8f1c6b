"""The cache key: digests of the data, settings and code of a task, and seeds made from names."""

import hashlib
import inspect
import json
import sys
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from r2mkl import __version__
from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.code_digest import package_digest, source_digest
from r2mkl.core.files.state import file_state
from r2mkl.core.folders import PACKAGE
from r2mkl.core.plugins import library_versions, plugin_defining

_NUMERICAL_PACKAGES = (
    "librosa",
    "numba",
    "numpy",
    "pillow",
    "scikit-image",
    "scikit-learn",
    "scipy",
)
_VERSIONED_MODULES = {"numpy", "scipy", "sklearn", *sys.stdlib_module_names} - {"__main__"}


def digest(*parts: Any) -> str:
    """Hash data, arrays and estimators by content, whatever the order of a mapping's keys."""
    return hashlib.sha256(json.dumps(_canonical(parts)).encode()).hexdigest()[:32]


def _canonical(value: Any) -> Any:
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, list | tuple):
        return [_canonical(item) for item in value]
    if isinstance(value, dict):
        return {"mapping": sorted((repr(key), _canonical(item)) for key, item in value.items())}
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        content = hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
        return {"array": [value.dtype.str, value.shape, content]}
    return _canonical(_contents(value))


def _contents(value: Any) -> Any:
    """Return what decides any other object, in simpler terms."""
    from scipy import sparse  # these take a second to import, and plain values need neither
    from sklearn.base import BaseEstimator

    if sparse.issparse(value):
        rows = value.tocsr()
        return {"sparse": [rows.shape, rows.data, rows.indices, rows.indptr]}
    if isinstance(value, BaseEstimator):
        return identity(value)
    if inspect.isclass(value):
        return [value.__qualname__, class_digest(value)]
    if inspect.isfunction(value):
        return [value.__qualname__, _definition_digest(value)]
    if is_dataclass(value):
        state = {field.name: getattr(value, field.name) for field in fields(value)}
        return [class_digest(type(value)), state]
    return [class_digest(type(value)), _pickle_digest(value)]


def derive_seed(*names: Any) -> int:
    return int(digest(*names)[:8], 16)


def identity(estimator: Any) -> list[Any]:
    """Return all that decides what an unfitted estimator computes."""
    params, offered = estimator.get_params(deep=False), capabilities_of(estimator)
    # These two change a result by less than its solver's tolerance.
    means = {"checkpoint": offered.checkpoint, "memory_gb": offered.memory_budget}
    deciding = {name: value for name, value in params.items() if not means.get(name)}
    return [type(estimator), _with_file_contents(deciding)]


def class_digest(kind: type) -> str:
    """Hash the code that a class runs, with that of its bases."""
    if _package_of(kind) == PACKAGE.name:  # whose module imports its bases
        return code_digest(kind.__module__)
    return digest([_definition_digest(base) for base in kind.__mro__])


def _definition_digest(definition: Any) -> str:
    """Hash the code of a class or function, by where it comes from."""
    module, package = definition.__module__, _package_of(definition)
    if package == PACKAGE.name or package in _VERSIONED_MODULES:
        return digest(module, code_digest(module))
    if "<" in definition.__qualname__ or module == "__main__" or module not in sys.modules:
        return _pickle_digest(definition)  # made in a notebook or a function: it pickles by value
    if (plugin := plugin_defining(module)) and plugin.files:
        uses_r2mkl = PACKAGE.name in plugin.libraries
        versions = library_versions(plugin.libraries)
        return digest(plugin.digests, versions, installation() if uses_r2mkl else None)
    file = vars(sys.modules[module]).get("__file__")
    return digest(module, library_versions([module]), file and _file_digest(Path(file)))


def _package_of(definition: Any) -> str:
    return str(definition.__module__).partition(".")[0]


def _pickle_digest(value: Any) -> str:
    return hashlib.sha256(cloudpickle.dumps(value)).hexdigest()


def _with_file_contents(value: Any) -> Any:
    """Put the digest of each stored matrix in the place of its file's name."""
    if isinstance(value, dict):
        return {key: _with_file_contents(item) for key, item in value.items()}
    return {"file": _file_digest(Path(value))} if names_a_matrix(value) else value


def _file_digest(path: Path) -> str:
    return _digest_in_state(path.absolute(), file_state(path))


@cache
def _digest_in_state(path: Path, state: str | None) -> str:
    """Every task's key has the file's contents, which are read again only when `state` changes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def names_a_matrix(value: object) -> bool:
    """Whether a parameter's value stands for the contents of a file, as a stored kernel's does."""
    return isinstance(value, str) and value.endswith(".npy")


@cache
def installation() -> str:
    """Name this copy of r2mkl so that only one with the same code has the same name."""
    return f"r2mkl {__version__} (code {package_digest()[:8]})"


@cache
def code_digest(module: str) -> str:
    """Hash the code that a module runs: our own, and the numerical libraries' versions."""
    return digest(source_digest(module), numerical_versions())


@cache
def numerical_versions() -> dict[str, str]:
    return {name: version(name) for name in _NUMERICAL_PACKAGES}
