"""Score new rows with the SVMs of all pairs of classes, and let those vote."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from r2mkl.core.compiled import compiled
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.tiled import Subset, TiledKernel, weigh
from r2mkl.rows.devices import Device, Tensor
from r2mkl.rows.lazy import tiles

_BATCH_VALUES = 2**25  # partial scores that are held at once


@dataclass(frozen=True)
class Voters:
    """The SVMs at V values of C, which share the kernel between new rows and support vectors.

    Attributes
    ----------
    support
        The S support vectors, sorted by their `labels` of shape (S,).
    coef
        Of shape (S, V, classes): each one's coefficient against every other class.
    intercept
        Of shape (V, pairs).
    """

    kernel: TiledKernel
    support: Subset
    labels: Ints
    coef: Floats
    intercept: Floats

    def scores(self, X: Floats, device: Device) -> Floats:
        """Return shape (V, samples, classes), or (V, samples, 1) for two classes."""
        _, n_values, n_classes = self.coef.shape
        rows = Subset(X, np.arange(len(X)))
        batches = tiles(len(X), _BATCH_VALUES // (n_values * n_classes**2) + 1)
        with thread_team() as team:
            kernel = replace(self.kernel, n_threads=team.size)
            return np.hstack([self._score_batch(kernel, rows[part], device) for part in batches])

    def pair_coef(self, stage: int) -> Floats:
        """Spread one value's coefficients out to shape (pairs, S)."""
        first, second = np.triu_indices(self.coef.shape[2], 1)
        against = self.coef[:, stage].T
        in_first, in_second = self.labels == first[:, None], self.labels == second[:, None]
        return against[second] * in_first + against[first] * in_second

    def _score_batch(self, kernel: TiledKernel, rows: Subset, device: Device) -> Floats:
        _, n_values, n_classes = self.coef.shape
        # parts[i, a, v, b] is what the support vectors of class a add to the SVM against b.
        parts = np.zeros((len(rows), n_classes, n_values, n_classes))

        def add(span: slice, columns: slice, tile: Tensor) -> None:
            labels, coef = self.labels[columns], self.coef[columns]
            edges = [0, *np.flatnonzero(np.diff(labels)) + 1, len(labels)]
            for start, stop in pairwise(edges):
                part = weigh(tile[:, start:stop], coef[start:stop].reshape(stop - start, -1))
                parts[span, labels[start]] += part.reshape(-1, n_values, n_classes)

        kernel.sweep(rows, self.support, add, device)
        if n_classes == 2:
            return (parts[:, 0, :, 1] + parts[:, 1, :, 0] + self.intercept[:, 0]).T[:, :, None]
        votes, margin = _count_votes(parts, self.intercept)
        return votes + margin / (3 * (np.abs(margin) + 1))  # the fraction only breaks ties


@compiled()
def _count_votes(parts: Floats, intercept: Floats) -> tuple[Floats, Floats]:
    """Return each class's votes and summed scores, both of shape (V, samples, classes)."""
    n_rows, n_classes, n_values, _ = parts.shape
    votes = np.zeros((n_values, n_rows, n_classes))
    margin = np.zeros((n_values, n_rows, n_classes))
    for i in range(n_rows):
        for v in range(n_values):
            pair = 0
            for a in range(n_classes):
                for b in range(a + 1, n_classes):
                    score = parts[i, a, v, b] + parts[i, b, v, a] + intercept[v, pair]
                    votes[v, i, a] += score <= 0
                    votes[v, i, b] += score > 0
                    margin[v, i, a] -= score
                    margin[v, i, b] += score
                    pair += 1
    return votes, margin
