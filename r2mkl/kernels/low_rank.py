"""Short factors of one-column kernels.

On one standardised column an RBF kernel has a numerical rank of about fifteen, however many rows
there are, so a thousand such kernels fit where three full matrices would.
"""

import numpy as np

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Floats
from r2mkl.kernels.elementwise import decay_in_place

_MAX_RANK = 256
_LOWEST, _MAGNITUDE = np.iinfo(np.int64).min, np.iinfo(np.int64).max


def factor_one_column(X: Floats, gamma: float, tol: float, *, relative: bool) -> Floats | None:
    """Return F of shape (rank, n) with F'F within `tol` of exp(-gamma * distance) everywhere.

    The distance is (x - z)^2, over x + z if `relative`. There is no result if `X` has several
    columns, or the kernel is so narrow that its rank is high.
    """
    if X.shape[1] > 1:
        return None
    x, factor = X[:, 0].astype(np.float64), np.empty((min(len(X), _MAX_RANK), len(X)))
    rank, error = _pivoted_cholesky(x, float(gamma), tol, relative, factor, np.ones(len(x)))
    return factor[:rank].copy() if error <= tol else None


@compiled(fastmath=True, error_model="numpy")
def _pivoted_cholesky(
    x: Floats, gamma: float, tol: float, relative: bool, factor: Floats, unexplained: Floats
) -> tuple[int, float]:
    """Fill the first rows of `factor`; return how many, and the largest error.

    `unexplained` is the diagonal of K - F'F, which bounds all its entries.
    """
    n, rank, pivot = len(x), 0, 0
    while unexplained[pivot] > tol and rank < len(factor):
        row, centre = factor[rank], x[pivot]
        for i in range(n):
            distance = (x[i] - centre) ** 2
            row[i] = distance / (x[i] + centre) if relative and distance > 0 else distance
        decay_in_place(row, gamma)
        for earlier in factor[:rank]:
            overlap = earlier[pivot]
            for i in range(n):
                row[i] -= overlap * earlier[i]
        scale = unexplained[pivot] ** -0.5
        for i in range(n):
            row[i] *= scale
            unexplained[i] -= row[i] ** 2
        rank, pivot = rank + 1, _argmax(unexplained)
    return rank, unexplained[pivot]


@compiled()
def _argmax(values: Floats) -> int:
    """Return the index of the first maximum of float64 `values`. numba's own is not vectorised."""
    # The bits of floats sort as integers, once a negative one's magnitude is flipped.
    top = np.int64(_LOWEST)
    for k in range(len(values)):
        bits = np.float64(values[k]).view(np.int64)
        top = max(top, bits ^ ((bits >> 63) & _MAGNITUDE))
    top ^= (top >> 63) & _MAGNITUDE
    for k in range(len(values)):
        if np.float64(values[k]).view(np.int64) == top:
            return k
    return 0
