"""Compiled loops of patch coding.

An image is a float32 array of shape (height, width, channels), and a patch is named by its
top-left corner (row, column).
"""

import numba
import numpy as np

from r2mkl.core.types import Floats, Ints

_kernel = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
_PATCHES_PER_PRODUCT = 1024


@_kernel
def cut_patches(image: Floats, corners: Ints, size: int, epsilon: float, patches: Floats) -> None:
    """Fill row i of `patches` with (p - mean p) / sqrt(var p + epsilon), p the i-th patch."""
    height, width, channels = image.shape
    lines = image.reshape(height, width * channels)
    span = size * channels
    for i in range(len(corners)):
        patch = patches[i]
        top, left = corners[i, 0], corners[i, 1] * channels
        for line in range(size):
            source, target = lines[top + line, left:], patch[line * span :]
            for j in range(span):
                target[j] = source[j]
        _normalize(patch, np.float32(epsilon))


@_kernel
def _normalize(patch: Floats, epsilon: np.float32) -> None:
    total = squares = np.float32(0)
    for j in range(len(patch)):
        total += patch[j]
    mean = total / np.float32(len(patch))
    for j in range(len(patch)):
        squares += (patch[j] - mean) * (patch[j] - mean)
    scale = np.float32(1) / np.sqrt(squares / np.float32(max(len(patch) - 1, 1)) + epsilon)
    for j in range(len(patch)):
        patch[j] = (patch[j] - mean) * scale


@_kernel
def pool_codes(
    image: Floats,
    corners: Ints,
    cells: Ints,
    size: int,
    epsilon: float,
    filters: Floats,
    thresholds: Floats,
    pooled: Floats,
) -> None:
    """Set `pooled[c]`, of shape (2, n_codes), to the mean code of the patches in cell c.

    With z = patch @ filters, the code is max(z - thresholds[0], 0), max(thresholds[1] - z, 0).
    """
    batch = min(len(corners), _PATCHES_PER_PRODUCT)
    patches = np.empty((batch, filters.shape[0]), np.float32)
    products = np.empty((batch, filters.shape[1]), np.float32)
    pooled[:] = 0
    for start in range(0, len(corners), batch):
        count = min(batch, len(corners) - start)
        cut_patches(image, corners[start : start + count], size, epsilon, patches)
        np.dot(patches[:count], filters, products[:count])
        for i in range(count):
            _add_code(products[i], thresholds, pooled[cells[start + i]])
    for cell, members in enumerate(np.bincount(cells)):
        pooled[cell] /= np.float32(members)


@_kernel
def _add_code(z: Floats, thresholds: Floats, sums: Floats) -> None:
    for k in range(len(z)):
        sums[0, k] += max(z[k] - thresholds[0, k], np.float32(0))
        sums[1, k] += max(thresholds[1, k] - z[k], np.float32(0))
