"""The SVM with few support vectors, from those rows of its kernel matrix alone.

SMO solves the problem among a working set of rows. Their coefficients give every other row's
margin; those that violate optimality join the set, until none does. So the result meets the same
test as one from the whole matrix.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from r2mkl.core.types import Floats, Ints
from r2mkl.solvers.kernel_svm.smo import (
    SVMProblem,
    SVMSolution,
    intercept_and_objective,
    offsets,
    solve_svm,
    subtract_rows,
)

_NEAR_MISSES = 16  # rows that join beside the violators, which often saves a round


class GrowingKernel(Protocol):
    """A kernel matrix of n rows, as far as a working set of w of them needs it."""

    def extend(self, rows: Ints) -> Floats:
        """Append `rows` to the set, and return the kernel among all its rows, of shape (w, w)."""

    def product(self, coef: Floats) -> Floats:
        """Return `coef @ K[set]` in float64, of shape (n,), for `coef` of shape (w,)."""


class KernelStrip:
    """The `GrowingKernel` that keeps the set's rows, given that `kernel_rows(rows)` is K[rows]."""

    def __init__(self, kernel_rows: Callable[[Ints], Floats]) -> None:
        self._kernel_rows = kernel_rows
        self._rows: Ints = np.empty(0, np.intp)
        self._strips: list[Floats] = []

    def extend(self, rows: Ints) -> Floats:
        self._strips.append(self._kernel_rows(rows))
        self._rows = np.append(self._rows, rows)
        return np.concatenate([strip.take(self._rows, axis=1) for strip in self._strips])

    def product(self, coef: Floats) -> Floats:
        total, start = np.zeros(self._strips[0].shape[1]), 0
        for strip in self._strips:
            subtract_rows(total, strip, coef[start : start + len(strip)])
            start += len(strip)
        return -total


@dataclass(frozen=True)
class WorkingSet:
    """A solution whose support vectors are among `rows` (w,), and the kernel among those (w, w).

    Unless `is_optimal`, the set grew too large, and `svm` is only a start for the whole matrix.
    """

    svm: SVMSolution
    rows: Ints
    K: Floats
    is_optimal: bool


def solve_on_working_set(
    kernel: GrowingKernel,
    problem: SVMProblem,
    *,
    start: Floats | None,
    tol: float,
    max_rows: int,
) -> WorkingSet:
    """Solve `problem` as `solve_svm` does, on a `kernel` whose set is still empty."""
    n, limits = len(problem.targets), (problem.lower, problem.upper, problem.epsilon)
    coef = np.zeros(n) if start is None else start.copy()
    rows: Ints = np.flatnonzero(coef)
    if not len(rows):
        raising, lowering = offsets(coef, *limits)
        rows = _seed(problem.targets + raising, problem.targets + lowering)
    K, n_iter = kernel.extend(rows), 0
    while True:
        part = solve_svm(K, problem.on_rows(rows), start=coef[rows], tol=tol)
        coef[rows], n_iter = part.coef, n_iter + part.n_iter
        residual = problem.targets - kernel.product(part.coef)
        raising, lowering = offsets(coef, *limits)
        joining = _joining(residual + raising, residual + lowering, rows, part.intercept, tol)
        if not len(joining) or len(rows) + len(joining) > max_rows:
            intercept, _ = intercept_and_objective(problem.targets, coef, residual, *limits)
            svm = replace(part, coef=coef, intercept=intercept, n_iter=n_iter)
            return WorkingSet(svm=svm, rows=rows, K=K, is_optimal=not len(joining))
        rows, K = np.append(rows, joining), kernel.extend(joining)


def _seed(earns: Floats, costs: Floats) -> Ints:
    """The best rows to raise and the best to lower."""
    ranked = np.argsort([-earns, costs], stable=True)
    return np.unique(ranked[:, :_NEAR_MISSES])


def _joining(earns: Floats, costs: Floats, rows: Ints, intercept: float, tol: float) -> Ints:
    """Choose among the other rows: none if none is in a violating pair, else the worst."""
    others = np.delete(np.arange(len(earns)), rows)
    best, cheapest, earns, costs = earns.max(), costs.min(), earns[others], costs[others]
    if not np.any((earns - cheapest >= tol) | (best - costs >= tol)):
        return others[:0]
    excess = np.maximum(earns - intercept, intercept - costs)
    # Most violators of a poor solution are no support vectors, so the set grows by half at most.
    count = min(np.count_nonzero(excess > 0) + _NEAR_MISSES, len(rows) // 2 + 1)
    return others[np.argsort(-excess, stable=True)[:count]]
