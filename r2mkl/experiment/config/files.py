"""Find and read a config's file, which takes none of the estimators that checking it does."""

import os
from pathlib import Path
from typing import Any

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.folders import shipped_configs
from r2mkl.experiment.config import yaml_text
from r2mkl.experiment.config.paths import CONFIG

_SUFFIXES = (".yaml", ".yml")


def find_config(path_or_name: str, base: Path) -> Path:
    """Return the file of that path below `base`, or else the shipped config of that name."""
    path, configs = base / path_or_name, shipped_configs()
    if os.path.isfile(path):  # noqa: PTH113 (pathlib's fails on a name that is too long)
        return path
    if path_or_name in configs:
        return configs[path_or_name]
    alike = [*(f"{path}{suffix}" for suffix in _SUFFIXES), str(path / CONFIG)]
    if meant := next(filter(os.path.isfile, alike), None):
        raise InputError(f"there is no file {path}; did you mean {meant}?")
    if os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"{path} is a folder, and not a config. {_if_data(path)}")
    nearest = unknown("config", path.stem or path_or_name, configs)
    raise InputError(f"there is no file {path}, and it is an {nearest}")


def read_config(path: Path) -> tuple[dict[str, Any], dict[yaml_text.Key, int]]:
    """Return what the file says, unchecked, and the line of each key."""
    try:
        data, lines = yaml_text.read(path)
        if not isinstance(data, dict):
            raise InputError(f"{path} is not a config: it needs the keys dataset and classifiers")
    except InputError as error:
        if path.suffix.lower() in _SUFFIXES:
            raise
        raise InputError(f"{error}. {_if_data(path)}") from None
    return data, lines


def lineage(path_or_name: str) -> dict[Path, dict[str, Any]]:
    """Return what a config says, and each of those that it extends, by file."""
    said: dict[Path, dict[str, Any]] = {}
    path = find_config(path_or_name, Path())
    while path.resolve() not in said:
        said[path.resolve()] = data = read_config(path)[0]
        if data.get("extends") is not None:
            path = find_config(str(data["extends"]), path.parent)
    return said


def _if_data(path: Path) -> str:
    return f"If it holds data, try `r2mkl compare {path}`"
