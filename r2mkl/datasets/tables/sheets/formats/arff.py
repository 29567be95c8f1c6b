"""Weka's ARFF, dense or sparse, and KEEL's dialect of it."""

import re

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted, quoted
from r2mkl.datasets.tables.sheets.cells import DASH, WORD, Cells
from r2mkl.datasets.tables.sheets.content import Content, require_room
from r2mkl.datasets.tables.sheets.sheet import Sheet

_QUOTED = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_BEFORE_COMMENT = re.compile(rf"((?:(?<!\w)(?:{_QUOTED})|[^%])*+).*")
# A list of values may take several lines.
_ATTRIBUTE = re.compile(rf"(?im)^@attribute\s+({_QUOTED}|[^\s{{]+)[ \t]*(.*(?:\n[^@\n].*)*)")
_VALUE = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,]*)\s*(?=,|$)")
_ENTRY = re.compile(rf"(\d+)\s+({_QUOTED}|[^,}}]*)")
_WEIGHT = re.compile(r"(?<=.)\{\s*[\d.eE+-]+\s*\}$")


def read(content: Content) -> Sheet:
    if content.options.transpose:
        raise InputError("an ARFF file's rows are its subjects, so it cannot be transposed")
    code = (_BEFORE_COMMENT.sub(r"\1", line) if "%" in line else line for line in content.lines)
    lines = [(number, line.strip()) for number, line in enumerate(code, 1) if line.strip(", \t")]
    start = next((n for n, (_, line) in enumerate(lines) if line[:5].lower() == "@data"), 0)
    header, rows = "\n".join(line for _, line in lines[:start]), dict(lines[start + 1 :])
    names, levels = _attributes(header)
    require_room(len(rows) * len(names))
    zeros = [levels.get(column, ["0"])[0] for column in range(len(names))]
    texts = [text for number, line in rows.items() for text in _row(number, line, zeros)]
    if any(_WEIGHT.search(line) for line in rows.values() if line.endswith("}")):
        content.note("its instance weights are ignored, so all rows count alike", warn=True)
    cells = Cells.of_texts(texts, ".").rearranged(lambda flat: flat.reshape(-1, len(names)))
    output = _unquoted(",".join(re.findall(r"(?im)^@outputs?\s+(.*)", header)))
    sheet = Sheet(
        content.path,
        names,
        cells.marking(content.options.missing or ()),
        np.array(list(rows), int),
        content.details("KEEL" if output else "ARFF"),
        aliases={"last": names.index(output)} if output in names else {},
        categorical=frozenset(levels),
    )
    for column, declared in levels.items():
        _require_declared(sheet, column, Cells.of_texts(declared, ".").texts())
        kinds = sheet.cells.kinds[:, column]
        kinds[kinds == DASH] = WORD  # a declared value is never a missing one
    return sheet


def _attributes(header: str) -> tuple[list[str], dict[int, list[str]]]:
    """Return their names, and by position the values of those that are nominal."""
    if not (found := _ATTRIBUTE.findall(header)):
        raise InputError("it begins like ARFF, and has no @attribute lines followed by @data")
    if nested := [name for name, kind in found if kind.lower().startswith("relational")]:
        raise InputError(f"it has the relational attribute {quoted(nested)}; flatten it")
    lists = {n: re.match(r"(?s)\s*\{(.*)\}", kind) for n, (_, kind) in enumerate(found)}
    levels = {n: _values(own[1].replace("\n", " ")) for n, own in lists.items() if own}
    return [_unquoted(name) for name, _ in found], levels


def _row(number: int, line: str, zeros: list[str]) -> list[str]:
    line = _WEIGHT.sub("", line) if line.endswith("}") else line
    row = zeros.copy() if line.startswith("{") else _values(line)
    for index, value in _ENTRY.findall(line) if line.startswith("{") else ():
        if int(index) >= len(row):
            raise InputError(f"line {number}: the index {index} is beyond the last attribute")
        row[int(index)] = _unquoted(value)
    if len(row) != len(zeros):
        found = counted(len(row), "value")
        raise InputError(f"line {number}: {found}, not the {len(zeros):,} declared")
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
    if (text := text.strip()).startswith(("'", '"')) and re.fullmatch(_QUOTED, text):
        return re.sub(r"\\(.)", r"\1", text[1:-1])
    return "" if text.lower() in ("?", "<null>") else text


def _require_declared(sheet: Sheet, column: int, declared: list[str]) -> None:
    values, codes = (cells := sheet.cells[:, column]).distinct()
    is_stranger = ~np.isin(np.array(values, str), declared)[codes] & (cells.kinds >= DASH)
    if is_stranger.any():
        row = int(is_stranger.argmax())
        raise InputError(
            f"{sheet.place(row, column)}: {values[codes[row]]!r} is not among the declared values "
            f"{quoted(declared)}; mend it, or declare it"
        )
