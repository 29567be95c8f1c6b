"""A smooth loss of linear scores plus the elastic-net penalty, minimised by L-BFGS-B."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy.optimize import Bounds, minimize

from r2mkl.core.types import Floats

Loss: TypeAlias = Callable[[Floats], tuple[float, Floats]]  # scores (n, k) to value and gradient


@dataclass(frozen=True)
class ElasticNetFit:
    """`weights` have shape (n_features, k), and `offsets` (k,)."""

    weights: Floats
    offsets: Floats
    n_iter: int
    converged: bool


def fit_elastic_net(
    X: Any, mean: Floats, loss: Loss, n_scores: int, l1: float, l2: float, tol: float, max_iter: int
) -> ElasticNetFit:
    """Minimise loss((X - mean) W + b) + l1 |W|_1 + l2 / 2 |W|^2, where `X` may be sparse.

    With W = U - V and U, V >= 0 the penalty is smooth, and the bounds give exact zeros. It has
    converged if no entry of the projected gradient exceeds `tol`.
    """
    n_weights = X.shape[1] * n_scores

    def unpacked(point: Floats) -> tuple[Floats, Floats]:
        positive, negative, offsets = np.split(point, [n_weights, 2 * n_weights])
        return (positive - negative).reshape(-1, n_scores), offsets

    def objective(point: Floats) -> tuple[float, Floats]:
        W, offsets = unpacked(point)
        value, residuals = loss(X @ W + (offsets - mean @ W))
        by_offset = residuals.sum(axis=0)
        by_weight = (X.T @ residuals - np.outer(mean, by_offset) + l2 * W).ravel()
        penalty = l1 * point[: 2 * n_weights].sum() + l2 / 2 * np.vdot(W, W)
        return value + penalty, np.concatenate([l1 + by_weight, l1 - by_weight, by_offset])

    lower = np.append(np.zeros(2 * n_weights), np.full(n_scores, -np.inf))
    found = minimize(
        objective,
        np.zeros(len(lower)),
        method="L-BFGS-B",
        jac=True,
        bounds=Bounds(lower, np.inf),
        options={"gtol": tol, "ftol": 0, "maxiter": max_iter, "maxcor": 5},
    )
    projected_gradient = np.minimum(found.jac, found.x - lower)
    weights, offsets = unpacked(found.x)
    return ElasticNetFit(
        weights=weights,
        offsets=offsets,
        n_iter=int(found.nit),
        converged=bool(np.abs(projected_gradient).max() <= tol),
    )
