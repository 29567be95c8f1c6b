"""A table's header: whether there is one, and which rows of units or descriptions belong to it."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import option, quoted, some
from r2mkl.core.types import Array
from r2mkl.datasets.tables.names import folded
from r2mkl.datasets.tables.options import HEADER_OR_NOT, IF_TURNED
from r2mkl.datasets.tables.sheets.cells import EMPTY, NUMBER, WORD, Cells
from r2mkl.datasets.tables.sheets.content import Content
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


def has_header(cells: Cells, expected: Collection[str]) -> bool:
    """Whether the first row names the columns. A header would hold the `expected` names."""
    top, below = cells[0], cells[1:_ROWS_CONSULTED]
    is_square = len(cells) == len(top) > 2 and top.kinds[0] != NUMBER  # as a kernel is
    lists_the_rows = is_square and set(top[1:].texts()) == set(cells[1:, 0].texts())
    if lists_the_rows or holds_names(top, expected):
        return True
    n_numbers = np.count_nonzero(top.kinds == NUMBER)
    n_words, n_seen, n_novel = _compare(top, below)
    if n_words + n_novel >= n_seen and (n_words > 1 or (n_words and n_numbers < 2)):
        return True
    if not (n_numbers and below):
        return not n_numbers and (n_novel > n_seen or not (n_seen or _is_numeric(below).any()))
    verdict = False if n_seen else _numbers_the_columns(top, below, bool(n_words or n_novel))
    if verdict is None or (n_words and not verdict):
        raise InputError(
            f"the first row ({quoted(top.texts())}) is partly like the others; say whether it "
            f"names the columns with {HEADER_OR_NOT}"
        )
    return verdict


def with_header(content: Content, sheet: Sheet) -> Sheet:
    """Take the names from the top of a sheet, and leave out the rows that describe its columns."""
    cells, options = sheet.cells, content.options
    if EMPTY in cells.kinds[0] and not (is_used := (cells.kinds != EMPTY).any(axis=0)).all():
        cells = cells[:, is_used]
    n_rows = options.header_rows or _count_header_rows(cells)
    if n_rows > 1 and not (options.header_rows or options.transpose) and _may_be_labels(cells):
        remedy = f"If they are units, set {option('header_rows', str(n_rows))}; {IF_TURNED}"
        raise InputError(f"{sheet.place(1)} has only words. {remedy}")
    header = [cells[row].texts() for row in range(min(n_rows, len(cells)))]
    # Above the names there may be captions, each of which spans several columns.
    chosen = next((n for n, row in enumerate(header) if len({"", *row[1:]}) == len(row)), 0)
    is_sample = np.arange(len(cells)) >= n_rows
    if options.transpose and not options.header_rows:
        is_sample &= ~_describe_features(cells)
    if left_out := [row for row in np.flatnonzero(~is_sample).tolist() if row != chosen]:
        places = some(f"{sheet.place(n)} ({quoted(cells[n, :2].texts())})" for n in left_out)
        remedy = f"{option('header_rows', '1')} keeps them"
        content.note(f"left out {places}, taken as descriptions and not as samples; {remedy}")
    samples = slice(n_rows, None) if is_sample[n_rows:].all() else is_sample
    names, cells = header[chosen], cells[samples]
    if unnamed := [str(n) for n, name in enumerate(names, 1) if not name and n > 1]:
        content.note(f"the columns {quoted(unnamed)} have no name but that", warn=True)
    has_row_names = names[0] in ("", "Unnamed: 0") or (options.transpose and are_names(cells[:, 0]))
    taken = set(names)
    names = [name or (f"({n})" if str(n) in taken else str(n)) for n, name in enumerate(names, 1)]
    sheet = replace(sheet, names=names, cells=cells, places=sheet.places[samples])
    return _as_declared(replace(sheet, has_row_names=has_row_names), header[chosen + 1 :])


def are_names(column: Cells) -> bool:
    """Whether a row or column holds distinct words or whole numbers."""
    return not (column.numbers % 1 > 0).any() and len(set(column.texts()) - {""}) == len(column)


def holds_names(top: Cells, expected: Collection[str]) -> bool:
    """Whether a row has a word that is `expected`, or else only such numbers after its corner."""
    if not (wanted := set(map(folded, expected)) - {"first", "last"}):
        return False
    texts = list(map(folded, top.texts()))
    found = np.array([text in wanted for text in texts])
    are_all_found = len(texts) > 2 and found[1:].all() and len(set(texts)) == len(texts)
    return bool((found & (top.kinds == WORD)).any() or are_all_found)


def _numbers_the_columns(top: Cells, below: Cells, has_odd_word: bool) -> bool | None:
    """Whether the numbers in `top` are positions, years or wavelengths. None if that is unclear."""
    numbers, values = top.numbers[top.kinds == NUMBER], below.numbers[:, top.kinds == NUMBER]
    is_rising = len(steps := np.diff(numbers)) > 0 and (steps > 0).all()
    if has_odd_word:
        return True if is_rising and (len(steps) > 2 or (steps == 1).all()) else None
    is_even = is_rising and np.allclose(steps, steps[0])
    if is_even and len(numbers) >= _LONG_RUN:
        return True
    if not (is_even and len(numbers) > 2 and steps[0] == 1 and numbers[0] in (0, 1)):
        return False
    if len(below) < _ENOUGH_ROWS:
        return numbers[0] == 0 and len(numbers) > 3
    is_outside = (numbers < np.fmin.reduce(values)) | (numbers > np.fmax.reduce(values))
    return True if is_outside[-1] or np.mean(values % 1 > 0) > 0.5 else None


def _count_header_rows(cells: Cells) -> int:
    most = max(min(len(cells) - 1, _MOST_HEADER_ROWS), 1)
    return next((n for n in range(1, most) if not _is_description(cells[n], cells[n + 1 :])), most)


def _is_description(row: Cells, below: Cells) -> bool:
    """Whether a row is one of units, types or questions: in no way like the samples below."""
    if NUMBER in row.kinds[_is_numeric(below)]:
        return False
    n_units, n_seen, n_novel = _compare(row, below[:_ROWS_CONSULTED])
    words = row[row.kinds == WORD].texts()
    n_odd = n_units + max(n_novel, sum(bool(_TYPE.fullmatch(word)) for word in words))
    if _are_types(words):
        return n_odd > n_seen
    # One word among numbers may be a stray, unless the row holds no other.
    return not n_seen and (n_odd > 1 or n_units == len(words) < len(row))


def _may_be_labels(cells: Cells) -> bool:
    """Whether the second row is like the labels of a matrix whose subjects are its columns."""
    row, names = cells[1], cells[1:_ROWS_CONSULTED, 0]
    are_words = (row.kinds == WORD).all() and (names.kinds == WORD).all()
    repeats = 1 < len(set(row[1:].texts())) < len(row) - 1
    return bool(are_words and repeats and are_names(names) and _is_numeric(cells[2:, 1:]).all())


def _describe_features(cells: Cells) -> Array:
    """Find, in a transposed matrix, the rows that were columns such as a gene's name or length."""
    is_worded = (cells.kinds[:, _is_numeric(cells)] == WORD).sum(axis=1) > len(cells[0]) / 2
    return is_worded | [bool(_GENE_FIELD.fullmatch(name)) for name in cells[:, 0].texts()]


def _as_declared(sheet: Sheet, rows: list[list[str]]) -> Sheet:
    """Follow Orange's rows of types and of roles."""
    for row in rows:
        if _are_types(row):
            discrete = frozenset(n for n, word in enumerate(row) if word in ("d", "discrete"))
            sheet = replace(sheet, categorical=sheet.categorical | discrete)
        if "class" in row:
            sheet = replace(sheet, aliases={"last": row.index("class")})
        metas = {sheet.names[n] for n, word in enumerate(row) if word in ("meta", "ignore")}
        sheet = replace(sheet, annotations=sheet.annotations | metas)
    return sheet


def _are_types(words: list[str]) -> bool:
    return all(word in _SHORT_TYPES or _TYPE.fullmatch(word) for word in words)


def _is_numeric(cells: Cells) -> Array:
    """Tell for each column whether it has numbers, and no more words than numbers."""
    kinds = cells.kinds[:_ROWS_CONSULTED]
    return (kinds == NUMBER).sum(axis=0) >= np.maximum((kinds == WORD).sum(axis=0), 1)


def _compare(row: Cells, below: Cells) -> tuple[int, int, int]:
    """Count a row's words above numbers, its cells that recur below, and its novel categories."""
    is_numeric, n_seen, n_novel = _is_numeric(below), 0, 0
    is_worded = ~is_numeric & (below.kinds == WORD).any(axis=0)
    columns = np.flatnonzero(is_worded & (row.kinds >= NUMBER))[:_COLUMNS_CONSULTED]
    for column, word in zip(columns, row[columns].texts(), strict=True):
        levels, _ = below[:, column].distinct()
        n_seen += word in levels
        n_novel += word not in levels and len(levels) < len(below) / 2
    return int(np.sum(row.kinds[is_numeric] == WORD)), n_seen, n_novel
