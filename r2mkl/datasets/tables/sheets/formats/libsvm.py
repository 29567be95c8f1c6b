"""LIBSVM's rows of `label qid:n index:value ...`.

A column is named by its index as written, so two files agree whichever indices each of them uses.
"""

import io
import re
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.datasets.tables.sheets.cells import Cells
from r2mkl.datasets.tables.sheets.content import Content, require_room
from r2mkl.datasets.tables.sheets.sheet import Sheet

_ENTRIES = r"\d+:[-+.\w]++(?:\s+\d+:[-+.\w]++)*+"
_START = re.compile(r"(?:([^\s:;]+)(?:\s+|$))?(?:qid:(\S+)\s*)?")
_NUMBERS_ONLY = re.compile(r"[-+.,\d\s]+(qid:\S+)?")
_LINES_CONSULTED = 20


def recognises(content: Content) -> bool:
    """Whether the first lines are such rows, labels alone, or a line of counts."""
    if not content.is_text or ":" not in content.first_block:
        return False
    lines = (line.partition("#")[0].strip() for line in io.StringIO(content.first_block))
    head = list(islice(filter(None, lines), _LINES_CONSULTED))
    others = [line for line in head if not re.fullmatch(_START.pattern + _ENTRIES, line)]
    return len(others) < len(head) and all(map(_NUMBERS_ONLY.fullmatch, others))


def read(content: Content) -> Sheet:
    matrix, labels = read_sparse(content)
    base = 0 if 0 in matrix.indices else 1
    require_room(matrix.shape[0] * matrix.shape[1], matrix.shape[1])
    names = [*map(str, range(base, matrix.shape[1])), *labels.names]
    values = Cells.of_numbers(matrix.toarray()[:, base:]).marking(content.options.missing)
    cells = Cells.beside([values, labels.cells])
    return replace(labels, names=names, cells=cells, aliases={"first": len(names) - 1})


def read_sparse(content: Content) -> tuple[Any, Sheet]:
    """Return a SciPy CSR matrix whose column j has the index j, and a sheet of qid and label."""
    options = content.options
    if options.transpose:
        raise InputError("a LIBSVM file's rows are its subjects, so it cannot be transposed")
    stripped = ((n, line.partition("#")[0].strip()) for n, line in enumerate(content.lines, 1))
    lines = {number: line for number, line in stripped if line and number > (options.skip or 0)}
    if lines and re.fullmatch(r"\d+(\s+\d+)+", first := lines[min(lines)]):
        content.note(f"skipped the line of counts {first!r}")
        del lines[min(lines)]
    labels, queries, entries = [], [], {}
    for number, line in lines.items():
        _, label, query, entries[number] = _START.split(line, maxsplit=1)
        if "," in (label or ""):
            raise InputError(f"line {number} has the labels {label!r}; a row can have only one")
        labels.append(label or "")
        queries.append(query or "")
    columns = {"qid": queries, "label": labels} if any(queries) else {"label": labels}
    cells = Cells.beside([Cells.of_texts(texts, ".") for texts in columns.values()])
    return _matrix(entries), Sheet(
        content.path,
        list(columns),
        cells.marking(options.missing),
        np.array(list(lines), int),
        content.details("LIBSVM"),
        annotations=frozenset(columns) - {"label"},
        groups="qid" if "qid" in columns else None,
        is_sparse=True,
    )


def _matrix(entries: dict[int, str]) -> Any:
    """Parse each line's `index:value ...`."""
    from sklearn.datasets import load_svmlight_file

    rows = "".join(f"0 {row}\n" for row in entries.values()).encode()
    try:
        return load_svmlight_file(io.BytesIO(rows), zero_based=True)[0]
    except (ValueError, OverflowError) as error:
        faulty = [n for n, row in entries.items() if row and not re.fullmatch(_ENTRIES, row)]
        place = f"line {faulty[0]}" if faulty else "a line"
        raise InputError(f"{place} is not LIBSVM's `label index:value ...` ({error})") from error
