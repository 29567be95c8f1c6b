"""Patches (Varma and Zisserman 2009): a pixel's raw neighbourhood."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from r2mkl.core.types import Floats
from r2mkl.features.images.descriptors.texture import standardized, weber_normalized

_SIDE = 5


def patches(image: Floats) -> Floats:
    """Return for each pixel, row by row, the 5 x 5 pixels around it: 25 values."""
    padded = np.pad(standardized(image), _SIDE // 2, mode="symmetric")
    return weber_normalized(sliding_window_view(padded, (_SIDE, _SIDE)).reshape(-1, _SIDE**2))
