"""Solve (K + ridge I) w = t for a kernel matrix, by conjugate gradients."""

from collections.abc import Callable
from math import ceil

import numpy as np

from r2mkl.core.types import Floats
from r2mkl.rows.cutting import gram, matmul
from r2mkl.rows.lazy import tiles

_LANDMARKS = 1000
_NEGLIGIBLE = 0.1  # of the goal, to whose square it adds a hundredth
_STRIP_ROWS = 64


def solve_kernel_ridge(
    K: Floats, targets: Floats, ridge: float, tol: float, max_iter: int
) -> tuple[Floats, int, bool]:
    """For `targets` (n, problems) return weights of that shape, the iterations, and convergence.

    It has converged if the residuals' norm is at most `tol` times the targets'. If it stops before
    `max_iter` without that, the precision of `K` is too low.
    """
    precondition, goal = _preconditioner(K, ridge), tol * float(np.linalg.norm(targets))
    weights, residual, direction = np.zeros(targets.shape), targets, np.zeros(targets.shape)
    last, n_iter = np.ones(targets.shape[1]), 0
    while np.linalg.norm(residual) > goal:
        if n_iter == max_iter:
            return weights, n_iter, False
        n_iter += 1
        descent = precondition(residual)
        progress = (residual * descent).sum(axis=0)
        direction = descent + _ratio(progress, last) * direction
        change = matmul(K, direction.astype(K.dtype)) + ridge * direction
        step = _ratio(progress, (direction * change).sum(axis=0))
        weights, residual, last = weights + step * direction, residual - step * change, progress
    return weights, n_iter, _survives_rounding(K, targets - ridge * weights, weights, goal)


def _survives_rounding(K: Floats, wanted: Floats, weights: Floats, goal: float) -> bool:
    """Whether `K @ weights` is as near to `wanted` as the iteration's own residual says.

    That residual drifts by the rounding of the products, and `K` has its own. Each is at most
    about `rounding`, and independent errors add up as a norm.
    """
    largest = K.diagonal().max()
    rounding = float(largest * np.finfo(K.dtype).eps * len(K) ** 0.5 * np.linalg.norm(weights))
    if rounding < _NEGLIGIBLE * goal:
        return True
    products = np.vstack([K[rows].astype(float) @ weights for rows in tiles(len(K), _STRIP_ROWS)])
    return bool(np.hypot(np.linalg.norm(wanted - products), rounding / 2) <= goal)


def _preconditioner(K: Floats, ridge: float) -> Callable[[Floats], Floats]:
    """Invert F F' + rest I, up to a factor, where F F' is Nyström's approximation of K."""
    landmarks = np.arange(0, len(K), ceil(len(K) / _LANDMARKS))
    values, vectors = np.linalg.eigh(K[np.ix_(landmarks, landmarks)].astype(float))
    kept = values > np.finfo(K.dtype).eps * values[-1]
    F = matmul(K[landmarks].T.astype(float), vectors[:, kept] / np.sqrt(values[kept]))
    inner = gram(F)
    rest = ridge + max(float(K.trace(dtype=float) - inner.trace()), 0) / len(K)
    inverse = np.linalg.inv(inner + rest * np.eye(len(inner)))
    return lambda residual: residual - F @ (inverse @ (F.T @ residual))


def _ratio(top: Floats, bottom: Floats) -> Floats:
    """A problem that is already solved has 0 / 0, and stays where it is."""
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)
