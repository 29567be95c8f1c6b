"""Means and second moments of row blocks, accurate for float32 data."""

from functools import partial
from typing import Any

import numpy as np

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Floats
from r2mkl.rows.blocks import Blocks
from r2mkl.rows.lazy import Rows, read_tiles


def column_moments(blocks: Blocks[Rows]) -> tuple[Floats, Floats]:
    """Return the mean and the variance of each column; a constant one has variance exactly 0."""
    # Sums about a data row, not about zero, lose no digits to a large offset.
    origin = blocks.gather(lambda X: np.asarray(X[:1]))[0].astype(float)
    count, first, second = blocks.sum(partial(_block_sums, origin))
    return origin + first / count, np.maximum(second / count - (first / count) ** 2, 0)


def _block_sums(origin: Floats, X: Rows) -> Floats:
    return np.sum([_power_sums(tile, origin) for _, tile in read_tiles(X)], axis=0)


@compiled(fastmath={"contract"})
def _power_sums(X: Floats, origin: Floats) -> Any:
    sums = np.zeros((3, X.shape[1]))
    sums[0] = len(X)
    first, second = sums[1], sums[2]
    for row in X:
        for j in range(len(row)):
            offset = row[j] - origin[j]
            first[j] += offset
            second[j] += offset * offset
    return sums
