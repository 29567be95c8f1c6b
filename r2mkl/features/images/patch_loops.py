"""Compiled loops of patch coding.

An image is a float32 array of shape (height, width, channels), and a patch is named by its
top-left corner (row, column).
"""

from math import ceil
from typing import Any, TypeAlias

import numpy as np
from numba import intp, uintp

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Floats, Ints
from r2mkl.solvers.simd import LANES, add_positive_part, fma, load, splat, store

_kernel = compiled(fastmath=True, error_model="numpy")
_in_order = compiled(fastmath=False)  # so that how patches fall into sixes changes no sum
_Pair: TypeAlias = tuple[Any, Any]
_PANEL = 2 * LANES  # codes
_BATCH = 6 * 64  # patches, which stay in the second-level cache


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
def pack_filters(filters: Floats, offsets: Floats) -> Floats:
    """Cut [filters; offsets] into float32 panels, of shape (n_panels, patch_values + 1, _PANEL)."""
    # Allocated in compiled code, which aligns arrays to whole vectors.
    panels = np.zeros((ceil(len(offsets) / _PANEL), len(filters) + 1, _PANEL), np.float32)
    for k in range(len(offsets)):
        panels[k // _PANEL, :-1, k % _PANEL] = filters[:, k]
        panels[k // _PANEL, -1, k % _PANEL] = offsets[k]
    return panels


@_kernel
def pool_codes(
    image: Floats,
    corners: Ints,
    cells: Ints,
    size: int,
    epsilon: float,
    panels: Floats,
    alpha: float,
    pooled: Floats,
) -> None:
    """Set `pooled[c]`, of shape (2, n_codes), to the mean code in cell c; `cells` is sorted.

    With z = patch @ filters + offsets, a code is max(z - alpha, 0), max(-z - alpha, 0). Codes go
    from registers straight into the sums, which is faster than a library's matrix product alone.
    """
    n_cells, _, n_codes = pooled.shape
    sums = np.zeros((len(panels), n_cells + 1, 2, _PANEL), np.float32)
    patches = np.zeros((_BATCH, panels.shape[1] - 1), np.float32)
    batch_cells = np.empty(_BATCH, np.intp)
    for start in range(0, len(corners), _BATCH):
        count = min(_BATCH, len(corners) - start)
        cut_patches(image, corners[start : start + count], size, epsilon, patches)
        batch_cells[:count] = cells[start : start + count]
        batch_cells[count:] = n_cells  # a spare cell takes what pads the last six
        for panel in range(len(panels)):
            _add_codes(patches, batch_cells, count, panels[panel], alpha, sums[panel])
    for cell, members in enumerate(np.bincount(cells)):
        for sign in range(2):
            for k in range(uintp(n_codes)):
                total = sums[k // uintp(_PANEL), cell, sign, k % uintp(_PANEL)]
                pooled[cell, sign, k] = total / np.float32(members)


@_in_order
def _add_codes(
    patches: Floats, cells: Ints, count: int, panel: Floats, alpha: float, sums: Floats
) -> None:
    """Code six patches at a time against one panel, which fills twelve vector registers."""
    n_values = patches.shape[1]
    for i in range(uintp(0), uintp(count), uintp(6)):
        z0 = z1 = z2 = z3 = z4 = z5 = _panel_row(panel, n_values)
        for j in range(uintp(n_values)):
            row = _panel_row(panel, j)
            z0 = _add_multiple(z0, patches[i, j], row)
            z1 = _add_multiple(z1, patches[i + uintp(1), j], row)
            z2 = _add_multiple(z2, patches[i + uintp(2), j], row)
            z3 = _add_multiple(z3, patches[i + uintp(3), j], row)
            z4 = _add_multiple(z4, patches[i + uintp(4), j], row)
            z5 = _add_multiple(z5, patches[i + uintp(5), j], row)
        if cells[i] == cells[i + uintp(5)]:
            _add_to_cell(sums, cells[i], (z0, z1, z2, z3, z4, z5), alpha)
        else:
            for offset, z in enumerate((z0, z1, z2, z3, z4, z5)):
                _add_to_cell(sums, cells[intp(i) + offset], (z,), alpha)


@_kernel
def _panel_row(panel: Floats, j: int) -> _Pair:
    return load(panel, intp(j) * _PANEL), load(panel, intp(j) * _PANEL + LANES)


@_kernel
def _add_multiple(z: _Pair, factor: np.float32, row: _Pair) -> _Pair:
    return fma(splat(factor), row[0], z[0]), fma(splat(factor), row[1], z[1])


@_in_order
def _add_to_cell(sums: Floats, cell: int, products: tuple[_Pair, ...], alpha: float) -> None:
    for side in range(2):
        at, sign = (2 * cell + side) * _PANEL, splat(1 - 2 * side)
        low, high = load(sums, at), load(sums, at + LANES)
        for z in products:
            low = add_positive_part(low, fma(sign, z[0], splat(-alpha)))
            high = add_positive_part(high, fma(sign, z[1], splat(-alpha)))
        store(sums, at, low)
        store(sums, at + LANES, high)
