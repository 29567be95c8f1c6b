"""What a column holds: numbers, categories, or text that can be no feature."""

import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted, quoted
from r2mkl.core.types import Floats
from r2mkl.datasets.tables.names import twins
from r2mkl.datasets.tables.sheets.cells import DASH, NUMBER, USUAL_MARK, WORD, Cells, number_text
from r2mkl.datasets.tables.sheets.numerals import two_ways
from r2mkl.datasets.tables.sheets.sheet import Sheet
from r2mkl.datasets.tables.wording import option

FEW = 10  # so many distinct values may well be categories, even if they look like numbers
KEEP_MARKS = option("missing", '[""]', "--missing ''")

_DATE = re.compile(
    r"(\d{1,4}([-/.])\d{1,2}\2\d{1,4}|\d{1,2}[-. ]+[^\W\d]{3,9}[-., ]+\d{2,4}"
    r"|[^\W\d]{3,9}\.? \d{1,2},? \d{4})([T ]\d.*)?|\d{1,2}:\d\d(:\d\d(\.\d+)?)?"
)
_DRESSED_NUMBER = re.compile(  # <0.01, $5, (1.5), 12%, 3.2 kg
    r"[-+<>=≤≥~($€£¥\s]*[.,]?\d[\d.,\s]*([-)%$€£*]+|\s?[^\W\d]{1,4}(/\w+)?|\s?°\w?)?"
)
_TWO_WAYS = re.compile(two_ways(".,"))
_INFINITY = re.compile(r"(?i)[-+]?(inf(inity)?|∞)")
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#{3,}")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Features:
    """Columns of a sheet as numbers of shape (rows, columns), with codes for categories."""

    names: list[str]
    values: Floats
    categories: dict[str, list[str]]


def read_features(sheet: Sheet, columns: Sequence[int], categorical: Collection[int]) -> Features:
    """Of the columns with words, those not known to be `categorical` may be set aside."""
    has_words = (sheet.cells.kinds == WORD).any(axis=0)
    kept: list[int] = []
    codes, categories = {}, {}
    for column in columns:
        is_declared = column in categorical or column in sheet.categorical
        if is_declared or has_words[column]:
            texts = values_as_text(sheet.cells[:, column])
            if not is_declared:
                _refuse_spoilt_numbers(sheet, column, texts)
            if column not in categorical and _is_set_aside(sheet, column, texts):
                continue
            levels = categories[sheet.names[column]] = _levels(sheet, column, texts)
            code = {"": np.nan} | {level: number for number, level in enumerate(levels)}
            codes[len(kept)] = [code[text] for text in texts]
        kept.append(column)
    values = sheet.cells.numbers.take(np.array(kept, int), axis=1)
    for position, coded in codes.items():
        values[:, position] = coded
    return Features([sheet.names[column] for column in kept], values, categories)


def values_as_text(column: Cells) -> list[str]:
    """Spell each number one way, so that 1 and 1.0 are equal, and a missing value as ""."""
    kinds, texts = column.kinds, column.texts()
    are_numbers = WORD not in kinds and NUMBER in kinds
    spellings = dict(
        zip(texts, zip(kinds.tolist(), column.numbers.tolist(), strict=True), strict=True)
    )

    def value(text: str, kind: int, number: float) -> str:
        if kind < DASH or (kind == DASH and are_numbers):
            return ""
        # Digits alone may be a code, whose leading zeros count.
        return number_text(number) if kind == NUMBER and not text.isdigit() else text

    values = {text: value(text, *cell) for text, cell in spellings.items()}
    return [values[text] for text in texts]


def require_numbers(sheet: Sheet, columns: Sequence[int], otherwise: str = "") -> None:
    """Refuse the first word in these columns. `otherwise` is one more remedy to offer."""
    is_word = sheet.cells.kinds[:, columns] == WORD
    if not is_word.any():
        return
    row, position = np.argwhere(is_word)[0]
    (text,) = sheet.cells[[row], columns[position]].texts()
    remedy = f"list it under {option('missing')} if it marks a missing value"
    if _TWO_WAYS.fullmatch(text):
        problem = "may have a thousands separator or a decimal mark"
        remedy = f"name the decimal mark with {option('decimal')}"
    elif re.fullmatch(r"[-+]?\d*[.,][\d.,]+", text):
        problem = f"is not a number with the decimal mark {sheet.cells.decimal!r}"
        remedy = f"name the decimal mark with {option('decimal')}"
    elif _SPREADSHEET_ERROR.fullmatch(text):
        problem = "is a spreadsheet's error"
    else:
        problem = "is infinite" if _INFINITY.fullmatch(text) else "is not a finite number"
    n_more = int(is_word[:, position].sum()) - 1
    raise InputError(
        f"{sheet.path}: {sheet.place(row, columns[position])}: {text!r} {problem}"
        + f" (and {counted(n_more, 'more cell')} there)" * bool(n_more)
        + f". Mend it, or {remedy}"
        + f"; {otherwise}" * bool(otherwise)
    )


def _refuse_spoilt_numbers(sheet: Sheet, column: int, texts: list[str]) -> None:
    """Numbers with a stray word, a unit or a sign such as < must not pass for categories."""
    cells = sheet.cells[:, column]
    words = {texts[row] for row in np.flatnonzero(cells.kinds == WORD)}
    numbers = cells.numbers[cells.kinds == NUMBER]
    are_dressed = 2 * sum(1 for word in words if _DRESSED_NUMBER.fullmatch(word)) > len(words)
    if (
        len(numbers) >= np.count_nonzero(cells.kinds == WORD)
        or len(np.unique(numbers)) > FEW
        or (numbers % 1).any()
        or (are_dressed and not _are_dates(words) and (len(numbers) or len(words) > FEW))
        or any(_TWO_WAYS.fullmatch(word) or _INFINITY.fullmatch(word) for word in words)
    ):
        others = f"or put the column under {option('categorical')} or {option('drop')}"
        require_numbers(sheet, [column], others)


def _are_dates(values: Collection[str]) -> bool:
    return 2 * sum(1 for value in values if _DATE.fullmatch(value)) > len(values)


def _is_set_aside(sheet: Sheet, column: int, texts: list[str]) -> bool:
    distinct = set(texts) - {""}
    if WORD not in sheet.cells.kinds[:, column]:
        return False
    if len(distinct) == len(texts) - texts.count("") > 1:
        reason = f"its text differs in every row; name it under {option('id')} or {option('drop')}"
    elif _are_dates(distinct):
        reason = (
            f"it holds dates or times; turn them into numbers, or name it under {option('drop')}"
        )
    else:
        return False
    _log.warning("%s: %r is no feature, since %s", sheet.path, sheet.names[column], reason)
    return True


def _levels(sheet: Sheet, column: int, texts: list[str]) -> list[str]:
    levels, cells = sorted(set(texts) - {""}), sheet.cells[:, column]
    where = f"{sheet.path}: in the column {sheet.names[column]!r}"
    if pair := twins(levels):
        _log.warning(
            "%s, %r and %r are two categories; if they are one, make them equal", where, *pair
        )
    if errors := list(filter(_SPREADSHEET_ERROR.fullmatch, levels)):
        _log.warning(
            "%s, the error %s is a category unless under %s",
            where,
            quoted(errors),
            option("missing"),
        )
    if marks := sorted(set(cells[cells.kinds == USUAL_MARK].texts()) - {"?"}):
        _log.warning(
            "%s, %s is taken as missing; %s makes it a category", where, quoted(marks), KEEP_MARKS
        )
    return levels
