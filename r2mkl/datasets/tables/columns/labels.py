"""The column to predict: classes, or a number."""

import logging

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted, some
from r2mkl.core.types import Array, Ints
from r2mkl.datasets.tables.columns.kinds import FEW, KEEP_MARKS, require_numbers, values_as_text
from r2mkl.datasets.tables.names import twins
from r2mkl.datasets.tables.options import Target
from r2mkl.datasets.tables.sheets.cells import NUMBER, USUAL_MARK, WORD
from r2mkl.datasets.tables.sheets.sheet import Sheet
from r2mkl.datasets.tables.wording import option

_CLASSES, _NUMBER = option("target", "classes"), option("target", "number")
_LEAST_CLASS = 5  # rows of each value, for many whole numbers to pass as classes
_log = logging.getLogger(__name__)


def labelled_rows(label: Sheet, ids: Array | None = None) -> Ints:
    """Find the rows that have a label, and warn of the others. `label` has one column."""
    is_labelled = np.array(list(map(bool, values_as_text(label.cells[:, 0]))))
    if not is_labelled.any():
        raise InputError(
            f"{label.path}: the label column {label.names[0]!r} is empty; name another with "
            f"{option('label')}"
        )
    if lost := np.flatnonzero(~is_labelled).tolist():
        _log.warning(
            "%s: left out %s without a label in %r (%s)%s",
            label.path,
            counted(len(lost), "row"),
            label.names[0],
            some(label.place(row) if ids is None else repr(str(ids[row])) for row in lost),
            f"; if a mark such as NA is a class, set {KEEP_MARKS}"
            * (USUAL_MARK in label.cells.kinds),
        )
    return np.flatnonzero(is_labelled)


def read_labels(label: Sheet, target: Target) -> Array:
    """Return floats or text of shape (rows,), from a sheet of one column with no missing cell."""
    if target == "number" or (target == "auto" and not label.categorical and _is_number(label)):
        require_numbers(label, [0], f"or set {_CLASSES}")
        return label.cells.numbers[:, 0].copy()
    texts = values_as_text(label.cells[:, 0])
    if pair := twins(dict.fromkeys(texts)):
        first, second = (f"{text!r} ({label.place(texts.index(text))})" for text in pair)
        problem = f"{label.path}: the labels {first} and {second} look like one class"
        if not label.categorical:
            raise InputError(
                f"{problem}; make them equal, or put the column under {option('categorical')}"
            )
        _log.warning("%s, and are kept apart", problem)
    _warn_of_merged_codes(label, texts)
    return np.array(texts)


def _warn_of_merged_codes(label: Sheet, classes: list[str]) -> None:
    """1 and 1.0 are surely one class, but 1.1 and 1.10 may be two."""
    first_spelling: dict[str, str] = {}
    for name, text in dict.fromkeys(zip(classes, label.cells[:, 0].texts(), strict=True)):
        if (first := first_spelling.setdefault(name, text)) != text and "." in name:
            _log.warning(
                "%s: the labels %r and %r are equal numbers, and so one class; if they are two, "
                "put a letter before each",
                label.path,
                first,
                text,
            )


def _is_number(label: Sheet) -> bool:
    kinds, numbers = label.cells.kinds[:, 0], label.cells.numbers[:, 0]
    values, counts = np.unique(numbers[kinds == NUMBER], return_counts=True)
    n_words = np.count_nonzero(kinds == WORD)
    if n_words or not len(values):
        # Many numbers and the odd word are a spoilt measurement, which the caller refuses.
        return bool(len(values) > FEW and len(values) > n_words and counts.min() < _LEAST_CLASS)
    if len(values) <= 2:
        return False
    found = f"{label.path}: the label {label.names[0]!r} holds {len(values):,} distinct numbers"
    are_whole = not (values % 1).any()
    are_codes = are_whole and values[-1] - values[0] == len(values) - 1
    if (len(values) <= FEW and (are_codes or counts.mean() >= 2)) or (
        are_codes and counts.min() >= _LEAST_CLASS
    ):
        _log.info("%s, taken as classes; for a measurement, set %s", found, _NUMBER)
        return False
    if not are_whole or (len(values) > 2 * FEW and counts.min() == 1):
        _log.info("%s, taken as a measurement; for classes, set %s", found, _CLASSES)
        return True
    raise InputError(f"{found}, which may be classes or a measurement; set {_CLASSES} or {_NUMBER}")
