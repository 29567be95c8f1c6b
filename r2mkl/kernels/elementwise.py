"""Single passes over a kernel-sized matrix."""

import numpy as np
from numba import njit

from r2mkl.core.types import Floats, Ints

# exp(-40) is nothing beside 1, and stopping there keeps slow subnormal numbers out of products.
_MAX_DECAY = 40.0


@njit(cache=True, nogil=True)
def gram_to_distances(gram: Floats, left: Floats, right: Floats) -> Floats:
    """Turn `gram` of shape (n, m) into `left[:, None] + right - 2 * gram`, at least zero."""
    zero = gram.dtype.type(0)
    for i in range(len(left)):
        row, own = gram[i], left[i]
        for j in range(len(right)):
            row[j] = max((own + right[j]) - (row[j] + row[j]), zero)
    return gram


def decay(distances: Floats, rate: float = 1.0) -> Floats:
    """Turn `distances` of shape (n, m) into `exp(-rate * distances)`."""
    _scale_and_cap(distances, distances.dtype.type(-rate))
    return np.exp(distances, out=distances)


@njit(cache=True, nogil=True)
def _scale_and_cap(values: Floats, scale: float) -> None:
    cap = values.dtype.type(-_MAX_DECAY)
    for i in range(len(values)):
        row = values[i]
        for j in range(len(row)):
            row[j] = max(row[j] * scale, cap)


@njit(cache=True, nogil=True)
def submatrix(matrix: Floats, rows: Ints) -> Floats:
    """Return `matrix[np.ix_(rows, rows)]`, several times faster."""
    block = np.empty((len(rows), len(rows)), matrix.dtype)
    for i, row in enumerate(rows):
        source, target = matrix[row], block[i]
        for j in range(len(rows)):
            target[j] = source[np.uint64(rows[j])]
    return block
