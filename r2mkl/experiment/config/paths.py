"""The file paths in a config: absolute while it is in use, and relative where it is stored."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from r2mkl.experiment.cache.keys import names_a_matrix

CONFIG = "config.yaml"  # in a results folder
_SECTIONS = ("dataset", "classifiers", "sweep")


def anchored(config: dict[str, Any], base: Path) -> dict[str, Any]:
    """Make the paths absolute, taking relative ones to start at `base`."""
    # Unlike pathlib's, these functions accept an unknown user and a loop of links.
    return _with_paths(config, lambda path: os.path.realpath(base / os.path.expanduser(path)))  # noqa: PTH111


def portable(config: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Undo `anchored` for the files that can move together with `folder`.

    Those share a parent with it that lies below the root and the user's home.
    """
    folder, home = folder.resolve(), Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111
    shared = [each for each in (folder, *folder.parents[:-1]) if not home.is_relative_to(each)]

    def relative(path: str) -> str:
        is_near = any(map(Path(path).is_relative_to, shared))
        return Path(os.path.relpath(path, folder)).as_posix() if is_near else path

    return _with_paths(config, relative)


def pathless(config: dict[str, Any]) -> dict[str, Any]:
    return _with_paths(config, lambda _: "")


def _with_paths(config: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    def changed(value: Any, key: str) -> Any:
        if isinstance(value, dict) and key != "kernel":  # whose keys are the user's names
            return {name: changed(item, str(name)) for name, item in value.items()}
        if isinstance(value, list):
            return [changed(item, key) for item in value]
        is_path = key.rsplit(".", 1)[-1] == "path" or names_a_matrix(value)
        return change(value) if is_path and isinstance(value, str) else value

    return config | {name: changed(config[name], name) for name in _SECTIONS if name in config}
