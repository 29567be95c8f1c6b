"""Geometric blur (Berg and Malik 2001): nearby edges seen sharply, and distant ones blurred."""

import numpy as np
from scipy import ndimage

from r2mkl.core.types import Floats
from r2mkl.features.images.descriptors.edges import edge_points

_N_POINTS = 300
_RADII = np.array([0, 4, 8, 16, 32, 50]) / 100  # as shares of the image's longer side
_N_ANGLES = (1, 8, 8, 10, 12, 12)
_ALPHA, _BETA = 0.5, 1.0  # a sample at radius r is blurred by alpha r + beta pixels
_NORMALS = ((0, 1), (1, 1), (1, 0), (1, -1))  # steps across each channel's edges: down, right
_SMOOTHING = 1.5


def geometric_blur(image: Floats) -> Floats:
    """Return for each edge point 51 samples on rings x 4 edge directions: 204 values of norm 1."""
    channels = _edge_channels(image)
    points = edge_points(channels.max(axis=2), _N_POINTS)
    rings = []
    for radius, n_angles in zip(_RADII * max(image.shape), _N_ANGLES, strict=True):
        angles = np.arange(n_angles) * (2 * np.pi / n_angles)
        offsets = np.rint(radius * np.column_stack([np.sin(angles), np.cos(angles)])).astype(int)
        margin = np.abs(offsets).max()
        blurred = _blurred(channels, _ALPHA * radius + _BETA, margin)
        samples = points[:, None] + offsets + margin
        rings.append(blurred[samples[..., 0], samples[..., 1]])
    values = np.concatenate(rings, axis=1).reshape(-1, sum(_N_ANGLES) * len(_NORMALS))
    return values / np.linalg.norm(values, axis=1, keepdims=True)


def _edge_channels(image: Floats) -> Floats:
    """Return the absolute slope along each normal where it peaks, shape (height, width, 4)."""
    slope_down, slope_right = (
        ndimage.gaussian_filter(image, _SMOOTHING, order, mode="nearest")
        for order in ((1, 0), (0, 1))
    )
    channels = []
    for down, right in _NORMALS:
        slope = np.abs(down * slope_down + right * slope_right) / (down**2 + right**2) ** 0.5
        across = np.zeros((3, 3), bool)
        across[1 + down, 1 + right] = across[1 - down, 1 - right] = True
        channels.append(slope * (slope >= ndimage.maximum_filter(slope, footprint=across)))
    return np.stack(channels, axis=2)


def _blurred(channels: Floats, sigma: float, margin: int) -> Floats:
    """Blur into a frame that is `margin` wider on every side; there are no edges outside."""

    def gaussian(side: int) -> Floats:
        offsets = np.subtract.outer(np.arange(-margin, side + margin), np.arange(side)) / sigma
        weights = np.exp(-(offsets**2) / 2) * (np.abs(offsets) < 4) / sigma
        return weights.astype(np.float32)

    # At these widths two matrix products are many times faster than a filter.
    rows, columns = map(gaussian, channels.shape[:2])
    return (rows @ channels.transpose(2, 0, 1).copy() @ columns.T).transpose(1, 2, 0)
