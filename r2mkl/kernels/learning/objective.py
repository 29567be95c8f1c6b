"""The objective of kernel learning: T(d) = sigma r(d) + the SVM duals under the kernel K(d).

By Danskin's theorem its gradient is sigma r'(d) - a' (dK/dd) a / 2, at the SVMs' solutions `a`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.elementwise import submatrix
from r2mkl.kernels.learning.families import KernelFamily, Sum
from r2mkl.kernels.learning.regularizers import Regularizer
from r2mkl.kernels.terms.cross import TermTable
from r2mkl.kernels.terms.growing import GrowingSum
from r2mkl.kernels.terms.training import TrainingTerms
from r2mkl.rows.devices import Tensor, to_host
from r2mkl.solvers.kernel_svm.smo import SVMProblem, SVMSolution, solve_svm
from r2mkl.solvers.kernel_svm.working_set import (
    GrowingKernel,
    KernelStrip,
    WorkingSet,
    solve_on_working_set,
)

MIN_ROWS_FOR_WORKING_SET = 500  # a smaller matrix costs less than the search for its rows
_MAX_WORKING_SHARE = 0.4  # of the rows; beyond it, a strip costs as much as the whole matrix


@dataclass(frozen=True)
class Objective:
    """T(d) for one SVM, or for several that share their kernel.

    Its argument holds the weights of the terms `kept`; all others are zero.
    """

    terms: TrainingTerms
    family: KernelFamily
    regularizer: Regularizer
    sigma: float
    problems: Sequence[SVMProblem]
    svm_tol: float
    kept: Ints

    def __call__(self, d: Floats, near: Sequence[SVMSolution] | None = None) -> "ObjectivePoint":
        """Evaluate at `d`, starting the SVMs from their solutions `near` it."""
        kernel = _KernelAt(self.terms, self.family, self.widen(d))
        starts = [svm.coef for svm in near] if near else [None] * len(self.problems)
        svms = [
            kernel.solve(problem, start, self.svm_tol, alone=len(self.problems) == 1)
            for problem, start in zip(self.problems, starts, strict=True)
        ]
        penalty, slope = self.regularizer(kernel.d, kernel)
        value = self.sigma * penalty + sum(svm.objective for svm in svms)
        return ObjectivePoint(self, d, value, svms, kernel, self.sigma * slope)

    @cached_property
    def initial_weights(self) -> Floats:
        return self.family.initial_weights(self.terms)[self.kept]

    @cached_property
    def units(self) -> Floats:
        return np.where(self.initial_weights > 0, self.initial_weights, 1.0)

    def widen(self, d: Floats) -> Floats:
        """From shape (..., kept) to shape (..., all terms)."""
        wide = np.zeros((*d.shape[:-1], len(self.terms)))
        wide[..., self.kept] = d
        return wide


class _KernelAt:
    """K(d), of which only the support vectors' rows are computed if those are few.

    It is computed on the terms' device, and fetched for SMO and for a regulariser.
    """

    def __init__(self, terms: TrainingTerms, family: KernelFamily, d: Floats) -> None:
        self._terms, self._family, self.d = terms, family, d
        self._on_device: Tensor | None = None
        self._on_host: Floats | None = None
        self._working_set: WorkingSet | None = None
        self._is_factored = type(family) is Sum and d.min() >= 0 and not d[list(terms.full)].any()

    @property
    def matrix(self) -> Floats:
        if self._on_host is None:
            self._on_host = to_host(self._whole())
        return self._on_host

    def solve(
        self, problem: SVMProblem, start: Floats | None, tol: float, *, alone: bool
    ) -> SVMSolution:
        """Solve an SVM. Unless it is `alone`, the others will need the whole matrix anyway."""
        n_rows = self._terms.n_rows
        max_rows = n_rows if self._is_factored else int(_MAX_WORKING_SHARE * n_rows)
        n_support = 0 if start is None else np.count_nonzero(start)
        if alone and n_rows >= MIN_ROWS_FOR_WORKING_SET and n_support < max_rows:
            found = solve_on_working_set(
                self._growing(), problem, start=start, tol=tol, max_rows=max_rows
            )
            if found.is_optimal:
                self._working_set = found
                return found.svm
            start = found.svm.coef
        return solve_svm(self.matrix, problem, start=start, tol=tol)

    def gradient(self, V: Floats) -> Floats:
        if self._is_factored:
            return self._terms.quadratic(V)
        used, found = np.flatnonzero(V.any(axis=1)), self._working_set
        if found is None or not len(used) or not np.isin(used, found.rows).all():
            return self._family.gradient(self._terms, self.d, self._whole(), V)
        order = np.argsort(found.rows)
        places = order[np.searchsorted(found.rows, used, sorter=order)]
        K = self._terms.device.put(submatrix(found.K, places, places))
        return self._family.gradient(self._terms.on_rows(used), self.d, K, V[used])

    def _whole(self) -> Tensor:
        if self._on_device is None:
            self._on_device = self._family.matrix(self._terms, self.d)
        return self._on_device

    def _growing(self) -> GrowingKernel:
        return GrowingSum(self._terms, self.d) if self._is_factored else KernelStrip(self._rows)

    def _rows(self, rows: Ints) -> Floats:
        return to_host(self._family.matrix(TermTable.among(self._terms).rows(rows), self.d))


@dataclass
class ObjectivePoint:
    """T at one d. The gradient is computed if it is asked for."""

    objective: Objective
    d: Floats
    value: float
    svms: Sequence[SVMSolution]
    _kernel: _KernelAt
    _penalty_gradient: Floats
    _gradient: Floats | None = None

    @property
    def units(self) -> Floats:
        return self.objective.units

    @property  # before Python 3.12, `cached_property` would let one thread in at a time
    def gradient(self) -> Floats:
        if self._gradient is None:
            coefs = np.array([svm.coef for svm in self.svms]).T
            # The squares of a huge or tiny target's coefficients would leave float32's range.
            size = 2.0 ** int(np.frexp(np.abs(coefs).max())[1])
            quadratic = np.asarray(self._kernel.gradient(coefs / size), np.float64) * size**2
            wide = self._penalty_gradient - quadratic / 2
            self._gradient = wide[self.objective.kept]
        return self._gradient

    def moved_to(self, d: Floats) -> "ObjectivePoint":
        return self.objective(d, self.svms)
