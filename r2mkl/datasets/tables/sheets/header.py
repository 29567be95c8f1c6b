"""A table's header: whether there is one, and which rows of units or descriptions belong to it."""

import logging
import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import option, quoted, some
from r2mkl.core.types import Array
from r2mkl.datasets.tables.names import folded
from r2mkl.datasets.tables.options import HEADER_OR_NOT, IF_TURNED, Format
from r2mkl.datasets.tables.sheets.cells import EMPTY, NUMBER, WORD, Cells
from r2mkl.datasets.tables.sheets.sheet import Sheet

_ROWS_CONSULTED, _COLUMNS_CONSULTED = 1000, 200
_MOST_HEADER_ROWS = 6
_LONG_RUN = 6  # so many evenly spaced numbers are no sample's
_ENOUGH_ROWS = 10  # to tell what is usual in a column
# What Orange, QIIME, Qualtrics and people write under a header, and Orange's abbreviations.
_TYPE = re.compile(
    r"(?i)continuous|discrete|string|text|numeric|nominal|categorical|class|meta|ignore"
    r'|#q2:types|\{"ImportId.*'
)
_SHORT_TYPES = ("c", "d", "s", "t")
# The columns beside a matrix of genes that are no samples, even if they hold no words.
_GENE_FIELD = re.compile(
    r"(?i)chr(om(osome)?)?|start|end|stop|strand|(gene.?)?length|entrez.*|gene.?id|description"
)
_log = logging.getLogger(__name__)


def has_header(cells: Cells, expected: Collection[str]) -> bool:
    """Whether the first row names the columns. A header would hold the `expected` names."""
    top, below = cells[0], cells[1:_ROWS_CONSULTED]
    if holds_names(top, expected) or _names_a_square(cells):
        return True
    n_numbers = np.count_nonzero(top.kinds == NUMBER)
    if not len(below):
        return not n_numbers
    is_numeric = _mostly_numbers(below)
    n_words = np.count_nonzero(top.kinds[is_numeric] == WORD)
    n_seen, n_novel = _count_seen_and_novel(top, below, is_numeric)
    if n_words + n_novel >= n_seen and (n_words > 1 or (n_words and n_numbers < 2)):
        return True
    if not n_numbers:
        return n_novel > n_seen or not (n_seen or is_numeric.any())
    verdict = False if n_seen else _numbers_the_columns(top, below, bool(n_words or n_novel))
    if verdict is None or (n_words and not verdict):
        raise InputError(
            f"the first row ({quoted(top.texts())}) is partly like the others; say whether it "
            f"names the columns with {HEADER_OR_NOT}"
        )
    return verdict


def with_header(sheet: Sheet, options: Format) -> Sheet:
    """Take the names from the top of a sheet, and leave out the rows that describe its columns."""
    if EMPTY in sheet.cells.kinds[0]:
        is_used = (sheet.cells.kinds != EMPTY).any(axis=0)
        sheet = sheet if is_used.all() else replace(sheet, cells=sheet.cells[:, is_used])
    n_rows = options.header_rows or _count_header_rows(sheet.cells)
    if (
        n_rows > 1
        and not (options.header_rows or options.transpose)
        and _may_be_labels(sheet.cells)
    ):
        raise InputError(
            f"{sheet.place(1)} has only words. If they are units, set "
            f"{option('header_rows', str(n_rows))}; {IF_TURNED}"
        )
    header = [sheet.cells[row].texts() for row in range(min(n_rows, len(sheet)))]
    # Above the names there may be captions, each of which spans several columns.
    chosen = next((n for n, row in enumerate(header) if len({"", *row[1:]}) == len(row)), 0)
    is_sample = np.arange(len(sheet)) >= n_rows
    if options.transpose and not options.header_rows:
        is_sample &= ~_describe_features(sheet.cells)
    if left_out := [row for row in np.flatnonzero(~is_sample).tolist() if row != chosen]:
        _log.info(
            "%s: left out %s, taken as descriptions and not as samples; %s keeps them",
            sheet.path,
            some(f"{sheet.place(n)} ({quoted(sheet.cells[n, :2].texts())})" for n in left_out),
            option("header_rows", "1"),
        )
    samples = slice(n_rows, None) if is_sample[n_rows:].all() else is_sample
    names, cells = header[chosen], sheet.cells[samples]
    if unnamed := [str(n) for n, name in enumerate(names, 1) if not name and n > 1]:
        _log.warning("%s: the columns %s have no name but that", sheet.path, quoted(unnamed))
    sheet = replace(
        sheet,
        names=[name or str(number) for number, name in enumerate(names, 1)],
        cells=cells,
        places=sheet.places[samples],
        has_row_names=names[0] in ("", "Unnamed: 0")
        or (options.transpose and are_names(cells[:, 0])),
    )
    return _as_declared(sheet, header[chosen + 1 :])


def are_names(column: Cells) -> bool:
    """Whether a row or column holds distinct words or whole numbers."""
    numbers = column.numbers[column.kinds == NUMBER]
    return not (numbers % 1).any() and len(set(column.texts()) - {""}) == len(column)


def holds_names(top: Cells, expected: Collection[str]) -> bool:
    if not (wanted := set(map(folded, expected)) - {"first", "last"}):
        return False
    texts = list(map(folded, top.texts()))
    found = np.array([text in wanted for text in texts])
    are_all_found = len(texts) > 2 and found[1:].all() and len(set(texts)) == len(texts)
    return bool((found & (top.kinds == WORD)).any() or are_all_found)


def _names_a_square(cells: Cells) -> bool:
    """Whether the first row and column list the same subjects, as a kernel's do."""
    n_rows, n_columns = cells.kinds.shape
    if n_rows != n_columns or n_rows < 3 or cells.kinds[0, 0] == NUMBER:
        return False
    return set(cells[0, 1:].texts()) == set(cells[1:, 0].texts())


def _numbers_the_columns(top: Cells, below: Cells, has_odd_word: bool) -> bool | None:
    """Whether the numbers in `top` are positions, years or wavelengths. None if that is unclear."""
    columns = np.flatnonzero(top.kinds == NUMBER)
    numbers, steps = top.numbers[columns], np.diff(top.numbers[columns])
    is_rising = len(steps) > 0 and (steps > 0).all()
    if has_odd_word:
        return True if is_rising and (len(steps) > 2 or (steps == 1).all()) else None
    is_even = is_rising and np.allclose(steps, steps[0])
    if is_even and len(numbers) >= _LONG_RUN:
        return True
    if not (is_even and len(numbers) > 2 and steps[0] == 1 and numbers[0] in (0, 1)):
        return False
    if len(below) < _ENOUGH_ROWS:
        return numbers[0] == 0 and len(numbers) > 3
    values = below.numbers[:, columns]
    is_outside = (numbers < np.fmin.reduce(values)) | (numbers > np.fmax.reduce(values))
    return True if is_outside[-1] or 2 * np.count_nonzero(values % 1 > 0) > values.size else None


def _count_header_rows(cells: Cells) -> int:
    count = 1
    while count < min(len(cells) - 1, _MOST_HEADER_ROWS) and _is_description(
        cells[count], cells[count + 1 : _ROWS_CONSULTED]
    ):
        count += 1
    return count


def _is_description(row: Cells, below: Cells) -> bool:
    """Whether a row is one of units, types or questions: in no way like the samples below."""
    is_numeric = _mostly_numbers(below)
    if NUMBER in row.kinds[is_numeric]:
        return False
    n_seen, n_novel = _count_seen_and_novel(row, below, is_numeric)
    n_units = int(np.count_nonzero(row.kinds[is_numeric] == WORD))
    words = row[row.kinds == WORD].texts()
    n_odd = n_units + max(n_novel, sum(bool(_TYPE.fullmatch(word)) for word in words))
    if all(word in _SHORT_TYPES or _TYPE.fullmatch(word) for word in words):
        return n_odd > n_seen
    # One word among numbers may be a stray, unless the row holds no other.
    return not n_seen and (n_odd > 1 or n_units == len(words) < len(row))


def _may_be_labels(cells: Cells) -> bool:
    """Whether the second row is like the labels of a matrix whose subjects are its columns."""
    row, names = cells[1], cells[1:_ROWS_CONSULTED, 0]
    if not ((row.kinds == WORD).all() and (names.kinds == WORD).all() and are_names(names)):
        return False
    repeats = 1 < len(set(row[1:].texts())) < len(row) - 1
    return repeats and bool(_mostly_numbers(cells[2:, 1:]).all())


def _describe_features(cells: Cells) -> Array:
    """Find, in a transposed matrix, the rows that were columns such as a gene's name or length."""
    is_worded = (cells.kinds[:, _mostly_numbers(cells)] == WORD).sum(axis=1) > len(cells.T) / 2
    return is_worded | [bool(_GENE_FIELD.fullmatch(name)) for name in cells[:, 0].texts()]


def _as_declared(sheet: Sheet, rows: list[list[str]]) -> Sheet:
    """Follow Orange's rows of types and of roles."""
    for row in rows:
        if all(word in _SHORT_TYPES or _TYPE.fullmatch(word) for word in row):
            discrete = frozenset(n for n, word in enumerate(row) if word in ("d", "discrete"))
            sheet = replace(sheet, categorical=sheet.categorical | discrete)
        if "class" in row:
            sheet = replace(sheet, aliases={"last": row.index("class")})
        metas = {sheet.names[n] for n, word in enumerate(row) if word in ("meta", "ignore")}
        sheet = replace(sheet, annotations=sheet.annotations | metas)
    return sheet


def _mostly_numbers(cells: Cells) -> Array:
    """Tell for each column whether it has numbers, and no more words than numbers."""
    kinds = cells.kinds[:_ROWS_CONSULTED]
    return (kinds == NUMBER).sum(axis=0) >= np.maximum((kinds == WORD).sum(axis=0), 1)


def _count_seen_and_novel(row: Cells, below: Cells, is_numeric: Array) -> tuple[int, int]:
    """Count the row's cells that recur among the words below, and those alone in not doing so."""
    n_seen = n_novel = 0
    is_worded = ~is_numeric & (below.kinds == WORD).any(axis=0)
    columns = np.flatnonzero(is_worded & (row.kinds >= NUMBER))[:_COLUMNS_CONSULTED]
    for column, word in zip(columns, row[columns].texts(), strict=True):
        levels, _ = below[:, column].distinct()
        n_seen += word in levels
        n_novel += word not in levels and len(levels) < len(below) / 2
    return n_seen, n_novel
