"""What a column holds: numbers, categories, or text that can be no feature."""

import logging
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from r2mkl.core.text import option, quoted
from r2mkl.datasets.screening.columns import FEW
from r2mkl.datasets.tables.columns.column import INFINITY, SPREADSHEET_ERROR, TWO_WAYS, Column
from r2mkl.datasets.tables.columns.schema import POOLED, Unit
from r2mkl.datasets.tables.names import twins
from r2mkl.datasets.tables.options import KEEP_MARKS
from r2mkl.datasets.tables.sheets.cells import NUMBER, USUAL_MARK, WORD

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


class Kinds(NamedTuple):
    """The names of the columns that can be features, with their categories or units if any."""

    features: list[str]
    categories: dict[str, list[str]]
    units: dict[str, Unit]


def learn_kinds(
    columns: Sequence[Column], declared: Collection[Column], as_is: Collection[Column] = ()
) -> Kinds:
    """Examine `columns`, of which the user `declared` some categorical. Names and dates go."""
    features, categories, units = [], {}, {}
    for column in columns:
        is_declared = column in declared or column.is_categorical
        has_words = column.table.has_words[column.position]
        if has_words and not is_declared and (amounts := column.amounts()):
            units[column.name] = unit = amounts[1]
            _log.info("%s holds amounts in %s, read with the decimal mark %r", column.title, *unit)
        elif is_declared or has_words:
            if not is_declared:
                _refuse_spoilt_numbers(column)
            is_wanted = column in declared or column in as_is or not has_words
            if not is_wanted and (reason := _why_no_feature(column)):
                _log.warning("%s is no feature, since %s", column.title, reason)
                continue
            _warn_of_doubtful_categories(column)
            categories[column.name] = _levels(column, keeps_all=column in as_is)
        features.append(column.name)
    return Kinds(features, categories, units)


def _refuse_spoilt_numbers(column: Column) -> None:
    """Numbers with a stray word, a unit or a sign such as < must not pass for categories."""
    words, codes = column.cells[column.cells.kinds == WORD].distinct()
    numbers = column.cells.numbers[column.cells.kinds == NUMBER]
    are_dressed = _most_match(_DRESSED_NUMBER, words) and not _most_match(_DATE, words)
    if (
        len(numbers) >= len(codes)
        or len(np.unique(numbers)) > FEW
        or (numbers % 1).any()
        or (are_dressed and (len(numbers) or len(words) > FEW))
        or any(TWO_WAYS.fullmatch(word) or INFINITY.fullmatch(word) for word in words)
    ):
        column.require_numbers(f"; or put it under {option('categorical')} or {option('drop')}")


def _most_match(pattern: re.Pattern[str], texts: Sequence[str]) -> bool:
    sample = texts[:1000]
    return 2 * sum(1 for text in sample if pattern.fullmatch(text)) > len(sample)


def _why_no_feature(column: Column) -> str | None:
    texts, codes = column.coded
    if _most_match(_DATE, texts):
        return f"it holds dates or times; turn them into numbers, or {option('drop')} it"
    if len(texts) > max(0.9 * np.count_nonzero(codes >= 0), 1):
        return f"its text only names the rows; put it under {option('id')} or {option('drop')}"
    return None


def _levels(column: Column, keeps_all: bool) -> list[str]:
    """List the categories in order. Of very many, the rare ones are pooled into a last one."""
    texts, codes = column.coded
    if keeps_all or len(texts) <= MAX_CATEGORIES:
        return sorted(texts)
    counts = np.bincount(codes[codes >= 0])
    commonest = np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]
    levels = sorted(texts[code] for code in commonest if counts[code] >= _MIN_CATEGORY_ROWS)
    fate = f"the {len(levels)} commonest are kept apart and the rare ones are pooled"
    message = "%s has %s categories; %s, unless it is under %s"
    _log.info(message, column.title, f"{len(texts):,}", fate, option("as_is"))
    return [*levels, POOLED]


def _warn_of_doubtful_categories(column: Column) -> None:
    texts, cells, doubts = column.coded[0], column.cells, []
    if pair := twins(sorted(texts)):
        doubts.append(f"{quoted(pair)} are two categories; if they are one, make them equal")
    if errors := list(filter(SPREADSHEET_ERROR.fullmatch, texts)):
        doubts.append(f"the error {quoted(errors)} is a category unless under {option('missing')}")
    if marks := sorted(set(cells[cells.kinds == USUAL_MARK].distinct()[0]) - {"?"}):
        doubts.append(f"{quoted(marks)} is taken as missing; {KEEP_MARKS} makes it a category")
    for doubt in doubts:
        _log.warning("%s: in the column %r, %s", column.table.path, column.name, doubt)
