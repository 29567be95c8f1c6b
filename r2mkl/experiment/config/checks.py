"""The checks that a config must pass. Each fault is raised with its key."""

import re
from typing import Any

from pydantic import ValidationError
from sklearn.utils import get_tags
from sklearn.utils._param_validation import validate_parameter_constraints

from r2mkl.core.errors import InputError, suspecting, unknown
from r2mkl.core.parameters import check_value, parameter_names, requirement
from r2mkl.experiment.config.claims import Claim
from r2mkl.experiment.config.column_selection import ColumnSelection
from r2mkl.experiment.config.components import Component, ConfigError, blame
from r2mkl.experiment.config.estimator_types import is_sklearns
from r2mkl.experiment.config.figures import FIGURES, figures_of
from r2mkl.experiment.config.python_objects import PythonObject
from r2mkl.experiment.config.schema import Config, Evaluation
from r2mkl.experiment.config.values import cases, expand, is_switched, is_tuned, options
from r2mkl.models.registry import CLASSIFIERS

_UNSUPERVISED = ("clusterer", "density_estimator", "outlier_detector")


def validate(data: Any) -> Config:
    """Check plain data, all but the sweep, and raise `ConfigError` at the first fault."""
    return checked(well_formed(data))


def well_formed(data: Any) -> Config:
    """Check only that each section has its form, which is enough to address its keys."""
    try:
        config = Config.model_validate(data)
    except ValidationError as error:
        raise _first_fault(error) from None
    if "source" not in config.dataset:
        raise ConfigError(("dataset",), "dataset needs the key 'source'")
    return config


def checked(config: Config) -> Config:
    """Check the names and values inside the sections, and that they go together."""
    for folds, size in (("folds", "test_size"), ("validation_folds", "validation_size")):
        if getattr(config.evaluation, folds) and getattr(config.evaluation, size):
            raise ConfigError(
                ("evaluation", folds), f"give either {folds} or {size}, and set the other to null"
            )
    if config.sweep and (config.comparison or config.evaluation.permutations):
        raise ConfigError(("sweep",), "a comparison or a permutation test cannot have a sweep")
    if config.sweep and (asked := figures_of("importances", config.figures)):
        raise ConfigError(("sweep",), f"the figure {asked[0]!r} cannot have a sweep")
    if config.evaluation.test_cohort and not config.comparison:
        raise ConfigError(("evaluation", "test_cohort"), "test_cohort needs `comparison: true`")
    _check_groups(config)
    for index, name in enumerate(config.figures):
        with blame("figures", index):
            if name not in FIGURES:
                raise InputError(unknown("figure", name, FIGURES))
    check_arguments(config.source)
    for step in config.steps:
        _check_step(step)
    for name in config.classifiers:
        _check_classifier(config.classifier(name))
        _check_input_keys(config, name)
    return _with_checked_claims(config)


def _check_input_keys(config: Config, classifier: str) -> None:
    for key, value in vars(config.column_selection(classifier)).items():
        with blame("classifiers", classifier, key):
            check_value(ColumnSelection, key, value)
    config.seen_by(classifier)


def _with_checked_claims(config: Config) -> Config:
    for index, claim in enumerate(config.claims):
        for key, problem in claim.faults_in(config.classifiers, config.sweep):
            raise ConfigError(("claims", index, *key), problem)
    claims = [claim.model_copy(update={"check_names": False}) for claim in config.claims]
    return config.model_copy(update={"claims": claims})


def _first_fault(error: ValidationError) -> ConfigError:
    # A misspelt key is also a missing one, and the misspelling is the better clue.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    key = fault["loc"]
    if fault["type"] == "extra_forbidden":
        section = Config if len(key) == 1 else Claim if key[0] == "claims" else Evaluation
        return ConfigError(key, unknown("key", key[-1], section.model_fields))
    if fault["type"] == "missing":
        return ConfigError(key, f"the key {key[-1]!r} is missing")
    if key[-1:] == ("[key]",) and isinstance(fault["input"], int):
        problem = f"{fault['input']} is no key; a comma ends a value, so write a number as 0.1"
        return ConfigError(key, problem)
    wanted = (
        "must be a mapping of keys to values"
        if fault["type"] == "model_type"
        else requirement([fault])
    )
    problem = f"{'.'.join(map(str, key))} {wanted}; got {fault['input']!r}"
    return ConfigError(key, problem + _range_hint(fault["input"]) + _class_hint(fault["input"]))


def _class_hint(value: Any) -> str:
    is_class = isinstance(value, PythonObject) and isinstance(value.value, type)
    return f". Give an instance, as in {value.value.__name__}()" if is_class else ""


def _check_groups(config: Config) -> None:
    source, groups = config.source, config.evaluation.groups
    if "groups" in source.params:
        raise ConfigError(("dataset", "groups"), "groups belongs under evaluation")
    if not isinstance(config.dataset.get("independent_rows", False), bool):
        raise ConfigError(("dataset", "independent_rows"), "independent_rows must be true or false")
    if groups is not None:
        names = parameter_names(source.target)
        with blame("evaluation", "groups"):
            if "groups" not in names:
                raise InputError(f"the source {source.type} has no groups")
            check_value(source.target, "groups", groups)


def _check_classifier(classifier: Component) -> None:
    """A type that follows the labels passes if it would for numbers. The planner checks again."""
    try:
        check_arguments(classifier)
    except ConfigError as error:
        try:
            check_arguments(classifier.for_labels(are_numbers=True))
        except ConfigError:
            raise error from None
    if not classifier.is_built_in:
        with blame(*classifier.key), suspecting(f"{classifier.type} is unusable", "check its keys"):
            if not _predicts_labels(classifier.build(seed=0)):
                raise InputError(f"{classifier.type} is no classifier or regressor")


def _predicts_labels(estimator: Any) -> bool:
    """Go by its tag, if it has one: a stack of estimators has `predict` only once it is fitted."""
    if (kind := get_tags(estimator).estimator_type) in ("classifier", "regressor"):
        return hasattr(type(estimator), "predict")
    return kind not in _UNSUPERVISED and hasattr(estimator, "predict")


def _check_step(step: Component) -> None:
    check_arguments(step)
    if not step.is_built_in:
        with blame(*step.key):
            estimator = step.build(seed=0)
            if not (hasattr(estimator, "transform") and hasattr(estimator, "fit_transform")):
                raise InputError(f"{step.type} is no transformer of new rows, so it is no step")


def check_arguments(component: Component) -> None:
    """Check the name and value of each of a component's keys, and that none is lacking."""
    keys, may_vary = component.keys, component.registry is CLASSIFIERS
    for name, value in component.params.items():
        with blame(*component.key, name):
            # A key such as `estimator__C` is checked when the estimator is built.
            if name not in keys and (component.is_built_in or "__" not in str(name)):
                raise InputError(unknown(f"{component.type} key", name, keys))
            if is_tuned(value) and not may_vary:
                raise InputError(f"only a classifier's values can be tuned; sweep {name} instead")
            if is_switched(value) and not may_vary:
                raise InputError("only a classifier's values can depend on another key")
            for case in cases(value).values():
                for option in options(case):
                    _check_option(component, name, option)
    for name in component.required_keys:
        if name not in component.params:
            raise ConfigError(component.key, f"{component.type} needs the key {name!r}")


def _check_option(component: Component, name: str, value: Any) -> None:
    try:
        _check_value(component, name, value)
    except InputError as error:
        hint = _range_hint(value) or _several_hint(component, name, value)
        raise InputError(f"{error}{hint}") from None


def _check_value(component: Component, name: str, written: Any) -> None:
    """Go by r2mkl's annotations or scikit-learn's constraints. Other classes check in `fit`."""
    if part := component.part(written):
        check_arguments(part)
    value, target = component.argument(name, written, seed=0), component.target
    if component.is_built_in:
        check_value(target, name, value)
    elif is_sklearns(target) and name in component.keys:
        constraints = getattr(target, "_parameter_constraints", {})
        try:
            validate_parameter_constraints(constraints, {name: value}, target.__name__)
        except ValueError as error:
            raise InputError(str(error).removesuffix(".")) from None


def _range_hint(value: Any) -> str:
    ends = isinstance(value, str) and re.fullmatch(r"(\d+) ?(?:[-:\u2013]|\.{3}|to) ?(\d+)", value)
    return f". A range is written {ends[1]}..{ends[2]}" if ends else ""


def _several_hint(component: Component, name: str, value: Any) -> str:
    """Say where several values go, if each of them would do alone."""
    try:
        for each in expand(value):
            _check_value(component, name, each)
    except InputError:
        return ""
    swept = f"`sweep: {{{name}: {value}}}` gives each a row"
    tuned = f"`{name}: {{tune: {value}}}` lets validation choose, and "
    return f". For several values, {tuned if component.registry is CLASSIFIERS else ''}{swept}"
