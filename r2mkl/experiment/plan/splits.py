"""Which rows train, validate and test. Splits are stratified and keep groups whole."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, train_test_split

from r2mkl.core.errors import InputError
from r2mkl.core.text import counted
from r2mkl.core.types import Array, Ints
from r2mkl.datasets.dataset import Dataset
from r2mkl.experiment.cache.keys import derive_seed
from r2mkl.experiment.config.schema import Evaluation
from r2mkl.experiment.plan.data import LoadedData

Holdout: TypeAlias = tuple[Ints, Ints]  # the rows to fit on, and the rows to score
_DEFAULT_TEST_SIZE = 0.3
_DEFAULT_VALIDATION_FOLDS = 5
_MAX_GROUP_PARTS = 100
_MANY_GROUPS = 500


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

    def inner(self, holdout: Holdout) -> "Split":
        """Return the split that trains and tests on the two parts of a validation split."""
        fit, held = holdout
        return replace(
            self,
            train=self.train[fit],
            labelled=np.arange(len(fit)),
            test=self.train[held],
            development=self.development[:0],
        )


def outer_splits(loaded: LoadedData, evaluation: Evaluation) -> Iterator[Split]:
    _require_variety(loaded.data)
    if evaluation.test_cohort and loaded.data.is_test is not None:  # its folds are another plan's
        yield _split(loaded, evaluation, _given_split(loaded), repeat=0, fold=None)
        return
    for repeat in range(evaluation.repeats):
        seed = derive_seed(evaluation.seed, "split", repeat)
        for fold, rows in enumerate(_train_and_test(loaded, evaluation, seed)):
            yield _split(loaded, evaluation, rows, repeat, fold if evaluation.folds else None)


def final_split(loaded: LoadedData, evaluation: Evaluation) -> Iterator[Split]:
    """Test nothing. Train on every row, or on those of the given split if that is in use."""
    _require_variety(loaded.data)
    if _uses_given_split(loaded.data, evaluation):
        rows = _given_split(loaded)[0]
    else:
        rows = np.arange(len(loaded.data.y))
    yield _split(loaded, evaluation, (rows, rows[:0]), 0, None)


def _split(
    loaded: LoadedData, evaluation: Evaluation, rows: Holdout, repeat: int, fold: int | None
) -> Split:
    (train, test), labels = rows, _labels(loaded.data)
    parts = _without_development(loaded, evaluation, train)
    own, held = (_sample(labels, part, evaluation) for part in parts)
    seed = derive_seed(evaluation.seed, "split", repeat)
    return Split(
        repeat=repeat,
        fold=fold,
        train=np.append(own, held),
        labelled=_draw_per_class(labels[own], evaluation.train_per_class, seed),
        test=test,
        development=len(own) + np.arange(len(held)),
    )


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


def caveats(loaded: LoadedData, evaluation: Evaluation) -> str:
    """Say how this evaluation's rows differ from those that published figures were measured on."""
    data, notes = loaded.data, [loaded.data.caveat]
    if data.is_test is not None and not _uses_given_split(data, evaluation):
        notes.append("split at random, not as its publisher did")
    elif data.is_test is not None:
        n_training = int(np.count_nonzero(~data.is_test))
        if n_copies := n_training - len(_given_split(loaded)[0]):
            notes.append(f"trained without {counted(n_copies, 'row')} that the test rows repeat")
    share = None if evaluation.folds else evaluation.test_size or _DEFAULT_TEST_SIZE
    if data.published_test_size not in (None, share):
        notes.append(f"not the published protocol, which holds out {data.published_test_size:.0%}")
    if loaded.grouped_by:
        notes.append(f"split by {loaded.grouped_by}")
    if evaluation.sample:
        notes.append(f"a trial on at most {evaluation.sample:,} training rows")
    return "; ".join(filter(None, notes))


def _uses_given_split(data: Dataset, evaluation: Evaluation) -> bool:
    """Whether the test rows are those that the publisher or the user has set apart."""
    is_resplit = (evaluation.folds or evaluation.test_size) and not evaluation.test_cohort
    return data.is_test is not None and not is_resplit


def _train_and_test(loaded: LoadedData, evaluation: Evaluation, seed: int) -> list[Holdout]:
    data = loaded.data
    if _uses_given_split(data, evaluation):
        return [_given_split(loaded)]
    if evaluation.folds:
        return _folds(_strata(data), data.groups, evaluation.folds, seed, "folds")
    size = evaluation.test_size or _DEFAULT_TEST_SIZE
    return [_holdout(_strata(data), data.groups, size, seed, "test_size")]


def _given_split(loaded: LoadedData) -> Holdout:
    is_test = np.asarray(loaded.data.is_test)
    return _without_copies(loaded, np.flatnonzero(~is_test), np.flatnonzero(is_test))


def _without_development(loaded: LoadedData, evaluation: Evaluation, train: Ints) -> Holdout:
    """Set the publisher's validation rows apart, unless the split is not the publisher's."""
    if loaded.data.is_development is None or evaluation.folds or evaluation.test_size:
        return train, train[:0]
    is_held = loaded.data.is_development[train]
    return _without_copies(loaded, train[~is_held], train[is_held])


def _without_copies(loaded: LoadedData, fit: Ints, held: Ints) -> Holdout:
    """Mend a given split: every held-out row stays, and its copies leave the training rows."""
    if loaded.copies is None:
        return fit, held
    if not len(kept := fit[~np.isin(loaded.copies[fit], loaded.copies[held])]):
        raise InputError(
            f"{loaded.name}: every training row is also a test row; give other test rows, or "
            "split at random with --set folds=5"
        )
    return kept, held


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
    if not _are_small(groups):
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
        folds = list(splitter.split(y, y, groups))
        if all(len(held) for _, held in folds):  # which scikit-learn does not promise
            return folds
    fold_of = _dealing_order(y, groups, seed) % count
    return [_parted(fold_of == fold) for fold in range(count)]


def _holdout(y: Array, groups: Array | None, share: float, seed: int, setting: str) -> Holdout:
    _require_per_class(y, 2, f"{setting}: {share}")
    if groups is None:
        held = _held_rows(y, share, seed, setting)
    elif _are_small(groups) and share * len(np.unique(groups)) >= 1:
        # Take a group whenever the running share, which starts at random, passes a whole number.
        dealt = share * _dealing_order(y, groups, seed) + np.random.default_rng(seed).random()
        held = np.flatnonzero(np.floor(dealt + share) > np.floor(dealt))
    else:
        held = _held_groups(y, groups, share, seed, setting)
    return _parted(np.isin(np.arange(len(y)), held))


def _held_rows(y: Array, share: float, seed: int, setting: str) -> Ints:
    try:
        return train_test_split(np.arange(len(y)), test_size=share, stratify=y, random_state=seed)[
            1
        ]
    except ValueError as error:
        raise InputError(
            f"evaluation.{setting}: {share} does not suit {len(y)} rows: {error}"
        ) from None


def _held_groups(y: Array, groups: Array, share: float, seed: int, setting: str) -> Ints:
    """Whole groups cannot hit a share exactly, so cut them into even parts and take some."""
    smallest_class = np.unique(y, return_counts=True)[1].min()
    denominator = Fraction(share).limit_denominator(_MAX_GROUP_PARTS).denominator
    wanted = denominator if denominator > 1 else _MAX_GROUP_PARTS
    count = max(2, min(wanted, len(np.unique(groups)), smallest_class))
    parts = [held for _, held in _folds(y, groups, count, seed, setting)]
    n_taken = np.clip(round(share * count), 1, count - 1)
    taken = np.random.RandomState(seed).permutation(count)[:n_taken]
    return np.concatenate([parts[index] for index in taken])


def _are_small(groups: Array) -> bool:
    """Whether groups balance when dealt in turn. scikit-learn's search is slow for so many."""
    n_groups = len(np.unique(groups))
    mean_size = len(groups) / n_groups
    return mean_size < 2 or (mean_size < 10 and n_groups > _MANY_GROUPS)


def _dealing_order(y: Array, groups: Array, seed: int) -> Ints:
    """Give each row its group's place in a line: by class, then by size, and else at random."""
    _, firsts, members, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    line = np.lexsort((np.random.RandomState(seed).rand(len(sizes)), sizes, y[firsts]))
    return np.argsort(line)[members]


def _parted(is_held: Array) -> Holdout:
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)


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
