"""Kernel ridge regression, with every row's error when its group is left out, from one solve.

With A = (K + 1 + diag(noise))^-1, the coefficients are A Y. Without the rows g, the errors on them
would be (A_gg)^-1 (A Y)_g. The constant 1 added to the kernel serves as an intercept.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import LinAlgError, get_lapack_funcs

from r2mkl.core.types import Floats, Ints

_JITTER = 1e-6  # for each row: float32's rounding error in a factorisation
_MAX_ATTEMPTS = 8


def inverse_root(K: Floats, noise: Floats | float) -> Floats:
    """Return an upper triangular R with R R' = (K + diag(noise))^-1, in the precision of `K`.

    The diagonal gains a little more, or as much more as rounding errors turn out to need.
    """
    factorise, invert = get_lapack_funcs(("potrf", "trtri"), (K,))
    for attempt in range(_MAX_ATTEMPTS):
        system = K.copy()
        system.flat[:: len(K) + 1] += noise + _JITTER * len(K) * 10**attempt
        lower, failure = factorise(system.T, lower=True, overwrite_a=True)
        if not failure:
            return invert(lower, lower=True, overwrite_c=True)[0].T
    raise LinAlgError("the kernel matrix is not positive definite")


def groups_by_size(groups: Ints) -> list[Ints]:
    """Return for each size of group the rows of those groups, of shape (groups, size)."""
    order = np.argsort(groups, kind="stable")
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    return [order[starts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes)]


@dataclass(frozen=True, kw_only=True)
class LeaveOutRidge:
    """A solved kernel ridge regression on n rows and c targets.

    Attributes
    ----------
    coef : ndarray of shape (n, c)
        A row x has the prediction (k(x, X) + 1) @ coef.
    errors : ndarray of shape (n, c)
        The targets less their predictions from the other groups alone.
    """

    coef: Floats
    errors: Floats
    root: Floats
    group_rows: list[Ints]
    block_inverses: list[Floats]  # (A_gg)^-1 for the groups g of `group_rows`

    @classmethod
    def solve(cls, K: Floats, noise: Floats, Y: Floats, group_rows: list[Ints]) -> Self:
        """Solve for `K` (n, n), `noise` (n,) and `Y` (n, c). `group_rows` is `groups_by_size`'s."""
        root = inverse_root(K + 1, noise)
        coef = root @ (root.T @ Y.astype(K.dtype))
        block_inverses = [_inverse_grams(root[rows]) for rows in group_rows]
        errors = _times_blocks(block_inverses, group_rows, coef)
        return cls(
            coef=coef,
            errors=errors,
            root=root,
            group_rows=group_rows,
            block_inverses=block_inverses,
        )

    def gradient(self, error_gradient: Floats) -> Floats:
        """Turn a gradient in `errors` into the symmetric gradient (n, n) in K + diag(noise).

        With b = (A_gg)^-1 error_gradient_g, the differential is b' (dA Y - dA_gg errors) summed
        over the groups, and dA = -A dK A.
        """
        A = self.root @ self.root.T
        b = _times_blocks(self.block_inverses, self.group_rows, error_gradient.astype(A.dtype) / 2)
        products = [b[rows] @ self.errors[rows].mT for rows in self.group_rows]
        symmetric = [each + each.mT for each in products]
        gradient = A @ _times_blocks(symmetric, self.group_rows, A)
        Ab = A @ b
        gradient -= np.hstack([Ab, self.coef]) @ np.hstack([self.coef, Ab]).T
        return gradient


def _inverse_grams(stacks: Floats) -> Floats:
    """Return (S S')^-1 for each S of `stacks`, which has shape (groups, size, n)."""
    if stacks.shape[1] == 1:
        return 1 / np.vecdot(stacks, stacks)[:, None]
    wide = stacks.astype(np.float64)  # the rows of a group are often nearly alike
    return np.linalg.inv(wide @ wide.mT).astype(stacks.dtype)


def _times_blocks(blocks: Sequence[Floats], group_rows: list[Ints], V: Floats) -> Floats:
    """Multiply `V` (n, k) by the block-diagonal matrix that has `blocks` at `group_rows`."""
    product = np.empty_like(V)
    for block, rows in zip(blocks, group_rows, strict=True):
        product[rows] = block * V[rows] if rows.shape[1] == 1 else block @ V[rows]
    return product
