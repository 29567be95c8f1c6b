"""Solve (K + ridge I) w = t for a kernel matrix, by conjugate gradients."""

from collections.abc import Callable

import numpy as np

from r2mkl.core.types import Floats
from r2mkl.rows.cutting import gram, matmul

_LANDMARKS = 1000


def solve_kernel_ridge(
    K: Floats, targets: Floats, ridge: float, tol: float, max_iter: int
) -> tuple[Floats, int, bool]:
    """For `targets` (n, problems) return weights of that shape, the iterations, and convergence.

    It stops once the residuals' norm is `tol` times the targets'.
    """
    precondition, goal = _preconditioner(K, ridge), tol * np.linalg.norm(targets)
    weights, residual, direction = np.zeros(targets.shape), targets, np.zeros(targets.shape)
    last = np.ones(targets.shape[1])
    for iteration in range(max_iter):
        if np.linalg.norm(residual) <= goal:
            return weights, iteration, True
        descent = precondition(residual)
        progress = (residual * descent).sum(axis=0)
        direction = descent + _ratio(progress, last) * direction
        change = matmul(K, direction.astype(K.dtype)) + ridge * direction
        step = _ratio(progress, (direction * change).sum(axis=0))
        weights, residual, last = weights + step * direction, residual - step * change, progress
    return weights, max_iter, bool(np.linalg.norm(residual) <= goal)


def _preconditioner(K: Floats, ridge: float) -> Callable[[Floats], Floats]:
    """Invert F F' + rest I, up to a factor, where F F' is Nyström's approximation of K."""
    landmarks = np.arange(0, len(K), -(-len(K) // _LANDMARKS))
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
