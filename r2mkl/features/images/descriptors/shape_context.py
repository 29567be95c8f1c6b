"""Shape contexts (Belongie, Malik and Puzicha 2002): where the other edge points lie."""

import numpy as np
from scipy import ndimage
from skimage.feature import canny

from r2mkl.core.types import Floats
from r2mkl.features.images.descriptors.edges import edge_points

_N_POINTS = 200
_N_ANGLES = 15
_RING_EDGES = np.geomspace(1 / 8, 2, 5)[1:]  # in mean distances between points
_SMOOTHING = 1.5


def shape_context(image: Floats) -> Floats:
    """Return for each edge point the share of the others in 4 rings x 15 sectors: 60 values.

    Sectors run from the right towards the bottom of the image, so a 6 differs from a 9.
    """
    is_edge = canny(image, _SMOOTHING, 0.05, 0.1, mode="nearest")
    strength = ndimage.gaussian_gradient_magnitude(image, _SMOOTHING, mode="nearest")
    points = edge_points(strength * is_edge, _N_POINTS).astype(np.float32)
    n_points, n_bins = len(points), len(_RING_EDGES) * _N_ANGLES
    if n_points < 2:
        return np.empty((0, n_bins), np.float32)
    down, right = (axis - axis[:, None] for axis in points.T)
    distances = np.sqrt(down**2 + right**2)
    mean_distance = distances.sum() / (n_points * (n_points - 1))
    rings = sum(distances > edge * mean_distance for edge in _RING_EDGES)
    sectors = np.floor(np.arctan2(down, right) * (_N_ANGLES / (2 * np.pi))).astype(int) % _N_ANGLES
    bins = np.arange(n_points)[:, None] * n_bins + rings * _N_ANGLES + sectors
    is_counted = (distances > 0) & (rings < len(_RING_EDGES))
    counts = np.bincount(bins[is_counted], minlength=n_points * n_bins)
    return counts.reshape(n_points, n_bins).astype(np.float32) / (n_points - 1)
