"""Sequential minimal optimisation for the kernel SVM.

Classification and epsilon-regression are one problem in the signed coefficients `a`:

    maximise  t'a - epsilon |a|_1 - a'Ka / 2   subject to   sum(a) = 0,  lower <= a <= upper

Each step moves weight from one row to another. With the residual r = t - Ka, raising a_i earns
`r_i + raise_offset_i` per unit and lowering a_j costs `r_j + lower_offset_j`. The offsets hold the
slope of the epsilon term, or a huge value at a bound, so the hot loops have no branches.
"""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np

from r2mkl.core.compiled import compiled
from r2mkl.core.errors import InputError
from r2mkl.core.threads import stop_if_abandoned
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.solvers.kernel_svm.argmax import argmax

_BLOCKED = 1e150  # stands for infinity, which fast-math code must not meet
_MIN_CURVATURE = 1e-12
_WORK_PER_CALL = 20_000_000  # rows times steps between returns to Python, which handles Ctrl-C

_kernel = compiled(fastmath=True, error_model="numpy")


@dataclass(frozen=True)
class SVMProblem:
    """All that defines an SVM but its kernel. Every array has shape (n,)."""

    targets: Floats
    lower: Floats
    upper: Floats
    epsilon: float = 0.0

    @classmethod
    def classification(cls, positive: Array, C: float | Floats) -> Self:
        """The hinge loss, for boolean labels and one `C` or one per row."""
        signs = np.where(positive, 1.0, -1.0)
        return cls(signs, np.minimum(signs * C, 0.0), np.maximum(signs * C, 0.0))

    @classmethod
    def regression(cls, targets: Floats, C: float | Floats, epsilon: float) -> Self:
        """The epsilon-insensitive loss, for one `C` or one per row."""
        bound = np.full(len(targets), C, dtype=np.float64)
        return cls(np.array(targets, dtype=np.float64), -bound, bound, float(epsilon))

    def on_rows(self, rows: Ints) -> "SVMProblem":
        return SVMProblem(self.targets[rows], self.lower[rows], self.upper[rows], self.epsilon)


@dataclass(frozen=True)
class SVMSolution:
    """The model `K @ coef + intercept`, with `coef` of shape (n,), and its dual objective.

    `converged` speaks of `K` as it was given. `rounding` estimates the violation of optimality
    that the rounding of its entries may hide.
    """

    coef: Floats
    intercept: float
    objective: float
    n_iter: int
    converged: bool
    rounding: float = 0.0


def solve_svm(
    K: Floats,
    problem: SVMProblem,
    *,
    start: Floats | None = None,
    tol: float = 1e-3,
    max_iter: int | None = None,
) -> SVMSolution:
    """Solve `problem` for the kernel matrix `K` of shape (n, n), float32 or float64.

    `start` is any feasible `coef`, such as the solution for another kernel or a smaller C. `tol`
    bounds the worst pair's violation of optimality, as in LIBSVM. `max_iter` counts pair updates
    and defaults to a million plus a hundred per row.
    """
    n = len(problem.targets)
    if K.shape != (n, n):
        raise InputError(f"the kernel matrix of {n} rows must have shape {n, n}; got {K.shape}")
    rounding = entry_rounding(K)
    if not np.isfinite(rounding):
        raise InputError("the kernel overflowed; standardise the features")
    if rounding > 1:
        warnings.warn(
            "at this scale the kernel's rounding exceeds the margin; standardise the features",
            stacklevel=2,
        )
    limit = step_limit(n, max_iter)
    K = np.ascontiguousarray(K)
    coef = np.zeros(n) if start is None else start.astype(np.float64)
    residual = problem.targets.copy()
    subtract_rows(residual, K, np.arange(n), coef)
    state = (K, coef, residual, problem.lower, problem.upper, problem.epsilon)

    n_iter, converged = 0, False
    while not converged and n_iter < limit:
        stop_if_abandoned()
        steps, converged = _optimise(*state, tol, min(limit - n_iter, _WORK_PER_CALL // n + 1))
        n_iter += steps
    intercept, objective = intercept_and_objective(problem.targets, *state[1:])
    return SVMSolution(
        coef=coef,
        intercept=intercept,
        objective=objective,
        n_iter=n_iter,
        converged=converged,
        rounding=hidden_violation(rounding, coef),
    )


def step_limit(n_rows: int, max_iter: int | None) -> int:
    return 1_000_000 + 100 * n_rows if max_iter is None else max_iter


def entry_rounding(K: Floats) -> float:
    """Return the rounding error of a kernel's largest entry, which is on its diagonal."""
    return float(K.diagonal().max() * np.finfo(K.dtype).eps)


def hidden_violation(rounding: float, coef: Floats) -> float:
    """Independent errors add up as a norm, and a violation is the difference of two such sums."""
    return 2 * rounding * float(np.linalg.norm(coef))


@_kernel
def _optimise(
    K: Floats,
    coef: Floats,
    residual: Floats,
    lower: Floats,
    upper: Floats,
    epsilon: float,
    tol: float,
    max_steps: int,
) -> tuple[int, bool]:
    """Shrink to the rows that are part of a violating pair, improve those, and look again."""
    n_steps = 0
    while True:
        raise_offset, lower_offset = offsets(coef, lower, upper, epsilon)
        earns, costs = residual + raise_offset, residual + lower_offset
        best, cheapest = earns.max(), costs.min()
        converged = best - cheapest < tol
        if converged or n_steps >= max_steps:
            return n_steps, converged
        rows = np.flatnonzero((earns >= cheapest) | (costs <= best))
        moved = coef[rows]
        steps = min(max_steps - n_steps, len(rows) + 10)
        n_steps += _update_pairs(
            K, rows, moved, residual[rows], lower[rows], upper[rows], epsilon, tol, steps
        )
        subtract_rows(residual, K, rows, moved - coef[rows])
        coef[rows] = moved


@_kernel
def _update_pairs(
    K: Floats,
    rows: Array,
    coef: Floats,
    residual: Floats,
    lower: Floats,
    upper: Floats,
    epsilon: float,
    tol: float,
    max_steps: int,
) -> int:
    """Take up to `max_steps` steps among `rows`, to which all vectors are cut; count them."""
    raise_offset, lower_offset = offsets(coef, lower, upper, epsilon)
    diagonal, K_i, K_j, score = [np.empty(len(rows)) for _ in range(4)]
    for k, row in enumerate(rows):
        diagonal[k] = K[row, row]

    for step in range(max_steps):
        for k in range(len(rows)):
            score[k] = residual[k] + raise_offset[k]
        i = argmax(score)
        earns, K_ii = score[i], diagonal[i]
        _gather(K_i, K[rows[i]], rows)
        # The partner that gains most under the exact second-order model (Fan, Chen and Lin).
        n_violating = 0
        for k in range(len(rows)):
            slope = max(earns - (residual[k] + lower_offset[k]), 0.0)
            n_violating += slope >= tol
            score[k] = slope * slope / max(K_ii + diagonal[k] - 2 * K_i[k], _MIN_CURVATURE)
        if not n_violating:
            return max(step, 1)  # counting a step guarantees an end, whatever rounding does
        j = argmax(score)

        slope = earns - (residual[j] + lower_offset[j])
        curvature = max(K_ii + diagonal[j] - 2 * K_i[j], _MIN_CURVATURE)
        ceiling = 0.0 if coef[i] < 0 else upper[i]  # |a| has a kink at zero
        floor = 0.0 if coef[j] > 0 else lower[j]
        room_i, room_j = ceiling - coef[i], coef[j] - floor
        amount = min(slope / curvature, room_i, room_j)
        coef[i] = ceiling if amount == room_i else coef[i] + amount
        coef[j] = floor if amount == room_j else coef[j] - amount
        for k in (i, j):
            raise_offset[k], lower_offset[k] = _offset(coef[k], lower[k], upper[k], epsilon)
        _gather(K_j, K[rows[j]], rows)
        for k in range(len(rows)):
            residual[k] -= amount * (K_i[k] - K_j[k])
    return max_steps


@_kernel
def intercept_and_objective(
    targets: Floats, coef: Floats, residual: Floats, lower: Floats, upper: Floats, epsilon: float
) -> tuple[float, float]:
    """Return the intercept and the dual objective."""
    raise_offset, lower_offset = offsets(coef, lower, upper, epsilon)
    earns, costs = residual + raise_offset, residual + lower_offset
    free = (coef != 0) & (coef > lower) & (coef < upper)
    intercept = earns[free].mean() if free.any() else (earns.max() + costs.min()) / 2
    return intercept, np.sum(coef * (targets + residual) / 2 - epsilon * np.abs(coef))


@_kernel
def _offset(coef: float, lower: float, upper: float, epsilon: float) -> tuple[float, float]:
    raising = -epsilon if coef >= 0 else epsilon
    lowering = -epsilon if coef > 0 else epsilon
    return raising if coef < upper else -_BLOCKED, lowering if coef > lower else _BLOCKED


@_kernel
def offsets(coef: Floats, lower: Floats, upper: Floats, epsilon: float) -> tuple[Floats, Floats]:
    """Return every row's raise_offset and lower_offset."""
    raising, lowering = np.empty_like(coef), np.empty_like(coef)
    for k in range(len(coef)):
        raising[k], lowering[k] = _offset(coef[k], lower[k], upper[k], epsilon)
    return raising, lowering


@_kernel
def _gather(out: Floats, values: Floats, indices: Array) -> None:
    for k in range(len(indices)):
        out[k] = values[np.uint64(indices[k])]  # unsigned: no test for a negative index


@_kernel
def subtract_rows(out: Floats, K: Floats, rows: Array, weights: Floats) -> None:
    """`out -= weights @ K[rows]` in float64, reading only the rows with a weight."""
    for k, row in enumerate(rows):
        weight, values = weights[k], K[row]
        if weight != 0:
            for column in range(len(out)):
                out[column] -= weight * values[column]
