"""Columns that say which row or whose row it is, from which a model would only memorise labels.

A column that counts the rows is no feature. Nor is one that names subjects with several rows each.
Unless the user has named the groups, those subjects are the groups that no split parts. They may
also be the stems of the rows' names, as S01 is of S01_visit2.
"""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import factorial
from typing import Self

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import quoted
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.datasets.tables.columns.roles import Column, ColumnRoles, Copies, Sheets
from r2mkl.datasets.tables.columns.values import FEW, coded
from r2mkl.datasets.tables.names import in_words
from r2mkl.datasets.tables.sheets.cells import WORD
from r2mkl.datasets.tables.sheets.sheet import Sheet
from r2mkl.datasets.tables.wording import option

_KEY = "u?id|no|nr|num|number|key|name"
_SUBJECT_NAME = re.compile(
    rf"(id )?(u?subj(ect)?|patient|participant|speaker|donor|respondent|pid|mrn) ?({_KEY}|code)?"
    rf"|(pat|pt|person|individual|animal|mouse|user|customer|client|student|family) ?({_KEY}|code)"
)
_ID_NAME = re.compile(
    rf"(.* )?(u?id|identifier)|id .*|index|idx|(sample|row|record|case|person)? ?({_KEY})?"
    rf"|{_SUBJECT_NAME.pattern}"
)
_AT_EACH_END = 25  # columns, which are examined whatever they are called
_MAX_ROWS = 10_000  # that are examined
_TOP_ROWS = 1000  # that tell a column's kind
_MIN_COUNTED = 8  # rows, for their order to mean anything
_MAX_SUBJECT_ROWS = 30  # on average; a value with more rows is rather a category
_FALSE_ALARM = 1e-4  # the chance that a measurement passes for shuffled row numbers
_AS_IS = f"{option('as_is')} takes a column as it is"
_log = logging.getLogger(__name__)


def without_identifiers(sheets: Sheets, roles: ColumnRoles, y: Array) -> ColumnRoles:
    """Take counters and subjects out of the features, and make the subjects the groups."""
    exempt = {*roles.as_is, *roles.label.items(), *roles.groups.items()}
    tables = {view: sheets[view] for view in roles.features}
    candidates = [column for column in _candidates(tables) if column not in exempt]
    features = {(view, n) for view, columns in roles.features.items() for n in columns}
    doubtful = sorted(features.intersection(candidates) - roles.categorical)
    sample = _Sample.of(sheets, roles, y)
    subjects = [column for column in candidates if sample.holds_subjects(column, by_stem=False)]
    counters = {(view, n) for view, n in doubtful if _counts_rows(sheets[view], n)}
    reasons = dict.fromkeys(sorted(counters), "only counts or names the rows")
    reasons |= {column: "names subjects" for column in subjects if column in doubtful}
    reasons |= {column: "repeats the label" for column in doubtful if sample.is_label(column)}
    if len(reasons) == len(features) and len(tables) == len(sheets):
        # With nothing else to go by, they are a grid of settings or the rows of a stored kernel.
        needed = {(v, n) for v, n in counters if not _is_called_an_id(sheets[v].names[n])}
        roles = replace(roles, as_is=roles.as_is | (needed or counters))
    reasons = {column: reason for column, reason in reasons.items() if column not in roles.as_is}
    for (view, n), reason in reasons.items():
        message = "%s: %r is no feature, since it %s; %s"
        _log.warning(message, sheets[view].path, sheets[view].names[n], reason, _AS_IS)
    kept = {v: [n for n in own if (v, n) not in reasons] for v, own in roles.features.items()}
    if roles.groups:
        return replace(roles, features=kept)
    stems = [] if subjects else [c for c in candidates if sample.holds_subjects(c, by_stem=True)]
    groups = _as_groups(sheets, subjects or stems[:1], by_stem=bool(stems))
    return replace(roles, features=kept, groups=groups, groups_by_stem=bool(stems))


def stem(name: str) -> str:
    """Return a row's name without its last part, and without any suffix of a file."""
    return re.sub(r"[-_./ ][^-_./ ]*(\.[a-zA-Z]\w{2,3})?$", "", name)


def _candidates(sheets: Sheets) -> Iterator[Column]:
    """Yield the columns that are near either end, begin in strict order or are called an ID."""
    for view, sheet in sheets.items():
        steps = np.diff(sheet.cells.numbers[:_MIN_COUNTED], axis=0)
        in_order = set(np.flatnonzero((steps > 0).all(axis=0) | (steps < 0).all(axis=0)).tolist())
        for n, name in enumerate(sheet.names):
            is_at_an_end = min(n, len(sheet.names) - 1 - n) < _AT_EACH_END
            if is_at_an_end or n in in_order or _is_called_an_id(name):
                yield view, n


def _is_called_an_id(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(in_words(name)))


def _counts_rows(sheet: Sheet, column: int) -> bool:
    """Whether its numbers run in steps, or are whole and distinct as no measurement would be."""
    in_file_order = np.argsort(sheet.places[:_MAX_ROWS], kind="stable")
    numbers = sheet.cells.numbers[in_file_order, column]
    numbers = numbers[np.isfinite(numbers)]
    if len(numbers) < max(_MIN_COUNTED, len(in_file_order) / 2):
        return False
    steps, gaps = np.diff(numbers), np.diff(np.unique(numbers))
    is_usual_step = np.isclose(steps, np.median(steps), rtol=1e-3, atol=0) & (steps != 0)
    if is_usual_step.mean() > 0.9 and len(gaps) >= len(numbers) / 4:  # it may start again
        return True
    if len(gaps) < len(steps) or (numbers % 1).any():
        return False
    if _is_called_an_id(sheet.names[column]):
        return True
    if (steps > 0).all() or (steps < 0).all():  # as 2 of n! orders are, in any of the columns
        return 2 * len(sheet.names) / factorial(min(len(numbers), 20)) < 10 * _FALSE_ALARM
    # A measurement ties about half as often as it takes neighbouring values.
    return bool((2 / 3) ** np.count_nonzero(gaps == gaps.min()) < _FALSE_ALARM)


@dataclass(frozen=True)
class _Sample:
    """Some rows of the joined files, in a shuffled order."""

    sheets: Sheets
    roles: ColumnRoles
    rows: Ints
    labels: Array  # floats, or the classes' numbers

    @classmethod
    def of(cls, sheets: Sheets, roles: ColumnRoles, y: Array) -> Self:
        rows = np.random.default_rng(0).choice(len(y), min(len(y), _MAX_ROWS), replace=False)
        labels = y[rows] if y.dtype.kind == "f" else np.unique(y[rows], return_inverse=True)[1]
        return cls(sheets, roles, rows, labels)

    @property
    def is_measured(self) -> bool:
        return self.labels.dtype.kind == "f"

    def is_label(self, column: Column) -> bool:
        """Whether it is named after the label and matches it one to one, as `class_code` may."""
        view, n = column
        label = next(in_words(self.sheets[v].names[own]) for v, own in self.roles.label.items())
        if label not in in_words(self.sheets[view].names[n]).split() or self.is_measured:
            return False
        codes = coded(self.sheets[view].cells[self.rows, n])[1]
        is_matched = _is_nested(codes, self.labels) and _is_nested(self.labels, codes)
        return bool(is_matched and np.count_nonzero(codes >= 0) > max(FEW, len(codes) / 2))

    def holds_subjects(self, column: Column, by_stem: bool) -> bool:
        """Whether a column's repeated values are subjects, by its name or by their rows."""
        view, n = column
        sheet, name = self.sheets[view], "stem" if by_stem else self.sheets[view].names[n]
        has_words = WORD in sheet.cells.kinds[:_TOP_ROWS, n]
        if not has_words and (by_stem or (sheet.cells.numbers[:_TOP_ROWS, n] % 1 > 0).any()):
            return False
        keys = self._text_keys(column, by_stem) if has_words else sheet.cells.numbers[self.rows, n]
        known = np.flatnonzero(keys >= 0)
        order = known[np.argsort(keys[known], kind="stable")]
        is_same = np.diff(keys[order]) == 0
        n_values = np.count_nonzero(~is_same) + 1
        if not is_same.any() or _SUBJECT_NAME.fullmatch(in_words(name)):
            return bool(is_same.any() and n_values > 2)
        n_classes = 1 if self.is_measured else self.labels.max() + 1
        if n_values < max(FEW, 3 * n_classes) or column in self.roles.categorical:
            return False
        is_dropped = n not in self.roles.features[view] and not by_stem
        within, between = self._label_differences(order, is_same)
        if (is_dropped or within < 0.5) and self._share_features(order, is_same, column):
            return True
        are_small = len(order) <= _MAX_SUBJECT_ROWS * n_values
        if _is_called_an_id(name):
            return bool(are_small or within < 0.5 or self._share_features(order, is_same, column))
        if within >= 0.1 or n_values < 2 * FEW:
            return False
        # Only the labels tell. They would also follow a measurement, but would not jump about.
        n_runs = np.count_nonzero(np.diff(keys[known][np.argsort(self.rows[known])])) + 1
        lie_together = n_runs == n_values and not self.is_measured
        return bool(lie_together or (are_small and (has_words or between > 0.5)))

    def _text_keys(self, column: Column, by_stem: bool) -> Ints:
        """Number a column's texts, or the stems of texts that differ in every row; -1 is none."""
        texts, codes = coded(self.sheets[column[0]].cells[self.rows, column[1]])
        if not by_stem:
            return codes
        if len(texts) < len(codes):
            return np.full(len(codes), -1)
        return np.unique(list(map(stem, texts)), return_inverse=True)[1]

    def _label_differences(self, order: Ints, is_same: Array) -> tuple[float, float]:
        """Compare each label with the next in `order`, within a value and between two values.

        Return the two mean differences, in units of what chance gives.
        """
        labels = self.labels[order]
        if self.is_measured:
            differences, by_chance, share_telling = np.diff(labels) ** 2, 2 * labels.var(), 0.5
        else:
            differences, shares = np.diff(labels) != 0, np.bincount(labels) / len(labels)
            by_chance = share_telling = float(1 - shares @ shares)
        if share_telling * np.count_nonzero(is_same) < FEW or not by_chance:
            return 1.0, 1.0
        return differences[is_same].mean() / by_chance, differences[~is_same].mean() / by_chance

    def _share_features(self, order: Ints, is_same: Array, column: Column) -> bool:
        """Whether rows of one value are far more alike than rows of neighbouring values.

        That sets subjects apart from a measurement, with which the two are about equally alike.
        """
        others = [values[order] for key, values in self._features.items() if key != column]
        distances = np.nansum(np.diff(np.reshape(others, (-1, len(order)))) ** 2, axis=0)
        within, between = distances[is_same], distances[~is_same]
        error = np.sqrt(2 / len(within) + 2 / len(between))  # of the logarithm of their ratio
        return bool(within.mean() < min(0.5, np.exp(-3 * error)) * between.mean())

    @cached_property
    def _features(self) -> dict[Column, Floats]:
        """Some numeric features from all over each file, in units of their spread."""
        features = {}
        for view, columns in self.roles.features.items():
            for n in columns[:: len(columns) // _AT_EACH_END + 1]:
                numbers = self.sheets[view].cells.numbers[self.rows, n]
                known = numbers[np.isfinite(numbers)]
                if len(known) and (spread := known.std()):
                    features[view, n] = numbers / spread
        return features


def _as_groups(sheets: Sheets, subjects: list[Column], by_stem: bool) -> Copies:
    """Choose the column whose subjects hold those of all the others, as families hold people."""
    codes = {(view, n): coded(sheets[view].cells[:, n])[1] for view, n in subjects}
    names = quoted(dict.fromkeys(sheets[view].names[n] for view, n in subjects))
    for (view, n), outer in codes.items():
        if all(_is_nested(inner, outer) for inner in codes.values()):
            shared = repr(sheets[view].names[n]) + (" but for its last part" if by_stem else "")
            _log.warning(
                "%s: rows with the same %s look like one subject's, so no split parts them; %s "
                "names another column, and %s",
                *(sheets[view].path, shared, option("groups"), _AS_IS),
            )
            return {view: n}
    if subjects:
        raise InputError(
            f"the columns {names} each look like subjects with several rows; name the one whose "
            f"rows no split may part with {option('groups')}. {_AS_IS}"
        )
    return {}


def _is_nested(inner: Ints, outer: Ints) -> bool:
    is_known = (inner >= 0) & (outer >= 0)
    holder = np.zeros(inner.max() + 1, int)
    holder[inner[is_known]] = outer[is_known]
    return bool((holder[inner] == outer)[is_known].all())
