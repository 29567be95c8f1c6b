"""numpydoc docstrings whose parameters and attributes are inherited along with the fields."""

import inspect
import re
from collections.abc import Iterator
from typing import NamedTuple

_HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
_ENTRY = re.compile(r"^(\S.*?)(?: : (.*))?\n((?:(?: {4}.*)?\n)*)", re.MULTILINE)


class Entry(NamedTuple):
    """What a docstring says of one name. `text` keeps its line breaks and its indent."""

    type: str
    text: str


def sections(docstring: str | None) -> dict[str, str]:
    """Return the text under each heading. What precedes the first has the heading ""."""
    opening, *rest = _HEADING.split(inspect.cleandoc(docstring or ""))
    pairs = zip(["", *rest[::2]], [opening, *rest[1::2]], strict=True)
    return {heading: text.strip("\n") for heading, text in pairs}


def entries(docstring: str | None, heading: str) -> dict[str, Entry]:
    """Return the entries of one section, by name. A line may name several, as in "a, b : int"."""
    return {
        name: Entry(kind, text.rstrip())
        for names, kind, text in _ENTRY.findall(sections(docstring).get(heading, "") + "\n")
        for name in names.split(", ")
    }


def completed(cls: type) -> str:
    """Return the class's docstring with every inherited parameter and attribute, and the defaults.

    Where several classes describe one name, the first in the method resolution order counts.
    """
    own = sections(cls.__doc__)
    whole = {"": own.pop("")}
    whole["Parameters"] = "\n".join(_parameters(cls))
    whole["Attributes"] = "\n".join(
        f"{name} : {entry.type}\n{entry.text}"
        for name, entry in _inherited(cls, "Attributes").items()
    )
    whole |= {heading: text for heading, text in own.items() if heading not in whole}
    return "\n\n".join(
        f"{heading}\n{'-' * len(heading)}\n{text}" if heading else text
        for heading, text in whole.items()
        if text
    )


def _parameters(cls: type) -> Iterator[str]:
    described = _inherited(cls, "Parameters")
    for name, parameter in inspect.signature(cls).parameters.items():
        if entry := described.get(name):
            is_required = parameter.default is parameter.empty
            default = "" if is_required else f", default={parameter.default!r}"
            yield f"{name} : {entry.type.partition(', default=')[0]}{default}\n{entry.text}"


def _inherited(cls: type, heading: str) -> dict[str, Entry]:
    found: dict[str, Entry] = {}
    for owner in reversed(cls.__mro__):
        if not owner.__module__.startswith("sklearn."):
            found |= entries(vars(owner).get("_written_doc", owner.__doc__), heading)
    return found
