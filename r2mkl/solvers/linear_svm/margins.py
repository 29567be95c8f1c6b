"""What the linear SVM keeps beside each block of rows, and the passes that it makes over them.

A vector of weights has the intercept as its last entry. Arguments are the host's arrays, and
results are on the device of the rows.
"""

import numpy as np

from r2mkl.core.types import Floats
from r2mkl.rows.devices import HOST, Tensor, aligned_copy, device_of, to_host
from r2mkl.rows.lazy import read, tiles
from r2mkl.rows.sparse import SparseRows
from r2mkl.solvers.linear_svm import device_hinge, hinge
from r2mkl.solvers.linear_svm.problem import LabelledRows
from r2mkl.solvers.linear_svm.products import products, sparse_scatter, weighted_sums

_SCATTER_TILE_ROWS = 1024
_ROUNDING = 1e-5  # of a float32 slack


class Margins:
    """The slack 1 - y f(x) of every row in every problem, and its rate of fall along a direction.

    It starts from zero weights. With both cached, a line search never reads the features.
    """

    _cap: float | None = None

    def __init__(self, rows: LabelledRows) -> None:
        self._rows, self._device = rows, device_of(rows.X)
        self._xp = self._device.xp
        self._passes = hinge if self._device == HOST else device_hinge
        self._rate = self._device.zeros(rows.signs.shape)
        self._slack = self._xp.ones_like(self._rate)

    def aim(self, direction: Floats) -> Tensor:
        """Set the float32 directions, of shape (n_problems, width + 1), and probe step 0."""
        slopes = self._device.put(aligned_copy(direction[:, :-1]))
        intercepts = self._device.put(direction[:, -1:])
        self._xp.add(products(self._rows.X, slopes), intercepts, out=self._rate)
        self._rate *= self._rows.signs
        return self.probe(np.zeros(len(slopes)))

    def probe(self, steps: Floats) -> Tensor:
        """Return -1/2 the slope and 1/2 the curvature of the loss at `steps`: (2, n_problems)."""
        return self._passes.line_sums(self._slack, self._rate, self._rows.weights, steps, self._cap)

    def move(self, steps: Floats) -> Tensor:
        """Take the steps, and return an array of shape (n_problems, width + 5).

        Its columns are -1/2 the gradient of the loss (width + 1 of them), the loss, and the
        sums of c, c f and c f^2 over the active rows, whose scores are f.
        """
        rows, pull = self._rows, self._xp.empty_like(self._slack)
        sums = self._passes.take_step(
            self._slack, self._rate, rows.weights, rows.signs, steps, self._cap, pull
        )
        gradient = self._device.put(weighted_sums(rows.X, pull), np.float32)
        return self._xp.hstack([gradient, self._device.put(sums, np.float32)])

    def expected_sums(self) -> Tensor:
        """Return the sums of c f, and of c over active rows, at the expected scores f."""
        scores, weights = self._expected(), self._rows.weights
        is_active = self._device.put(self._rows.signs * scores < 1, np.float32)
        return self._xp.stack([scores @ weights, is_active @ weights])

    def start_at(self, intercepts: Floats) -> None:
        """Take the slacks of zero slopes and these intercepts, of shape (n_problems,)."""
        self._slack = 1 - self._rows.signs * self._device.put(intercepts[:, None], np.float32)

    def move_as_expected(self, steps: Floats, active_shares: Floats) -> Tensor:
        """Take the steps, and return -1/2 the gradient of a model of the loss.

        The model has the loss's slope at the expected scores, and its mean curvature. The result
        has shape (n_problems, width + 1).
        """
        device, rows = self._device, self._rows
        self._slack -= device.put(steps[:, None], np.float32) * self._rate
        expected = 1 - rows.signs * self._expected()
        pull = device.put(active_shares[:, None], np.float32) * (self._slack - expected)
        pull += expected.clip(min=0)
        pull *= rows.signs * rows.weights
        return self._xp.column_stack([weighted_sums(rows.X, pull), pull.sum(axis=1)])

    def _expected(self) -> Tensor:
        assert self._rows.expected is not None
        return read(self._rows.expected).T

    def recompute(self, weights: Floats) -> None:
        """Take the slacks from float32 `weights` afresh, which forgets the direction."""
        self.aim(weights)
        self._slack = 1 - self._rate

    def active_scatter(self, problem: int, mean: Tensor, span: Tensor | None) -> Tensor:
        """Return the sum of c t t' over a problem's active rows, where t = [(x - mean) span, 1]."""
        device, xp, slack = self._device, self._xp, to_host(self._slack[problem])
        is_active = (slack > 0) & (slack <= (self._cap or np.inf))
        if isinstance(self._rows.X, SparseRows):
            return sparse_scatter(self._rows.X.matrix, self._rows.weights * is_active, mean)
        active = np.flatnonzero(is_active)
        roots = xp.sqrt(self._rows.weights[device.put(active)])[:, None]
        mean, span = device.put(mean), None if span is None else device.put(span)
        size = 1 + (len(mean) if span is None else span.shape[1])
        scatter = device.zeros((size, size), float)
        for tile in tiles(len(active), device.tile_scale * _SCATTER_TILE_ROWS):
            centred = read(self._rows.X[active[tile]]) - mean
            t = centred if span is None else centred @ span
            t = xp.column_stack([t, xp.ones_like(t[:, 0])])
            t *= roots[tile]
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
        self._shift = self._xp.zeros_like(self._slack)
        self._cap = cap

    def hinge_sums(self) -> Tensor:
        """Return the hinge loss and its part of the duality gap, in shape (2, n_problems)."""
        xp, slack = self._xp, self._slack - self._shift
        loss = (slack - _ROUNDING).clip(min=0)
        positive = self._device.put(slack > 0, np.float32)
        gap = xp.where(abs(slack) > _ROUNDING, slack * (positive - self._duals()), 0)
        return xp.stack([loss @ self._rows.weights, gap @ self._rows.weights])

    def reshift(self, cap: float) -> None:
        """Take the dual variables that the present slacks imply as the new estimates."""
        shift = cap * self._duals()
        self._slack += shift - self._shift
        self._shift, self._cap = shift, cap

    def recompute(self, weights: Floats) -> None:
        self.aim(weights)
        self._slack = 1 + _ROUNDING - self._rate + self._shift

    def _duals(self) -> Tensor:
        return (self._slack / self._cap).clip(0, 1)
