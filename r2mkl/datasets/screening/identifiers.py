"""Columns that say which row or whose row it is, from which a model would only memorise labels.

A column that counts the rows is no feature. Nor is one that names subjects with several rows each.
Unless the user has named the groups, those subjects are the groups that no split parts. They may
also be the stems of the rows' names, as S01 is of S01_visit2.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Generic

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.text import in_words, option, quoted
from r2mkl.core.types import Array, Ints
from r2mkl.datasets.screening.columns import FEW, NAMES_ROWS, ROW_NAME, AnyColumn, Column, is_nested
from r2mkl.datasets.screening.counters import MIN_COUNTED, counts_rows
from r2mkl.datasets.screening.subjects import Sample

_AT_EACH_END = 25  # columns, which are examined whatever they are called
_AS_IS = f"{option('as_is')} takes a column as it is"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Identifiers(Generic[AnyColumn]):
    """What `find_identifiers` found.

    Attributes
    ----------
    features
        The columns that remain features.
    needed
        Counters that stay, since a model has nothing else: a grid, or the rows of a stored kernel.
    subjects
        The column that is to give the groups, if none was named.
    by_stem
        Whether the `stem` of its text gives them.
    """

    features: list[AnyColumn]
    needed: list[AnyColumn]
    subjects: AnyColumn | None = None
    by_stem: bool = False


def find_identifiers(
    columns: Sequence[AnyColumn],
    sample: Sample[AnyColumn],
    label: str = "label",
    groups: Array | None = None,
    has_other_features: bool = False,
) -> Identifiers[AnyColumn]:
    """Find counters, subjects and copies of the column `label` among `columns`, and warn of each.

    Those that are no features may still name subjects. The user's `groups` have shape (rows,).
    """
    candidates = list(_candidates(columns))
    doubtful = [c for c in candidates if c in sample.features and c not in sample.categorical]
    counters = [column for column in doubtful if counts_rows(column, sample.y)]
    subjects = sample.subjects(candidates, groups)
    reasons = dict.fromkeys(counters, "only counts or names the rows")
    reasons |= {column: "names subjects" for column in subjects if column in doubtful}
    reasons |= {each: "repeats the label" for each in doubtful if _is_label(each, label, sample)}
    needed = []
    if len(reasons) == len(sample.features) and not has_other_features:
        needed = [column for column in counters if column.meaning not in NAMES_ROWS] or counters
    reasons = {column: reason for column, reason in reasons.items() if column not in needed}
    for column, reason in reasons.items():
        _log.warning("%s is no feature, since it %s; %s", column.title, reason, _AS_IS)
    features = [column for column in sample.features if column not in reasons]
    if groups is not None:
        return Identifiers(features, needed)
    stems = None if subjects else next(filter(sample.has_subjects_in_stems, candidates), None)
    if chosen := _outermost(subjects, sample.rows) if subjects else stems:
        shared = repr(chosen.name) + (" but for its last part" if stems else "")
        problem = f"rows with the same {shared} look like one subject's, so no split parts them"
        remedy = f"{option('groups')} names another column, and {_AS_IS}"
        _log.warning("%s: %s; %s", chosen.table.path, problem, remedy)
    return Identifiers(features, needed, subjects=chosen, by_stem=bool(stems))


def refuse_shared_groups(path: str, training: Array, held_out: Array) -> None:
    """Stop if a group has both training rows and held-out rows, which are in the file `path`."""
    if shared := np.intersect1d(training, held_out).tolist():
        raise InputError(
            f"{path}: the groups {quoted(shared)} also have training rows; keep each group's rows "
            f"on one side, or name other {option('groups')}"
        )


def _candidates(columns: Sequence[AnyColumn]) -> Iterator[AnyColumn]:
    """Yield the columns that are near either end, begin in strict order or are called an ID."""
    for table, own in groupby(columns, lambda column: column.table):
        steps = np.diff(table.numbers[:MIN_COUNTED].astype(float), axis=0)
        is_likely = (steps > 0).all(axis=0) | (steps < 0).all(axis=0)
        is_likely[:_AT_EACH_END] = is_likely[-_AT_EACH_END:] = True
        yield from (c for c in own if is_likely[c.position] or ROW_NAME.fullmatch(in_words(c.name)))


def _is_label(column: Column, label: str, sample: Sample[AnyColumn]) -> bool:
    """Whether it is named after the label and matches it one to one, as `class_code` may."""
    if in_words(label) not in in_words(column.name).split() or sample.is_measured:
        return False
    codes = column.codes(sample.rows)
    is_matched = is_nested(codes, sample.labels) and is_nested(sample.labels, codes)
    return bool(is_matched and np.count_nonzero(codes >= 0) > max(FEW, len(codes) / 2))


def _outermost(subjects: Sequence[AnyColumn], rows: Ints) -> AnyColumn:
    """Choose the column whose subjects hold those of all the others, as families hold people."""
    codes = {column: column.codes(rows) for column in subjects}
    for column, outer in codes.items():
        if all(is_nested(inner, outer) for inner in codes.values()):
            return column
    names = quoted(dict.fromkeys(column.name for column in subjects))
    raise InputError(
        f"the columns {names} each look like subjects with several rows; name the one whose rows "
        f"no split may part with {option('groups')}. {_AS_IS}"
    )
