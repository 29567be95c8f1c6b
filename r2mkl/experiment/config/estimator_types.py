"""The classes that a config can name: r2mkl's own, scikit-learn's, and those of allowed plugins."""

import inspect
from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils import all_estimators

from r2mkl.core.errors import InputError, suspecting, unknown
from r2mkl.core.plugins import how_to_allow, plugin_defining
from r2mkl.core.registry import Registry
from r2mkl.features.registry import STEPS
from r2mkl.models.registry import CLASSIFIERS

SKLEARN_PREFIX = "sklearn."
_SHORT_NAMES = {
    "gradient_boosting": "sklearn.ensemble:HistGradientBoostingClassifier",
    "gradient_boosting_regressor": "sklearn.ensemble:HistGradientBoostingRegressor",
    "random_forest": "sklearn.ensemble:RandomForestClassifier",
    "random_forest_regressor": "sklearn.ensemble:RandomForestRegressor",
}
# These types follow the labels: where those are numbers, each stands for its regressor.
REGRESSOR_OF = {
    name: f"{name}_regressor"
    for name in ("auto_mkl", "elastic_net", "gradient_boosting", "random_forest")
}


def class_named(name: str, registry: Registry) -> Callable[..., Any]:
    """Return what a registry lists under `name`, or for a dotted name an estimator's class."""
    if name.startswith(SKLEARN_PREFIX):
        return _sklearn_class(name)
    if "." in name:
        return _plugin_class(name)
    if name[:1].isupper() and name in _sklearn_classes():
        raise InputError(
            f"unknown {registry.kind} {name!r}; did you mean {SKLEARN_PREFIX + name!r}?"
        )
    short_names = _SHORT_NAMES if registry is CLASSIFIERS else {}
    return Registry(registry.kind, registry.entries | short_names)[name]


def type_name(kind: type) -> str:
    """Return the name by which a config file would ask for a class."""
    location = f"{kind.__module__}:{kind.__qualname__}"
    for registry in (STEPS, CLASSIFIERS):
        for name, listed in registry.entries.items():
            if listed == location:
                return name
    prefix = SKLEARN_PREFIX if is_sklearns(kind) else f"{kind.__module__}."
    return prefix + kind.__name__


def is_built_in(kind: type) -> bool:
    """Whether a registry lists this very class."""
    return "." not in type_name(kind)


def is_sklearns(kind: Callable[..., Any]) -> bool:
    return kind.__module__.startswith(SKLEARN_PREFIX)


@cache
def _sklearn_classes() -> dict[str, type]:
    return dict(all_estimators())


def _sklearn_class(name: str) -> type:
    """The module may stand in the name, as in `sklearn.svm.SVC`, and makes no difference."""
    classes, own_name = _sklearn_classes(), name.rpartition(".")[2]
    if own_name not in classes:
        names = [SKLEARN_PREFIX + each for each in classes]
        raise InputError(unknown("class", SKLEARN_PREFIX + own_name, names))
    return classes[own_name]


def _plugin_class(name: str) -> type:
    module, _, own_name = name.rpartition(".")
    if plugin_defining(module) is None:
        is_known = own_name in _sklearn_classes()
        hint = f". For scikit-learn's, write {SKLEARN_PREFIX}{own_name}" if is_known else ""
        raise InputError(f"{name} is code from outside r2mkl; {how_to_allow(module)}{hint}")
    with suspecting(f"the plugin has no module {module}", "mend the name"):
        members = vars(resolve_name(module))
    classes = {key: each for key, each in members.items() if _is_estimator_class(each)}
    if own_name in classes:
        return classes[own_name]
    if own_name in members:
        raise InputError(
            f"{name} is no scikit-learn estimator; make it a class with `fit` that inherits "
            "BaseEstimator, after ClassifierMixin, RegressorMixin or TransformerMixin"
        )
    raise InputError(unknown("class", name, [f"{module}.{key}" for key in classes]))


def _is_estimator_class(value: object) -> bool:
    return inspect.isclass(value) and issubclass(value, BaseEstimator) and hasattr(value, "fit")
