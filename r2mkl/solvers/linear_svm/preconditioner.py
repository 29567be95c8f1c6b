"""Inverses of the squared-hinge Hessian I + 2 C sum_active c x x', guessed or measured.

The guess is that a problem's active rows are spread like all rows, which one spectrum tells for
every problem at once. Near separability that is far off, and the Hessians are measured instead.
"""

from functools import cached_property, partial

import numpy as np

from r2mkl.core.types import Floats
from r2mkl.rows.blocks import Blocks
from r2mkl.rows.devices import Tensor, device_of, to_host
from r2mkl.solvers.linear_svm.margins import LabelledRows, Margins
from r2mkl.solvers.spectrum import estimate_spectrum, orthonormal_basis, sample_size

_ITERATION_OVERHEAD = 2e7  # the interpreter's share, in operations of a matrix product
_MAX_MEASURED_BYTES = 2**29


class Preconditioner:
    """Its large arrays are on the device that the blocks give their sample on."""

    def __init__(self, blocks: Blocks[LabelledRows], n_rows: int, width: int) -> None:
        sample = blocks.gather(lambda rows: rows.sample(sample_size(width) / n_rows))
        self._spectrum = estimate_spectrum(sample)
        self._blocks, self._device = blocks, device_of(sample)
        self._n_rows, self._width = n_rows, width
        self._inverses: Tensor | None = None
        self._spent = 0.0

    def solve(self, gradient: Floats, active_weight: Floats, C: float) -> Floats:
        """Apply the inverse to `gradient`, of shape (n_problems, width + 1)."""
        # Work about the mean row, where the intercept all but decouples from the slopes.
        device, mean = self._device, self._spectrum.mean
        gradient = device.put(gradient)
        centred = gradient[:, :-1] - gradient[:, -1:] * mean, gradient[:, -1]
        if self._inverses is None:
            slopes, intercepts = self._guessed(*centred, device.put(2 * C * active_weight))
        else:
            slopes, intercepts = self._measured(*centred, self._inverses)
        return to_host(device.xp.column_stack([slopes, intercepts - slopes @ mean]))

    def update(self, margins: Blocks[Margins], active_share: Floats, C: float) -> bool:
        """Count one iteration, and return whether the Hessians were measured afresh.

        They are once the iterations since the last time have cost as much as measuring does. That
        at most doubles the time of an easy problem, and turns a hard one into Newton's method.
        """
        n_rows, width, n_problems = self._n_rows, self._width, len(active_share)
        rank = min(n_rows, width)
        self._spent += _ITERATION_OVERHEAD + 6.0 * n_rows * width * max(n_problems, 5)
        price = 2.0 * n_rows * active_share.sum() * rank * width + 8.0 * n_problems * rank**3
        if self._spent < price or 8 * rank * (n_problems * rank + width) > _MAX_MEASURED_BYTES:
            return False
        self._spent = 0.0
        inverses = [self._invert(margins, k, C) for k in range(n_problems)]
        self._inverses = self._device.xp.stack(inverses)
        return True

    def _guessed(
        self, slopes: Tensor, intercepts: Tensor, strength: Tensor
    ) -> tuple[Tensor, Tensor]:
        return self._spectrum.solve(slopes, strength[:, None], ridge=1), intercepts / strength

    def _measured(
        self, slopes: Tensor, intercepts: Tensor, inverses: Tensor
    ) -> tuple[Tensor, Tensor]:
        span = self._span
        along = self._device.xp.column_stack(
            [slopes if span is None else slopes @ span, intercepts]
        )
        solved = (inverses @ along[:, :, None])[:, :, 0]
        return solved[:, :-1] if span is None else solved[:, :-1] @ span.T, solved[:, -1]

    @cached_property
    def _span(self) -> Tensor | None:
        """For wide data, a basis of the centred rows: the weights never leave their span."""
        if self._width <= self._n_rows:
            return None
        rows = self._blocks.gather(lambda rows: rows.sample(1))
        return orthonormal_basis(rows - self._spectrum.mean)

    def _invert(self, margins: Blocks[Margins], problem: int, C: float) -> Tensor:
        scatter = partial(
            Margins.active_scatter, problem=problem, mean=self._spectrum.mean, span=self._span
        )
        hessian = 2 * C * margins.sum(scatter)
        # The intercept is not penalised; with no active row, it moves as if it had one.
        ridge = np.append(np.ones(len(hessian) - 1), C * (1e-9 if hessian[-1, -1] else 2))
        hessian += np.diag(ridge + 1e-12 * hessian.diagonal())
        return self._device.xp.linalg.inv(self._device.put(hessian))
