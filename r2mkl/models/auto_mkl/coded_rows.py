"""The training rows as the kernels see them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from r2mkl.core.errors import InputError
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.kernels.leave_out.objective import Loss, SoftmaxLoss, SquaredLoss
from r2mkl.kernels.leave_out.warping import warp
from r2mkl.models.cross_validation import held_out_folds
from r2mkl.rows.repeats import copies, first_equal_rows, joined_groups

_SMALLEST_SHARE = 1e-9  # a fold's training rows may lack a class
_SMALLEST_WEIGHT = 1e-20  # float32 must hold the ridge divided by it


@dataclass(frozen=True, kw_only=True)
class CodedRows:
    """n rows of M coded columns, with c targets.

    Attributes
    ----------
    positions : ndarray of shape (n, M)
    targets : ndarray of shape (n, c)
        One-hot rows, or for regression one standardised column.
    sample_weight : ndarray of shape (n,)
        Positive, and of any scale.
    groups : ndarray of shape (n,)
        Rows with the same number are held out together.
    sources, views : ndarray of shape (M,)
        The table's column and the view that each coded column belongs to.
    rank_steps, value_steps : ndarray of shape (M, N_BINS)
        The warps that learning starts from.
    seed : int
        Of every random choice.
    """

    positions: Floats
    targets: Floats
    sample_weight: Floats
    groups: Ints
    sources: Ints
    views: Ints
    rank_steps: Floats
    value_steps: Floats
    seed: int

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def is_regression(self) -> bool:
        return self.targets.shape[1] == 1

    @property
    def n_sources(self) -> int:
        return len(np.unique(self.sources))

    @cached_property
    def weights(self) -> Floats:
        """The sample weights, scaled to a mean of 1."""
        return np.maximum(self.sample_weight / self.sample_weight.mean(), _SMALLEST_WEIGHT)

    @cached_property
    def mean(self) -> Floats:
        """The targets' mean, of shape (c,): for classes, their shares."""
        mean = self.weights @ self.targets / len(self)
        return mean if self.is_regression else np.maximum(mean, _SMALLEST_SHARE)

    @cached_property
    def centred(self) -> Floats:
        return self.targets - self.mean

    @cached_property
    def effective_weights(self) -> Floats:
        """The weights, scaled to sum to the number of independent rows that they are worth.

        They are divided by the design effect, which is m where groups of m rows share one target.
        """
        weighted = self.weights[:, None] * self.centred
        between_groups = np.square(sum_by_group(weighted, self.groups)).sum()
        between_rows = np.vdot(weighted, self.centred)
        if between_groups <= between_rows:
            return self.weights
        return self.weights * (between_rows / between_groups)

    def loss(self, rows: Ints) -> Loss:
        """Return the loss of errors on these rows."""
        if self.is_regression:
            return SquaredLoss(self.effective_weights[rows])
        return SoftmaxLoss(self.centred[rows], self.mean, self.effective_weights[rows])

    def marginal_strengths(self) -> Floats:
        """Return the sum of each column's squared correlations with the targets, in ranks."""
        ranks = warp(self.positions, self.rank_steps, np.float32)
        ranks -= ranks.mean(axis=0)
        targets = self.weights[:, None] * self.centred
        targets /= np.linalg.norm(targets, axis=0) + 1e-12
        products = targets.T.astype(np.float32) @ ranks
        return np.square(products).sum(axis=0) / (np.einsum("im,im->m", ranks, ranks) + 1e-12)

    def strongest_sources(self, limit: int) -> list[int]:
        """Return the table's columns: of too many, those that correlate most with the targets."""
        ranked = self.sources[np.argsort(-self.marginal_strengths(), kind="stable")]
        return list(dict.fromkeys(ranked.tolist()))[:limit]

    def folds(self, n_folds: int) -> list[Ints]:
        """Return the rows of each fold. They keep groups whole, and classes even if they can."""
        alike = np.zeros(len(self), np.intp)
        labels = alike if self.is_regression else self.targets.argmax(axis=1)
        stratified = held_out_folds(labels, self.weights, self.groups, n_folds, self.seed)
        return stratified or held_out_folds(alike, self.weights, self.groups, n_folds, self.seed)

    def shuffled_rows(self, salt: int = 0) -> Ints:
        return np.random.default_rng([self.seed, salt]).permutation(len(self))

    def without(self, rows: Ints, max_rows: int | None = None) -> Self:
        """Return the other rows, or `max_rows` of them at random."""
        shuffled = self.shuffled_rows()
        return self.on_rows(np.sort(shuffled[~np.isin(shuffled, rows)][:max_rows]))

    def on_rows(self, rows: Ints) -> Self:
        return replace(
            self,
            positions=self.positions[rows],
            targets=self.targets[rows],
            sample_weight=self.sample_weight[rows],
            groups=self.groups[rows],
        )

    def on_columns(self, columns: Ints) -> Self:
        return replace(
            self,
            positions=self.positions.take(columns, axis=1),
            sources=self.sources[columns],
            views=self.views[columns],
            rank_steps=self.rank_steps[columns],
            value_steps=self.value_steps[columns],
        )


def distinct_rows(
    cells: Floats, targets: Floats, weights: Floats, groups: Any
) -> tuple[Ints, Array, Ints]:
    """Return the rows to train on, with their weights and the groups to leave out whole.

    Copies with the same target become one row, which has the weight of all. Other copies share a
    group. A row without weight is dropped.
    """
    if groups is not None and np.shape(groups) != weights.shape:
        raise InputError(f"groups must have shape {weights.shape}; got {np.shape(groups)}")
    if groups is not None and pd.isna(np.asarray(groups)).any():
        raise InputError("groups has a gap; give a sample that is in no group a name of its own")
    rows = np.flatnonzero(weights)
    cells = cells if weights.all() else cells[rows]
    originals = copies(cells, first_equal_rows(cells))
    originals = np.arange(len(rows)) if originals is None else originals
    joined = joined_groups(None if groups is None else np.asarray(groups)[rows], originals)
    if joined is None or not joined.any():
        raise InputError("training needs two samples or groups, to leave one out; got 1 sample")
    first_equal = first_equal_rows(np.column_stack([originals, targets[rows]]))
    kept, members = np.unique(first_equal, return_inverse=True)
    return rows[kept], np.bincount(members, weights[rows] / weights.max()), joined[kept]


def sum_by_group(values: Floats, groups: Ints) -> Floats:
    """Add up the rows of `values` (n, k) within each group that occurs."""
    order = np.argsort(groups, kind="stable")
    return np.add.reduceat(values[order], np.unique(groups[order], return_index=True)[1])
