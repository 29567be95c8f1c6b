"""Configs made in Python, which may hold estimators and other objects where a file has text."""

import inspect
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from r2mkl.experiment.config.estimator_types import is_built_in, is_sklearns, type_name

CLASS_KEY = "class"  # holds the class of a step or classifier whose type no file could name
_PLAIN = (type(None), bool, int, float, str)


class PythonObject:
    """A value that no file can hold. A config passes it on untouched, and stores it as text."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __repr__(self) -> str:
        if inspect.isroutine(self.value):  # whose own text has its address
            return f"{self.value.__module__}.{self.value.__qualname__}"
        return " ".join(repr(self.value).split())


def written_out(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return a config in which each estimator object is a type with its keys, as in a file."""
    written = dict(config)
    if isinstance(classifiers := config.get("classifiers"), Mapping):
        written["classifiers"] = {name: _classifier(own) for name, own in classifiers.items()}
    if isinstance(steps := config.get("pipeline"), list | tuple):
        written["pipeline"] = _steps(steps)
    for name in ("dataset", "sweep"):
        if isinstance(section := config.get(name), Mapping):
            written[name] = _wrapped(dict(section))
    return written


def as_text(value: Any) -> Any:
    """Replace every `PythonObject` within a value by its text."""
    if isinstance(value, dict):
        return {key: as_text(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(as_text, value))
    return repr(value) if isinstance(value, PythonObject) else value


def _classifier(given: Any) -> Any:
    """An estimator stands for the whole row, or under `type` with further keys beside it."""
    row = {"type": given} if isinstance(given, BaseEstimator) else given
    if isinstance(row, Mapping) and isinstance(estimator := row.get("type"), BaseEstimator):
        row = {"type": None, **_keys_of(estimator), **row} | {"type": type_name(type(estimator))}
    return _wrapped(row)


def _steps(given: Any) -> Any:
    """Write out the estimators in a list of steps, and in the branches of a `views` step."""
    if isinstance(given, BaseEstimator):
        return {type_name(type(given)): _wrapped(_keys_of(given))}
    if isinstance(given, list | tuple):
        return [_steps(step) for step in given]
    if isinstance(given, dict) and isinstance(views := given.get("views"), dict):
        return given | {"views": {view: _steps(own) for view, own in views.items()}}
    return _wrapped(given)


def _keys_of(estimator: Any) -> dict[str, Any]:
    """Return the parameters that differ from their defaults, and the class if no name finds it."""
    kind, keys = type(estimator), {}
    signature = inspect.signature(kind).parameters
    for name, value in estimator.get_params(deep=False).items():
        default = signature[name].default if name in signature else inspect.Parameter.empty
        is_equal = type(value) in _PLAIN and type(value) is type(default) and value == default
        if not (value is default or is_equal):
            keys[name] = value
    is_named = is_built_in(kind) or is_sklearns(kind)
    return keys if is_named else keys | {CLASS_KEY: kind}


def _wrapped(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, dict):
        listed = {"tune": list(value["tune"])} if _is_numpy_grid(value) else {}
        return {key: _wrapped(item) for key, item in (value | listed).items()}
    if type(value) in (list, tuple):
        return type(value)(map(_wrapped, value))
    return value if isinstance(value, (*_PLAIN, PythonObject)) else PythonObject(value)


def _is_numpy_grid(value: dict[Any, Any]) -> bool:
    return isinstance(value.get("tune"), np.ndarray | range)
