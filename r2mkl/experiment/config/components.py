"""A data source, pipeline step or classifier as a config gives it, and the object made of that."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Self

from sklearn.base import BaseEstimator, clone

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.errors import InputError, suspecting, unknown
from r2mkl.core.registry import Registry
from r2mkl.datasets.registry import SOURCES
from r2mkl.experiment.config.estimator_types import REGRESSOR_OF, SKLEARN_PREFIX, class_named
from r2mkl.experiment.config.python_objects import CLASS_KEY, PythonObject
from r2mkl.experiment.config.values import cases, is_tuned, options
from r2mkl.experiment.config.yaml_text import Key
from r2mkl.features.registry import STEPS
from r2mkl.models.registry import CLASSIFIERS

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class ConfigError(InputError):
    """A fault at the path `key` of a config. Whoever knows the file adds the line."""

    def __init__(self, key: Key, problem: str) -> None:
        super().__init__(problem)
        self.key = key


@contextmanager
def blame(*key: Any) -> Iterator[None]:
    """Attribute any bad input in this scope to `key`."""
    try:
        yield
    except InputError as error:
        raise ConfigError(key, str(error)) from None


@dataclass(frozen=True)
class Component:
    """A class or function by its name `type`, what is `written` for it, and at which path `key`."""

    registry: Registry
    type: str
    written: dict[str, Any]
    key: Key

    @cached_property
    def params(self) -> dict[str, Any]:
        return {name: value for name, value in self.written.items() if name != CLASS_KEY}

    @cached_property
    def target(self) -> Callable[..., Any]:
        if isinstance(given := self.written.get(CLASS_KEY), PythonObject):
            return given.value
        with blame(*self.key):
            if self.registry is SOURCES:
                return SOURCES[self.type]
            return class_named(self.type, self.registry)

    @property
    def is_built_in(self) -> bool:
        """Whether it is r2mkl's own, so that its annotations say what it accepts."""
        return self.type in self.registry.entries

    @property
    def defaults(self) -> dict[str, Any]:
        """Each parameter's default, or `inspect.Parameter.empty` if it has none."""
        return _defaults(self.target)

    @property
    def keys(self) -> list[str]:
        """The arguments that a config can give. The runner itself tells a step its `layout`."""
        return [name for name in self.defaults if name != "layout"]

    @property
    def required_keys(self) -> list[str]:
        return _required(self.defaults)

    @property
    def view(self) -> str | None:
        """The branch of the pipeline that a step is in."""
        return str(self.key[3]) if self.registry is STEPS and len(self.key) > 3 else None

    def for_labels(self, are_numbers: bool) -> Self:
        """Return the regressor of a type that follows the labels, if those are numbers."""
        follows = are_numbers and self.type in REGRESSOR_OF
        return replace(self, type=REGRESSOR_OF[self.type]) if follows else self

    def without(self, name: str | None) -> Self:
        return replace(self, written={key: own for key, own in self.written.items() if key != name})

    def build(self, seed: int, device: str | None = None) -> Any:
        """Return the unfitted estimator. A tuned parameter has its default, or first value."""
        fixed = {
            name: options(next(iter(cases(value).values())))[0]
            for name, value in self.params.items()
            if name in self.required_keys or not is_tuned(value)
        }
        implied: dict[str, Any] = {"random_state": seed} if "random_state" in self.defaults else {}
        if capabilities_of(self.target).device:
            implied["device"] = device
        own = {name: self.argument(name, fixed[name], seed) for name in fixed if "__" not in name}
        with suspecting(f"{self.type} cannot be made", "check its keys"):
            estimator = self.target(**(implied | own))
        nested = {name: value for name, value in fixed.items() if name not in own}
        return self.changed(estimator, nested, seed) if nested else estimator

    def changed(self, estimator: Any, settings: Mapping[str, Any], seed: int) -> Any:
        """Return a copy with other values, also of its parts' parameters, as `estimator__C`."""
        nested = [name for name in settings if "__" in name]
        model = clone(estimator) if nested else copy(estimator)
        for name in sorted(settings, key=nested.__contains__):
            if name in nested and name not in model.get_params():
                raise InputError(unknown(f"{self.type} key", name, model.get_params()))
            model.set_params(**{name: self.argument(name, settings[name], seed)})
        return model

    def argument(self, name: str, written: Any, seed: int) -> Any:
        """Turn what a config has for the parameter `name` into what the class takes."""
        value = self._built(written, seed)
        # YAML has no tuples, and scikit-learn insists on them.
        wants_tuple = not self.is_built_in and isinstance(self.defaults.get(name), tuple)
        return tuple(value) if wants_tuple and isinstance(value, list) else value

    def _built(self, value: Any, seed: int) -> Any:
        if isinstance(value, PythonObject):
            is_estimator = isinstance(value.value, BaseEstimator)
            return _seeded(value.value, seed) if is_estimator else value.value
        if part := self.part(value):
            return part.build(seed)
        if isinstance(value, dict):
            return {key: self._built(item, seed) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(self._built(item, seed) for item in value)
        if isinstance(value, str) and value.startswith(SKLEARN_PREFIX) and not self.is_built_in:
            return _score_function(value)
        return value

    def part(self, value: Any) -> "Component | None":
        """Return a meta-estimator's part, if the value is one such as `{type: sklearn.SVC}`."""
        if self.is_built_in or not (isinstance(value, dict) and "type" in value):
            return None
        kind, written = str(value["type"]), {key: value[key] for key in value if key != "type"}
        return Component(STEPS if kind in STEPS.entries else CLASSIFIERS, kind, written, self.key)


@cache
def _defaults(target: Callable[..., Any]) -> dict[str, Any]:
    """A class that takes `**kwargs`, as XGBoost's do, lists its parameters only once it is made."""
    parameters = inspect.signature(target).parameters.values()
    named = {each.name: each.default for each in parameters if each.kind not in _VARIADIC}
    if inspect.isclass(target) and len(named) < len(parameters) and not _required(named):
        estimator: Any = target()
        return estimator.get_params(deep=False) | named
    return named


def _required(defaults: Mapping[str, Any]) -> list[str]:
    return [name for name, default in defaults.items() if default is inspect.Parameter.empty]


def _seeded(estimator: Any, seed: int) -> Any:
    """Return a copy in which every `random_state` that was left open is `seed`."""
    params = estimator.get_params()
    names = [name for name in params if name.rpartition("__")[2] == "random_state"]
    return clone(estimator).set_params(**{name: seed for name in names if params[name] is None})


def _score_function(name: str) -> Callable[..., Any]:
    """Return a function such as `sklearn.f_regression`, by which `SelectKBest` ranks columns."""
    from sklearn import feature_selection  # which is slow to import

    public = {
        SKLEARN_PREFIX + key: vars(feature_selection)[key] for key in feature_selection.__all__
    }
    functions = {key: value for key, value in public.items() if inspect.isfunction(value)}
    if name not in functions:
        problem = unknown("function", name, functions)
        raise InputError(f"{problem} An estimator is written {{type: {name}}}")
    return functions[name]
