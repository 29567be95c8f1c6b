"""YAML as version 1.2 reads it, with the line of every value.

PyYAML follows version 1.1, in which `1e-3` is text, `no` is false, `010` is eight and a repeated
key silently wins. It only parses here; the values are built below, and are always plain data.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from r2mkl.core import limits
from r2mkl.core.errors import InputError, within
from r2mkl.core.files.decoding import decode

Key: TypeAlias = tuple[Any, ...]

_MEND = "use plain spaces, close every bracket, and quote any text that holds : or #"
_MEND_ESCAPE = "put text with backslashes, such as a Windows path, in single quotes"
_TOO_DEEP = f"values are nested too deeply; the limit is {limits.YAML_DEPTH} levels"
_SCALARS: list[tuple[str, str, Callable[[str], Any]]] = [
    ("null", r"~|null|Null|NULL|", lambda text: None),
    ("bool", r"true|True|TRUE|false|False|FALSE", lambda text: text.lower() == "true"),
    ("int", r"[-+]?[0-9]{1,100}", int),
    ("float", r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?", float),
    ("float", r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)", lambda text: float(text.replace(".", ""))),
]


def read(path: Path) -> tuple[Any, dict[Key, int]]:
    """As `parse`, for a file."""
    limits.require_size(path.stat().st_size, limits.CONFIG_BYTES, str(path), "it is no config")
    with within(str(path)):
        text = decode(path.read_bytes())
    return parse(text, str(path))


def parse(text: str, origin: str) -> tuple[Any, dict[Key, int]]:
    """Return the value, and the line of each part by its path of keys; errors name `origin`."""
    builder = _Builder(origin)
    try:
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        mend = _MEND_ESCAPE if "escape" in str(error.problem) else _MEND
        raise InputError(
            f"{origin}, line {line}: not valid YAML: {error.problem}; {mend}"
        ) from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # the latter from bad escapes
        raise InputError(f"{origin}: not valid YAML: {error}") from None
    except RecursionError:
        raise InputError(f"{origin}: {_TOO_DEEP}") from None
    return (None if root is None else builder.build(root, ())), builder.lines


class _Builder:
    def __init__(self, origin: str) -> None:
        self.lines: dict[Key, int] = {}
        self._origin, self._n_characters = origin, 0

    def build(self, node: yaml.Node, path: Key) -> Any:
        self.lines.setdefault(path, node.start_mark.line + 1)
        if len(self.lines) > limits.YAML_VALUES:
            raise self._error(node, f"more than {limits.YAML_VALUES:,} values; use fewer aliases")
        if len(path) > limits.YAML_DEPTH:
            raise self._error(node, _TOO_DEEP)
        if node.tag not in ("tag:yaml.org,2002:" + kind for kind in ("str", "seq", "map")):
            raise self._error(node, f"tags such as {node.tag} are not supported")
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, (*path, index)) for index, item in enumerate(node.value)]
        return self._mapping(node, path)

    def _mapping(self, node: yaml.Node, path: Key) -> dict[Any, Any]:
        mapping = {}
        for key_node, value_node in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise self._error(key_node, "a key must be a single word or number")
            key = self._scalar(key_node)
            if key in mapping:
                first = self.lines[(*path, key)]
                raise self._error(key_node, f"the key {key!r} is already given on line {first}")
            self.lines[(*path, key)] = key_node.start_mark.line + 1
            mapping[key] = self.build(value_node, (*path, key))
        return mapping

    def _scalar(self, node: yaml.ScalarNode) -> Any:
        self._n_characters += len(node.value)
        if self._n_characters > limits.YAML_CHARACTERS:
            limit = f"{limits.YAML_CHARACTERS:,} characters"
            raise self._error(node, f"more than {limit}; use fewer aliases")
        if re.search("[\0\ud800-\udfff]", node.value):  # no path or report could hold these
            raise self._error(node, f"{node.value!r} holds a code that is no character")
        for _, pattern, convert in _SCALARS:
            if node.style is None and re.fullmatch(pattern, node.value):
                return convert(node.value)
        return node.value

    def _error(self, node: yaml.Node, problem: str) -> InputError:
        return InputError(f"{self._origin}, line {node.start_mark.line + 1}: {problem}")


class _Dumper(yaml.SafeDumper):
    """Quotes any text that `parse` would take for a number, and writes other objects as text."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_object(self, data: object) -> yaml.Node:
        return self.represent_str(repr(data))


_Dumper.add_multi_representer(object, _Dumper.represent_object)
for _tag, _pattern, _ in _SCALARS:
    _Dumper.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"({_pattern})$"), None)


def dump(value: Any) -> str:
    return yaml.dump(
        value, Dumper=_Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True
    )
