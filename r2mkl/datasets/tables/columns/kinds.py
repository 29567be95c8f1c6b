"""What a column holds: numbers, categories, or text that can be no feature."""

import logging
import re
from collections.abc import Collection, Sequence

import numpy as np

from r2mkl.core.text import option, quoted
from r2mkl.core.types import Ints
from r2mkl.datasets.screening.columns import FEW
from r2mkl.datasets.tables.columns import values
from r2mkl.datasets.tables.columns.recoding import Coding
from r2mkl.datasets.tables.columns.schema import POOLED
from r2mkl.datasets.tables.names import twins
from r2mkl.datasets.tables.options import KEEP_MARKS
from r2mkl.datasets.tables.sheets.cells import NUMBER, USUAL_MARK, WORD
from r2mkl.datasets.tables.sheets.sheet import Sheet

MAX_CATEGORIES = 200  # each becomes a column
_MIN_CATEGORY_ROWS = 10  # for one of more than so many to be kept apart
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY, _ANY_MONTH = r"\d{1,2}(st|nd|rd|th)?", r"[^\W\d]{3,9}"
_DATE = re.compile(
    rf"""(?ix) ([^\W\d]{{2,9}}\.?,?\s)?                        # a day of the week
    ( \d{{1,4}}(?P<mark>[-/.]\s?)\d{{1,2}}(?P=mark)\d{{1,4}}\.?  # 2021-01-03, 3. 1. 2021
    | {_DAY}[-/.\s]+(of\s|de\s)?{_ANY_MONTH}[-/.,\s]+(de\s)?\d{{2,4}}  # 3 janvier 2021
    | {_ANY_MONTH}\.?\s{_DAY},?\s\d{{4}}                       # January 3rd, 2021
    | \d{{1,4}}[-/\s]?{_MONTH}[-/\s]?\d{{0,4}}                 # 03JAN2021, 3-Jan
    | {_MONTH}[-/\s]?\d{{2,4}} ([-/]\d{{2,4}})?                # Jan-21
    | (19|20)\d\d[-/][01]\d | [01]?\d[-/](19|20)\d\d           # 2021-01
    | \d{{4}}[年년].*[日일] | \d{{8}}T\d+Z?
    ) ([T:,\s]\s?\d.*)?                                        # a time of that day
    | \d{{1,2}}:\d\d(:\d\d(\.\d+)?)?(\s?[ap]m)?"""
)
_DRESSED_NUMBER = re.compile(  # <0.01, $5, (1.5), 12%, 3.2 kg
    r"[-+<>=≤≥~($€£¥\s]*[.,]?\d[\d.,\s]*([-)%$€£*]+|\s?[^\W\d]{1,4}(/\w+)?|\s?°\w?)?"
)
_log = logging.getLogger(__name__)


def learn_coding(
    sheet: Sheet, columns: Sequence[int], declared: Collection[int], as_is: Collection[int] = ()
) -> Coding:
    """Examine `columns`, of which the user `declared` some categorical. Names and dates go."""
    features, categories, units = {}, {}, {}
    for column in columns:
        name, is_declared = sheet.names[column], column in declared or column in sheet.categorical
        has_words = sheet.has_words[column]
        if (
            has_words
            and not is_declared
            and (amounts := values.read_amounts(sheet.cells[:, column]))
        ):
            units[name] = amounts[1]
            message = "%s: %r holds amounts in %s, read with the decimal mark %r"
            _log.info(message, sheet.path, name, *units[name])
        elif is_declared or has_words:
            texts, codes = values.coded(sheet.cells[:, column])
            if not is_declared:
                _refuse_spoilt_numbers(sheet, column)
            is_wanted = column in declared or column in as_is or not has_words
            if not is_wanted and _is_set_aside(sheet, column, texts, codes):
                continue
            _warn_of_doubtful_categories(sheet, column, texts)
            categories[name] = _levels(sheet, column, texts, codes, column in as_is)
        features[name] = column
    return Coding(features, categories, units)


def _refuse_spoilt_numbers(sheet: Sheet, column: int) -> None:
    """Numbers with a stray word, a unit or a sign such as < must not pass for categories."""
    cells = sheet.cells[:, column]
    words, codes = cells[cells.kinds == WORD].distinct()
    numbers = cells.numbers[cells.kinds == NUMBER]
    are_dressed = _most_match(_DRESSED_NUMBER, words) and not _most_match(_DATE, words)
    if (
        len(numbers) >= len(codes)
        or len(np.unique(numbers)) > FEW
        or (numbers % 1).any()
        or (are_dressed and (len(numbers) or len(words) > FEW))
        or any(values.TWO_WAYS.fullmatch(word) or values.INFINITY.fullmatch(word) for word in words)
    ):
        others = f"; or put the column under {option('categorical')} or {option('drop')}"
        values.require_numbers(sheet, [column], others)


def _most_match(pattern: re.Pattern[str], texts: Sequence[str]) -> bool:
    sample = texts[:1000]
    return 2 * sum(1 for text in sample if pattern.fullmatch(text)) > len(sample)


def _is_set_aside(sheet: Sheet, column: int, texts: list[str], codes: Ints) -> bool:
    if _most_match(_DATE, texts):
        reason = f"it holds dates or times; turn them into numbers, or {option('drop')} it"
    elif len(texts) > max(0.9 * np.count_nonzero(codes >= 0), 1):
        reason = f"its text only names the rows; put it under {option('id')} or {option('drop')}"
    else:
        return False
    _log.warning("%s: %r is no feature, since %s", sheet.path, sheet.names[column], reason)
    return True


def _levels(sheet: Sheet, column: int, texts: list[str], codes: Ints, keeps_all: bool) -> list[str]:
    """List the categories in order. Of very many, the rare ones are pooled into a last one."""
    if keeps_all or len(texts) <= MAX_CATEGORIES:
        return sorted(texts)
    counts = np.bincount(codes[codes >= 0])
    commonest = np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]
    levels = sorted(texts[code] for code in commonest if counts[code] >= _MIN_CATEGORY_ROWS)
    _log.info(
        "%s: %r has %s categories; the %d commonest are kept apart and the rare ones are pooled, "
        "unless it is under %s",
        *(sheet.path, sheet.names[column], f"{len(texts):,}", len(levels), option("as_is")),
    )
    return [*levels, POOLED]


def _warn_of_doubtful_categories(sheet: Sheet, column: int, texts: list[str]) -> None:
    cells, doubts = sheet.cells[:, column], []
    if pair := twins(sorted(texts)):
        doubts.append(f"{quoted(pair)} are two categories; if they are one, make them equal")
    if errors := list(filter(values.SPREADSHEET_ERROR.fullmatch, texts)):
        doubts.append(f"the error {quoted(errors)} is a category unless under {option('missing')}")
    if marks := sorted(set(cells[cells.kinds == USUAL_MARK].distinct()[0]) - {"?"}):
        doubts.append(f"{quoted(marks)} is taken as missing; {KEEP_MARKS} makes it a category")
    for doubt in doubts:
        _log.warning("%s: in the column %r, %s", sheet.path, sheet.names[column], doubt)
