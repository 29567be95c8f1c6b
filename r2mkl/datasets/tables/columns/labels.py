"""The column to predict: classes, or a number. Each function takes a sheet of that one column."""

import logging

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted, option, some
from r2mkl.core.types import Array, Ints
from r2mkl.datasets.screening.columns import FEW
from r2mkl.datasets.tables.columns import values
from r2mkl.datasets.tables.columns.schema import LabelType
from r2mkl.datasets.tables.names import twins
from r2mkl.datasets.tables.options import KEEP_MARKS, Target
from r2mkl.datasets.tables.sheets.cells import USUAL_MARK
from r2mkl.datasets.tables.sheets.sheet import Sheet

_CLASSES, _NUMBER = option("target", "classes"), option("target", "number")
_MIN_CLASS_ROWS = 5  # of each value, for many whole numbers to pass as classes
_log = logging.getLogger(__name__)


def labelled_rows(label: Sheet, ids: Array | None = None) -> Ints:
    """Find the rows that have a label, and warn of the others."""
    is_labelled, name = values.is_known(label.cells[:, 0]), label.names[0]
    if not is_labelled.any():
        raise InputError(
            f"{label.path}: the label column {name!r} is empty; name another with {option('label')}"
        )
    if lost := np.flatnonzero(~is_labelled).tolist():
        places = some(label.place(row) if ids is None else repr(str(ids[row])) for row in lost)
        message = f"left out {counted(len(lost), 'row')} without a label in {name!r} ({places})"
        if USUAL_MARK in label.cells.kinds:
            message += f"; if a mark such as NA is a class, set {KEEP_MARKS}"
        _log.warning("%s: %s", label.path, message)
    return np.flatnonzero(is_labelled)


def read_labels(label: Sheet, target: Target) -> Array:
    """Return floats, or text as it was written, of shape (rows,). No cell may be missing."""
    cells = label.cells[:, 0]
    may_be_number = target == "number" or (target == "auto" and not label.categorical)
    numbers, unit = values.read_amounts(cells) or (cells.numbers.copy(), None)
    if target == "number" or (may_be_number and _is_number(label, numbers)):
        if unit is None:
            values.require_numbers(label, [0], f"; or set {_CLASSES}")
        return numbers
    texts, codes = values.coded(cells)
    if not label.categorical:  # 1, +1 and 1.0 are one class, under its shortest spelling
        shortest = {values.plain_spelling(text): text for text in sorted(texts, key=len)[::-1]}
        texts = [shortest[values.plain_spelling(text)] for text in texts]
    if pair := twins(texts):
        rows = [int(np.argmax(codes == texts.index(text))) for text in pair]
        first, second = (f"{texts[codes[row]]!r} ({label.place(row)})" for row in rows)
        problem = f"{label.path}: the labels {first} and {second} look like one class"
        if not label.categorical:
            raise InputError(
                f"{problem}; make them equal, or put the column under {option('categorical')}"
            )
        _log.warning("%s, and are kept apart", problem)
    elif len(set(texts)) > len(np.unique(numbers)) and not np.isnan(numbers).any():
        message = "%s: labels that are equal as numbers, like 1.1 and 1.10, are different classes"
        _log.warning(message, label.path)
    return np.array(texts)[codes]


def label_type(label: Sheet, y: Array) -> LabelType:
    """Return the type whose values are spelt like the classes in `y`, so that nothing is lost."""
    if label.categorical or label.textual or y.dtype.kind == "f":
        return "str"
    classes = set(y.tolist())
    if sorted(text.lower() for text in classes) == ["false", "true"]:
        return "bool"
    plain = [text.removeprefix("+") for text in classes]
    try:
        numbers = np.array(plain, float)
    except ValueError:
        return "str"
    if len(np.unique(numbers)) < len(plain) or not (np.abs(numbers) < 2**53).all():
        return "str"
    if all(text == str(int(number)) for text, number in zip(plain, numbers, strict=True)):
        return "int"
    pairs = zip(plain, numbers.tolist(), strict=True)
    return "float" if all(str(number) in (text, f"{text}.0") for text, number in pairs) else "str"


def _is_number(label: Sheet, numbers: Array) -> bool:
    distinct, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    n_distinct, n_words = len(distinct), len(numbers) - counts.sum()
    if n_words:
        # Many numbers and the odd word are a spoilt measurement, which the caller refuses.
        return bool(n_distinct > max(FEW, n_words) and counts.min() < _MIN_CLASS_ROWS)
    if n_distinct <= 2:
        return False
    found = f"{label.path}: the label {label.names[0]!r} holds {n_distinct:,} distinct numbers"
    are_whole = not (distinct % 1).any()
    are_codes = are_whole and distinct[-1] - distinct[0] == n_distinct - 1
    if (n_distinct <= FEW and (are_codes or counts.mean() >= 2)) or (
        are_codes and counts.min() >= _MIN_CLASS_ROWS
    ):
        _log.info("%s, taken as classes; for a measurement, set %s", found, _NUMBER)
        return False
    if not are_whole or (n_distinct > 2 * FEW and counts.min() == 1):
        _log.info("%s, taken as a measurement; for classes, set %s", found, _CLASSES)
        return True
    raise InputError(f"{found}, which may be classes or a measurement; set {_CLASSES} or {_NUMBER}")
