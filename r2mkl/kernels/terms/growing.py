"""A weighted sum of factored terms, on a working set of rows that grows.

With K = F' diag(w) F, the kernel among w rows takes w^2 R operations for R rows of F, and what they
add to every other row's score takes one pass over F. Their rows of K would take 2 w n R.
"""

import numpy as np

from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.elementwise import submatrix
from r2mkl.kernels.terms.training import TrainingTerms
from r2mkl.rows.devices import Tensor, to_host

_BLOCK_ROWS = 512  # pairs of blocks are shared out over threads


class GrowingSum:
    """The `GrowingKernel` sum_m d_m G_m, for d >= 0 whose terms in use all have a factor."""

    def __init__(self, terms: TrainingTerms, d: Floats) -> None:
        weights = d[terms.owner]
        self._terms, self._active = terms, np.flatnonzero(weights)
        self._roots = np.sqrt(weights[self._active])
        self._blocks: list[tuple[slice, Tensor]] = []  # places in the set, and their factor
        self._K = np.empty((0, 0), terms.dtype)

    def extend(self, rows: Ints) -> Floats:
        n_old, n_blocks = len(self._K), len(self._blocks)
        size = n_old + len(rows)
        K = np.empty((size, size), self._K.dtype)
        K[:n_old, :n_old], self._K = self._K, K
        most = _BLOCK_ROWS * self._terms.device.tile_scale
        parts = np.array_split(np.arange(len(rows)), len(rows) // most + 1)

        def block(part: Ints) -> tuple[slice, Tensor]:
            return slice(n_old + part[0], n_old + part[-1] + 1), self._scaled_factor(rows[part])

        with thread_team() as team:
            self._blocks += team.map(block, parts)
            new = range(n_blocks, len(self._blocks))
            team.map(self._fill, [(i, j) for i in new for j in range(i + 1)])
        return K

    def product(self, coef: Floats) -> Floats:
        terms, size = self._terms, np.abs(coef).max() or 1.0  # keeps float32 in range
        scaled = terms.put(coef / size)
        weights = np.zeros(len(terms.owner))
        for places, factor in self._blocks:
            weights[self._active] += self._roots * to_host(factor @ scaled[places])
        return size * to_host(terms.put(weights) @ terms.factor).astype(np.float64)

    def _scaled_factor(self, rows: Ints) -> Tensor:
        factor = submatrix(self._terms.factor, self._active, rows)
        factor *= self._terms.put(self._roots)[:, None]
        return factor

    def _fill(self, pair: tuple[int, int]) -> None:
        (rows, left), (columns, right) = (self._blocks[index] for index in pair)
        tile = to_host(left.T @ right)
        self._K[rows, columns], self._K[columns, rows] = tile, tile.T
