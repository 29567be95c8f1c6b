"""Trained SVMs, which share the kernel between new rows and their support vectors."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, issparse

from r2mkl.core.compiled import compiled
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.sparse import DenseOrSparse
from r2mkl.kernels.tiled import Subset, TiledKernel, weigh
from r2mkl.rows.devices import Device, Tensor
from r2mkl.rows.lazy import tiles

_BATCH_VALUES = 2**25  # partial scores that are held at once


@dataclass(frozen=True, kw_only=True)
class KernelExpansions:
    """The functions sum_s coef_s k(x, support_s) + intercept, at V values of C.

    Attributes
    ----------
    support : Subset
        The S support vectors.
    coef : ndarray of shape (S, V, n_svms)
        Their signed coefficients.
    intercept : ndarray of shape (V, n_svms)
        The constant terms.
    """

    kernel: TiledKernel
    support: Subset
    coef: Floats
    intercept: Floats

    def outputs(self, X: DenseOrSparse, device: Device) -> Floats:
        """Return each SVM's output, of shape (V, n_samples, n_svms)."""
        return self._in_batches(self._outputs, X, device)

    def scores(self, X: DenseOrSparse, device: Device) -> Floats:
        """Return what a prediction is made from, which is the outputs unless the SVMs vote."""
        return self.outputs(X, device)

    def expansion_coef(self) -> Floats:
        """Return each SVM's coefficients at the first value of C, of shape (n_svms, S)."""
        return self.coef[:, 0].T

    def _in_batches(
        self, compute: Callable[[Subset, Device], Floats], X: DenseOrSparse, device: Device
    ) -> Floats:
        """Apply `compute` to some rows at a time, in the format of the support vectors."""
        size = _BATCH_VALUES // self._n_partial_scores() + 1
        if issparse(self.support.X):
            X = csr_array(X)
        makes_dense = issparse(X) and not issparse(self.support.X)
        if makes_dense:
            size = min(size, self.kernel.side)
        rows, results = Subset.whole(X), []
        for part in tiles(len(rows), size):
            batch = Subset.whole(X[part].toarray()) if makes_dense else rows[part]
            results.append(compute(batch, device))
        return np.hstack(results)

    def _n_partial_scores(self) -> int:
        return self.intercept.size

    def _sweep(
        self, rows: Subset, add: Callable[[slice, slice, Tensor], None], device: Device
    ) -> None:
        with thread_team() as team:
            replace(self.kernel, n_threads=team.size).sweep(rows, self.support, add, device)

    def _outputs(self, rows: Subset, device: Device) -> Floats:
        outputs = np.tile(self.intercept, (len(rows), 1, 1))

        def add(span: slice, columns: slice, tile: Tensor) -> None:
            coef = self.coef[columns].reshape(-1, self.intercept.size)
            outputs[span] += weigh(tile, coef).reshape(-1, *self.intercept.shape)

        self._sweep(rows, add, device)
        return outputs.transpose(1, 0, 2)


@dataclass(frozen=True, kw_only=True)
class PairwiseSVMs(KernelExpansions):
    """An SVM for each pair of classes, whose positive outputs favour the second of the two.

    Attributes
    ----------
    coef : ndarray of shape (S, V, n_classes)
        Each support vector's coefficient against every other class.
    labels : ndarray of shape (S,)
        The support vectors' classes, in rising order.
    """

    labels: Ints

    def scores(self, X: DenseOrSparse, device: Device) -> Floats:
        """Return votes of shape (V, n_samples, n_classes), or for two classes the output."""
        is_binary = self.coef.shape[2] == 2
        return self._in_batches(self._outputs if is_binary else self._votes, X, device)

    def votes(self, outputs: Floats) -> Floats:
        """Turn `outputs` (V, n_samples, n_pairs) into votes, plus a fraction that breaks ties."""
        votes, margins = _count_votes(outputs, self.coef.shape[2])
        return votes + margins / (3 * (np.abs(margins) + 1))

    def expansion_coef(self) -> Floats:
        first, second = np.triu_indices(self.coef.shape[2], 1)
        against = self.coef[:, 0].T
        in_first, in_second = self.labels == first[:, None], self.labels == second[:, None]
        return against[second] * in_first + against[first] * in_second

    def packed_coef(self) -> Floats:
        """Return the coefficients against the other classes alone, of shape (n_classes - 1, S)."""
        against = self.coef[:, 0]
        is_other = self.labels[:, None] != np.arange(against.shape[1])
        return against[is_other].reshape(-1, against.shape[1] - 1).T

    def _n_partial_scores(self) -> int:
        _, n_values, n_classes = self.coef.shape
        return n_values * n_classes**2

    def _outputs(self, rows: Subset, device: Device) -> Floats:
        return _pair_outputs(self._partial_scores(rows, device), self.intercept)

    def _votes(self, rows: Subset, device: Device) -> Floats:
        return self.votes(self._outputs(rows, device))

    def _partial_scores(self, rows: Subset, device: Device) -> Floats:
        """Entry [i, a, v, b] is what the support vectors of class a add to the SVM against b."""
        _, n_values, n_classes = self.coef.shape
        parts = np.zeros((len(rows), n_classes, n_values, n_classes))

        def add(span: slice, columns: slice, tile: Tensor) -> None:
            labels, coef = self.labels[columns], self.coef[columns]
            edges = [0, *np.flatnonzero(np.diff(labels)) + 1, len(labels)]
            for start, stop in pairwise(edges):
                part = weigh(tile[:, start:stop], coef[start:stop].reshape(stop - start, -1))
                parts[span, labels[start]] += part.reshape(-1, n_values, n_classes)

        self._sweep(rows, add, device)
        return parts


@compiled()
def _pair_outputs(parts: Floats, intercept: Floats) -> Floats:
    """Add what both classes' support vectors give each SVM, in shape (V, n_samples, n_pairs)."""
    n_rows, n_classes, n_values, _ = parts.shape
    outputs = np.empty((n_values, n_rows, intercept.shape[1]))
    for i in range(n_rows):
        for v in range(n_values):
            pair = 0
            for a in range(n_classes):
                for b in range(a + 1, n_classes):
                    outputs[v, i, pair] = parts[i, a, v, b] + parts[i, b, v, a] + intercept[v, pair]
                    pair += 1
    return outputs


@compiled()
def _count_votes(outputs: Floats, n_classes: int) -> tuple[Floats, Floats]:
    """Return each class's votes and summed outputs, by value of C and row."""
    n_values, n_rows, _ = outputs.shape
    votes, margins = np.zeros((2, n_values, n_rows, n_classes))
    for v in range(n_values):
        for i in range(n_rows):
            pair = 0
            for a in range(n_classes):
                for b in range(a + 1, n_classes):
                    output = outputs[v, i, pair]
                    votes[v, i, a] += output <= 0
                    votes[v, i, b] += output > 0
                    margins[v, i, a] -= output
                    margins[v, i, b] += output
                    pair += 1
    return votes, margins
