"""The M matrices G_m from which a kernel family builds K(d), without an n x n x M array.

A term is held as a short factor where it has one. All factors are stacked, so that a weighted sum
of the terms, or a gradient over all of them, is one matrix product.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import iadd
from typing import Literal, Protocol, Self, TypeAlias

import numpy as np

from r2mkl.core.threads import thread_team
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.kernels.bank import Candidate
from r2mkl.kernels.elementwise import gram_to_distances, submatrix
from r2mkl.kernels.full import ComputedTerm, FullTerm, StoredTerm

Precision: TypeAlias = Literal["float32", "float64"]

_BATCH_ROWS = 4096
STORED_BYTES = 2**30  # full matrices beyond this are computed anew at each use
_FACTOR_ROUNDINGS = 50  # a factor's error, in units of the precision's rounding error


class Terms(Protocol):
    """Terms between n rows and m rows. `d` has shape (M,); results are new arrays (n, m)."""

    def total(self, d: Floats) -> Floats:
        """sum_m d_m G_m(x, z)"""

    def distances(self, d: Floats) -> Floats:
        """sum_m d_m (G_m(x, x) + G_m(z, z) - 2 G_m(x, z))"""


@dataclass(frozen=True)
class TrainingTerms:
    """Terms among the n training rows.

    Attributes:
        factor: of shape (R, n); the rows F that `owner`, of shape (R,), gives to m have F'F = G_m.
        full: the terms without a factor.
        scales: of shape (M,): what each base kernel was multiplied by to give its term.
    """

    factor: Floats
    owner: Ints
    full: dict[int, FullTerm]
    scales: Floats

    @classmethod
    def build(
        cls, candidates: Sequence[Candidate], X: Floats, dtype: Precision, *, normalize: bool
    ) -> Self:
        """With `normalize`, every term has unit variance in its feature space."""
        tol = _FACTOR_ROUNDINGS * float(np.finfo(dtype).eps)
        n_stored = STORED_BYTES // (len(X) ** 2 * np.dtype(dtype).itemsize)
        factors, ranks = [np.empty((0, len(X)), dtype)], np.zeros(len(candidates), np.intp)
        scales, unfactored = np.ones(len(candidates)), []
        for m, candidate in enumerate(candidates):
            columns = candidate.read(X)
            if (factor := candidate.kernel.factor(columns, tol)) is None:
                unfactored.append(m)
                continue
            if normalize:
                scales[m] = _unit_variance_scale(columns, factor.var(axis=1).sum())
            factors.append(np.multiply(factor, scales[m] ** 0.5, dtype=dtype))
            ranks[m] = len(factor)

        def build_full(m: int) -> FullTerm:
            stored = m in unfactored[:n_stored]
            term, scales[m] = _full_term(
                candidates[m], X, dtype, normalize=normalize, stored=stored
            )
            return term

        with thread_team() as team:
            full = dict(zip(unfactored, team.map(build_full, unfactored), strict=True))
        stacked = np.ascontiguousarray(np.concatenate(factors))
        return cls(stacked, np.arange(len(ranks)).repeat(ranks), full, scales)

    def __len__(self) -> int:
        return len(self.scales)

    @property
    def n_rows(self) -> int:
        return self.factor.shape[1]

    def total(self, d: Floats) -> Floats:
        weights = d[self.owner].astype(self.factor.dtype)
        total = _weighted_gram(self.factor, weights)
        if weights.min(initial=0) < 0:
            total -= _weighted_gram(self.factor, -weights)
        for m, term in self.full.items():
            if d[m]:
                total += float(d[m]) * term.matrix()
        return total

    def distances(self, d: Floats) -> Floats:
        total = self.total(d)
        diagonal = total.diagonal().copy()
        return gram_to_distances(total, diagonal, diagonal)

    def inner(self, W: Floats) -> Floats:
        """Return sum(W * G_m) for every m, given `W` of shape (n, n)."""
        W = W.astype(self.factor.dtype, copy=False)
        products = self._per_term(np.vecdot(self.factor @ W, self.factor))
        for m, term in self.full.items():
            products[m] = np.vecdot(W, term.matrix()).sum(dtype=np.float64)
        return products

    def quadratic(self, V: Floats) -> Floats:
        """Return trace(V' G_m V) for every m, given `V` of shape (n, k)."""
        V = V.astype(self.factor.dtype, copy=False)
        products = self._per_term(np.square(self.factor @ V).sum(axis=1))
        for m, term in self.full.items():
            products[m] = np.vdot(V, term.matrix() @ V)
        return products

    @cached_property
    def variances(self) -> Floats:
        """Each term's variance in its feature space: half its mean distance."""
        # The shift makes a constant's variance exactly zero.
        per_row = [(rows - rows[:, :1]).var(axis=1) for rows in _batches(self.factor)]
        variances = self._per_term(np.concatenate(per_row))
        for m, term in self.full.items():
            variances[m] = _variance(term.matrix())
        return variances

    @cached_property
    def diagonals(self) -> Floats:
        """G_m(x, x) for every term and row, of shape (M, n)."""
        diagonals = np.zeros((len(self), self.n_rows), self.factor.dtype)
        for m, row in zip(self.owner, self.factor, strict=True):
            diagonals[m] += np.square(row)
        for m, term in self.full.items():
            diagonals[m] = term.diagonal()
        return diagonals

    def on_rows(self, rows: Ints) -> Self:
        """Return the terms among some of the rows."""
        full = {m: term.on_rows(rows) for m, term in self.full.items()}
        factor = submatrix(self.factor, np.arange(len(self.factor)), rows)
        return replace(self, factor=factor, full=full)

    def only(self, kept: Ints) -> Self:
        """Return the terms with all but those `kept` set to zero, and costing nothing."""
        rows = np.isin(self.owner, kept)
        full = {m: self.full[m] for m in kept.tolist() if m in self.full}
        return replace(self, factor=self.factor[rows], owner=self.owner[rows], full=full)

    def _per_term(self, per_factor_row: Floats) -> Floats:
        return np.bincount(self.owner, per_factor_row, len(self)).astype(np.float64, copy=False)


def _weighted_gram(factor: Floats, weights: Floats) -> Floats:
    """F' diag(weights) F over the positive weights."""

    def gram(rows: Ints) -> Floats:
        scaled = factor[rows]
        scaled *= np.sqrt(weights[rows])[:, None]
        return scaled.T @ scaled

    return reduce(iadd, map(gram, _batches(np.flatnonzero(weights > 0))))


def _batches(rows: Array) -> list[Array]:
    """Cut into one piece or more, so that no temporary is as large as the whole factor."""
    return [rows[start : start + _BATCH_ROWS] for start in range(0, len(rows) or 1, _BATCH_ROWS)]


def _full_term(
    candidate: Candidate, X: Floats, dtype: Precision, *, normalize: bool, stored: bool
) -> tuple[FullTerm, float]:
    """Return the term, and what its kernel was multiplied by."""
    kernel, columns = candidate.kernel, candidate.read(X)
    if not (stored or normalize):
        return ComputedTerm(kernel, columns, 1.0, dtype), 1.0
    matrix = kernel(columns, columns)
    scale = _unit_variance_scale(columns, _variance(matrix)) if normalize else 1.0
    if not stored:
        return ComputedTerm(kernel, columns, scale, dtype), scale
    return StoredTerm(np.multiply(matrix, scale, out=np.empty(matrix.shape, dtype))), scale


def _variance(matrix: Floats) -> float:
    return float((matrix.diagonal() - matrix).mean(dtype=np.float64))


def _unit_variance_scale(X: Floats, variance: float) -> float:
    # All that constant columns' variance holds is rounding error.
    varies = (X[-1] != X[0]).any() or np.ptp(X, axis=0).any()
    return 1 / variance if varies and variance > 0 else 1.0
