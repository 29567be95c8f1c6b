"""SIFT (Lowe 2004): gradients around blobs, seen at each blob's own scale and orientation."""

import numpy as np
from skimage.feature import SIFT

from r2mkl.core.types import Floats

_N_VALUES = 128
_SMALLEST_SIDE = 6  # scikit-image's scale space needs 12 pixels after doubling


def sift(image: Floats) -> Floats:
    """Return for each keypoint 4 x 4 cells x 8 orientations: 128 values of norm about 1."""
    found = find_keypoints(image, describe=True)
    if found is None:
        return np.empty((0, _N_VALUES), np.float32)
    return found.descriptors.astype(np.float32) / 512  # stored as bytes


def find_keypoints(image: Floats, *, describe: bool) -> SIFT | None:
    """Return the detector with its findings, or None if there are none."""
    if min(image.shape) < _SMALLEST_SIDE:
        return None
    detector = SIFT()
    try:
        (detector.detect_and_extract if describe else detector.detect)(image)
    except RuntimeError:  # its way to say that it found nothing
        return None
    return detector
