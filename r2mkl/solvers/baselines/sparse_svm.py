"""Linear SVMs whose regulariser zeroes weights. `X` is (n, M) and `y` (n,) is -1 or +1."""

from dataclasses import replace

import numpy as np
from scipy.optimize import brentq

from r2mkl.core.types import Floats
from r2mkl.solvers.baselines.hyperplane import Hyperplane
from r2mkl.solvers.baselines.interior_point import Penalty, minimize_hinge

# A trace of the l1 term must remain, since nothing else bounds the two parts of w = u - v.
_MAX_L2_SHARE = 1 - 1e-7


def solve_lp_svm(X: Floats, y: Floats, C: float, max_iter: int) -> Hyperplane:
    """Minimise |w|_1 + C sum(hinge)."""
    return minimize_hinge(X, y, Penalty(l1=1 / C), max_iter)


def solve_qcqp_svm(X: Floats, y: Floats, C: float, r: float, max_iter: int) -> Hyperplane:
    """Minimise max(|w|_2^2, |w|_1^2 / r) / 2 + C sum(hinge).

    A maximum of two terms is their largest mixture. The optimum for a fixed mixture is concave in
    the l2 term's share, with slope |w|_2^2 - |w|_1^2 / r, so a root search finds the best share.
    """
    solutions: dict[float, Hyperplane] = {}

    def slope(share: float) -> float:
        if share not in solutions:
            penalty = Penalty(l1_squared=(1 - share) / (r * C), l2_squared=share / C)
            solutions[share] = minimize_hinge(X, y, penalty, max_iter)
        w = solutions[share].coef
        return w @ w - np.abs(w).sum() ** 2 / r

    if r < X.shape[1] and slope(0) <= 0:  # always so for r <= 1
        return solutions[0]
    if slope(_MAX_L2_SHARE) >= 0 or r >= X.shape[1]:
        return solutions[_MAX_L2_SHARE]
    best = solutions[brentq(slope, 0, _MAX_L2_SHARE, xtol=1e-7)]
    return replace(best, converged=all(solution.converged for solution in solutions.values()))
