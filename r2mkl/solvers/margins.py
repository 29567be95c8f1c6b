"""What the linear SVM keeps beside each block of rows, and the passes that it makes over them.

A vector of weights has the intercept as its last entry.
"""

from dataclasses import dataclass

import numpy as np

from r2mkl.core.types import Floats, Ints
from r2mkl.solvers import hinge, skinny
from r2mkl.solvers.blocks import tiles

_SCATTER_TILE_ROWS = 1024


@dataclass(frozen=True)
class LabelledRows:
    """One block of a set of binary problems that share their rows.

    Attributes:
        X: C-contiguous float32 array of shape (n_rows, width)
        signs: int8 array of shape (n_problems, n_rows), each -1 or +1
        weights: float32 array of shape (n_rows,)
    """

    X: Floats
    signs: Ints
    weights: Floats

    def sample(self, fraction: float) -> Floats:
        """Return a fixed random share of the rows that carry weight."""
        candidates = np.flatnonzero(self.weights)
        count = int(np.ceil(min(fraction, 1) * len(candidates)))
        return self.X[np.sort(np.random.default_rng(0).permutation(candidates)[:count])]


class Margins:
    """The slack 1 - y f(x) of every row in every problem, and its rate of fall along a direction.

    It starts from zero weights. With both cached, a line search never reads the features.
    """

    def __init__(self, rows: LabelledRows) -> None:
        self._rows = rows
        self._slack = np.ones(rows.signs.shape, np.float32)
        self._rate = np.zeros_like(self._slack)

    def aim(self, slopes: Floats, intercepts: Floats) -> Floats:
        """Set the directions, shapes (n_problems, width) and (n_problems, 1); probe step 0."""
        self._rate = skinny.products(self._rows.X, slopes)
        self._rate += intercepts
        self._rate *= self._rows.signs
        return self.probe(np.zeros(len(slopes)))

    def probe(self, steps: Floats) -> Floats:
        """Return -1/2 the slope and 1/2 the curvature of the loss at `steps`: (2, n_problems)."""
        return hinge.line_sums(self._slack, self._rate, self._rows.weights, steps)

    def move(self, steps: Floats) -> Floats:
        """Take the steps, and return an array of shape (n_problems, width + 3).

        Its columns are -1/2 the gradient of the loss (width + 1 of them), the loss, and the
        weight of the active rows.
        """
        rows, pull = self._rows, np.empty_like(self._slack)
        sums = hinge.take_step(self._slack, self._rate, rows.weights, rows.signs, steps, pull)
        return np.hstack([skinny.weighted_sums(rows.X, pull), sums], dtype=np.float32)

    def active_scatter(self, problem: int, mean: Floats, span: Floats | None) -> Floats:
        """Return the sum of c t t' over a problem's active rows, where t = [(x - mean) span, 1]."""
        active = np.flatnonzero(self._slack[problem] > 0)
        size = 1 + (len(mean) if span is None else span.shape[1])
        scatter = np.zeros((size, size))
        for tile in tiles(len(active), _SCATTER_TILE_ROWS):
            chosen = active[tile]
            centred = self._rows.X[chosen] - mean
            t = np.column_stack([centred if span is None else centred @ span, np.ones(len(chosen))])
            t *= np.sqrt(self._rows.weights[chosen, None])
            scatter += t.T @ t
        return scatter
