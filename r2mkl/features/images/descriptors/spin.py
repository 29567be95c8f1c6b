"""Spin images (Lazebnik, Schmid and Ponce 2005): intensity against distance from a point."""

from math import ceil

import numpy as np

from r2mkl.core.types import Floats

_N_RINGS, _N_LEVELS = 11, 5
_RADIUS, _SPACING = 1 / 4, 1 / 16  # as shares of the image's longer side
_LEVELS_SPAN = 3  # standard deviations of the patch, from the darkest level to the lightest
_SQUARE = np.mgrid[-10:11, -10:11].reshape(2, -1) / 10
_DISC = _SQUARE[:, np.hypot(*_SQUARE) <= 1]  # where a patch is sampled, shape (2, samples)


def spin(image: Floats) -> Floats:
    """Return for each point of a grid 11 rings x 5 intensities: 55 values; a ring sums to 1.

    A grid, because a small image has too few keypoints to fill a histogram of words.
    """
    step, radius = ceil(_SPACING * max(image.shape)), ceil(_RADIUS * max(image.shape))
    rows, columns = (np.arange((side - 1) % step // 2, side, step) for side in image.shape)
    down, right = np.rint(radius * _DISC).astype(int) + radius
    padded = np.pad(image, radius, mode="edge")
    discs = padded[rows[:, None, None] + down, columns[:, None] + right].reshape(-1, len(down))
    discs -= discs.mean(axis=1, keepdims=True)
    discs /= _LEVELS_SPAN * discs.std(axis=1, keepdims=True) + 1e-3
    levels = _soft_bins(np.clip(discs + 0.5, 0, 1), _N_LEVELS)
    rings = _soft_bins(np.hypot(*_DISC, dtype=np.float32), _N_RINGS)
    votes = (levels @ rings.T).transpose(1, 2, 0)
    return (votes / votes.sum(axis=2, keepdims=True)).reshape(-1, _N_RINGS * _N_LEVELS)


def _soft_bins(values: Floats, n_bins: int) -> Floats:
    """Spread values from 0 to 1 over a new first axis, by a Gaussian of half a bin."""
    centres = np.arange(n_bins, dtype=np.float32)
    return np.exp(-2 * np.subtract.outer(centres, values * (n_bins - 1)) ** 2)
