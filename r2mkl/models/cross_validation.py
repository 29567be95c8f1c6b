"""How an estimator tunes itself: the rows that it holds out, and how it scores and searches."""

import warnings
from collections.abc import Callable
from functools import cache
from math import ceil
from typing import Any

import numpy as np
from scipy.special import expit

from r2mkl.core.errors import InputError
from r2mkl.core.types import Floats, Ints

_ENOUGH_ROWS = 5000  # on which an accuracy has a standard error under 0.71 points
_ENOUGH_GROUPS = 20  # a few speakers can favour a model by chance, however many rows they have


def held_out_folds(
    labels: Ints, weights: Floats, groups: Any, n_folds: int, seed: int
) -> list[Ints]:
    """Deal the rows that have weight into folds, and return as many of those as hold enough.

    Groups stay whole, and are dealt class by class, going by their first rows. A class that falls
    wholly into one fold is taken out of it, since nothing would be left to learn it from.
    """
    groups = np.arange(len(labels)) if groups is None else np.asarray(groups)
    if groups.shape != labels.shape:
        raise InputError(f"groups must have shape {labels.shape}; got {groups.shape}")
    rows = np.flatnonzero(weights)
    _, firsts, members = np.unique(groups[rows], return_index=True, return_inverse=True)
    order = np.lexsort((np.random.RandomState(seed).rand(len(firsts)), labels[rows[firsts]]))
    fold_of = (np.argsort(order) % n_folds)[members]
    folds = []
    for fold in range(n_folds):
        held = rows[(fold_of == fold) & np.isin(labels[rows], labels[rows[fold_of != fold]])]
        folds += [held] if len(held) else []
    if not folds:
        raise InputError(
            "nothing can be held out, as each class is one row or one group; add rows, or use "
            "R2SVMClassifier"
        )
    _warn_of_small_classes(labels[rows], members, n_folds)
    return folds[: n_held_out(n_folds, len(rows), len(firsts))]


def _warn_of_small_classes(labels: Ints, groups: Ints, n_folds: int) -> None:
    sizes = np.unique(np.unique([labels, groups], axis=1)[0], return_counts=True)[1]
    if n_small := np.count_nonzero(sizes < n_folds):
        warnings.warn(
            f"some folds lack {n_small} of the {len(sizes)} classes, which have fewer rows or "
            f"groups than n_folds={n_folds}; the smallest has {sizes.min()}. Lower n_folds, or add "
            "rows",
            stacklevel=4,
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


def climb_to_peak(height: Callable[[int], float], start: int, reach: int, slack: float) -> int:
    """Search outward from `start` for the highest of the whole numbers from -reach to reach.

    A rise or fall within `slack` counts as none. Too small a C can change nothing for many steps,
    so such level ground is crossed upward. Too large a one is slow, so past 0 it must slope up.
    """
    height, peak = cache(height), start
    while peak > -reach and height(peak - 1) > height(peak) + slack:
        peak -= 1
    if peak < start:
        return peak
    for step in range(start + 1, reach + 1):
        if height(step) > height(peak) + slack:
            peak = step
        elif height(step) < (height(peak) - slack if step <= 0 else height(step - 1) + slack / 4):
            break
    return peak
