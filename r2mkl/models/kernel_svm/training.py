"""What every way of training takes and gives, and how it solves one SVM."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse

from r2mkl.core.cost import Cost
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.kernels.base import BaseKernel
from r2mkl.kernels.sparse import DenseOrSparse
from r2mkl.kernels.tiled import Subset, TiledKernel, central_row
from r2mkl.models.kernel_svm.memory_plan import MemoryPlan, Resources
from r2mkl.rows.devices import Device
from r2mkl.solvers.kernel_svm.decomposition import solve_by_decomposition
from r2mkl.solvers.kernel_svm.smo import SVMProblem, SVMSolution, solve_svm

# Work is counted as the operations of a matrix product that would take as long.
_FLOPS_PER_ENTRY = 200  # beside the product of two rows
_SMO_FLOPS_PER_ENTRY = 200
_FLOPS_PER_SVM = 5e6  # the interpreter's share
_DECOMPOSITION_PASSES = 8  # over an SVM's matrix


@dataclass(frozen=True, kw_only=True)
class TrainingSetup:
    """The data and the settings for the SVMs at V values of C.

    Attributes
    ----------
    X : array or sparse array of shape (n, D)
        The rows that `kernel` compares. Each tile of them is converted to `precision`.
    targets, weights : ndarray of shape (n,)
        Each row's class index or number, and its factor on C.
    Cs, tols : sequence of V floats
        Each value of C, and the tolerance that goes with it.
    budget : float
        The memory that may be taken, in bytes.
    """

    kernel: BaseKernel
    X: DenseOrSparse
    targets: Array
    weights: Floats
    Cs: Sequence[Any]
    tols: Sequence[float]
    max_iter: int | None
    precision: type[np.floating[Any]]
    budget: float
    device: Device

    def resources(self, n_threads: int) -> Resources:
        n_rows, n_features = self.X.shape
        budget = self.budget
        if issparse(self.X):  # a value has an index, and each thread has an offset for each column
            budget -= 8 * n_features * n_threads
            n_features = ceil(2 * self.X.nnz / n_rows)
        itemsize = np.dtype(self.precision).itemsize
        return Resources(
            n_features=n_features, itemsize=itemsize, budget=budget, n_threads=n_threads
        )


@dataclass(frozen=True, kw_only=True)
class Solutions:
    """The SVMs at V values of C.

    Attributes
    ----------
    coef : ndarray of shape (n, V, k)
        Each row's signed coefficients.
    intercept, n_iter, converged, rounding : ndarray of shape (V, SVMs)
        As in `SVMSolution`.
    seconds : ndarray of shape (V,)
        The time for the kernel and for that value's SMO.
    """

    coef: Floats
    intercept: Floats
    n_iter: Ints
    converged: Array
    rounding: Floats
    seconds: Floats

    @classmethod
    def zeros(cls, training: TrainingSetup, n_coefs: int, n_svms: int) -> Self:
        n_values = len(training.Cs)
        return cls(
            coef=np.zeros((len(training.targets), n_values, n_coefs)),
            intercept=np.zeros((n_values, n_svms)),
            n_iter=np.zeros((n_values, n_svms), int),
            converged=np.zeros((n_values, n_svms), bool),
            rounding=np.zeros((n_values, n_svms)),
            seconds=np.zeros(n_values),
        )

    def record(self, stage: int, svm: int, solution: SVMSolution) -> None:
        """Store all of a solution but its coefficients."""
        self.intercept[stage, svm] = solution.intercept
        self.n_iter[stage, svm] = solution.n_iter
        self.converged[stage, svm] = solution.converged
        self.rounding[stage, svm] = solution.rounding

    def support(self) -> Ints:
        """Return the rows that have a coefficient in any SVM."""
        return np.flatnonzero(self.coef.any(axis=(1, 2)))


class TiledSolver:
    """Computes kernel matrices and solves SVMs within a plan."""

    def __init__(self, training: TrainingSetup, plan: MemoryPlan) -> None:
        self.training, self._working_set = training, plan.working_set
        origin = central_row(training.X).astype(training.precision)
        self.kernel = TiledKernel(training.kernel, origin, plan.side, plan.n_threads)

    def matrix(self, rows: Subset) -> Floats:
        """Return the kernel among `rows`."""
        out = np.empty((len(rows), len(rows)), self.training.precision)
        return self.kernel.fill_within(out, rows, self.training.device)

    def solve(self, problem: SVMProblem, rows: Subset, K: Floats | None, stage: int) -> SVMSolution:
        """Solve the SVM on `rows` from their matrix `K`, or without one by decomposition."""
        tol, max_iter = self.training.tols[stage], self.training.max_iter
        if K is not None:
            return solve_svm(K, problem, tol=tol, max_iter=max_iter)
        device = self.training.device
        return solve_by_decomposition(
            lambda chosen: self.matrix(rows[chosen]),
            lambda chosen, weights: self.kernel.product(rows, rows[chosen], weights, device),
            problem,
            size=self._working_set,
            tol=tol,
            max_iter=max_iter,
        )


def training_cost(
    plan: MemoryPlan,
    resources: Resources,
    *,
    n_rows: int,
    n_entries: float,
    svm_rows: int,
    n_svms: int,
    n_decomposed: int,
) -> Cost:
    """Estimate the cost of `n_svms` SVMs of `svm_rows` each, whose matrices have `n_entries`.

    The kernel of the `n_decomposed` SVMs that have no matrix is counted here.
    """
    n_entries += _DECOMPOSITION_PASSES * n_decomposed * svm_rows**2
    smo = _SMO_FLOPS_PER_ENTRY * svm_rows**2 + _FLOPS_PER_SVM
    flops = n_entries * (2 * resources.n_features + _FLOPS_PER_ENTRY) + n_svms * smo
    support_bytes = float(resources.itemsize * n_rows * resources.n_features)
    return Cost(flops, max(plan.peak, min(resources.budget, support_bytes)))
