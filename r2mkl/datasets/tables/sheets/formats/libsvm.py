"""LIBSVM's rows of `label index:value ...`.

A column is named by its index as written, so two files agree whichever indices each of them uses.
"""

import io
import logging
import re
from collections.abc import Collection
from itertools import islice

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheets.cells import Cells
from r2mkl.datasets.tables.sheets.content import Content, require_room
from r2mkl.datasets.tables.sheets.sheet import Sheet

_ROW = re.compile(r"\s*([^\s:;]+\s+)?(qid:\d+\s+)?\d+:[-+.\w]+(\s+\d+:[-+.\w]+)*\s*(#.*)?")
_LINES_CONSULTED = 20
_log = logging.getLogger(__name__)


def recognises(content: Content) -> bool:
    """All first lines but a line of counts must be such rows, or labels alone."""
    lines = (line for line in content.lines if line.partition("#")[0].strip())
    head = [
        line[:2000].rpartition(" ")[0] if len(line) > 2000 else line
        for line in islice(lines, _LINES_CONSULTED)
    ]
    fits = [bool(_ROW.fullmatch(line)) for line in head]
    others = [line for line, fit in zip(head, fits, strict=True) if not fit]
    return any(fits) and all(re.fullmatch(r"[-+.\d\s]+", line) for line in others)


def read(content: Content, options: Format, expected: Collection[str]) -> Sheet:
    from sklearn.datasets import load_svmlight_file

    if options.transpose:
        raise InputError("a LIBSVM file's rows are its subjects, so it cannot be transposed")
    stripped = ((n, line.partition("#")[0].strip()) for n, line in enumerate(content.lines, 1))
    lines = {number: line for number, line in stripped if line and number > (options.skip or 0)}
    if lines and re.fullmatch(r"\d+(\s+\d+)+", first := lines[min(lines)]):
        _log.info("%s: skipped the line of counts %r", content.path, first)
        del lines[min(lines)]
    labels, entries = [], []
    for line in lines.values():
        head, *rest = line.split(None, 1)
        labels.append("" if ":" in head else head)
        entries.append(f"0 {line if ':' in head else ''.join(rest)}\n".encode())
    try:
        matrix, _ = load_svmlight_file(io.BytesIO(b"".join(entries)), zero_based=True)
    except (ValueError, OverflowError) as error:
        faulty = next(
            (
                f"line {n}: "
                for n, line in lines.items()
                if " " in line and not _ROW.fullmatch(line)
            ),
            "",
        )
        raise InputError(f"{faulty}not LIBSVM's `label index:value ...` ({error})") from error
    base = 0 if 0 in matrix.indices else 1
    require_room(matrix.shape[0] * matrix.shape[1], matrix.shape[1])
    names = [*map(str, range(base, matrix.shape[1])), "label"]
    cells = Cells.beside(
        [Cells.of_numbers(matrix.toarray()[:, base:]), Cells.of_texts(labels, ".")]
    )
    return Sheet(
        content.path,
        names,
        cells.marking(options.missing),
        np.array(list(lines), int),
        {"format": "LIBSVM", "encoding": content.encoding},
        aliases={"first": len(names) - 1},
        is_sparse=True,
    )
