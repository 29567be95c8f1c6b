"""Weka's ARFF, dense or sparse, and KEEL's dialect of it."""

import logging
import re
from collections.abc import Iterator

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted, quoted
from r2mkl.datasets.tables.sheets.cells import DASH, WORD, Cells
from r2mkl.datasets.tables.sheets.content import Content, require_room
from r2mkl.datasets.tables.sheets.sheet import Sheet

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_BEFORE_COMMENT = re.compile(rf"((?:(?<!\w)(?:{_QUOTED})|[^%])*+).*")
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_VALUE = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,]*)\s*(?=,|$)")
_ENTRY = re.compile(rf"(\d+)\s+({_QUOTED}|[^,}}]*)")
_WEIGHT = re.compile(r"(?<=.)\{\s*[\d.eE+-]+\s*\}$")
_MISSING = ("?", "<null>")
_log = logging.getLogger(__name__)


def recognises(content: Content) -> bool:
    return "@" in content.first_block and bool(
        re.search(r"(?im)^[ \t]*@attribute\s", content.first_block)
    )


def read(content: Content) -> Sheet:
    if content.options.transpose:
        raise InputError("an ARFF file's rows are its subjects, so it cannot be transposed")
    statements = _statements(content)
    names, types, output = _declarations(statements)
    levels = {
        n: _values(kind[1:].rpartition("}")[0]) for n, kind in enumerate(types) if kind[:1] == "{"
    }
    lines = dict(statements)
    require_room(len(lines) * len(names))
    zeros = [levels.get(column, ["0"])[0] for column in range(len(names))]
    texts = [text for number, line in lines.items() for text in _row(number, line, zeros)]
    if any(_WEIGHT.search(line) for line in lines.values() if line.endswith("}")):
        _log.warning("%s: its instance weights are ignored, so all rows count alike", content.path)
    cells = Cells.of_texts(texts, ".").rearranged(lambda flat: flat.reshape(-1, len(names)))
    sheet = Sheet(
        content.path,
        names,
        cells.marking(content.options.missing or ()),
        np.array(list(lines), int),
        content.details("KEEL" if output else "ARFF"),
        aliases={"last": names.index(output)} if output in names else {},
        categorical=frozenset(levels),
    )
    for column, declared in levels.items():
        _require_declared(sheet, column, declared)
        kinds = sheet.cells.kinds[:, column]
        kinds[kinds == DASH] = WORD  # a declared value is never a missing one
    return sheet


def _statements(content: Content) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(content.lines, 1):
        code = _BEFORE_COMMENT.sub(r"\1", line, count=1) if "%" in line else line
        if code.strip(", \t"):
            yield number, code.strip()


def _declarations(statements: Iterator[tuple[int, str]]) -> tuple[list[str], list[str], str]:
    """Read up to @data. Return the attributes' names and types, and KEEL's output."""
    names, types, output = [], [], ""
    for number, line in statements:
        if attribute := _ATTRIBUTE.match(line):
            if attribute[2].lower().startswith("relational"):
                raise InputError(f"line {number}: it has a relational attribute; flatten it")
            names.append(_unquoted(attribute[1]))
            types.append(attribute[2])
        elif declared := re.match(r"(?i)@outputs?\s+(.*)", line):
            output = _unquoted(declared[1])
        elif line.lower().startswith("@data") and names:
            return names, types, output
        elif types and not line.startswith("@"):  # a list of values may take several lines
            types[-1] += line
    raise InputError("it begins like ARFF, and has no @attribute lines followed by @data")


def _row(number: int, line: str, zeros: list[str]) -> list[str]:
    line = _WEIGHT.sub("", line) if line.endswith("}") else line
    row = zeros.copy() if line.startswith("{") else _values(line)
    for index, value in _ENTRY.findall(line) if line.startswith("{") else ():
        if int(index) >= len(row):
            raise InputError(f"line {number}: the index {index} is beyond the last attribute")
        row[int(index)] = _unquoted(value)
    if len(row) != len(zeros):
        raise InputError(
            f"line {number}: {counted(len(row), 'value')}, not the {len(zeros):,} declared"
        )
    return row


def _values(line: str) -> list[str]:
    """Split at commas, or else at spaces. A missing value is empty."""
    line = line.strip().rstrip(", \t")
    if not any(mark in line for mark in "'\"?<"):
        return line.split("," if "," in line else None) or [""]
    has_commas = "," in re.sub(_QUOTED, "", line)
    values = _VALUE.findall(line) if has_commas else re.findall(rf"{_QUOTED}|\S+", line)
    return list(map(_unquoted, values))


def _unquoted(text: str) -> str:
    text = text.strip()
    if text.startswith(("'", '"')) and re.fullmatch(_QUOTED, text):
        return re.sub(r"\\(.)", r"\1", text[1:-1])
    return "" if text.lower() in _MISSING else text


def _require_declared(sheet: Sheet, column: int, declared: list[str]) -> None:
    known, _ = Cells.of_texts(declared, ".").distinct()
    cells = sheet.cells[:, column]
    values, codes = cells.distinct()
    is_stranger = ~np.isin(np.array(values, str), known)[codes] & (cells.kinds >= DASH)
    if is_stranger.any():
        row = int(is_stranger.argmax())
        raise InputError(
            f"{sheet.place(row, column)}: {values[codes[row]]!r} is not among the declared values "
            f"{quoted(known)}; mend it, or declare it"
        )
