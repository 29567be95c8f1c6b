"""A change of variables after which float32 can solve a linear SVM, whatever its columns hold.

float32 loses a column's variation beside a large offset, and ordinary columns beside a huge one.
It also loses the difference of two close columns, such as a start and an end in Unix time. So in
float64, offsets are taken off, stiff columns are turned to their principal axes, and the axes that
are still too stiff are shrunk. A column shrunk by f gets the ridge f^2, so the problem is the same.

The stiffness of a direction is the loss's curvature there at zero weights, over the penalty's: 2 C
times the rows' total weight times their variance.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from r2mkl.core.types import Floats, Ints
from r2mkl.rows.blocks import Blocks
from r2mkl.rows.lazy import read, tile_rows, tiles
from r2mkl.rows.moments import Moments, WeightedRows
from r2mkl.rows.sparse import CSR, SparseRows, dense, scaled, shifted, with_columns
from r2mkl.solvers.linear_svm.problem import LinearFit, Settings, sampled_indices

_LARGE_OFFSET = 30  # standard deviations
_STIFF, _STIFFEST = 1e6, 1e12
_SLACK = 1e-5  # a direction less stiff than this changes no objective by as much as `tol`
_RESOLVED = 1e4  # the ratio of variances that float32 handles as they are
_MOSTLY = 0.5  # of the rows
_USUAL_C = 1e-12, 1e12
_MAX_TURNED, _SAMPLE_ROWS = 1024, 4096


@dataclass(frozen=True)
class Conditioning:
    """Maps a row x to [z[others], z[turned] @ axes] * factors / unit, where z = x - origin.

    Shapes: origin (width,), turned (m,), axes (m, rank), factors (width - m + rank,).
    """

    origin: Floats
    turned: Ints
    axes: Floats
    factors: Floats
    unit: float

    @property
    def width(self) -> int:
        return len(self.factors)

    @property
    def is_identity(self) -> bool:
        is_unscaled = self.unit == 1 and np.all(self.factors == 1)
        return bool(is_unscaled and not self.origin.any() and not len(self.turned))

    def __call__(self, rows: Floats | CSR) -> Floats | CSR:
        rows = shifted(rows, self.origin)
        if len(self.turned):
            rows = with_columns(rows[:, self._others], rows[:, self.turned] @ self.axes)
        return scaled(rows, self.factors / self.unit)

    def adapted(self, settings: Settings) -> Settings:
        """Return the settings of the same problem on the mapped rows."""
        ridges = None if np.all(self.factors == 1) else self.factors**2
        return replace(settings, C=settings.C * self.unit**2, ridges=ridges)

    def restored(self, fit: LinearFit) -> LinearFit:
        """Return the solution for the mapped rows in terms of the original columns."""
        if self.is_identity:
            return fit
        mapped, n_others = fit.coef * (self.factors / self.unit), len(self._others)
        coef = np.empty((len(mapped), len(self.origin)))
        coef[:, self._others] = mapped[:, :n_others]
        coef[:, self.turned] = mapped[:, n_others:] @ self.axes.T
        intercept = fit.intercept - coef @ self.origin
        return replace(fit, coef=coef, intercept=intercept, objective=fit.objective / self.unit**2)

    @property
    def _others(self) -> Ints:
        return np.delete(np.arange(len(self.origin)), self.turned)


def find_conditioning(
    blocks: Blocks[WeightedRows], moments: Moments, spread: float, settings: Settings
) -> Conditioning:
    """Return the least change that the weighted rows need; `spread` is a typical column's."""
    squares = moments.squares(about_mean=settings.fit_intercept)
    centre = moments.mean * settings.fit_intercept
    origin = np.where(np.abs(centre) > _LARGE_OFFSET * (spread + np.sqrt(squares)), centre, 0)
    unit = 1.0 if _USUAL_C[0] < settings.C < _USUAL_C[1] else settings.C**-0.5
    curvature = 2 * settings.C * moments.total_weight
    shift_only = Conditioning(
        origin=origin, turned=np.arange(0), axes=np.eye(0), factors=np.ones(len(origin)), unit=unit
    )
    if curvature * squares.max() <= _STIFF:
        return shift_only
    turned, axes, along_axes = _principal_axes(blocks, moments, curvature * squares, centre)
    stiffness = curvature * np.append(np.delete(squares, turned), along_axes)
    softest = min(spread**2, along_axes.min(initial=np.inf, where=curvature * along_axes > _SLACK))
    if stiffness.max() <= _RESOLVED * max(curvature * softest, 1):
        return shift_only
    # Zeros stay zeros where they are the rule: a huge weight may serve only the other rows.
    origin[turned] = np.where(moments.density > _MOSTLY, centre, 0)[turned]
    most = np.clip(np.median(stiffness), _STIFF, _STIFFEST)
    factors = np.sqrt(most / np.maximum(stiffness, most))
    return Conditioning(origin=origin, turned=turned, axes=axes, factors=factors, unit=unit)


def _principal_axes(
    blocks: Blocks[WeightedRows], moments: Moments, stiffness: Floats, centre: Floats
) -> tuple[Ints, Floats, Floats]:
    """Return the stiff columns to turn, their axes, and the mean square along each axis."""
    n_rows, is_sparse = blocks.sum(_count_and_kind)
    # Turning a sparse column that is mostly zeros would fill it.
    columns = np.flatnonzero((stiffness > _STIFF) & (moments.density > _MOSTLY * bool(is_sparse)))
    if n_rows > _MAX_TURNED:
        columns = np.sort(columns[np.argsort(-stiffness[columns])[:_MAX_TURNED]])
    if not len(columns):
        return columns, np.eye(0), np.zeros(0)
    sample = blocks.gather(partial(_sample, columns, _SAMPLE_ROWS / n_rows)) - centre[columns]
    sample /= np.sqrt(len(sample))
    # With fewer rows than columns the sample has them all, and no other axis can get a weight.
    axes = np.linalg.svd(sample, full_matrices=False)[2].T
    # A sample can miss the few huge values that make a column stiff.
    squares = moments.variance[columns] + (moments.mean - centre)[columns] ** 2
    missed = np.maximum(squares - 4 * np.square(sample).sum(axis=0), 0)
    return columns, axes, np.square(sample @ axes).sum(axis=0) + missed @ np.square(axes)


def _count_and_kind(block: WeightedRows) -> Ints:
    return np.array([np.count_nonzero(block[-1]), isinstance(block[0], SparseRows)])


def _sample(columns: Ints, fraction: float, block: WeightedRows) -> Floats:
    X, *_, weights = block
    rows = sampled_indices(weights, fraction)
    parts = (read(X[rows[tile]])[:, columns] for tile in tiles(len(rows), tile_rows(X.shape[1])))
    return np.vstack([np.empty((0, len(columns))), *map(dense, parts)])
