"""Which rows train, validate and test. Splits are stratified and keep groups whole."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, train_test_split

from r2mkl.core.errors import InputError
from r2mkl.core.types import Array, Ints
from r2mkl.datasets.dataset import Dataset
from r2mkl.experiment.cache.keys import derive_seed
from r2mkl.experiment.config.schema import Evaluation

Holdout: TypeAlias = tuple[Ints, Ints]  # the rows to fit on, and the rows to score
_DEFAULT_TEST_SIZE = 0.3
_DEFAULT_VALIDATION_FOLDS = 5
_MAX_GROUP_PARTS = 100


@dataclass(frozen=True)
class Split:
    """The pipeline is fitted on the rows `train`, a classifier on `train[labelled]`.

    `train[development]` are the publisher's validation rows, if there are any.
    """

    repeat: int
    fold: int | None
    train: Ints
    labelled: Ints
    test: Ints
    development: Ints

    @property
    def is_first(self) -> bool:
        return not (self.repeat or self.fold)


def outer_splits(data: Dataset, evaluation: Evaluation) -> Iterator[Split]:
    _require_variety(data)
    for repeat in range(evaluation.repeats):
        seed = derive_seed(evaluation.seed, "split", repeat)
        for fold, rows in enumerate(_train_and_test(data, evaluation, seed)):
            yield _split(data, evaluation, rows, repeat, fold if evaluation.folds else None)


def final_split(data: Dataset, evaluation: Evaluation) -> Iterator[Split]:
    """Test nothing. Train on every row, or if the publisher's split is in use, on its part."""
    _require_variety(data)
    is_own = data.is_test is None or evaluation.folds or evaluation.test_size
    rows = np.arange(len(data.y)) if is_own else _train_and_test(data, evaluation, 0)[0][0]
    yield _split(data, evaluation, (rows, rows[:0]), 0, None)


def _split(
    data: Dataset, evaluation: Evaluation, rows: Holdout, repeat: int, fold: int | None
) -> Split:
    parts = _without_development(data, evaluation, rows[0])
    own, held = (_sample(_labels(data), part, evaluation) for part in parts)
    seed = derive_seed(evaluation.seed, "split", repeat)
    labelled = _draw_per_class(_labels(data)[own], evaluation.train_per_class, seed)
    development = len(own) + np.arange(len(held))
    return Split(repeat, fold, np.append(own, held), labelled, rows[1], development)


def _require_variety(data: Dataset) -> None:
    if np.all(data.y == data.y[0]):
        raise InputError(f"every row has the label {data.y[0].item()!r}; two classes are needed")


def validation_splits(data: Dataset, evaluation: Evaluation, split: Split) -> list[Holdout]:
    """Part the labelled rows of `split`; like `labelled`, the results index its training rows."""
    own_way = (
        evaluation.validation_size or evaluation.validation_folds or evaluation.train_per_class
    )
    if len(split.development) and not own_way:
        return [(split.labelled, split.development)]
    rows = split.train[split.labelled]
    y, groups = _strata(data)[rows], None if data.groups is None else data.groups[rows]
    seed = derive_seed(evaluation.seed, "validation", split.repeat, split.fold)
    if evaluation.validation_size:
        parts = [_holdout(y, groups, evaluation.validation_size, seed, "validation_size")]
    else:
        count = evaluation.validation_folds or _DEFAULT_VALIDATION_FOLDS
        parts = _folds(y, groups, count, seed, "validation_folds")
    return [(split.labelled[fit], split.labelled[held]) for fit, held in parts]


def caveats(data: Dataset, evaluation: Evaluation) -> str:
    """Say how this evaluation's rows differ from those that published figures were measured on."""
    notes = [data.caveat]
    if data.is_test is not None and (evaluation.folds or evaluation.test_size):
        notes.append("split at random, not as its publisher did")
    share = None if evaluation.folds else evaluation.test_size or _DEFAULT_TEST_SIZE
    if data.published_test_size not in (None, share):
        notes.append(f"not the published protocol, which holds out {data.published_test_size:.0%}")
    if evaluation.groups:
        notes.append(f"split by {evaluation.groups}")
    if evaluation.sample:
        notes.append(f"a trial on at most {evaluation.sample:,} training rows")
    return "; ".join(filter(None, notes))


def _train_and_test(data: Dataset, evaluation: Evaluation, seed: int) -> list[Holdout]:
    if evaluation.folds:
        return _folds(_strata(data), data.groups, evaluation.folds, seed, "folds")
    if data.is_test is None or evaluation.test_size:
        size = evaluation.test_size or _DEFAULT_TEST_SIZE
        return [_holdout(_strata(data), data.groups, size, seed, "test_size")]
    return [(np.flatnonzero(~data.is_test), np.flatnonzero(data.is_test))]


def _without_development(data: Dataset, evaluation: Evaluation, train: Ints) -> Holdout:
    """Set the publisher's validation rows apart, unless the split is not the publisher's."""
    if data.is_development is None or evaluation.folds or evaluation.test_size:
        return train, train[:0]
    return train[~data.is_development[train]], train[data.is_development[train]]


def _strata(data: Dataset) -> Array:
    return _labels(data) if data.stratified else np.zeros(len(data.y), int)


def _labels(data: Dataset) -> Array:
    """Numbers count as one class: strata made from them would let a test row move the others."""
    return np.zeros(len(data.y), int) if data.is_numeric else data.y


def _folds(y: Array, groups: Array | None, count: int, seed: int, setting: str) -> list[Holdout]:
    _require_per_class(y, count, f"{setting}: {count}")
    if groups is None:
        return list(StratifiedKFold(count, shuffle=True, random_state=seed).split(y, y))
    if (n_groups := len(np.unique(groups))) < count:
        raise InputError(
            f"evaluation.{setting} needs {count} groups; there are {n_groups}. Use fewer folds, "
            f"as with --set {setting}={max(n_groups, 2)}, or finer groups"
        )
    return list(StratifiedGroupKFold(count, shuffle=True, random_state=seed).split(y, y, groups))


def _holdout(y: Array, groups: Array | None, share: float, seed: int, setting: str) -> Holdout:
    _require_per_class(y, 2, f"{setting}: {share}")
    rows = np.arange(len(y))
    if groups is None:
        try:
            held = train_test_split(rows, test_size=share, stratify=y, random_state=seed)[1]
        except ValueError as error:
            raise InputError(
                f"evaluation.{setting}: {share} does not suit {len(y)} rows: {error}"
            ) from None
    else:
        # Whole groups cannot hit a share exactly: deal them into even parts and take some of those.
        smallest_class = np.unique(y, return_counts=True)[1].min()
        exact = Fraction(share).limit_denominator(_MAX_GROUP_PARTS).denominator
        count = max(
            2, min(exact if exact > 1 else _MAX_GROUP_PARTS, len(np.unique(groups)), smallest_class)
        )
        parts = [part for _, part in _folds(y, groups, count, seed, setting)]
        taken = np.random.RandomState(seed).permutation(count)[
            : np.clip(round(share * count), 1, count - 1)
        ]
        held = np.concatenate([parts[index] for index in taken])
    return np.setdiff1d(rows, held), np.sort(held)


def _sample(y: Array, rows: Ints, evaluation: Evaluation) -> Ints:
    """Draw some of `rows` in the proportions of the classes, starting with one of each."""
    if (size := evaluation.sample or len(rows)) >= len(rows):
        return rows
    classes, labels, counts = np.unique(y[rows], return_inverse=True, return_counts=True)
    if size < len(classes):
        raise InputError(f"a sample of {size} rows cannot hold all {len(classes)} classes")
    ranks = _random_ranks(labels, derive_seed(evaluation.seed, "sample"))
    return rows[np.sort(np.argsort(ranks / counts[labels], kind="stable")[:size])]


def _draw_per_class(y: Array, count: int | None, seed: int) -> Ints:
    if count is None:
        return np.arange(len(y))
    _require_per_class(y, count, f"train_per_class: {count}")
    return np.flatnonzero(_random_ranks(np.unique(y, return_inverse=True)[1], seed) < count)


def _random_ranks(labels: Ints, seed: int) -> Ints:
    """Number the rows of each class 0, 1, ... in a random order."""
    rng, ranks = np.random.RandomState(seed), np.empty_like(labels)
    for label, count in enumerate(np.bincount(labels)):
        ranks[labels == label] = rng.permutation(count)
    return ranks


def _require_per_class(y: Array, needed: int, setting: str) -> None:
    classes, counts = np.unique(y, return_counts=True)
    if counts.min() < needed:
        raise InputError(
            f"evaluation.{setting} needs {needed} rows of each class, but the class "
            f"{classes[counts.argmin()].item()!r} has {counts.min()} among the {len(y):,} to be "
            f"split; lower that setting, as in --set {setting.split(':')[0]}=N, or add rows, or "
            "merge or remove the class"
        )
