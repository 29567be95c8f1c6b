"""The filters of GIST, applied in the Fourier domain in float32."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import ceil

import numpy as np
from scipy import fft

from r2mkl.core.types import Array, Floats

_N_ORIENTATIONS = 8
# For each scale, the pixels between samples of its responses: a coarse filter passes only low
# frequencies, which a small inverse transform holds.
_STRIDES = (1, 1, 2, 4)
N_FILTERS = len(_STRIDES) * _N_ORIENTATIONS

_MARGIN = 32  # mirrored pixels, which keep a filter from wrapping round
_PREFILTER_MARGIN = 5
_PREFILTER_CYCLES = 4  # per padded image, where the low-pass filter falls to a half


def prefilter(grey: Floats) -> Floats:
    """Remove the shading of a square image of values from 0 to 255, and even out its contrast."""
    size, margin = len(grey), _PREFILTER_MARGIN
    padded = np.pad(np.log1p(grey), (margin, margin + size % 2), "symmetric")
    blur = _blur(len(padded))
    detail = padded - blur @ padded @ blur
    detail /= 0.2 + np.sqrt(np.abs(blur @ np.square(detail) @ blur))
    return detail[margin : margin + size, margin : margin + size]


@cache
def _blur(side: int) -> Floats:
    """The Gaussian low-pass filter along one axis, as a symmetric matrix."""
    gain = 0.5 ** np.square(fft.fftfreq(side, 1 / side) / _PREFILTER_CYCLES)
    return fft.ifft(fft.fft(np.eye(side)) * gain).real.astype(np.float32)


@dataclass(frozen=True)
class _Scale:
    """The filters of one scale, among the m lowest frequencies of each axis.

    Attributes
    ----------
    frequencies
        Their indices in the whole spectrum, as from `np.ix_`.
    gains
        Of shape (orientations, m, m).
    inside
        The s samples of a response that lie on the image.
    down, across
        Of shapes (rows, s) and (s, columns); they average samples over cells.
    """

    frequencies: tuple[Array, ...]
    gains: Array
    inside: slice
    down: Floats
    across: Floats

    def energies(self, spectrum: Array) -> Floats:
        filtered = self.gains * spectrum[self.frequencies]
        rows = fft.ifft(filtered, axis=1, overwrite_x=True)[:, self.inside]
        responses = fft.ifft(rows, axis=2, overwrite_x=True)[:, :, self.inside]
        return self.down @ np.abs(responses) @ self.across


class GaborBank:
    """The filters for images of `size` x `size`, and the `grid` of cells that pools them."""

    def __init__(self, size: int, grid: Sequence[int]) -> None:
        unit = 2 * max(_STRIDES)
        side = unit * fft.next_fast_len(ceil((size + 2 * _MARGIN) / unit))
        self._padding = (_MARGIN, side - size - _MARGIN)
        self._scales = [_scale(index, side, size, grid) for index in range(len(_STRIDES))]

    def energies(self, image: Floats) -> Floats:
        """Return each filter's mean magnitude in each cell, of shape (rows, columns, filters)."""
        spectrum = fft.fft2(np.pad(image, self._padding, "symmetric"))
        return np.concatenate([each.energies(spectrum) for each in self._scales]).transpose(1, 2, 0)


def _scale(index: int, side: int, size: int, grid: Sequence[int]) -> _Scale:
    stride, peak = _STRIDES[index], 0.3 / 1.85**index
    cycles = fft.fftfreq(side // stride, stride / side).round().astype(np.intp)
    down, across = np.ix_(cycles / side, cycles / side)
    turns = np.arange(_N_ORIENTATIONS)[:, None, None] * np.pi / _N_ORIENTATIONS
    angle = (np.arctan2(down, across) + turns + np.pi) % (2 * np.pi) - np.pi
    gains = np.exp(-3.5 * (np.hypot(down, across) / peak - 1) ** 2 - 2 * np.pi * angle**2)
    gains[gains < 1e-10] = 0  # subnormal numbers are slow
    # This shift puts each sample at the centre of the pixels that it stands for.
    shift = np.exp(1j * np.pi * (down + across) * (stride - 1))
    n_samples, first = ceil(size / stride), _MARGIN // stride
    rows, columns = (_shares(count, size / stride, n_samples) for count in grid)
    return _Scale(
        frequencies=np.ix_(cycles, cycles),
        gains=(gains * shift / stride**2).astype(np.complex64),
        inside=slice(first, first + n_samples),
        down=rows,
        across=columns.T,
    )


def _shares(n_cells: int, length: float, n_samples: int) -> Floats:
    """Return the share of each cell that each sample covers, of shape (n_cells, n_samples)."""
    edges = np.linspace(0, length, n_cells + 1)[:, None]
    covered = np.clip(edges - np.arange(n_samples), 0, 1)
    return (np.diff(covered, axis=0) * (n_cells / length)).astype(np.float32)
