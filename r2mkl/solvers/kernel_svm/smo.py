"""Sequential minimal optimisation for the kernel SVM.

Classification and epsilon-regression are one problem in the signed coefficients `a`:

    maximise  t'a - epsilon |a|_1 - a'Ka / 2   subject to   sum(a) = 0,  lower <= a <= upper

Each step moves weight from one row to another. With the residual r = t - Ka, raising a_i earns
`r_i + raise_offset_i` per unit and lowering a_j costs `r_j + lower_offset_j`. The offsets hold the
slope of the epsilon term, or a huge value at a bound, so the loops have no branches.
"""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np

from r2mkl.core.compiled import compiled
from r2mkl.core.errors import InputError
from r2mkl.core.threads import stop_if_abandoned
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.solvers.kernel_svm.pair_steps import BLOCKED, offset, take_steps

_GATHERED_SHARE = 0.3  # of the rows; to gather more of them costs more than to pass over all
_WORK_PER_CALL = 200_000_000  # rows times steps between returns to Python, which handles Ctrl-C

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
    subtract_rows(residual, K, coef)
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
    n, n_steps = len(coef), 0
    rows = np.empty(n, np.intp)
    while True:
        raise_offset, lower_offset = offsets(coef, lower, upper, epsilon)
        best, cheapest = _extremes(residual, raise_offset, lower_offset)
        violation = best - cheapest
        if violation < tol or n_steps >= max_steps:
            return n_steps, violation < tol
        count = 0
        for k in range(n):
            rows[count] = k
            count += (
                residual[k] + raise_offset[k] >= cheapest or residual[k] + lower_offset[k] <= best
            )
        steps, change = min(max_steps - n_steps, count + 10), coef.copy()
        if count >= _GATHERED_SHARE * n:
            count = n
            for k in range(n):
                rows[k] = k
        n_steps += take_steps(
            K, rows[:count], coef, residual, lower, upper, epsilon, best, violation, tol, steps
        )
        for k in range(n):
            change[k] = coef[k] - change[k]
        subtract_rows(residual, K, change)


@_kernel
def _extremes(residual: Floats, raise_offset: Floats, lower_offset: Floats) -> tuple[float, float]:
    """Return the most that a row earns, and the least that one costs."""
    best, cheapest = -BLOCKED, BLOCKED
    for k in range(len(residual)):
        best = max(best, residual[k] + raise_offset[k])
        cheapest = min(cheapest, residual[k] + lower_offset[k])
    return best, cheapest


@_kernel
def intercept_and_objective(
    targets: Floats, coef: Floats, residual: Floats, lower: Floats, upper: Floats, epsilon: float
) -> tuple[float, float]:
    """Return the intercept and the dual objective."""
    raise_offset, lower_offset = offsets(coef, lower, upper, epsilon)
    objective, earned, n_free = 0.0, 0.0, 0
    for k in range(len(coef)):
        objective += coef[k] * (targets[k] + residual[k]) / 2 - epsilon * abs(coef[k])
        if coef[k] != 0 and lower[k] < coef[k] < upper[k]:
            earned, n_free = earned + residual[k] + raise_offset[k], n_free + 1
    best, cheapest = _extremes(residual, raise_offset, lower_offset)
    return earned / n_free if n_free else (best + cheapest) / 2, objective


@_kernel
def offsets(coef: Floats, lower: Floats, upper: Floats, epsilon: float) -> tuple[Floats, Floats]:
    """Return every row's raise_offset and lower_offset."""
    raising, lowering = np.empty(len(coef)), np.empty(len(coef))
    for k in range(len(coef)):
        raising[k], lowering[k] = offset(coef[k], lower[k], upper[k], epsilon)
    return raising, lowering


@_kernel
def subtract_rows(out: Floats, K: Floats, weights: Floats) -> None:
    """`out -= weights @ K` in float64, reading only the rows with a weight."""
    for row in range(len(weights)):
        weight, values = weights[row], K[row]
        if weight != 0:
            for column in range(len(out)):
                out[column] -= weight * values[column]
