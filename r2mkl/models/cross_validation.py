"""The rows that an estimator holds out to tune, stop or calibrate itself, and their score."""

import warnings
from math import ceil

import numpy as np
from scipy.special import expit
from sklearn.model_selection import train_test_split

from r2mkl.core.errors import InputError
from r2mkl.core.types import Floats, Ints

_ENOUGH_ROWS = 5000  # on which an accuracy has a standard error under 0.71 points
_ENOUGH_GROUPS = 20  # a few speakers can favour a model by chance, however many rows they have


def held_out_folds(
    labels: Ints, weights: Floats, groups: Ints | None, n_folds: int, seed: int
) -> list[Ints]:
    """Deal the rows that have weight into folds, and return as many of those as hold enough.

    `groups`, as `split_groups` gives them, stay whole. They are dealt class by class, going by
    their first rows. A class that falls wholly into one fold is taken out of it, since nothing
    would be left to learn it from. So there is no fold if each class is one row or one group.
    """
    rows, members, classes = _weighted_groups(labels, weights, groups)
    order = np.lexsort((np.random.RandomState(seed).rand(len(classes)), classes))
    fold_of = (np.argsort(order) % n_folds)[members]
    folds = []
    for fold in range(n_folds):
        held = rows[(fold_of == fold) & np.isin(labels[rows], labels[rows[fold_of != fold]])]
        if len(held):
            folds.append(held)
    return folds[: n_held_out(n_folds, len(rows), len(classes))]


def hold_out(
    labels: Ints, weights: Floats, groups: Ints | None, share: float, seed: int
) -> tuple[Ints, Ints]:
    """Return the rows to train on, and a stratified `share` of the rows or of whole `groups`.

    Neither part has a row of weight zero.
    """
    rows, members, classes = _weighted_groups(labels, weights, groups)
    # Groups that mix classes may be too few to stratify by their first rows, and need not be.
    strata = classes if np.array_equal(classes[members], labels[rows]) else None
    try:
        kept, held = train_test_split(
            np.arange(len(classes)), test_size=share, stratify=strata, random_state=seed
        )
    except ValueError as error:
        parts = "rows" if groups is None else "groups or distinct rows"
        raise InputError(f"too few {parts} to hold some out for early_stopping: {error}") from error
    if groups is None:
        return rows[kept], rows[held]
    return rows[np.isin(members, kept)], rows[np.isin(members, held)]


def _weighted_groups(labels: Ints, weights: Floats, groups: Ints | None) -> tuple[Ints, Ints, Ints]:
    """Return the rows that have weight, each one's group, and each group's first row's class."""
    rows = np.flatnonzero(weights)
    names = rows if groups is None else groups[rows]
    _, firsts, members = np.unique(names, return_index=True, return_inverse=True)
    return rows, members, labels[rows[firsts]]


def warn_of_small_classes(labels: Ints, weights: Floats, groups: Ints | None, n_folds: int) -> None:
    """Warn if a class has too few rows or groups to be in every fold."""
    rows, members, _ = _weighted_groups(labels, weights, groups)
    sizes = np.unique(np.unique([labels[rows], members], axis=1)[0], return_counts=True)[1]
    if n_small := np.count_nonzero(sizes < n_folds):
        warnings.warn(
            f"some folds lack {n_small} of the {len(sizes)} classes, which have fewer rows or "
            f"groups than n_folds={n_folds}; the smallest has {sizes.min()}. Lower n_folds, or add "
            "rows",
            stacklevel=3,
        )


def n_held_out(n_folds: int, n_rows: int, n_groups: int) -> int:
    """How many of the folds it takes to score enough rows, of enough groups."""
    share = max(_ENOUGH_ROWS / n_rows, _ENOUGH_GROUPS / n_groups)
    return min(ceil(n_folds * share), n_folds, n_groups)


def smoothed_accuracy(scores: Floats, labels: Ints, weights: Floats) -> float:
    """Count a row near the boundary as partly right, which breaks ties and lessens the noise.

    `scores` have shape (n_rows, n_problems). Their scale does not matter, and as the rows grow in
    number the result tends to the accuracy.
    """
    scores = np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores
    is_own = labels[:, None] == np.arange(scores.shape[1])
    margins = scores[is_own] - scores.max(axis=1, where=~is_own, initial=-np.inf)
    bandwidth = np.abs(margins).mean() / (2 * len(margins) ** (1 / 3)) or 1
    return float(np.average(expit(margins / bandwidth), weights=weights))
