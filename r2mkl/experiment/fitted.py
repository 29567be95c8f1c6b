"""A fitted pipeline as arrays and JSON, so that a cache entry can hold it without a pickle."""

import json
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from r2mkl.core.types import Array
from r2mkl.experiment.cache import Entry

_STEPS = "steps"
_PACKAGE = "r2mkl.features."


def stored_steps(steps: Sequence[Any]) -> dict[str, Array]:
    arrays: dict[str, Array] = {}

    def describe(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name := f"{_STEPS}.{len(arrays)}"] = value
            return {"array": name}
        if isinstance(value, dict):
            return {"mapping": {name: describe(item) for name, item in value.items()}}
        if isinstance(value, BaseEstimator):
            # Fitting has used the generator up, and transforming needs none.
            state = {name: item for name, item in vars(value).items() if name != "random_state"}
            return {
                "module": type(value).__module__,
                "class": type(value).__name__,
                "state": describe(state),
            }
        if isinstance(value, list | tuple):
            return [describe(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value

    description = json.dumps(describe(steps))
    return arrays | {_STEPS: np.array(description)}


def fitted_steps(entry: Entry) -> list[Any]:
    def rebuild(value: Any) -> Any:
        if isinstance(value, list):
            return [rebuild(item) for item in value]
        if not isinstance(value, dict):
            return value
        if "array" in value:
            return entry[value["array"]]
        if "mapping" in value:
            return {name: rebuild(item) for name, item in value["mapping"].items()}
        step = _blank_step(value["module"], value["class"])
        vars(step).update(rebuild(value["state"]))
        return step

    return rebuild(json.loads(entry[_STEPS].item()))


def _blank_step(module: str, name: str) -> Any:
    kind = getattr(import_module(module), name, None) if module.startswith(_PACKAGE) else None
    if not (isinstance(kind, type) and issubclass(kind, BaseEstimator)):
        raise ValueError(f"{module}.{name} is not a pipeline step")
    return kind()
