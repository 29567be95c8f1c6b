"""Toom-Cook's way to slide a filter down a strip of an image with fewer multiplications.

Wanted is y[o] = sum of g[l] d[o + l] over the lines l of a filter g, at several offsets o into a
strip d. Take as many points x[p] as the strip has lines, and solve d[l] = sum of x[p]^l c[p]. Then

    y[o] = sum over p of x[p]^o g(x[p]) c[p],  where g(x) = sum of g[l] x^l.

So 7 patches of 6 lines cost 12 products of lines in place of 42. The points come in pairs -x, x.
That halves the last sum, which takes the pairs' sums for an even o and their differences otherwise.
"""

from math import ceil
from typing import NamedTuple

import numpy as np

from r2mkl.core.types import Floats

_MAX_LINES = 12  # rounding errors grow 25-fold; two more lines would make that 63


class Scheme(NamedTuple):
    """The three linear maps. The first axes have a row for each point, point and patch."""

    of_strip: Floats
    of_filter: Floats
    of_pairs: Floats


def toom_cook(size: int, stride: int, depth: int) -> Scheme:
    """Return the scheme for `depth` patches, one below the other. For one, it is the plain sum."""
    n_lines, n_pairs = _lines_and_pairs(size, stride, depth)
    if depth == 1:
        lines = np.eye(2 * n_pairs, size)
        return Scheme(of_strip=lines, of_filter=lines, of_pairs=np.ones((1, n_pairs)))
    # Tangents of evenly spaced angles keep errors small, and more so when drawn towards 1.
    positive = np.tan((np.arange(n_pairs) + 0.5) * np.pi / (2 * n_pairs)) ** 0.75
    powers = np.vander(np.outer(positive, [-1, 1]).ravel(), increasing=True)
    return Scheme(
        of_strip=np.linalg.inv(powers.T)[:, :n_lines],
        of_filter=powers[:, :size],
        of_pairs=powers[1::2, : depth * stride : stride].T,
    )


def best_depth(size: int, stride: int, span: int, down: int) -> int:
    """Return the cheapest number of patches for a strip, where `down` fit into the image."""
    deepest = min(down, (_MAX_LINES - size) // stride + 1)
    return min(
        range(1, max(deepest, 1) + 1),
        key=lambda depth: ceil(down / depth) * strip_cost(size, stride, span, depth),
    )


def strip_cost(size: int, stride: int, span: int, depth: int) -> int:
    """Count the multiply-adds that code one strip, `span` values wide, with one filter."""
    n_pairs = _lines_and_pairs(size, stride, depth)[1]
    return n_pairs * (2 * span + 3) + depth * (n_pairs + 4)


def _lines_and_pairs(size: int, stride: int, depth: int) -> tuple[int, int]:
    n_lines = size + (depth - 1) * stride
    return n_lines, ceil(n_lines / 2)
