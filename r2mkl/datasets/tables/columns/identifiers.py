"""Columns that say which row or whose row it is, from which a model would only memorise labels.

A column that counts the rows is no feature. Nor is one that names subjects with several rows each.
Unless the user has named the groups, those subjects are the groups that no split parts. They may
also be the stems of the rows' names, as S01 is of S01_visit2.
"""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import factorial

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
_MAX_ROWS = 20_000  # that are examined
_MAX_TOP_ROWS = 1000  # that tell a column's kind
_MIN_COUNTED = 8  # rows, for their order to mean anything
_MAX_SUBJECT_ROWS = 30  # on average; a value with more rows is rather a category
_FALSE_ALARM = 1e-4  # the chance that a measurement passes for shuffled row numbers
_AS_IS = f"{option('as_is')} takes a column as it is"
_log = logging.getLogger(__name__)


def without_identifiers(sheets: Sheets, roles: ColumnRoles, y: Array) -> ColumnRoles:
    """Take counters and subjects out of the features, and make the subjects the groups."""
    exempt = {*roles.as_is, *roles.label.items(), *roles.groups.items()}
    candidates = [column for column in _candidates(sheets) if column not in exempt]
    features = {(view, n) for view, columns in roles.features.items() for n in columns}
    doubtful = sorted(features.intersection(candidates) - roles.categorical)
    counters = [(view, n) for view, n in doubtful if _counts_rows(sheets[view], n)]
    if len(counters) == len(features):  # a grid of settings, or a table of ranks
        counters = [(view, n) for view, n in counters if _is_called_an_id(sheets[view].names[n])]
    subjects = list(_subject_columns(sheets, roles, candidates, y, by_stem=False))
    reasons = dict.fromkeys(counters, "only counts or names the rows")
    reasons |= {column: "names subjects" for column in subjects if column in doubtful}
    reasons |= {
        (v, n): "repeats the label" for v, n in doubtful if _is_copy(sheets, roles, v, n, y)
    }
    for (view, n), reason in reasons.items():
        message = "%s: %r is no feature, since it %s; %s"
        _log.warning(message, sheets[view].path, sheets[view].names[n], reason, _AS_IS)
    kept = {
        view: [n for n in columns if (view, n) not in reasons]
        for view, columns in roles.features.items()
    }
    if roles.groups:
        return replace(roles, features=kept)
    by_stem = not subjects
    subjects = subjects or list(_subject_columns(sheets, roles, candidates, y, by_stem))[:1]
    groups = _as_groups(sheets, subjects, by_stem)
    return replace(roles, features=kept, groups=groups, groups_by_stem=by_stem)


def stem(name: str) -> str:
    """Return a row's name without its last part, and without any suffix of a file."""
    return re.sub(r"[-_./ ][^-_./ ]*(\.[a-zA-Z]\w{2,3})?$", "", name)


def _is_copy(sheets: Sheets, roles: ColumnRoles, view: str, column: int, y: Array) -> bool:
    """Whether a column is named after the label and matches it one to one, as `class_code` may."""
    label = next(in_words(sheets[own].names[n]) for own, n in roles.label.items())
    if label not in in_words(sheets[view].names[column]).split():
        return False
    codes, classes = coded(sheets[view].cells[:, column])[1], np.unique(y, return_inverse=True)[1]
    return len(y) >= FEW and _is_nested(codes, classes) and _is_nested(classes, codes)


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


def _subject_columns(
    sheets: Sheets, roles: ColumnRoles, candidates: list[Column], y: Array, by_stem: bool
) -> Iterator[Column]:
    """Yield the columns whose repeated values are subjects, by their name or by their rows."""
    shuffled = np.random.RandomState(0).permutation(len(y))[:_MAX_ROWS]
    measured = _standardized_features(sheets, roles, shuffled)
    n_classes = 1 if y.dtype.kind == "f" else len(np.unique(y[shuffled]))
    for view, n in candidates:
        top = sheets[view].cells[:_MAX_TOP_ROWS, n]
        has_words = WORD in top.kinds
        if not has_words and (by_stem or (top.numbers % 1 > 0).any()):
            continue
        cells, name = sheets[view].cells[shuffled, n], in_words(sheets[view].names[n])
        keys = coded(cells)[1] if has_words else cells.numbers
        if by_stem:
            if keys.max() + 1 < len(keys):  # they do not name the rows
                continue
            keys, name = np.unique(list(map(stem, cells.texts())), return_inverse=True)[1], "stem"
        known = np.flatnonzero(keys >= 0)
        order = known[np.argsort(keys[known], kind="stable")]
        is_same = np.diff(keys[order]) == 0
        n_values = np.count_nonzero(~is_same) + 1
        if _SUBJECT_NAME.fullmatch(name) and n_values > 2 and is_same.any():
            yield view, n
        elif n_values >= max(FEW, 3 * n_classes) and is_same.any():
            others = [values[order] for key, values in measured.items() if key != (view, n)]
            pairs = _Pairs(is_same=is_same, rows=shuffled[order], y=y, features=others)
            is_dropped = n not in roles.features[view] and not by_stem
            if (view, n) not in roles.categorical and pairs.are_subjects(
                is_named=_is_called_an_id(name), is_dropped=is_dropped, has_words=has_words
            ):
                yield view, n


@dataclass(frozen=True)
class _Pairs:
    """Each row and the next, once `rows` are sorted by a column and shuffled within its values.

    A subject's rows are far more alike than those of the next subject. With a measurement, rows of
    neighbouring values are about as alike as rows of the same value.
    """

    is_same: Array
    rows: Ints
    y: Array
    features: list[Floats]

    def are_subjects(self, is_named: bool, is_dropped: bool, has_words: bool) -> bool:
        n_values = np.count_nonzero(~self.is_same) + 1
        are_small = len(self.rows) <= _MAX_SUBJECT_ROWS * n_values
        within, between = self._label_differences()
        if is_named:
            return bool(are_small or within < 0.5 or self._share_features())
        if self._share_features():
            return is_dropped or within < 0.5
        # Only the labels tell. They would also follow a measurement, but would not jump about.
        is_arbitrary = (are_small and (has_words or between > 0.5)) or self._lie_together()
        return bool(within < 0.1 and n_values >= 2 * FEW and is_arbitrary)

    def _label_differences(self) -> tuple[float, float]:
        """Return how labels differ within a value and between values, where chance gives 1."""
        labels = self.y[self.rows]
        if labels.dtype.kind == "f":
            differences, by_chance = np.diff(labels) ** 2, 2 * labels.var()
        else:
            shares = np.unique(labels, return_counts=True)[1] / len(labels)
            differences, by_chance = labels[1:] != labels[:-1], 1 - shares @ shares
        n_telling = np.count_nonzero(self.is_same) * (
            0.5 if labels.dtype.kind == "f" else by_chance
        )
        if n_telling < FEW or not by_chance:
            return 1.0, 1.0
        within, between = differences[self.is_same].mean(), differences[~self.is_same].mean()
        return within / by_chance, between / by_chance

    def _share_features(self) -> bool:
        distances = np.nansum(np.diff(np.reshape(self.features, (-1, len(self.rows)))) ** 2, axis=0)
        within, between = distances[self.is_same], distances[~self.is_same]
        error = np.sqrt(2 / len(within) + 2 / len(between))  # of the logarithm of their ratio
        return bool(within.mean() < min(0.5, np.exp(-3 * error)) * between.mean())

    def _lie_together(self) -> bool:
        """Whether each value's rows are adjacent in the file, and the labels are classes."""
        in_file_order = np.cumsum([0, *~self.is_same])[np.argsort(self.rows)]
        n_runs = np.count_nonzero(np.diff(in_file_order))
        return self.y.dtype.kind != "f" and n_runs == np.count_nonzero(~self.is_same)


def _standardized_features(sheets: Sheets, roles: ColumnRoles, rows: Ints) -> dict[Column, Floats]:
    """Return these rows of some numeric features from all over each file."""
    features = {}
    for view, columns in roles.features.items():
        for n in columns[:: len(columns) // _AT_EACH_END + 1]:
            numbers = sheets[view].cells.numbers[rows, n]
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
