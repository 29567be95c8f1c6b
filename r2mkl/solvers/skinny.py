"""Products of some rows of a large matrix with a few vectors.

BLAS repacks the large matrix, which costs more than multiplying it by ten vectors. These loops read
it in place, once, and fetch the next rows while they work. The matrix is C-contiguous, and holds
float32 or uint16. Everything else is float32.
"""

from typing import Any

import numpy as np
from numba import uintp  # an unsigned index needs no test for wrapping around

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.rows.lazy import ArrayRows
from r2mkl.solvers.simd import LANES, fma, load, prefetch, splat, store, total

_kernel = compiled(fastmath=True, _nrt=False)  # threads would contend for counts of references
_step = compiled(inline="always")

_PANEL_ROWS, _PANEL_COLUMNS = 32, 512  # ten vectors this long stay in the first-level cache
_TILE_BYTES, _TILE_COLUMNS = 2**18, 1024  # a tile of rows stays in the second-level cache


def products(X: ArrayRows, W: Floats) -> Floats:
    """Return W @ X.T, for X of shape (n_rows, width) and W of shape (n_vectors, width)."""
    out = np.zeros((len(W) + 4, len(X)), np.float32)  # room for a last, partial five
    _add_products(X.values, X.starts, np.ascontiguousarray(W), out)
    return out[: len(W)] * X.unit


def weighted_sums(X: ArrayRows, R: Floats) -> Floats:
    """Return R @ X, for R of shape (n_vectors, n_rows); the zeros of R cost next to nothing."""
    height = _TILE_BYTES // (X.array.itemsize * min(X.width, _TILE_COLUMNS))
    out = np.zeros((len(R), X.width), np.float32)
    listed = np.empty(height + 8, np.intp), np.empty(height + 8, np.float32)
    _add_weighted_sums(X.values, X.starts, np.ascontiguousarray(R), height, *listed, out)
    return out * X.unit


@_kernel
def _add_products(X: Array, starts: Ints, W: Floats, out: Floats) -> None:
    n_rows, width = len(starts), W.shape[1]
    whole = width - width % LANES
    for top in range(0, n_rows, _PANEL_ROWS):
        bottom = min(top + _PANEL_ROWS, n_rows)
        for left in range(0, whole, _PANEL_COLUMNS):
            right = min(left + _PANEL_COLUMNS, whole)
            # Below a panel's last row, the next to be read is the first of the next panel.
            back, across = (bottom - top, _PANEL_COLUMNS) if right < whole else (0, -left)
            for i in range(top, bottom, 2):
                for k in range(0, len(W), 5):
                    soon = i + 4 + min(k, 1)
                    soon, shift = (soon, 0) if soon < bottom else (soon - back, across)
                    ahead = starts[uintp(min(soon, n_rows - 1))] + shift
                    _two_by_five(X, starts, W, out, i, k, left, right, ahead)
        for k in range(len(W)):
            for j in range(whole, width):
                for i in range(uintp(top), uintp(bottom)):
                    out[k, i] += X[uintp(starts[i] + j)] * W[k, j]


@_step
def _two_by_five(
    X: Array,
    starts: Ints,
    W: Floats,
    out: Floats,
    i: int,
    k: int,
    left: int,
    right: int,
    ahead: int,
) -> None:
    """Add rows i, i + 1 times vectors k to k + 4; past an edge, the last one is read again."""
    width, last, has_second = W.shape[1], len(W) - 1, i + 1 < len(starts)
    a, b = starts[uintp(i)], starts[uintp(i + has_second)]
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
    if has_second:
        for offset, lanes in enumerate((b0, b1, b2, b3, b4)):
            out[uintp(k + offset), uintp(i + 1)] += total(lanes)


@_kernel
def _add_weighted_sums(
    X: Array, starts: Ints, R: Floats, height: int, places: Ints, factors: Floats, out: Floats
) -> None:
    """For each tile and vector, `places` and `factors` list the rows whose factor is not zero."""
    n_rows, width = len(starts), out.shape[1]
    whole = width - width % LANES
    for top in range(0, n_rows, height):
        bottom = min(top + height, n_rows)
        for left in range(0, whole, _TILE_COLUMNS):
            right = min(left + _TILE_COLUMNS, whole)
            soon, across = (top, _TILE_COLUMNS) if right < whole else (bottom, -left)
            last = min(soon + height, n_rows) - 1  # of the next tile, which is fetched meanwhile
            for k in range(len(R)):
                count = 0
                for i in range(uintp(top), uintp(bottom)):
                    places[uintp(count)], factors[uintp(count)] = starts[i], R[k, i]
                    count += R[k, i] != 0
                for at in range(count, count + 8):
                    places[at], factors[at] = starts[top], 0
                for at in range(0, count, 8):
                    ahead = starts[min(soon, last)] + across, starts[min(soon + 1, last)] + across
                    eight = _eight(places, at), _eight(factors, at)
                    _add_eight_rows(X, eight[0], eight[1], out, k * width, left, right, ahead)
                    soon += 2
        for k in range(len(R)):
            for j in range(whole, width):
                rest = np.float32(0)
                for i in range(uintp(top), uintp(bottom)):
                    rest += R[k, i] * X[uintp(starts[i] + j)]
                out[k, j] += rest


@_step
def _add_eight_rows(
    X: Array, starts: Any, factors: Any, out: Floats, target: int, left: int, right: int, ahead: Any
) -> None:
    for j in range(left, right, LANES):
        prefetch(X, ahead[0] + j)
        prefetch(X, ahead[1] + j)
        even, odd = load(out, target + j), splat(0)  # two short chains run side by side
        for row in range(0, 8, 2):
            even = fma(splat(factors[row]), load(X, starts[row] + j), even)
            odd = fma(splat(factors[row + 1]), load(X, starts[row + 1] + j), odd)
        store(out, target + j, fma(splat(1), even, odd))


@_step
def _eight(v: Array, at: int) -> tuple[Any, ...]:
    """A tuple lives in registers; a slice would be read again after every store."""
    return v[at], v[at + 1], v[at + 2], v[at + 3], v[at + 4], v[at + 5], v[at + 6], v[at + 7]
