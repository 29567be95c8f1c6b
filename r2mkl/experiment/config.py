"""What a config says, and the checks that it must pass."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.params import Count, Fraction, Positive, check_value, parameter_names, requirement
from r2mkl.core.registry import Registry
from r2mkl.datasets.sources import SOURCES
from r2mkl.experiment.claims import Claim
from r2mkl.experiment.components import CLASSIFIERS, FIGURES, STEPS
from r2mkl.experiment.metrics import MetricName
from r2mkl.experiment.reach import Reach
from r2mkl.experiment.values import cases, is_switched, is_tuned, options
from r2mkl.experiment.yaml_text import Key

CLASSIFIER_KEYS = ("type", "after", *parameter_names(Reach))  # those that are not its parameters
BRANCHING = "views"  # the step whose keys are the names of views, each with steps of its own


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
    """A registered class or function, its arguments, and the path at which a config gives those."""

    registry: Registry
    type: str
    params: dict[str, Any]
    key: Key

    @property
    def target(self) -> Callable[..., Any]:
        with blame(*self.key):
            return self.registry[self.type]

    @property
    def keys(self) -> list[str]:
        """The arguments that a config can give. The runner itself tells a step its `layout`."""
        return [name for name in parameter_names(self.target) if name != "layout"]

    @property
    def view(self) -> str | None:
        """The branch of the pipeline that a step is in."""
        return str(self.key[3]) if self.registry is STEPS and len(self.key) > 3 else None


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Evaluation(_Section):
    repeats: Count = 1
    seed: int = 0
    test_size: Fraction | None = None
    folds: Annotated[int, Field(ge=2)] | None = None
    groups: str | None = None
    sample: Count | None = None
    train_per_class: Count | None = None
    validation_folds: Annotated[int, Field(ge=2)] | None = None
    validation_size: Fraction | None = None
    tune_each_point: bool = True
    metrics: Annotated[list[MetricName], Field(min_length=1)] | None = None
    permutations: Count | None = None


class Config(_Section):
    version: Literal[1] = 1
    name: Annotated[str, Field(pattern=r"^\w[\w .+-]*$")]
    description: str = ""
    dataset: dict[str, Any]
    pipeline: list[Annotated[dict[str, dict[str, Any]], Field(min_length=1, max_length=1)]] = []
    classifiers: Annotated[dict[str, dict[str, Any]], Field(min_length=1)]
    evaluation: Evaluation = Evaluation()
    memory_gb: Positive | None = None
    device: str | None = None
    shard: bool | None = None
    sweep: dict[str, Any] = {}
    figures: list[str] = []
    claims: list[Claim] = []
    comparison: bool | None = None

    @field_validator("dataset", mode="before")
    @classmethod
    def _source_by_name(cls, dataset: Any) -> Any:
        return {"source": dataset} if isinstance(dataset, str) else dataset

    @field_validator("pipeline", mode="before")
    @classmethod
    def _steps_by_name(cls, steps: Any) -> Any:
        return _listed_steps(steps)

    @field_validator("classifiers", mode="before")
    @classmethod
    def _classifiers_by_name(cls, classifiers: Any) -> Any:
        return _with_params(classifiers)

    @property
    def source(self) -> Component:
        params = {
            key: value for key, value in self.dataset.items() if key not in ("source", "name")
        }
        return Component(SOURCES, str(self.dataset["source"]), params, ("dataset",))

    @property
    def steps(self) -> list[Component]:
        """All steps in their written order, those inside the branches too."""
        return list(_components(self.pipeline, ("pipeline",)))

    @property
    def branching(self) -> tuple[int, list[str]] | None:
        """Where in the pipeline it branches, and into which views."""
        found = [(at, list(s[BRANCHING])) for at, s in enumerate(self.pipeline) if BRANCHING in s]
        return found[0] if found else None

    def reach(self, classifier: str) -> Reach:
        written = self.classifiers[classifier]
        return Reach(**{key: written[key] for key in parameter_names(Reach) if key in written})

    def classifier(self, name: str) -> Component:
        written = self.classifiers[name]
        params = {key: value for key, value in written.items() if key not in CLASSIFIER_KEYS}
        return Component(CLASSIFIERS, str(written.get("type", name)), params, ("classifiers", name))

    def seen_by(self, classifier: str) -> "Config":
        """Leave out the steps and branches whose output a classifier does not get."""
        steps = self.pipeline[: self.n_steps_for(classifier)]
        config = self.model_copy(update={"pipeline": steps})
        if config.branching is None:
            return config
        at, views = config.branching
        with blame("classifiers", classifier):
            if not (kept := self.reach(classifier).among(views)):
                return config
        steps[at] = {
            BRANCHING: {view: steps[at][BRANCHING][view] for view in views if view in kept}
        }
        written = self.classifiers[classifier] | {"views": kept, "without": []}
        return config.model_copy(update={"classifiers": self.classifiers | {classifier: written}})

    def n_steps_for(self, classifier: str) -> int:
        """Count the steps whose output a classifier gets: all, or those up to its `after`."""
        last, types = (
            self.classifiers[classifier].get("after"),
            [next(iter(s)) for s in self.pipeline],
        )
        if last is not None and last not in types:
            problem = unknown("step of this pipeline", last, types)
            raise ConfigError(("classifiers", classifier, "after"), problem)
        return len(types) if last is None else types.index(last) + 1


def _components(steps: Any, key: Key) -> Iterator[Component]:
    if not isinstance(steps, list):
        raise ConfigError(key, f"the view {key[-1]!r} must be a list of steps; got {steps!r}")
    for index, step in enumerate(steps):
        if not (isinstance(step, dict) and [type(params) for params in step.values()] == [dict]):
            raise ConfigError((*key, index), f"a step is a name with its keys; got {step!r}")
        ((kind, params),) = step.items()
        if kind != BRANCHING:
            yield Component(STEPS, kind, params, (*key, index, kind))
        elif len(key) > 1 or any(BRANCHING in earlier for earlier in steps[:index]):
            raise ConfigError((*key, index, kind), "a pipeline can branch into views only once")
        elif not params:
            raise ConfigError((*key, index, kind), "views needs a name and steps for each view")
        else:
            for view, own in params.items():
                yield from _components(own, (*key, index, kind, view))


def _listed_steps(steps: Any) -> Any:
    """Spell out each step, also in the branches, where one step or none needs no list."""
    if not isinstance(steps, list):
        return steps
    listed = list(map(_with_params, steps))
    for step in listed:
        if isinstance(step, dict) and isinstance(branches := step.get(BRANCHING), dict):
            step[BRANCHING] = {
                view: _listed_steps([own] if isinstance(own, str | dict) else own or [])
                for view, own in branches.items()
            }
    return listed


def _with_params(named: Any) -> Any:
    """Read `name` and `name:` as `name: {}`."""
    if isinstance(named, dict):
        return {name: {} if params is None else params for name, params in named.items()}
    return {named: {}} if isinstance(named, str) else named


def validate(data: Any) -> Config:
    """Check plain data, all but the sweep, and raise `ConfigError` at the first fault."""
    try:
        config = Config.model_validate(data)
    except ValidationError as error:
        raise _first_fault(error) from None
    if "source" not in config.dataset:
        raise ConfigError(("dataset",), "dataset needs the key 'source'")
    for folds, size in (("folds", "test_size"), ("validation_folds", "validation_size")):
        if getattr(config.evaluation, folds) and getattr(config.evaluation, size):
            raise ConfigError(
                ("evaluation", folds), f"give either {folds} or {size}, and set the other to null"
            )
    if config.sweep and (config.comparison or config.evaluation.permutations):
        raise ConfigError(("sweep",), "a comparison or a permutation test cannot have a sweep")
    _check_groups(config)
    for index, name in enumerate(config.figures):
        with blame("figures", index):
            if name not in FIGURES.entries:
                raise InputError(unknown("figure", name, FIGURES.entries))
    for component in (config.source, *config.steps, *map(config.classifier, config.classifiers)):
        _check_arguments(component)
    for name in config.classifiers:
        _check_input_keys(config, name)
    return _with_checked_claims(config)


def _check_input_keys(config: Config, classifier: str) -> None:
    for key, value in vars(config.reach(classifier)).items():
        with blame("classifiers", classifier, key):
            check_value(Reach, key, value)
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
    wanted = (
        "must be a mapping of keys to values"
        if fault["type"] == "model_type"
        else requirement([fault])
    )
    return ConfigError(key, f"{'.'.join(map(str, key))} {wanted}; got {fault['input']!r}")


def _check_groups(config: Config) -> None:
    source, groups = config.source, config.evaluation.groups
    if "groups" in source.params:
        raise ConfigError(("dataset", "groups"), "groups belongs under evaluation")
    if groups is not None:
        names = parameter_names(source.target)
        with blame("evaluation", "groups"):
            if "groups" not in names:
                raise InputError(f"the source {source.type} has no groups")
            check_value(source.target, "groups", groups)


def _check_arguments(component: Component) -> None:
    target = component.target
    for name, value in component.params.items():
        with blame(*component.key, name):
            if name not in (names := component.keys):
                raise InputError(unknown(f"{component.type} key", name, names))
            if is_tuned(value) and component.registry is not CLASSIFIERS:
                raise InputError(f"only a classifier's values can be tuned; sweep {name} instead")
            if is_switched(value) and component.registry is not CLASSIFIERS:
                raise InputError("only a classifier's values can depend on another key")
            for case in cases(value).values():
                for option in options(case):
                    check_value(target, name, option)
    for name, parameter in inspect.signature(target).parameters.items():
        if parameter.default is parameter.empty and name not in component.params:
            raise ConfigError(component.key, f"{component.type} needs the key {name!r}")
