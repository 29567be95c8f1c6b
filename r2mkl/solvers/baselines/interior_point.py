"""Mehrotra's predictor-corrector method for a hinge loss with l1 and l2 penalties.

With w = u - v and A = diag(y) X, the problem is the quadratic program

    minimise    penalty(u, v) + sum(loss)
    subject to  A w + y b + loss - surplus = 1,    u, v, loss, surplus >= 0.

`primal` stacks (u, v, loss, surplus) and `dual` their multipliers; the last two are 1 - alpha and
alpha. All but w and b can be eliminated from a Newton step, which leaves one ridge regression.
"""

from dataclasses import dataclass

import numpy as np

from r2mkl.core.threads import stop_if_abandoned
from r2mkl.core.types import Floats
from r2mkl.solvers.baselines.hyperplane import Hyperplane
from r2mkl.solvers.baselines.ridge_system import RidgeSystem

_TOLERANCE = 1e-8
_TO_BOUNDARY = 0.995
_NEGLIGIBLE_MARGIN = 1e-5


@dataclass(frozen=True)
class Penalty:
    """l1 |w|_1 + l1_squared |w|_1^2 / 2 + l2_squared |w|_2^2 / 2; one of the first two is > 0."""

    l1: float = 0
    l1_squared: float = 0
    l2_squared: float = 0


@dataclass(frozen=True)
class _Direction:
    primal: Floats
    dual: Floats
    intercept: float


def minimize_hinge(X: Floats, y: Floats, penalty: Penalty, max_iter: int) -> Hyperplane:
    """Minimise the penalty plus the summed hinge loss. `X` is (n, M) and `y` (n,) is -1 or +1."""
    mean = X.mean(axis=0)
    point = _PrimalDual(X - mean, y, penalty)
    n_iter = 0
    while not (converged := point.is_optimal()) and n_iter < max_iter:
        stop_if_abandoned()
        point.advance()
        n_iter += 1
    coef = point.sparse_coef()
    return Hyperplane(coef, float(point.intercept - mean @ coef), n_iter, converged)


class _PrimalDual:
    """A strictly positive primal-dual point, with its residuals in the optimality conditions."""

    def __init__(self, X: Floats, y: Floats, penalty: Penalty) -> None:
        n, M = X.shape
        self.penalty = penalty
        self.blocks = slice(M), slice(M, 2 * M), slice(2 * M, 2 * M + n), slice(2 * M + n, None)
        # [A y], and a spare row in which each Newton step puts the Hessian of |w|_1^2.
        self.B = np.zeros((n + 1, M + 1))
        self.B[:n] = np.column_stack([X, np.ones(n)]) * y[:, None]
        self.spread = np.sqrt(np.mean(X**2, axis=0))
        # Start with weights that are modest both for the margins and for the penalty.
        part = 1 / (self.spread + penalty.l1 + np.sqrt(M * penalty.l1_squared) + 1e-3)
        self.primal = np.concatenate([part, part, np.ones(2 * n)])
        slope = 1 / part + 2 * penalty.l1_squared * part.sum()
        self.dual = np.concatenate([slope, slope, np.full(2 * n, 0.5)])
        self.intercept = 0.0
        self._evaluate()

    def split(self, stacked: Floats) -> list[Floats]:
        return [stacked[block] for block in self.blocks]

    def _evaluate(self) -> None:
        u, v, loss, surplus = self.split(self.primal)
        dual_u, dual_v, _, alpha = self.split(self.dual)
        A, y = self.B[:-1, :-1], self.B[:-1, -1]
        penalty, w, l1_norm = self.penalty, u - v, (u + v).sum()
        self.l1_slope = penalty.l1 + penalty.l1_squared * l1_norm
        gradient = penalty.l2_squared * w - alpha @ A
        self.residual_u = self.l1_slope + gradient - dual_u
        self.residual_v = self.l1_slope - gradient - dual_v
        self.residual_intercept = alpha @ y
        self.residual_margins = A @ w + y * self.intercept + loss - surplus - 1
        self.gap = self.primal @ self.dual
        self.objective = (
            (penalty.l1 + self.l1_slope) * l1_norm + penalty.l2_squared * (w @ w)
        ) / 2 + loss.sum()

    def is_optimal(self) -> bool:
        if self.gap > _TOLERANCE * self.objective:
            return False
        total_alpha = self.dual[self.blocks[-1]].sum()
        stationarity = np.maximum(np.abs(self.residual_u), np.abs(self.residual_v))
        worst = max(
            np.max(stationarity / (self.l1_slope + total_alpha * self.spread)),
            abs(self.residual_intercept) / total_alpha,
            np.abs(self.residual_margins).max(),
        )
        return bool(worst <= 100 * _TOLERANCE)

    def advance(self) -> None:
        newton = _Newton(self)
        products = self.primal * self.dual
        guess = newton.direction(-products)
        step = self._longest_step(guess)
        gap_ahead = (self.primal + step * guess.primal) @ (self.dual + step * guess.dual)
        target = (gap_ahead / self.gap) ** 3 * self.gap / len(products)
        direction = newton.direction(target - products - guess.primal * guess.dual)
        step = _TO_BOUNDARY * self._longest_step(direction)
        self.primal += step * direction.primal
        self.dual += step * direction.dual
        self.intercept += step * direction.intercept
        self._evaluate()

    def _longest_step(self, direction: _Direction) -> float:
        """The longest step, up to 1, that leaves no variable negative."""
        rates = (direction.primal / self.primal).min(), (direction.dual / self.dual).min()
        return -1 / min(*rates, -1)

    def sparse_coef(self) -> Floats:
        """Zero the weights that vanish faster than their multipliers, if no margin notices."""
        u, v, _, _ = self.split(self.primal)
        dual_u, dual_v, _, _ = self.split(self.dual)
        vanishing = np.maximum(u / dual_u, v / dual_v) * self.spread * self.l1_slope < 1
        unnoticed = np.abs(u - v) * self.spread < _NEGLIGIBLE_MARGIN
        return np.where(vanishing & unnoticed, 0, u - v)


class _Newton:
    """The optimality conditions, linearised at a point and factorised."""

    def __init__(self, point: _PrimalDual) -> None:
        self._point = point
        self._ratio = point.primal / point.dual
        ratio_u, ratio_v, ratio_loss, ratio_surplus = point.split(self._ratio)
        self._ratio_w = ratio_u + ratio_v
        # Tends to sign(w), the gradient of |w|_1.
        self._sign = point.B[-1, :-1] = (ratio_u - ratio_v) / self._ratio_w
        l1_squared = point.penalty.l1_squared
        sign_weight = l1_squared / (1 + 4 * l1_squared * (ratio_u @ (ratio_v / self._ratio_w)))
        # The intercept has no ridge of its own; one that vanishes with the gap moves no optimum.
        intercept_ridge = 0.01 * point.gap / len(point.primal)
        self._system = RidgeSystem(
            point.B,
            weights=np.append(1 / (ratio_loss + ratio_surplus), sign_weight),
            ridge=np.append(point.penalty.l2_squared + 1 / self._ratio_w, intercept_ridge),
        )

    def direction(self, product_change: Floats) -> _Direction:
        """The step that clears the residuals and changes primal * dual by `product_change`."""
        point, sign = self._point, self._sign
        # Each primal variable moves by `drift - ratio * (the move of its multiplier)`.
        drift = product_change / point.dual
        drift_u, drift_v, drift_loss, drift_surplus = point.split(drift)
        ratio_u, ratio_v, _, _ = point.split(self._ratio)
        push_u = drift_u - ratio_u * point.residual_u
        push_v = drift_v - ratio_v * point.residual_v
        push_w = push_u - push_v
        weights, multipliers = self._system.solve(
            np.append(push_w / self._ratio_w, point.residual_intercept),
            np.append(
                drift_surplus - drift_loss - point.residual_margins,
                sign @ push_w - (push_u + push_v).sum(),
            ),
        )
        alpha, l1_slope = multipliers[:-1], -multipliers[-1]
        gradient = (push_w - weights[:-1]) / self._ratio_w - sign * l1_slope
        dual_u = point.residual_u + l1_slope + gradient
        dual_v = point.residual_v + l1_slope - gradient
        dual = np.concatenate([dual_u, dual_v, -alpha, alpha])
        return _Direction(drift - self._ratio * dual, dual, weights[-1])
