"""Text whose cells are set apart by commas, semicolons, tabs, bars or runs of spaces."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from r2mkl.core.errors import InputError
from r2mkl.datasets.tables.options import Format
from r2mkl.datasets.tables.sheets.cells import Cells
from r2mkl.datasets.tables.sheets.content import Content, require_room
from r2mkl.datasets.tables.sheets.grid import Rows, find_table
from r2mkl.datasets.tables.sheets.numerals import points_may_be_thousands
from r2mkl.datasets.tables.sheets.sheet import Sheet
from r2mkl.datasets.tables.wording import option

_WHITESPACE = "whitespace"
_SEPARATORS = ("\t", ";", "|", ",")  # on a tie the first, since a comma may be a decimal one
_SPELLINGS = {"tab": "\t", "\\t": "\t", " ": _WHITESPACE}
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 500_000
_BATCH = 1 << 16  # cells that are Python objects at a time
_log = logging.getLogger(__name__)


def recognises(content: Content) -> bool:
    return True


def read(content: Content, options: Format, expected: Collection[str]) -> Sheet:
    rows, separator = split(content, options)
    is_guessed = separator == ";" and rows.cells.decimal == "." and not options.decimal
    if is_guessed and points_may_be_thousands(rows.cells.pool):
        _log.warning(
            "%s: numbers such as 1.234 are read as decimals; if they are thousands, set %s",
            content.path,
            option("decimal", '","'),
        )
    details = {"format": "delimited text", "encoding": content.encoding, "separator": separator}
    return find_table(content.path, rows, options, expected, details)


def split(content: Content, options: Format) -> tuple[Rows, str]:
    """Return the rows, and what separates their cells."""
    n_skipped, separator = options.skip or 0, options.separator
    if declared := re.fullmatch(r'(?i)"?sep=(.)"?\W*', content.lines[0]):  # a hint for Excel
        n_skipped, separator = max(n_skipped, 1), separator or declared[1]
    lines = content.lines[n_skipped:]
    separator = _SPELLINGS.get(separator, separator) if separator else _likeliest_separator(lines)
    require_room(content.data.count(b" " if separator == _WHITESPACE else separator.encode()))
    reader = _reader(lines, separator)
    batches, batch, widths, ends = [], [], [], [0]
    try:
        for row in reader:
            batch += row
            widths.append(len(row))
            ends.append(reader.line_num)
            if len(batch) > _BATCH:
                batches.append(pa.array(batch, pa.large_string()))
                batch.clear()
    except csv.Error as error:
        raise InputError(
            f"line {n_skipped + ends[-1] + 1}: a quotation mark is unpaired or astray ({error}); "
            f"mend it, or name the {option('separator')}"
        ) from error
    texts = pa.concat_arrays([*batches, pa.array(batch, pa.large_string())])
    cells = Cells.of_texts(texts, options.decimal)
    places = np.array(ends[:-1], int) + n_skipped + 1
    return Rows.of(cells, np.array(widths, int), places), separator


def _reader(lines: Iterable[str], separator: str, strict: bool = True) -> Any:
    if separator == _WHITESPACE:
        lines, separator = (line.replace("\t", " ") for line in lines), " "
    ended = (line.rstrip(" ") + "\n" for line in lines)
    return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)


def _likeliest_separator(lines: list[str]) -> str:
    """Choose the one that cuts the most lines into the same number of cells."""
    sample: list[str] = []
    size = 0
    for line in filter(str.strip, lines):
        if len(sample) >= _SAMPLE_LINES or (size > _SAMPLE_CHARACTERS and len(sample) > 4):
            break
        if not line.startswith("#"):
            sample.append(line)
            size += len(line)

    def agreement(separator: str) -> int:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            widths.update(map(len, _reader(sample, separator, strict=False)))
        width = max(widths, key=lambda width: (widths[width], width), default=0)
        return widths[width] * (width > 1)

    scores = {separator: agreement(separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    has_no_steady_mark = best == "\t" and scores[best] < 0.9 * len(sample)
    if has_no_steady_mark and agreement(_WHITESPACE) > max(scores[best], 0.7 * (len(sample) - 1)):
        return _WHITESPACE
    return best if scores[best] else ","
