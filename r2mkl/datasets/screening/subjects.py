"""Columns whose repeated values are subjects, told by their name or by their rows."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import groupby
from typing import Generic

import numpy as np

from r2mkl.core.types import Array, Floats, Ints
from r2mkl.datasets.screening.columns import FEW, MAX_ROWS, AnyColumn, Column, Meaning, is_nested

_MAX_SUBJECT_ROWS = 30  # on average; a value with more rows is rather a category
_FEATURES_COMPARED = 25  # of each table
_MEASURED = (Meaning.QUANTITY, Meaning.TIME)
_CALLED_SO = (Meaning.SUBJECT, Meaning.ID)


def stem(name: str) -> str:
    """Return a row's name without its last part, and without any suffix of a file."""
    return re.sub(r"[-_./ ][^-_./ ]*(\.[a-zA-Z]\w{2,3})?$", "", name)


class Sample(Generic[AnyColumn]):
    """Some rows of the would-be `features` and of the labels `y`, in a shuffled order.

    Only a measured `y` holds floats. The user declares the `categorical` columns to be so.
    """

    def __init__(
        self, features: Sequence[AnyColumn], y: Array, categorical: Collection[Column] = ()
    ) -> None:
        self.features, self.y, self.categorical = dict.fromkeys(features), y, categorical
        self.is_measured = y.dtype.kind == "f"
        self.rows = np.random.default_rng(0).choice(len(y), min(len(y), MAX_ROWS), replace=False)
        labels = y[self.rows]
        self.labels = labels if self.is_measured else np.unique(labels, return_inverse=True)[1]

    def subjects(self, columns: Sequence[AnyColumn], groups: Array | None) -> list[AnyColumn]:
        """Find the columns that name subjects, and do not just describe them or the `groups`.

        A number that is the same throughout a subject's rows, as an age is, describes the subject.
        """
        found: dict[Column, Ints] = {}
        numbers = []
        for column in columns:
            if categories := column.categories(self.rows):
                if self._are_subjects(column, categories[1], column.meaning, are_words=True):
                    found[column] = categories[1]
            elif self._numbers_subjects(column):
                if column.meaning in _CALLED_SO:
                    found[column] = column.codes(self.rows)
                else:
                    numbers.append(column)
        known = [] if groups is None else [np.unique(groups[self.rows], return_inverse=True)[1]]
        for column in sorted(numbers, key=lambda column: -column.codes(self.rows).max()):
            codes = column.codes(self.rows)
            if not any(is_nested(inner, codes) for inner in (*known, *found.values())):
                found[column] = codes
        return [column for column in columns if column in found]

    def has_subjects_in_stems(self, column: Column) -> bool:
        """Whether a column names each row after its subject, as S01_visit2 is after S01."""
        texts, codes = column.categories(self.rows) or ([], self.rows)
        if len(texts) < len(codes):
            return False
        stems = np.unique(list(map(stem, texts)), return_inverse=True)[1][codes]
        return self._are_subjects(None, stems, Meaning.UNKNOWN, are_words=True)

    def _numbers_subjects(self, column: Column) -> bool:
        numbers = column.numbers(self.rows)
        if column.meaning in _MEASURED or (numbers % 1 > 0).any():
            return False
        gaps = np.unique(np.diff(np.unique(numbers[~np.isnan(numbers)])))
        are_levels = len(gaps) == 1 and gaps[0] > 1  # of a setting, such as 0, 10, 20
        if are_levels and column in self.features and column.meaning is Meaning.UNKNOWN:
            return self._has_a_label_for_each(numbers)
        return self._are_subjects(column, numbers, column.meaning, are_words=False)

    def _has_a_label_for_each(self, levels: Floats) -> bool:
        """Whether each of many levels has its own class, which no smooth response would give."""
        order = np.argsort(levels, kind="stable")[: np.count_nonzero(~np.isnan(levels))]
        is_same = np.diff(levels[order]) == 0
        within, between = self._label_differences(order, is_same)
        are_many = np.count_nonzero(~is_same) >= 2 * FEW
        return bool(are_many and not self.is_measured and within < 0.1 and between > 0.5)

    def _are_subjects(
        self, column: Column | None, keys: Array, meaning: Meaning, are_words: bool
    ) -> bool:
        """Whether the rows with one of `keys` are one subject's. Negative keys and NaN are gaps."""
        known = np.flatnonzero(keys >= 0)
        order = known[np.argsort(keys[known], kind="stable")]
        is_same = np.diff(keys[order]) == 0
        n_values = np.count_nonzero(~is_same) + 1
        if not is_same.any() or meaning is Meaning.SUBJECT:
            return bool(is_same.any() and n_values > 2)
        n_classes = 1 if self.is_measured else self.labels.max() + 1
        if n_values < max(FEW, 3 * n_classes) or column in self.categorical:
            return False
        within, between = self._label_differences(order, is_same)
        is_id, is_dropped = meaning is Meaning.ID, column and column not in self.features
        if (is_id or is_dropped or within < 0.5) and self._share_features(order, is_same, column):
            return True
        are_small = len(order) <= _MAX_SUBJECT_ROWS * n_values
        if is_id:
            return bool(are_small or within < 0.5)
        if within >= 0.1 or n_values < 2 * FEW:
            return False
        # Only the labels tell. They would also follow a measurement, but would not jump about.
        n_runs = np.count_nonzero(np.diff(keys[known][np.argsort(self.rows[known])])) + 1
        lie_together = n_runs == n_values and not self.is_measured
        return bool(lie_together or (are_small and (are_words or between > 0.5)))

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

    def _share_features(self, order: Ints, is_same: Array, column: Column | None) -> bool:
        """Whether rows of one value are far more alike than rows of neighbouring values.

        That sets subjects apart from a measurement, with which the two are about equally alike.
        """
        others = [values[order] for key, values in self._standardised.items() if key != column]
        distances = np.nansum(np.diff(np.reshape(others, (-1, len(order)))) ** 2, axis=0)
        within, between = distances[is_same], distances[~is_same]
        error = np.sqrt(2 / len(within) + 2 / len(between))  # of the logarithm of their ratio
        return bool(within.mean() < min(0.5, np.exp(-3 * error)) * between.mean())

    @cached_property
    def _standardised(self) -> dict[Column, Floats]:
        """Some numeric features from all over each table, in units of their spread."""
        features: dict[Column, Floats] = {}
        for own in (list(own) for _, own in groupby(self.features, lambda column: column.table)):
            for column in own[:: len(own) // _FEATURES_COMPARED + 1]:
                numbers = column.numbers(self.rows)
                known = numbers[np.isfinite(numbers)]
                if len(known) and (spread := known.std()):
                    features[column] = numbers / spread
        return features
