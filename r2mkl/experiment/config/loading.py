"""Read a config by path or name, and apply the command line's changes to it."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.errors import InputError, unknown, within
from r2mkl.experiment.config import yaml_text
from r2mkl.experiment.config.checks import checked, validate
from r2mkl.experiment.config.components import ConfigError, blame
from r2mkl.experiment.config.figures import figures_of
from r2mkl.experiment.config.files import find_config, read_config
from r2mkl.experiment.config.overrides import affects, assign, resolve, sweep_points, together
from r2mkl.experiment.config.paths import anchored
from r2mkl.experiment.config.python_objects import written_out
from r2mkl.experiment.config.schema import Config

_Change: TypeAlias = tuple[str, Callable[[Config, str, str], Config]]  # a text, and its meaning


def load_config(path_or_name: str | Path) -> Config:
    """Return a checked config whose file paths are absolute."""
    return _load(find_config(str(path_or_name), Path()), heirs=())


def as_config(given: object) -> Config:
    """As `load_config`, but also for a config itself, or a mapping of what its file would hold.

    A mapping may have estimator objects as its classifiers and steps.
    """
    if isinstance(given, Config):
        return given
    if isinstance(given, Mapping):
        return _built(written_out(given), Path.cwd() / "config", heirs=())
    if isinstance(given, str | os.PathLike):
        return load_config(os.fspath(given))
    raise InputError(
        f"config must be a file, a name or a dict; got a {type(given).__name__}. For rows in "
        "memory, call an estimator's `fit`; or save them, and name that file under `dataset`"
    )


def _load(path: Path, heirs: tuple[Path, ...]) -> Config:
    data, lines = read_config(path)
    try:
        return _built(data, path, heirs)
    except ConfigError as error:
        key = error.key
        while key not in lines:
            key = key[:-1]
        raise InputError(f"{path}, line {lines[key]}: {error}") from None


def _built(data: dict[str, Any], path: Path, heirs: tuple[Path, ...]) -> Config:
    inherited = _inherited(data.pop("extends", None), path, heirs)
    if "dataset" in data and "sweep" in inherited:  # or the axis would replace the new one
        inherited["sweep"].pop("dataset", None)
    return _finished(validate(inherited | {"name": path.stem} | data), path.parent)


def _inherited(parent: object, path: Path, heirs: tuple[Path, ...]) -> dict[str, Any]:
    if parent is None:
        return {}
    with blame("extends"):
        if path.resolve() in heirs:
            raise InputError("a config cannot extend itself")
        config = _load(find_config(str(parent), path.parent), (*heirs, path.resolve()))
        return config.model_dump(exclude={"description"})


def with_changes(
    config: Config,
    settings: Sequence[str] = (),
    axes: Sequence[str] = (),
    only: Sequence[str] = (),
) -> Config:
    """Apply `KEY=VALUE` settings, then `KEY=VALUES` sweep axes, then keep `only` some classifiers.

    A setting or an axis replaces the config's axis over the same key.
    """
    changes = [(setting, _with_setting) for setting in settings]
    changes += [(axis, _with_axis) for axis in axes]
    if changes:
        config = together(partial(_changed, config), changes, lambda change: within(change[0]))
    return _with_only(config, only) if only else config


def _changed(config: Config, changes: Sequence[_Change]) -> Config:
    for change, apply in changes:
        dotted, equals, text = change.partition("=")
        if not equals:
            raise InputError("expected KEY=VALUE")
        config = apply(config, dotted.strip(), text)
    return _finished(checked(config), Path.cwd())


def _with_setting(config: Config, dotted: str, text: str) -> Config:
    return assign(_without_axis(config, dotted), dotted, yaml_text.parse(text, "the value")[0])


def _with_axis(config: Config, dotted: str, text: str) -> Config:
    values = yaml_text.parse(f"[{text}]", "the values")[0]
    written = values[0] if len(values) == 1 and isinstance(values[0], str | list) else values
    return assign(_without_axis(config, dotted), f"sweep.{dotted}", written)


def _without_axis(config: Config, dotted: str) -> Config:
    changed, kept = set(resolve(config, dotted)), {}
    for axis, values in config.sweep.items():
        swept = set(resolve(config, axis))
        if not swept & changed:
            kept[axis] = values
        elif not swept <= changed:
            raise InputError(f"the sweep over {axis} would override this; change {axis} itself")
    return config.model_copy(update={"sweep": kept})


def _with_only(config: Config, names: Sequence[str]) -> Config:
    for name in names:
        if name not in config.classifiers:
            raise InputError(f"--only: {unknown('classifier', name, config.classifiers)}")
    classifiers = {name: params for name, params in config.classifiers.items() if name in names}
    sweep = {
        axis: values
        for axis, values in config.sweep.items()
        if any(affects(config, axis, name) for name in classifiers)
    }
    offered = [capabilities_of(config.classifier(name).target) for name in names]
    moot = [] if any(each.weights for each in offered) else figures_of("weights", config.figures)
    if not any(each.importances for each in offered):
        moot += figures_of("importances", config.figures)
    figures = [name for name in config.figures if name not in moot]
    kept = {"classifiers": classifiers, "sweep": sweep, "figures": figures}
    return config.model_copy(update=kept)


def _finished(config: Config, base: Path) -> Config:
    """Anchor relative file paths at `base`, and check every point of the sweep."""
    sections = config.model_dump(include={"dataset", "classifiers", "sweep"})
    config = config.model_copy(update=anchored(sections, base))
    for _ in sweep_points(config):
        pass
    return config
