"""The principal axes of a sample of rows, exactly if they are few and by a sketch otherwise."""

from dataclasses import dataclass

import numpy as np

from r2mkl.rows.cutting import gram, matmul
from r2mkl.rows.devices import Tensor, device_of

_EXACT_RANK = 1024
_SKETCH_RANK = 512
_MAX_SPAN = 1024  # the work of finding a basis grows with the cube of the rows
_FLOAT32_NOISE = 1e-6  # the relative error of a sum of float32 products


@dataclass(frozen=True)
class Spectrum:
    """A covariance: `variances` along the orthonormal `axes`, and `tail` in every other direction.

    Shapes: mean (width,), axes (width, rank), variances (rank,); all on the sample's device.
    """

    mean: Tensor
    axes: Tensor
    variances: Tensor
    tail: float

    def solve(self, vectors: Tensor, stiffness: Tensor, ridge: float) -> Tensor:
        """Divide `vectors`, of shape (k, width), by stiffness * covariance + ridge.

        `stiffness` is a number, or has shape (k, 1).
        """
        axes, is_whole = self.axes, len(self.variances) == len(self.mean)
        along = 1 / (ridge + stiffness * self.variances)
        across = 0 if is_whole else 1 / (ridge + stiffness * self.tail)
        return (vectors @ axes * (along - across)) @ axes.T + across * vectors


def sample_size(width: int) -> int:
    """Rows enough that a larger sample would hardly save an iteration."""
    return 8 * max(_SKETCH_RANK, width if width <= _EXACT_RANK else 0)


def estimate_spectrum(sample: Tensor, *, centre: bool = True, is_all: bool = True) -> Spectrum:
    """Describe the covariance of float32 rows of shape (n_rows, width).

    Unless told to `centre` them, it takes their mean to be zero. If the sample `is_all` the rows
    and they are few, no variance lies outside its span.
    """
    (n_rows, width), device = sample.shape, device_of(sample)
    mean = sample.mean(axis=0, dtype=device.xp.float64) * centre
    centred = sample - device.put(mean, np.float32)
    unit = float(max(centred.max(), -centred.min())) or 1.0
    centred /= unit  # so that squares cannot overflow
    if width <= min(n_rows, _EXACT_RANK):
        variances, axes = _principal_axes(centred)
        return Spectrum(mean, axes, variances * unit**2, 0.0)
    # Either every row, or one round of subspace iteration from a few of them.
    span = centred
    if n_rows > _EXACT_RANK:
        few = centred[:: n_rows // _SKETCH_RANK][:_SKETCH_RANK]
        span = matmul(matmul(centred, few.T).T, centred)
    basis = orthonormal_basis(span)
    variances, rotation = _principal_axes(matmul(centred, device.put(basis, np.float32)))
    tail = _FLOAT32_NOISE * variances[-1] if is_all and n_rows <= _EXACT_RANK else variances[0]
    return Spectrum(mean, matmul(basis, rotation), variances * unit**2, float(tail) * unit**2)


def _principal_axes(centred: Tensor) -> tuple[Tensor, Tensor]:
    covariance, device = gram(centred) / len(centred), device_of(centred)
    diagonal = (device.put(np.arange(len(covariance))),) * 2
    # Repeated columns leave rounding noise where the variance is zero; this damping covers it.
    covariance[diagonal] *= 1 + _FLOAT32_NOISE * len(covariance) ** 0.5
    variances, axes = device.xp.linalg.eigh(covariance)
    return variances.clip(min=0), axes


def has_small_span(n_rows: int, width: int) -> bool:
    """Whether rows are few and wide enough to be worth turning into coordinates of their span."""
    return n_rows < width and n_rows <= _MAX_SPAN


def span_axes(products: Tensor) -> tuple[Tensor, Tensor]:
    """From X X', return U of shape (n_rows, rank) and s of shape (rank,), for X = U diag(s) V'."""
    xp = device_of(products).xp
    squares, axes = xp.linalg.eigh(products)
    kept = squares > 1e-12 * squares[-1]
    return axes[:, kept], xp.sqrt(squares[kept])


def orthonormal_basis(vectors: Tensor) -> Tensor:
    """Return float64 columns, at least one, that span the rows of `vectors`."""
    device = device_of(vectors)
    columns = device.put(vectors.T, float)
    axes, lengths = span_axes(gram(columns))
    return matmul(columns, axes / lengths) if len(lengths) else device.put(np.eye(len(columns), 1))
