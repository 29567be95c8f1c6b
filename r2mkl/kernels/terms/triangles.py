"""A product kernel and its gradient on few rows, from one triangle of their symmetric matrices.

At this size, the passes before and after a BLAS product cost more than the product. These loops
pack their operand in panels of `_WIDTH` columns, keep a tile of the product in registers, and
finish it while it is in the cache. All matrices are the host's, in float32 and C order.
"""

from math import ceil

import numpy as np

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.elementwise import decay_in_place
from r2mkl.rows.devices import HOST
from r2mkl.solvers.simd import LANES, fma, load, splat, store

MAX_ROWS = 1000  # beyond this, BLAS makes better use of the cache
_HEIGHT, _WIDTH = 4, 3 * LANES

_loop = compiled(fastmath={"contract"})


def decayed_distances(factor: Floats, weights: Floats) -> Floats:
    """Return exp(-sum_r w_r (F_ri - F_rj)^2), for `factor` (R, n) and `weights` (R,) >= 0."""
    n, used = factor.shape[1], np.flatnonzero(weights > 0)
    n_panels = ceil(n / _WIDTH)
    panels = HOST.empty((n_panels, len(used) * _WIDTH))
    norms, scaled = np.zeros((2, n_panels * _WIDTH), np.float32)
    _pack(factor, weights, used, panels, norms, scaled)
    K = np.empty((n, n), np.float32)
    _fill(K, panels, norms, np.empty(_WIDTH * len(norms), np.float32))
    return K


def laplacian_forms(factor: Floats, K: Floats, rows: Ints, V: Floats) -> Floats:
    """Return f'Af for each row f of `factor[:, rows]`, if A is `negative_laplacian(K, rows, V)`."""
    n, columns = len(rows), V.take(rows, axis=0).T.astype(np.float32, order="C")
    lower = np.empty(n * n, np.float32)
    _fill_laplacian(lower, K, rows, columns, np.zeros(n, np.float32))
    forms, panel = np.zeros(len(factor) + _WIDTH), HOST.empty((n * _WIDTH,))
    panel.fill(0)
    _add_forms(forms, factor, rows, lower, panel, np.empty(_HEIGHT * _WIDTH, np.float32))
    return forms[: len(factor)]


@_loop
def _pack(
    factor: Floats, weights: Floats, used: Ints, panels: Floats, norms: Floats, scaled: Floats
) -> None:
    """Pack the weighted rows `used`, and add up each column's squares in `norms`.

    Those are summed in the order of `_tile`, so that equal columns have no distance.
    """
    for k in range(len(used)):
        root, row = np.float32(np.sqrt(weights[used[k]])), factor[used[k]]
        for j in range(len(row)):
            scaled[j] = root * row[j]
        for j in range(0, len(scaled), LANES):
            values = load(scaled, j)
            store(panels, j // _WIDTH * panels.shape[1] + k * _WIDTH + j % _WIDTH, values)
            store(norms, j, fma(values, values, load(norms, j)))


@_loop
def _fill(K: Floats, panels: Floats, norms: Floats, space: Floats) -> None:
    """Compute a band of rows up to the diagonal in `space`, and write it to both triangles."""
    n, depth = len(K), panels.shape[1] // _WIDTH
    for top in range(0, n, _WIDTH):
        width, height = top + _WIDTH, min(_WIDTH, n - top)
        band, left = space[: _WIDTH * width], panels[top // _WIDTH]
        for column in range(0, width, _WIDTH):
            right = panels[column // _WIDTH]
            for i in range(0, _WIDTH, _HEIGHT):
                starts = i, i + 1, i + 2, i + 3
                _tile(left, starts, _WIDTH, right, depth, band, i * width + column, width)
        for i in range(_WIDTH):
            row, own = band[i * width : (i + 1) * width], norms[top + i]
            for j in range(width):
                row[j] = max((own + norms[j]) - (row[j] + row[j]), np.float32(0))
        decay_in_place(band, 1.0)
        for i in range(height):
            source, target = band[i * width :], K[top + i]
            for j in range(top + height):
                target[j] = source[j]
        for j in range(top):
            target = K[j, top:]
            for i in range(height):
                target[i] = band[np.uint64(i * width + j)]


@compiled(fastmath=True)
def _fill_laplacian(lower: Floats, K: Floats, rows: Ints, columns: Floats, sums: Floats) -> None:
    """Write the flat, lower triangular L with L + L' = A, as far as its tiles reach."""
    n = len(rows)
    for i in range(n):
        row, source, total = lower[i * n :], K[rows[i]], np.float32(0)
        for j in range(min(i + _HEIGHT, n)):
            row[j] = 0
        for k in range(len(columns)):
            column, own = columns[k], columns[k, i]
            for j in range(i):
                row[j] += own * column[j]
        for j in range(i):
            row[j] *= source[np.uint64(rows[j])]
        for j in range(i):
            total += row[j]
            sums[j] += row[j]
        sums[i] = total
    for i in range(n):
        lower[i * n + i] = -sums[i] / 2


@_loop
def _add_forms(
    forms: Floats, factor: Floats, columns: Ints, lower: Floats, panel: Floats, tile: Floats
) -> None:
    """Add 2 f'Lf for every row f of `factor[:, columns]`."""
    n, last = len(columns), len(columns) - 1
    for first in range(0, len(factor), _WIDTH):
        for r in range(min(_WIDTH, len(factor) - first)):
            row = factor[first + r]
            for j in range(n):
                panel[np.uint64(j * _WIDTH + r)] = row[np.uint64(columns[j])]
        sums = forms[first : first + _WIDTH]
        for i in range(0, n, _HEIGHT):
            starts = i * n, min(i + 1, last) * n, min(i + 2, last) * n, min(i + 3, last) * n
            stop = min(i + _HEIGHT, n)
            _tile(lower, starts, 1, panel, stop, tile, 0, _WIDTH)
            for k in range(stop - i):
                products, own = tile[k * _WIDTH :], panel[(i + k) * _WIDTH :]
                for r in range(_WIDTH):
                    sums[r] += 2.0 * (products[r] * own[r])


@_loop
def _tile(
    left: Floats,
    starts: tuple[int, int, int, int],
    step: int,
    panel: Floats,
    depth: int,
    out: Floats,
    place: int,
    stride: int,
) -> None:
    """out[place + i stride + j] = sum over k < depth of left[starts_i + k step] panel[k, j]"""
    a0 = a1 = a2 = b0 = b1 = b2 = c0 = c1 = c2 = d0 = d1 = d2 = splat(0.0)
    for k in range(depth):
        at = k * _WIDTH
        p0, p1, p2 = load(panel, at), load(panel, at + LANES), load(panel, at + 2 * LANES)
        x = splat(left[np.uint64(starts[0] + k * step)])
        a0, a1, a2 = fma(x, p0, a0), fma(x, p1, a1), fma(x, p2, a2)
        x = splat(left[np.uint64(starts[1] + k * step)])
        b0, b1, b2 = fma(x, p0, b0), fma(x, p1, b1), fma(x, p2, b2)
        x = splat(left[np.uint64(starts[2] + k * step)])
        c0, c1, c2 = fma(x, p0, c0), fma(x, p1, c1), fma(x, p2, c2)
        x = splat(left[np.uint64(starts[3] + k * step)])
        d0, d1, d2 = fma(x, p0, d0), fma(x, p1, d1), fma(x, p2, d2)
    for v0, v1, v2 in ((a0, a1, a2), (b0, b1, b2), (c0, c1, c2), (d0, d1, d2)):
        store(out, place, v0)
        store(out, place + LANES, v1)
        store(out, place + 2 * LANES, v2)
        place += stride
