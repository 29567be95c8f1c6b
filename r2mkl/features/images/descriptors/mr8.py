"""MR8 (Varma and Zisserman 2005): filter responses, each at its best orientation."""

from functools import lru_cache

import numpy as np
from scipy import fft

from r2mkl.core.types import Array, Floats
from r2mkl.features.images.descriptors.texture import standardized, weber_normalized

_RADIUS = 24
_SHORT_SIGMAS = (1, 2, 4)  # a filter is three times as long
_ROUND_SIGMA = 10
_N_ORIENTATIONS = 6


def mr8(image: Floats) -> Floats:
    """Return for each pixel, row by row, 3 edge, 3 bar, a Gaussian and a Laplacian response."""
    padded = np.pad(standardized(image), _RADIUS, mode="symmetric")
    shape = tuple(fft.next_fast_len(side, real=True) for side in padded.shape)
    filtered = fft.irfft2(fft.rfft2(padded, shape) * _spectra(shape), shape)
    responses = filtered[:, 2 * _RADIUS : padded.shape[0], 2 * _RADIUS : padded.shape[1]]
    oriented = np.abs(responses[:-2]).reshape(-1, _N_ORIENTATIONS, *image.shape).max(axis=1)
    return weber_normalized(np.concatenate([oriented, responses[-2:]]).reshape(-1, image.size).T)


@lru_cache(maxsize=4)
def _spectra(shape: tuple[int, ...]) -> Array:
    return fft.rfft2(_filter_bank(), shape)


def _filter_bank() -> Floats:
    """Return 38 filters of 49 x 49, each with zero mean and unit absolute sum."""
    down, right = np.mgrid[-_RADIUS : _RADIUS + 1, -_RADIUS : _RADIUS + 1]
    edges, bars = [], []
    for sigma in _SHORT_SIGMAS:
        for angle in np.arange(_N_ORIENTATIONS) * np.pi / _N_ORIENTATIONS:
            across = (right * np.cos(angle) + down * np.sin(angle)) / sigma
            along = (down * np.cos(angle) - right * np.sin(angle)) / (3 * sigma)
            envelope = np.exp(-(across**2 + along**2) / 2)
            edges.append(across * envelope)
            bars.append((across**2 - 1) * envelope)
    squared = (down**2 + right**2) / _ROUND_SIGMA**2
    gaussian = np.exp(-squared / 2)
    bank = np.array([*edges, *bars, gaussian, (squared - 2) * gaussian])
    bank -= bank.mean(axis=(1, 2), keepdims=True)
    return (bank / np.abs(bank).sum(axis=(1, 2), keepdims=True)).astype(np.float32)
