"""The SVM whose kernel matrix does not fit in memory.

SMO improves a working set of rows while the others stand still, and the residual of all rows then
follows the coefficients that moved. Each round replaces the older half of the set by the rows that
violate optimality most; keeping the newer half stops the rounds from undoing each other.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from r2mkl.core.types import Floats, Ints
from r2mkl.solvers.kernel_svm.smo import (
    SVMProblem,
    SVMSolution,
    entry_rounding,
    hidden_violation,
    intercept_and_objective,
    offsets,
    solve_svm,
    step_limit,
)

_ROUND_REDUCTION = 0.1  # of the violation: the next round would spoil a closer solution


def solve_by_decomposition(
    among: Callable[[Ints], Floats],
    product: Callable[[Ints, Floats], Floats],
    problem: SVMProblem,
    *,
    size: int,
    tol: float,
    max_iter: int | None,
) -> SVMSolution:
    """Solve `problem` as `solve_svm` does, on `size` >= 4 rows at a time.

    `among(rows)` is K[rows][:, rows], and `product(rows, weights)` is K[:, rows] @ weights.
    """
    n = len(problem.targets)
    limit, loss = step_limit(n, max_iter), (problem.lower, problem.upper, problem.epsilon)
    coef, residual = np.zeros(n), problem.targets.copy()
    newer: Ints = np.empty(0, np.intp)
    n_iter, rounding = 0, 0.0
    while True:
        earns, costs = (residual + offset for offset in offsets(coef, *loss))
        violation = earns.max() - costs.min()
        if violation < tol or n_iter >= limit:
            break
        older, newer = newer, _most_violating(earns, costs, newer, size // 2)
        rows = np.union1d(older, newer)
        K, start = among(rows), coef[rows]
        targets = residual[rows] + np.einsum("ij,j->i", K, start)  # `@` would copy K to float64
        part = solve_svm(
            K,
            replace(problem.on_rows(rows), targets=targets),
            start=start,
            tol=max(tol / 2, _ROUND_REDUCTION * violation),
            max_iter=limit - n_iter,
        )
        rounding = max(rounding, entry_rounding(K))
        del K  # before the next is made
        moved = part.coef != start
        residual -= product(rows[moved], (part.coef - start)[moved])
        coef[rows] = part.coef
        n_iter += max(part.n_iter, 1)  # guarantees an end, whatever rounding does

    intercept, objective = intercept_and_objective(problem.targets, coef, residual, *loss)
    return SVMSolution(
        coef=coef,
        intercept=intercept,
        objective=objective,
        n_iter=n_iter,
        converged=bool(violation < tol),
        rounding=hidden_violation(rounding, coef),
    )


def _most_violating(earns: Floats, costs: Floats, taken: Ints, count: int) -> Ints:
    """Take the best rows to raise and the best to lower in turn, except those `taken`."""
    in_turn = np.column_stack([np.argsort(-earns, stable=True), np.argsort(costs, stable=True)])
    rank = np.unique(in_turn, return_index=True)[1]
    rank[taken] = in_turn.size
    return np.argsort(rank, stable=True)[:count]
