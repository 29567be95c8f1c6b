"""What the linear SVM keeps beside each block of rows, and the passes that it makes over them.

A vector of weights has the intercept as its last entry.
"""

from dataclasses import dataclass

import numpy as np

from r2mkl.core.lazy import Rows, read_tiles, tiles
from r2mkl.core.types import Floats, Ints
from r2mkl.solvers import hinge
from r2mkl.solvers.products import products, weighted_sums

_SCATTER_TILE_ROWS = 1024
_ROUNDING = 1e-5  # of a float32 slack


@dataclass(frozen=True)
class LabelledRows:
    """One block of a set of binary problems that share their rows.

    Attributes:
        X: C-ordered float32 rows of shape (n_rows, width)
        signs: int8 array of shape (n_problems, n_rows), each -1 or +1
        weights: float32 array of shape (n_rows,)
    """

    X: Rows
    signs: Ints
    weights: Floats

    def sample(self, fraction: float) -> Floats:
        """Return a fixed random share of the rows that carry weight."""
        candidates = np.flatnonzero(self.weights)
        count = int(np.ceil(min(fraction, 1) * len(candidates)))
        return np.asarray(self.X[np.sort(np.random.default_rng(0).permutation(candidates)[:count])])


class Margins:
    """The slack 1 - y f(x) of every row in every problem, and its rate of fall along a direction.

    It starts from zero weights. With both cached, a line search never reads the features.
    """

    _cap: float | None = None

    def __init__(self, rows: LabelledRows) -> None:
        self._rows = rows
        self._slack = np.ones(rows.signs.shape, np.float32)
        self._rate = np.zeros_like(self._slack)

    def aim(self, direction: Floats) -> Floats:
        """Set the float32 directions, of shape (n_problems, width + 1), and probe step 0."""
        slopes, intercepts = np.ascontiguousarray(direction[:, :-1]), direction[:, -1:]
        for tile, X in read_tiles(self._rows.X):
            np.add(products(X, slopes), intercepts, out=self._rate[:, tile])
        self._rate *= self._rows.signs
        return self.probe(np.zeros(len(slopes)))

    def probe(self, steps: Floats) -> Floats:
        """Return -1/2 the slope and 1/2 the curvature of the loss at `steps`: (2, n_problems)."""
        return hinge.line_sums(self._slack, self._rate, self._rows.weights, steps, self._cap)

    def move(self, steps: Floats) -> Floats:
        """Take the steps, and return an array of shape (n_problems, width + 3).

        Its columns are -1/2 the gradient of the loss (width + 1 of them), the loss, and the
        weight of the active rows.
        """
        rows, pull = self._rows, np.empty_like(self._slack)
        sums = hinge.take_step(
            self._slack, self._rate, rows.weights, rows.signs, steps, self._cap, pull
        )
        gradient = np.zeros((len(pull), rows.X.shape[1]), np.float32)
        for tile, X in read_tiles(rows.X):
            gradient += weighted_sums(X, pull[:, tile])
        return np.hstack([gradient, sums], dtype=np.float32)

    def recompute(self, weights: Floats) -> None:
        """Take the slacks from float32 `weights` afresh, which forgets the direction."""
        self.aim(weights)
        self._slack = 1 - self._rate

    def active_scatter(self, problem: int, mean: Floats, span: Floats | None) -> Floats:
        """Return the sum of c t t' over a problem's active rows, where t = [(x - mean) span, 1]."""
        slack = self._slack[problem]
        active = np.flatnonzero((slack > 0) & (slack <= (self._cap or np.inf)))
        size = 1 + (len(mean) if span is None else span.shape[1])
        scatter = np.zeros((size, size))
        for tile in tiles(len(active), _SCATTER_TILE_ROWS):
            chosen = active[tile]
            centred = np.asarray(self._rows.X[chosen]) - mean
            t = np.column_stack([centred if span is None else centred @ span, np.ones(len(chosen))])
            t *= np.sqrt(self._rows.weights[chosen, None])
            scatter += t.T @ t
        return scatter


class ShiftedMargins(Margins):
    """Margins for the plain hinge, whose kink is rounded over a width `cap`.

    Each slack is raised by cap times an estimate of its row's dual variable over C. When the
    estimates are right, the rounded loss has the hinge's own minimiser.
    """

    _cap: float

    def __init__(self, rows: LabelledRows, cap: float) -> None:
        super().__init__(rows)
        self._slack += _ROUNDING  # so that rounding leaves no loss to the rows on the margin
        self._shift = np.zeros_like(self._slack)
        self._cap = cap

    def hinge_sums(self) -> Floats:
        """Return the hinge loss and its part of the duality gap, in shape (2, n_problems)."""
        slack = self._slack - self._shift
        loss = np.maximum(slack - _ROUNDING, 0)
        gap = np.where(np.abs(slack) > _ROUNDING, slack * ((slack > 0) - self._duals()), 0)
        return np.stack([loss @ self._rows.weights, gap @ self._rows.weights])

    def reshift(self, cap: float) -> None:
        """Take the dual variables that the present slacks imply as the new estimates."""
        shift = cap * self._duals()
        self._slack += shift - self._shift
        self._shift, self._cap = shift, cap

    def recompute(self, weights: Floats) -> None:
        self.aim(weights)
        self._slack = 1 + _ROUNDING - self._rate + self._shift

    def _duals(self) -> Floats:
        return np.clip(self._slack / self._cap, 0, 1)
