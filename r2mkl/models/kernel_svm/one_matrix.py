"""Train SVMs that all use every row, and so share one kernel matrix: one-vs-all, and regression."""

from collections.abc import Callable
from itertools import product
from time import perf_counter

import numpy as np

from r2mkl.core.cost import Cost
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Ints
from r2mkl.kernels.tiled import Subset, map_at_most
from r2mkl.models.kernel_svm.memory_plan import Resources, plan_one_matrix
from r2mkl.models.kernel_svm.prediction import KernelExpansions
from r2mkl.models.kernel_svm.training import Solutions, TiledSolver, TrainingSetup, training_cost
from r2mkl.solvers.kernel_svm.smo import SVMProblem


def train_on_one_matrix(
    training: TrainingSetup, order: Ints, n_svms: int, problem: Callable[[int, int], SVMProblem]
) -> tuple[Solutions, KernelExpansions]:
    """Solve `problem(stage, svm)` for each value of C and each SVM, on the rows in this `order`."""
    solutions, rows = Solutions.zeros(training, n_svms, n_svms), Subset(training.X, order)
    places = list(product(range(len(training.Cs)), range(n_svms)))

    def solve(place: tuple[int, int]) -> float:
        (stage, svm), start = place, perf_counter()
        solution = solver.solve(problem(stage, svm), rows, K, stage)
        solutions.coef[:, stage, svm] = solution.coef
        solutions.record(stage, svm, solution)
        return perf_counter() - start

    with thread_team() as team:
        plan = plan_one_matrix(len(rows), len(places), training.resources(team.size))
        solver, start = TiledSolver(training, plan), perf_counter()
        K = None if plan.working_set else solver.matrix(rows)
        solutions.seconds[:] = perf_counter() - start
        n_threads = 1 if K is None else plan.n_threads  # decomposition shares its tiles out
        seconds = np.reshape(map_at_most(n_threads, solve, places), (-1, n_svms))
    solutions.seconds[:] += seconds.sum(axis=1) / min(n_threads, n_svms)
    used = solutions.support()
    return solutions, KernelExpansions(
        kernel=solver.kernel,
        support=rows[used],
        coef=solutions.coef[used],
        intercept=solutions.intercept,
    )


def one_matrix_cost(n_rows: int, n_svms: int, resources: Resources) -> Cost:
    """Estimate what `train_on_one_matrix` takes for one value of C."""
    plan = plan_one_matrix(n_rows, n_svms, resources)
    return training_cost(
        plan,
        resources,
        n_rows=n_rows,
        n_entries=0 if plan.working_set else n_rows**2 / 2,
        svm_rows=n_rows,
        n_svms=n_svms,
        n_decomposed=n_svms if plan.working_set else 0,
    )
