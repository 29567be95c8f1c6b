"""SIFT (Lowe 2004): gradients around blobs, seen at each blob's own scale and orientation."""

import numpy as np
from skimage.feature import SIFT

from r2mkl.core.types import Floats

_N_VALUES = 128
_SMALLEST_SIDE = 6  # scikit-image's scale space needs 12 pixels after doubling


def sift(image: Floats) -> Floats:
    """Return for each keypoint 4 x 4 cells x 8 orientations: 128 values of norm about 1."""
    nothing = np.empty((0, _N_VALUES), np.float32)
    if min(image.shape) < _SMALLEST_SIDE:
        return nothing
    detector = SIFT()
    try:
        detector.detect_and_extract(image)
    except RuntimeError:  # its way to say that it found no keypoint
        return nothing
    return detector.descriptors.astype(np.float32) / 512  # stored as bytes
