"""Spin images (Lazebnik, Schmid and Ponce 2005): intensity against distance from a keypoint."""

import numpy as np
from scipy import ndimage

from r2mkl.core.types import Floats
from r2mkl.features.descriptors.sift import find_keypoints

_N_RINGS, _N_LEVELS = 11, 5
_REACH = 6.0  # the patch's radius, in keypoint scales
_STEPS = np.mgrid[-10:11, -10:11].reshape(2, -1) / 10
_DISC = _STEPS[:, np.hypot(*_STEPS) <= 1]  # where a patch is sampled, shape (2, samples)


def spin(image: Floats) -> Floats:
    """Return for each SIFT keypoint 11 rings x 5 intensities: 55 values; each ring sums to 1."""
    found = find_keypoints(image, describe=False)
    if found is None:
        return np.empty((0, _N_RINGS * _N_LEVELS), np.float32)
    # A keypoint is listed once for each of its orientations, which mean nothing here.
    blobs = np.unique(np.column_stack([found.positions, found.sigmas]), axis=0)
    places = blobs[:, :2, None] + _REACH * blobs[:, 2:, None] * _DISC
    patches = ndimage.map_coordinates(image, places.swapaxes(0, 1), order=1, mode="nearest")
    patches -= patches.min(axis=1, keepdims=True)
    patches /= np.maximum(patches.max(axis=1, keepdims=True), 1e-6)
    votes = _soft_bins(np.hypot(*_DISC), _N_RINGS).T @ _soft_bins(patches, _N_LEVELS)
    votes /= votes.sum(axis=2, keepdims=True)
    return votes.reshape(-1, _N_RINGS * _N_LEVELS).astype(np.float32)


def _soft_bins(values: Floats, n_bins: int) -> Floats:
    """Spread values from 0 to 1 over a new last axis, by a Gaussian of half a bin."""
    return np.exp(-2 * (values[..., None] * (n_bins - 1) - np.arange(n_bins)) ** 2)
