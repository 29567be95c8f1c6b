"""The column to predict: classes, or a number."""

import logging
import re
from contextlib import suppress

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted, option, quoted, some
from r2mkl.core.types import Array, Ints
from r2mkl.datasets.screening.columns import FEW
from r2mkl.datasets.tables.columns.column import Column, are_known
from r2mkl.datasets.tables.columns.schema import LabelType
from r2mkl.datasets.tables.names import matches, simplified, twins
from r2mkl.datasets.tables.options import KEEP_MARKS, Target
from r2mkl.datasets.tables.sheets.cells import USUAL_MARK

_CLASSES, _NUMBER = option("target", "classes"), option("target", "number")
_MIN_CLASS_ROWS = 5  # of each value, for many whole numbers to pass as classes
_log = logging.getLogger(__name__)


def labelled_rows(label: Column, ids: Array | None = None) -> Ints:
    """Find the rows that have a label, and warn of the others."""
    is_labelled = are_known(label.cells)
    if not is_labelled.any():
        raise InputError(f"{label.title} is empty; name another label with {option('label')}")
    if lost := np.flatnonzero(~is_labelled).tolist():
        places = some(label.table.place(n) if ids is None else repr(str(ids[n])) for n in lost)
        rows = f"{counted(len(lost), 'row')} without a label in {label.name!r} ({places})"
        if USUAL_MARK in label.cells.kinds:
            rows += f"; if a mark such as NA is a class, set {KEEP_MARKS}"
        _log.warning("%s: left out %s", label.table.path, rows)
    return np.flatnonzero(is_labelled)


def read_labels(label: Column, target: Target) -> Array:
    """Return floats, or text as it was written, of shape (rows,). No cell may be missing."""
    numbers, unit = label.amounts() or (label.cells.numbers.copy(), None)
    may_be_number = target == "auto" and not label.is_categorical
    if target == "number" or (may_be_number and _is_number(label, numbers)):
        if unit is None:
            label.require_numbers(f"; or set {_CLASSES}")
        return numbers
    sheet, texts, codes = label.table, _classes(label), label.coded[1]
    if pair := twins(texts):
        one, other = (f"{t!r} ({sheet.place(codes.tolist().index(texts.index(t)))})" for t in pair)
        problem = f"{sheet.path}: the labels {one} and {other} look like one class"
        if not label.is_categorical:
            remedy = f"make them equal, or put the column under {option('categorical')}"
            raise InputError(f"{problem}; {remedy}")
        _log.warning("%s, and are kept apart", problem)
    elif not np.isnan(numbers).any() and len(set(texts)) > len(np.unique(numbers)):
        message = "%s: labels that are equal as numbers, like 1.1 and 1.10, are different classes"
        _log.warning(message, sheet.path)
    return np.array(texts)[codes]


def known_labels(label: Column, classes: Array) -> Array:
    """Return new labels as the training `classes` are spelt, where `>50K.` can only be `>50K`."""
    (texts, codes), known = label.coded, classes.tolist()
    found = matches(texts, known, lambda each: map(simplified, map(_plain_spelling, each)))
    if None in found:
        code = found.index(None)
        raise InputError(
            f"{label.table.path}: {label.table.place(codes.tolist().index(code))}: no training row "
            f"has the label {texts[code]!r}; they have {quoted(known)}. Label both files alike"
        )
    spelt = classes[np.array(found)]
    pairs = zip(texts, spelt.tolist(), strict=True)
    if changed := some(f"{text!r} as {own!r}" for text, own in pairs if text != own):
        _log.info("%s: taking its labels as training spells them: %s", label.table.path, changed)
    return spelt[codes]


def label_type(label: Column, y: Array) -> LabelType:
    """Return the type whose values are spelt like the classes in `y`, so that nothing is lost."""
    if label.is_categorical or label.position in label.table.textual or y.dtype.kind == "f":
        return "str"
    classes = [text.removeprefix("+") for text in set(_classes(label))]
    if sorted(map(str.lower, classes)) == ["false", "true"]:
        return "bool"
    for kind in (int, float):
        with suppress(ValueError):
            numbers = {kind(text): text for text in classes}
            are_same = (abs(x) < 2**53 and str(x) in (t, f"{t}.0") for x, t in numbers.items())
            if len(numbers) == len(classes) and all(are_same):
                return "int" if kind is int else "float"
    return "str"


def _classes(label: Column) -> list[str]:
    """Return each distinct text's class. 1, +1 and 1.0 are one, under its shortest spelling."""
    texts = label.coded[0]
    shortest = {_plain_spelling(text): text for text in sorted(texts, key=len)[::-1]}
    return texts if label.is_categorical else [shortest[_plain_spelling(text)] for text in texts]


def _plain_spelling(text: str) -> str:
    """Return `1` for `+1` and `1.0`. The zeros of `007` and `1.10` may be part of a code."""
    return re.sub(r"\A\+?(-?\d+)([.,]0*)?\Z", r"\1", text)


def _is_number(label: Column, numbers: Array) -> bool:
    distinct, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    n_distinct, n_words = len(distinct), len(numbers) - counts.sum()
    if n_words:
        # Many numbers and the odd word are a spoilt measurement, which the caller refuses.
        return bool(n_distinct > max(FEW, n_words) and counts.min() < _MIN_CLASS_ROWS)
    if n_distinct <= 2:
        return False
    found = f"{label.table.path}: the label {label.name!r} holds {n_distinct:,} distinct numbers"
    are_whole = not (distinct % 1).any()
    are_codes = are_whole and distinct[-1] - distinct[0] == n_distinct - 1
    are_few = n_distinct <= FEW and (are_codes or counts.mean() >= 2)
    if are_few or (are_codes and counts.min() >= _MIN_CLASS_ROWS):
        _log.info("%s, taken as classes; for a measurement, set %s", found, _NUMBER)
        return False
    if not are_whole or (n_distinct > 2 * FEW and counts.min() == 1):
        _log.info("%s, taken as a measurement; for classes, set %s", found, _CLASSES)
        return True
    raise InputError(f"{found}, which may be classes or a measurement; set {_CLASSES} or {_NUMBER}")
