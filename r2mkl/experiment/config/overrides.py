"""Dotted keys, with which `--set` and sweeps address a config, and the points of a sweep."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial, reduce
from itertools import product
from math import prod
from typing import Any, TypeVar

from r2mkl.core import limits
from r2mkl.core.errors import InputError, unknown
from r2mkl.core.text import some
from r2mkl.experiment.config.checks import checked, well_formed
from r2mkl.experiment.config.components import ConfigError, blame
from r2mkl.experiment.config.coordinates import axis_columns
from r2mkl.experiment.config.schema import CLASSIFIER_KEYS, DATASET_KEYS, Config, Evaluation
from r2mkl.experiment.config.values import expand, is_switched, switch
from r2mkl.experiment.config.yaml_text import Key
from r2mkl.features.registry import STEPS
from r2mkl.models.registry import CLASSIFIERS

Change = TypeVar("Change")

_SWEPT_SECTIONS = ("dataset", "pipeline", "classifiers", "evaluation")


def resolve(config: Config, dotted: str) -> list[Key]:
    """Return the paths that a dotted key stands for.

    Leading parts may be left out: `r2svm.C` is `classifiers.r2svm.C`, and `C` is that parameter in
    every classifier that has it, or else in the one other place that does.
    """
    if dotted in Config.model_fields:
        return [(dotted,)]
    if dotted.startswith("sweep."):
        return [("sweep", dotted.removeprefix("sweep."))]
    spellings = _spellings(config)
    if dotted not in spellings:
        raise InputError(
            _belongs_elsewhere(dotted) or unknown("key", dotted, [*spellings, *Config.model_fields])
        )
    paths = spellings[dotted]
    in_classifiers = [path for path in paths if path[0] == "classifiers"]
    if not in_classifiers and len(paths) > 1:
        raise InputError(f"{dotted} could be {' or '.join(map(_joined, paths))}")
    return in_classifiers or paths


def _belongs_elsewhere(key: str) -> str | None:
    """Name the steps or classifiers that have a key which this config lacks."""
    for kind, registry in (("step", STEPS), ("classifier", CLASSIFIERS)):
        signatures = {name: inspect.signature(registry[name]) for name in registry.entries}
        if owners := [name for name, own in signatures.items() if key in own.parameters]:
            return (
                f"unknown key {key!r}: no {kind} of this config has it; add one that does "
                f"({some(owners)})"
            )
    return None


def _spellings(config: Config) -> dict[str, list[Key]]:
    paths: list[Key] = [("evaluation", name) for name in Evaluation.model_fields]
    paths += [("dataset", key) for key in DATASET_KEYS]
    classifiers = [config.classifier(name) for name in config.classifiers]
    paths += [each.key for each in classifiers]
    paths += [(*each.key, key) for each in classifiers for key in CLASSIFIER_KEYS]
    for component in (config.source, *config.steps, *classifiers):
        names = dict.fromkeys([*component.keys, *component.params])  # such as estimator__C
        paths += [(*component.key, name) for name in names if name not in Evaluation.model_fields]
    spellings: dict[str, list[Key]] = {}
    for path in paths:
        words = [word for part in path if isinstance(part, str) for word in part.split(".")]
        for spelling in {_joined(path), *(".".join(words[skip:]) for skip in range(len(words)))}:
            spellings.setdefault(spelling, []).append(path)
    return spellings


def _joined(path: Key) -> str:
    return ".".join(map(str, path))


def assign(config: Config, dotted: str, value: Any) -> Config:
    """Return a config that is well formed. Whether its values go together is not yet checked."""
    data = config.model_dump()
    for *parents, last in resolve(config, dotted):
        reduce(lambda node, part: node[part], parents, data)[last] = value
    return well_formed(data)


def together(
    apply: Callable[[Sequence[Change]], Config],
    changes: Sequence[Change],
    blaming: Callable[[Change], AbstractContextManager[None]],
) -> Config:
    """Return `apply(changes)`, or blame its fault on the change after which that first appears.

    So one change may need a later one, as `folds=3` needs `test_size=null`.
    """

    def fault_after(count: int) -> str | None:
        try:
            apply(changes[:count])
        except InputError as error:
            return str(error)
        return None

    try:
        return apply(changes)
    except InputError as error:
        culprit = next(each for n, each in enumerate(changes, 1) if fault_after(n) == str(error))
        with blaming(culprit):
            raise


def sweep_points(config: Config) -> Iterator[tuple[dict[str, Any], Config]]:
    """Yield every combination of swept values, and the config that has them."""
    axes = {}
    for dotted, written in config.sweep.items():
        with blame("sweep", dotted):
            if resolve(config, dotted)[0][0] not in _SWEPT_SECTIONS:
                raise InputError(f"{dotted} cannot be swept")
            axes[dotted] = expand(written)
    if prod(map(len, axes.values())) > limits.SWEEP_POINTS:
        raise ConfigError(("sweep",), f"the sweep has more than {limits.SWEEP_POINTS:,} points")
    # Whole sections first, so that they do not overwrite a value swept inside them.
    in_order = sorted(axes, key=lambda dotted: dotted not in Config.model_fields)
    for values in product(*axes.values()):
        point = dict(zip(axes, values, strict=True))
        at_point = together(partial(_at, config, point), in_order, partial(blame, "sweep"))
        yield point, _switched(at_point)


def _at(config: Config, point: dict[str, Any], axes: Sequence[str]) -> Config:
    for dotted in axes:
        config = assign(config, dotted, point[dotted])
    return checked(config) if axes else config


def _switched(config: Config) -> Config:
    """Replace every `{by: KEY, ...}` with its case for the value that KEY has."""
    classifiers = {name: dict(params) for name, params in config.classifiers.items()}
    for name, params in classifiers.items():
        for key, value in params.items():
            if is_switched(value):
                with blame("classifiers", name, key):
                    params[key] = switch(value, _setting(config, str(value["by"])))
    return config.model_copy(update={"classifiers": classifiers})


def _setting(config: Config, dotted: str) -> Any:
    """Return a value that describes the data, as written or by default."""
    *parents, name = resolve(config, dotted)[0]
    if parents == ["evaluation"]:
        return getattr(config.evaluation, name)
    for component in (config.source, *config.steps):
        if component.key == tuple(parents):
            written = config.dataset if parents == ["dataset"] else component.params
            return written.get(name, component.defaults.get(name))
    raise InputError(f"`by` takes a key of the dataset, pipeline or evaluation; got {dotted!r}")


def affects(config: Config, dotted: str, classifier: str, at_point: Config | None = None) -> bool:
    """Whether a swept key matters to a classifier, anywhere or at one point of the sweep."""
    n_steps, written = (at_point or config).n_steps_for(classifier), config.classifiers
    switches = [value["by"] for value in written.get(classifier, {}).values() if is_switched(value)]
    followed = [path for key in switches for path in resolve(at_point or config, str(key))]

    def concerns(path: Key) -> bool:
        match path:
            case ("classifiers", name, *_):
                return name == classifier
            case ("pipeline", _, "views", view, *_) if _is_left_out(view, config, classifier):
                return False
            case ("pipeline", index, *_):
                return index < n_steps or path in followed
        return True

    return any(map(concerns, resolve(config, dotted)))


def _is_left_out(view: str, config: Config, classifier: str) -> bool:
    if classifier not in config.classifiers:
        return False
    selection = config.column_selection(classifier)
    return view in selection.without or view not in (selection.views or [view])


def column_names(config: Config) -> dict[str, str]:
    return axis_columns(config.sweep)
