"""Weka's ARFF, dense or sparse, and KEEL's dialect of it."""

import re
from collections.abc import Collection, Iterator

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheets.cells import Cells
from r2mkl.datasets.tables.sheets.content import Content, require_room
from r2mkl.datasets.tables.sheets.sheet import Sheet

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_VALUE = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,]*)\s*(?=,|$)")
_ENTRY = re.compile(rf"(\d+)\s+({_QUOTED}|[^,}}]*)")
_MISSING = ("?", "<null>")


def recognises(content: Content) -> bool:
    _, first = next(_statements(content), (0, ""))
    return bool(re.match(r"(?i)@(relation|attribute)\s", first))


def read(content: Content, options: Format, expected: Collection[str]) -> Sheet:
    if options.transpose:
        raise InputError("an ARFF file's rows are its subjects, so it cannot be transposed")
    statements = _statements(content)
    names, types, output = _declarations(statements)
    lines = dict(statements)
    require_room(len(lines) * len(names))
    zeros = [_values(kind.strip("{} "))[0] if kind.startswith("{") else "0" for kind in types]
    texts: list[str] = []
    for number, line in lines.items():
        row = _sparse_values(line, zeros) if line.startswith("{") else _values(line)
        if len(row) != len(names):
            raise InputError(
                f"line {number}: {counted(len(row), 'value')}, not the {len(names):,} declared"
            )
        texts += row
    cells = Cells.of_texts(texts, ".")[np.arange(len(texts)).reshape(-1, len(names))]
    return Sheet(
        content.path,
        names,
        cells.marking([*_MISSING, *(options.missing or ())]),
        np.array(list(lines), int),
        {"format": "KEEL" if output else "ARFF", "encoding": content.encoding},
        aliases={"last": names.index(output)} if output in names else {},
        categorical=frozenset(n for n, kind in enumerate(types) if kind.startswith("{")),
    )


def _statements(content: Content) -> Iterator[tuple[int, str]]:
    stripped = enumerate(map(str.strip, content.lines), 1)
    return ((number, line) for number, line in stripped if line and not line.startswith("%"))


def _declarations(statements: Iterator[tuple[int, str]]) -> tuple[list[str], list[str], str]:
    """Read up to @data. Return the attributes' names and types, and KEEL's output."""
    names, types, output = [], [], ""
    for number, line in statements:
        if attribute := _ATTRIBUTE.match(line):
            if attribute[2].lower().startswith("relational"):
                raise InputError(
                    f"line {number}: relational attributes cannot be read; flatten them"
                )
            names.append(_unquoted(attribute[1]))
            types.append(attribute[2])
        elif declared := re.match(r"(?i)@outputs?\s+(.*)", line):
            output = _unquoted(declared[1])
        elif line.lower().startswith("@data") and names:
            return names, types, output
    raise InputError("it begins like ARFF, and has no @attribute lines followed by @data")


def _values(line: str) -> list[str]:
    if "'" in line or '"' in line:
        return list(map(_unquoted, _VALUE.findall(line)))
    return line.partition("%")[0].rstrip(", \t").split("," if "," in line else None) or [""]


def _sparse_values(line: str, zeros: list[str]) -> list[str]:
    row = zeros.copy()
    for index, value in _ENTRY.findall(line):
        if int(index) >= len(row):
            raise InputError(f"a sparse row has the index {index}, beyond the last attribute")
        row[int(index)] = _unquoted(value)
    return row


def _unquoted(text: str) -> str:
    text = text.strip()
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if re.fullmatch(_QUOTED, text) else text
