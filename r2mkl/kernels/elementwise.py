"""Single passes over a kernel-sized matrix, in its own precision."""

from math import factorial

import numpy as np

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Floats, Ints

_MAX_DECAY = 40.0  # exp(-40) is nothing beside 1
_SERIES = np.array([1 / factorial(k) for k in range(9, 0, -1)])


@compiled()
def gram_to_distances(gram: Floats, left: Floats, right: Floats) -> Floats:
    """Turn `gram` of shape (n, m) into `left[:, None] + right - 2 * gram`, at least zero."""
    zero = gram.dtype.type(0)
    for i in range(len(left)):
        row, own = gram[i], left[i]
        for j in range(len(right)):
            row[j] = max((own + right[j]) - (row[j] + row[j]), zero)
    return gram


@compiled(fastmath={"contract"})
def decay(distances: Floats, rate: float) -> Floats:
    """Turn the non-negative, C-ordered `distances` into `exp(-rate * distances)`.

    Several times as fast as `np.exp`, and free of slow subnormal results, because the error is
    that of rounding a number near 1 and not relative to the result.
    """
    real, values = distances.dtype.type, distances.reshape(-1)
    scale, floor = real(-rate / 64), real(-_MAX_DECAY / 64)
    for i in range(len(values)):
        x = max(values[i] * scale, floor)
        # u = exp(x) - 1 by its series. Six squarings of 1 + u then undo the division by 64.
        u = real(0)
        for k in range(len(_SERIES)):
            u = (u + real(_SERIES[k])) * x
        for _ in range(6):
            u *= u + real(2)
        values[i] = max(real(1) + u, real(0))
    return distances


@compiled()
def submatrix(matrix: Floats, rows: Ints, columns: Ints) -> Floats:
    """Return `matrix[np.ix_(rows, columns)]`, several times as fast."""
    block = np.empty((len(rows), len(columns)), matrix.dtype)
    for i, row in enumerate(rows):
        source, target = matrix[row], block[i]
        for j in range(len(columns)):
            target[j] = source[np.uint64(columns[j])]  # unsigned: no test for a negative index
    return block


@compiled(fastmath={"contract"})
def add_rows(total: Floats, matrix: Floats, rows: Ints, weight: float) -> None:
    """`total += weight * matrix[rows]`, without the copies."""
    factor = total.dtype.type(weight)
    for i, row in enumerate(rows):
        source, target = matrix[row], total[i]
        for j in range(len(target)):
            target[j] += factor * source[j]


@compiled(fastmath=True)
def negative_laplacian(K: Floats, rows: Ints, V: Floats) -> Floats:
    """Return A - diag(A 1), where A = K * VV' among `rows`, for `V` of shape (n, k)."""
    A, columns = submatrix(K, rows, rows), V[rows].T.copy().astype(K.dtype)
    outer = np.empty(len(rows), K.dtype)
    for i, row in enumerate(A):
        outer[:] = 0
        for column in columns:
            own = column[i]
            for j in range(len(rows)):
                outer[j] += own * column[j]
        total = K.dtype.type(0)
        row[i] = 0
        for j in range(len(rows)):
            row[j] *= outer[j]
            total += row[j]
        row[i] = -total
    return A
