"""The M matrices G_m from which a kernel family builds K(d), without an n x n x M array.

A term is held as a short factor where it has one. All factors are stacked, so that a weighted sum
of the terms, or a gradient over all of them, is one matrix product.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from operator import iadd
from typing import Literal, Protocol, Self, TypeAlias

import numpy as np

from r2mkl.core.types import Array, Floats, Ints
from r2mkl.kernels.bank import Candidate
from r2mkl.kernels.base import BaseKernel
from r2mkl.kernels.elementwise import gram_to_distances, submatrix

Precision: TypeAlias = Literal["float32", "float64"]
LazyMatrix: TypeAlias = Callable[[], Floats]

_BATCH_ROWS = 4096
_STORED_BYTES = 2**30  # full matrices beyond this are computed anew at each use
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
    full: dict[int, LazyMatrix]
    scales: Floats

    @classmethod
    def build(
        cls, candidates: Sequence[Candidate], X: Floats, dtype: Precision, *, normalize: bool
    ) -> Self:
        """With `normalize`, every term has unit variance in its feature space."""
        tol = _FACTOR_ROUNDINGS * float(np.finfo(dtype).eps)
        n_stored = _STORED_BYTES // (len(X) ** 2 * np.dtype(dtype).itemsize)
        factors, ranks = [np.empty((0, len(X)), dtype)], np.zeros(len(candidates), np.intp)
        full: dict[int, LazyMatrix] = {}
        scales = np.ones(len(candidates))
        for m, candidate in enumerate(candidates):
            kernel, columns = candidate.kernel, X[:, candidate.columns]
            factor = kernel.factor(columns, tol)
            if normalize:
                scales[m] = _unit_variance_scale(kernel, columns, factor)
            if factor is None:
                matrix = partial(_full_term, kernel, columns, scales[m], dtype)
                full[m] = cache(matrix) if len(full) < n_stored else matrix
            else:
                factors.append(np.multiply(factor, scales[m] ** 0.5, dtype=dtype))
                ranks[m] = len(factor)
        return cls(np.concatenate(factors), np.arange(len(ranks)).repeat(ranks), full, scales)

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
        for m, matrix in self.full.items():
            if d[m]:
                total += float(d[m]) * matrix()
        return total

    def distances(self, d: Floats) -> Floats:
        total = self.total(d)
        diagonal = total.diagonal().copy()
        return gram_to_distances(total, diagonal, diagonal)

    def inner(self, W: Floats) -> Floats:
        """Return sum(W * G_m) for every m, given `W` of shape (n, n)."""
        W = W.astype(self.factor.dtype, copy=False)
        products = self._per_term(np.vecdot(self.factor @ W, self.factor))
        for m, matrix in self.full.items():
            products[m] = np.vecdot(W, matrix()).sum(dtype=np.float64)
        return products

    def quadratic(self, V: Floats) -> Floats:
        """Return trace(V' G_m V) for every m, given `V` of shape (n, k)."""
        V = V.astype(self.factor.dtype, copy=False)
        products = self._per_term(np.square(self.factor @ V).sum(axis=1))
        for m, matrix in self.full.items():
            products[m] = np.vdot(V, matrix() @ V)
        return products

    def variances(self) -> Floats:
        """Return each term's variance in its feature space: half its mean distance."""
        # The shift makes a constant's variance exactly zero.
        per_row = [(rows - rows[:, :1]).var(axis=1) for rows in _batches(self.factor)]
        variances = self._per_term(np.concatenate(per_row))
        for m, matrix in self.full.items():
            variances[m] = _variance(matrix())
        return variances

    def on_rows(self, rows: Ints) -> Self:
        """Return the terms among some of the rows."""
        full = {m: partial(_block, matrix, rows) for m, matrix in self.full.items()}
        factor = submatrix(self.factor, np.arange(len(self.factor)), rows)
        return replace(self, factor=factor, full=dict(full))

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


def _full_term(kernel: BaseKernel, X: Floats, scale: float, dtype: Precision) -> Floats:
    return (kernel(X, X) * scale).astype(dtype, copy=False)


def _block(matrix: LazyMatrix, rows: Ints) -> Floats:
    return submatrix(matrix(), rows, rows)


def _variance(matrix: Floats) -> float:
    return float((matrix.diagonal() - matrix).mean(dtype=np.float64))


def _unit_variance_scale(kernel: BaseKernel, X: Floats, factor: Floats | None) -> float:
    if not np.ptp(X, axis=0).any():
        return 1.0  # all that a constant column's variance holds is rounding error
    variance = _variance(kernel(X, X)) if factor is None else factor.var(axis=1).sum()
    return 1 / variance if variance > 0 else 1.0


@dataclass(frozen=True)
class CrossTerms:
    """Terms between new rows `X` and training rows `Z`, computed exactly and not kept."""

    candidates: Sequence[Candidate]
    scales: Floats
    X: Floats
    Z: Floats

    def total(self, d: Floats) -> Floats:
        left, right, rest = self._split(d)
        return self._total(left, right, rest)

    def distances(self, d: Floats) -> Floats:
        left, right, rest = self._split(d)
        own_left, own_right = np.square(left).sum(axis=0), np.square(right).sum(axis=0)
        for weight, candidate in rest:
            own_left += weight * candidate.kernel.diagonal(self.X[:, candidate.columns])
            own_right += weight * candidate.kernel.diagonal(self.Z[:, candidate.columns])
        return gram_to_distances(self._total(left, right, rest), own_left, own_right)

    def _split(self, d: Floats) -> tuple[Floats, Floats, list[tuple[float, Candidate]]]:
        """Return the stacked, weighted features of `X` and of `Z`, and the terms without any."""
        both = np.concatenate([self.X, self.Z])
        stack, rest = [np.empty((0, len(both)))], []
        for m in np.flatnonzero(d).tolist():
            weight, candidate = float(d[m] * self.scales[m]), self.candidates[m]
            features = candidate.kernel.features(both[:, candidate.columns])
            if features is None or weight < 0:
                rest.append((weight, candidate))
            else:
                stack.append(weight**0.5 * features)
        left, right = np.hsplit(np.concatenate(stack), [len(self.X)])
        return left, right, rest

    def _total(self, left: Floats, right: Floats, rest: list[tuple[float, Candidate]]) -> Floats:
        total = left.T @ right
        for weight, candidate in rest:
            columns = candidate.columns
            total += weight * candidate.kernel(self.X[:, columns], self.Z[:, columns])
        return total
