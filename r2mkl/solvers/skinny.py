"""Products of a large float32 matrix with a few vectors.

BLAS repacks the large matrix, which costs more than multiplying it by ten vectors. These loops read
it in place, once, and fetch the next rows while they work. All arrays are C-contiguous.
"""

from typing import Any

import numpy as np
from numba import uintp  # an unsigned index needs no test for wrapping around

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Array, Floats
from r2mkl.solvers.simd import LANES, fma, load, prefetch, splat, store, total

_kernel = compiled(fastmath=True)
_step = compiled(inline="always")

_PANEL_ROWS, _PANEL_COLUMNS = 32, 512  # ten vectors this long stay in the first-level cache
_TILE_VALUES, _TILE_COLUMNS = 2**16, 1024  # a tile of rows stays in the second-level cache


@_kernel
def products(X: Floats, W: Floats) -> Floats:
    """Return W @ X.T, for X of shape (n_rows, width) and W of shape (n_vectors, width)."""
    n_rows, width = X.shape
    whole = width - width % LANES
    out = np.zeros((len(W) + 4, n_rows), np.float32)  # room for a last, partial five
    for top in range(0, n_rows, _PANEL_ROWS):
        bottom = min(top + _PANEL_ROWS, n_rows)
        for left in range(0, whole, _PANEL_COLUMNS):
            right = min(left + _PANEL_COLUMNS, whole)
            # Below a panel's last row, the next to be read is the first of the next panel.
            turn = _PANEL_COLUMNS - (bottom - top) * width if right < whole else -left
            for i in range(top, bottom, 2):
                for k in range(0, len(W), 5):
                    soon = i + 4 + min(k, 1)
                    ahead = soon * width + (turn if soon >= bottom else 0)
                    _two_by_five(X, W, out, i, k, left, right, ahead)
        for k in range(len(W)):
            for j in range(whole, width):
                for i in range(uintp(top), uintp(bottom)):
                    out[k, i] += X[i, j] * W[k, j]
    return out[: len(W)]


@_step
def _two_by_five(
    X: Floats, W: Floats, out: Floats, i: int, k: int, left: int, right: int, ahead: int
) -> None:
    """Add rows i, i + 1 times vectors k to k + 4; past an edge, the last one is read again."""
    width, last = X.shape[1], len(W) - 1
    a, b = i * width, min(i + 1, len(X) - 1) * width
    k0, k1, k2 = k * width, min(k + 1, last) * width, min(k + 2, last) * width
    k3, k4 = min(k + 3, last) * width, min(k + 4, last) * width
    a0 = a1 = a2 = a3 = a4 = b0 = b1 = b2 = b3 = b4 = splat(0)
    for j in range(left, right, LANES):
        prefetch(X, ahead + j)
        xa, xb = load(X, a + j), load(X, b + j)
        a0, b0 = fma(xa, load(W, k0 + j), a0), fma(xb, load(W, k0 + j), b0)
        a1, b1 = fma(xa, load(W, k1 + j), a1), fma(xb, load(W, k1 + j), b1)
        a2, b2 = fma(xa, load(W, k2 + j), a2), fma(xb, load(W, k2 + j), b2)
        a3, b3 = fma(xa, load(W, k3 + j), a3), fma(xb, load(W, k3 + j), b3)
        a4, b4 = fma(xa, load(W, k4 + j), a4), fma(xb, load(W, k4 + j), b4)
    for offset, lanes in enumerate((a0, a1, a2, a3, a4)):
        out[uintp(k + offset), uintp(i)] += total(lanes)
    if b != a:
        for offset, lanes in enumerate((b0, b1, b2, b3, b4)):
            out[uintp(k + offset), uintp(i + 1)] += total(lanes)


@_kernel
def weighted_sums(X: Floats, R: Floats) -> Floats:
    """Return R @ X, for R of shape (n_vectors, n_rows); the zeros of R cost next to nothing."""
    n_rows, width = X.shape
    whole = width - width % LANES
    out = np.zeros((len(R), width), np.float32)
    height = _TILE_VALUES // min(width, _TILE_COLUMNS)
    starts, factors = np.zeros(height + 8, np.intp), np.zeros(height + 8, np.float32)
    for top in range(0, n_rows, height):
        bottom = min(top + height, n_rows)
        for left in range(0, whole, _TILE_COLUMNS):
            right = min(left + _TILE_COLUMNS, whole)
            next_tile = bottom * width - left if right == whole else top * width + _TILE_COLUMNS
            fetched = 0
            for k in range(len(R)):
                count = 0
                for i in range(uintp(top), uintp(bottom)):
                    starts[uintp(count)], factors[uintp(count)] = i * width, R[k, i]
                    count += R[k, i] != 0
                for at in range(count, count + 8):
                    starts[at], factors[at] = top * width, 0
                for at in range(0, count, 8):
                    ahead = next_tile + min(fetched, height - 2) * width
                    eight = _eight(starts, at), _eight(factors, at)
                    _add_eight_rows(X, eight[0], eight[1], out, k, left, right, ahead)
                    fetched += 2
        for k in range(len(R)):
            for j in range(whole, width):
                rest = np.float32(0)
                for i in range(uintp(top), uintp(bottom)):
                    rest += R[k, i] * X[i, j]
                out[k, j] += rest
    return out


@_step
def _add_eight_rows(
    X: Floats, starts: Any, factors: Any, out: Floats, k: int, left: int, right: int, ahead: int
) -> None:
    width = X.shape[1]
    for j in range(left, right, LANES):
        prefetch(X, ahead + j)
        prefetch(X, ahead + width + j)
        lanes = load(out, k * width + j)
        for row in range(8):
            lanes = fma(splat(factors[row]), load(X, starts[row] + j), lanes)
        store(out, k * width + j, lanes)


@_step
def _eight(v: Array, at: int) -> tuple[Any, ...]:
    """A tuple lives in registers; a slice would be read again after every store."""
    return v[at], v[at + 1], v[at + 2], v[at + 3], v[at + 4], v[at + 5], v[at + 6], v[at + 7]
