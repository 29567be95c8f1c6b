"""Inverses of the squared-hinge Hessian R + 2 C sum_active c x x', guessed or measured.

The guess is that a problem's active rows are spread like all rows, which one spectrum tells for
every problem at once. It is worst along the problem's own weights, since those select the active
rows, and there it is corrected by their scores. Near separability it is far off all round, and the
Hessians are measured instead. For wide sparse rows the guess is a diagonal matrix.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from math import log10
from typing import Self

import numpy as np

from r2mkl.core.types import Floats
from r2mkl.rows.blocks import Blocks
from r2mkl.rows.devices import Tensor, device_of, to_host
from r2mkl.rows.lazy import read
from r2mkl.rows.moments import weighted_moments
from r2mkl.solvers.linear_svm.margins import Margins
from r2mkl.solvers.linear_svm.problem import LabelledRows, Settings, Sizes
from r2mkl.solvers.linear_svm.products import sparse_scatter
from r2mkl.solvers.spectrum import (
    SKETCH_RANK,
    Spectrum,
    estimate_spectrum,
    is_sketched,
    orthonormal_basis,
    sample_size,
)

_ITERATION_OVERHEAD = 2e7  # the interpreter's share, in operations of a matrix product
_SPARSE_PRICE = 25  # of an operation through an index, in those of a matrix product
_MAX_MEASURED_BYTES = 2**29
_FEW_BYTES = 2**23
_EAGERNESS = 10
_ITERATIONS_PER_DIGIT, _PASSES_PER_SKETCH = 8, 3
_SAMPLE_COPIES = 6  # it is gathered, centred and turned, partly in float64
_LEAST_SAMPLE = 32  # rows, however short memory is
_FEW_COLUMNS = 64
_SCORE_NOISE = 1e-6  # of the variance of float32 scores


def n_sampled(n_rows: int, width: int, rank: int = SKETCH_RANK) -> int:
    """Return the rows of the spectrum's sample. Many narrow rows are worth a larger one."""
    usual = sample_size(width, rank)
    is_cheap = n_rows > 10 * usual and not is_sketched(n_rows, width)
    return min(n_rows, 2 * usual if is_cheap else usual)


def has_small_covariance(sizes: Sizes) -> bool:
    """Whether the covariance of sparse rows is smaller than they are, and quick to factorise."""
    width = sizes.width
    return width <= _FEW_COLUMNS or width**2 * max(4, width / 50) <= sizes.n_values


@dataclass(frozen=True)
class ActiveRows:
    """Their total weight in each problem, and the mean and variance of their scores."""

    weight: Floats
    mean: Floats
    variance: Floats

    @classmethod
    def of(cls, sums: Floats, centre: bool) -> Self:
        """From the sums of c, c f and c f^2: (n_problems, 3). Unless centred, the mean is 0."""
        weight, first, second = sums.T
        divisor = np.where(weight > 0, weight, 1)
        mean = first / divisor * centre
        return cls(weight=weight, mean=mean, variance=(second / divisor - mean**2).clip(min=0))


@dataclass(frozen=True)
class _Diagonal:
    """A `Spectrum` whose axes are the columns."""

    mean: Floats
    variances: Floats

    def solve(self, vectors: Floats, stiffness: Floats, ridge: float) -> Floats:
        return vectors / (ridge + stiffness * self.variances)

    def variance_along(self, vectors: Floats) -> Floats:
        return np.square(vectors) @ self.variances


class Preconditioner:
    """An approximate inverse Hessian for each problem, on the device that has the rows' sample."""

    def __init__(self, blocks: Blocks[LabelledRows], sizes: Sizes, settings: Settings) -> None:
        self._blocks, self._sizes, self._settings = blocks, sizes, settings
        self._apart = np.flatnonzero(settings.ridged(np.ones(sizes.width)) != 1)
        self._is_whole = sizes.is_sparse or sizes.width <= sizes.n_rows + len(self._apart)
        self._n_iter, self._spent = 0, 0.0
        self._inverses: Tensor | None = None
        self._rank = self._affordable_rank()
        self._guess()

    def _guess(self) -> None:
        """Set the spectrum, and `mean`, an estimate of the mean row on the host."""
        self._spectrum = self._of_sparse_rows() if self._sizes.is_sparse else self._of_a_sample()
        self._device, self.mean = device_of(self._spectrum.mean), to_host(self._spectrum.mean)

    def _affordable_rank(self) -> int:
        """A sketch is coarse unless the passes cost several times what a fine one does."""
        sizes, settings = self._sizes, self._settings
        if sizes.is_sparse or not is_sketched(sizes.n_rows, sizes.width):
            return SKETCH_RANK
        iteration = 1.5 * sizes.n_rows * max(sizes.n_problems, 10)  # products for each column
        per_digit = _ITERATIONS_PER_DIGIT if settings.guess is None else _ITERATIONS_PER_DIGIT / 2
        passes = max(self._n_iter, -log10(settings.tol) * per_digit) * iteration
        sketch = 3 * SKETCH_RANK * n_sampled(sizes.n_rows, sizes.width)
        return SKETCH_RANK if passes > _PASSES_PER_SKETCH * sketch else SKETCH_RANK // 2

    def _of_a_sample(self) -> Spectrum:
        sizes, settings = self._sizes, self._settings
        affordable = max(settings.memory / (4 * _SAMPLE_COPIES * sizes.width), _LEAST_SAMPLE)
        fraction = min(n_sampled(sizes.n_rows, sizes.width, self._rank), affordable) / sizes.n_rows
        return estimate_spectrum(
            self._blocks.gather(lambda rows: rows.sample(fraction)),
            centre=settings.fit_intercept,
            is_all=fraction >= 1,
            rank=self._rank,
            stiffness=2 * settings.C * sizes.total_weight if settings.loss != "hinge" else np.inf,
        )

    def _of_sparse_rows(self) -> Spectrum | _Diagonal:
        centre = self._settings.fit_intercept
        if not has_small_covariance(self._sizes):
            moments = weighted_moments(self._blocks.map(lambda rows: (rows.X, rows.weights)))
            return _Diagonal(moments.mean * centre, moments.squares(about_mean=centre))
        zero = np.zeros(self._sizes.width)
        scatter = self._blocks.sum(lambda rows: sparse_scatter(read(rows.X), rows.weights, zero))
        scatter /= scatter[-1, -1]
        mean = scatter[-1, :-1] * centre
        variances, axes = np.linalg.eigh(scatter[:-1, :-1] - np.outer(mean, mean))
        return Spectrum(mean=mean, axes=axes, variances=variances.clip(min=0), tail=0.0)

    def solve(self, gradient: Floats, active_weight: Floats, C: float) -> Floats:
        """Apply the inverse to `gradient`, of shape (n_problems, width + 1)."""
        # Work about the mean row, where the intercept all but decouples from the slopes.
        device, mean = self._device, self._spectrum.mean
        gradient = device.put(gradient)
        centred = gradient[:, :-1] - gradient[:, -1:] * mean, gradient[:, -1]
        if self._inverses is None:
            strength = self._strength(active_weight, C)
            slopes, intercepts = self._guessed(*centred, device.put(strength))
        else:
            slopes, intercepts = self._measured(*centred, self._inverses)
        return to_host(device.xp.column_stack([slopes, intercepts - slopes @ mean]))

    def solve_at(self, weights: Floats, gradient: Floats, active: ActiveRows, C: float) -> Floats:
        """As `solve`, with the true curvature along `weights` in place of the guessed one.

        Take the direction u of the slopes, with the intercept that centres its scores. The inverse
        holds the term u u' / u'Hu, which is exchanged for that of the active rows.
        """
        scaled = self.solve(gradient, active.weight, C)
        if self._inverses is not None:
            return scaled
        slopes, strength = weights[:, :-1], self._strength(active.weight, C)
        lean, length = np.vecdot(slopes, gradient[:, :-1]), np.vecdot(slopes, slopes)

        def term(intercepts: Floats, variance: Floats) -> Floats:
            curvature = length + strength * (variance + _SCORE_NOISE)
            step = (lean + intercepts * gradient[:, -1]) / curvature
            return np.stack([step, step * intercepts])

        guessed = to_host(self._spectrum.variance_along(self._device.put(slopes)))
        change = term(weights[:, -1] - active.mean, active.variance)
        change -= term(-slopes @ self.mean, guessed)
        scaled[:, :-1] += change[0, :, None] * slopes
        scaled[:, -1] += change[1]
        return scaled

    def _strength(self, active_weight: Floats, C: float) -> Floats:
        return 2 * C * np.maximum(active_weight, self._sizes.mean_weight)

    def update(
        self, margins: Blocks[Margins], active_share: Floats, C: float, *, eagerly: bool
    ) -> bool:
        """Count one iteration, and return whether the inverse was renewed."""
        self._n_iter += 1
        if self._inverses is None and self._affordable_rank() > self._rank:
            self._rank = self._affordable_rank()
            self._guess()
            return True
        return self._measure_if_due(margins, active_share, C, eagerly)

    def _measure_if_due(
        self, margins: Blocks[Margins], active_share: Floats, C: float, eagerly: bool
    ) -> bool:
        """Return whether the Hessians were measured afresh.

        They are once the iterations since the last time have cost as much as measuring does. That
        at most doubles the time of an easy problem, and turns a hard one into Newton's method.
        Asked `eagerly`, it measures sooner.
        """
        sizes = self._sizes
        rank = sizes.width if self._is_whole else sizes.n_rows + len(self._apart)
        size = 8 * rank * (sizes.n_problems * rank + sizes.width)
        if sizes.is_sparse:
            room = max(_FEW_BYTES, 8 * sizes.n_values)
            iteration = 4.0 * _SPARSE_PRICE * sizes.n_values * sizes.n_problems
            scatter = _SPARSE_PRICE * sizes.n_values**2 / sizes.n_rows
        else:
            room = _MAX_MEASURED_BYTES
            iteration = 6.0 * sizes.n_values * max(sizes.n_problems, 5)
            scatter = 2.0 * sizes.n_values * rank
        # A huge column is often huge in a few rows only, and then the guess is far off.
        eagerness = _EAGERNESS if eagerly or len(self._apart) else 1
        self._spent += eagerness * (_ITERATION_OVERHEAD + iteration)
        price = scatter * active_share.sum() + 8.0 * sizes.n_problems * rank**3
        if self._spent < price or size > min(room, max(self._settings.memory, _FEW_BYTES)):
            return False
        self._spent = 0.0
        inverses = [self._invert(margins, k, C) for k in range(sizes.n_problems)]
        self._inverses = self._device.xp.stack(inverses)
        return True

    def _guessed(
        self, slopes: Tensor, intercepts: Tensor, strength: Tensor
    ) -> tuple[Tensor, Tensor]:
        # A column with a smaller ridge is stiff enough that a ridge of 1 hardly counts.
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
        """For wide data, a basis of the space that the weights never leave.

        That is the span of the centred rows, with an axis for each column that has its own ridge.
        """
        if self._is_whole:
            return None
        rows = self._blocks.gather(lambda rows: rows.sample(1)) - self._spectrum.mean
        rows[:, self._device.put(self._apart)] = 0
        axes = self._device.put(np.arange(self._sizes.width)[:, None] == self._apart, float)
        return self._device.xp.hstack([orthonormal_basis(rows), axes])

    @cached_property
    def _ridges(self) -> Floats:
        """The ridge along each column, or along each axis of the span."""
        ridges = self._settings.ridged(np.ones(self._sizes.width))
        if self._span is None:
            return ridges
        return np.append(np.ones(self._span.shape[1] - len(self._apart)), ridges[self._apart])

    def _invert(self, margins: Blocks[Margins], problem: int, C: float) -> Tensor:
        scatter = partial(
            Margins.active_scatter, problem=problem, mean=self._spectrum.mean, span=self._span
        )
        hessian = 2 * C * margins.sum(scatter)
        if not self._settings.fit_intercept:
            hessian[-1] = hessian[:, -1] = 0
        # The intercept is not penalised; with no active row, it moves as if it had one.
        ridge = np.append(self._ridges, C * (1e-9 if hessian[-1, -1] else 2))
        hessian += np.diag(ridge + 1e-12 * hessian.diagonal())
        return self._device.xp.linalg.inv(self._device.put(hessian))
