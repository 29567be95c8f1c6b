"""The objective of kernel learning: T(d) = sigma r(d) + the SVM duals under the kernel K(d).

By Danskin's theorem its gradient is sigma r'(d) - a' (dK/dd) a / 2, at the SVMs' solutions `a`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.families import KernelFamily
from r2mkl.kernels.regularizers import Regularizer
from r2mkl.kernels.terms import TrainingTerms
from r2mkl.solvers.smo import SVMProblem, SVMSolution, solve_svm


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

    def __call__(self, d: Floats, near: Sequence[SVMSolution] | None = None) -> "Evaluation":
        """Evaluate at `d`, starting the SVMs from their solutions `near` it."""
        kernel = _KernelAt(self.terms, self.family, self.widen(d))
        starts = [svm.coef for svm in near] if near else [None] * len(self.problems)
        svms = [
            solve_svm(kernel.matrix, problem, start=start, tol=self.svm_tol)
            for problem, start in zip(self.problems, starts, strict=True)
        ]
        penalty, slope = self.regularizer(kernel.d, kernel)
        value = self.sigma * penalty + sum(svm.objective for svm in svms)
        return Evaluation(self, d, value, svms, kernel, self.sigma * slope)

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
    def __init__(self, terms: TrainingTerms, family: KernelFamily, d: Floats) -> None:
        self._terms, self._family, self.d = terms, family, d
        self.matrix = family.matrix(terms, d)

    def gradient(self, V: Floats) -> Floats:
        return self._family.gradient(self._terms, self.d, self.matrix, V)


@dataclass(frozen=True)
class Evaluation:
    """T at one d. The gradient is computed if it is asked for."""

    objective: Objective
    d: Floats
    value: float
    svms: Sequence[SVMSolution]
    _kernel: _KernelAt
    _penalty_gradient: Floats

    @property
    def units(self) -> Floats:
        return self.objective.units

    @cached_property
    def gradient(self) -> Floats:
        coefs = np.array([svm.coef for svm in self.svms]).T
        return (self._penalty_gradient - self._kernel.gradient(coefs) / 2)[self.objective.kept]

    def moved_to(self, d: Floats) -> "Evaluation":
        return self.objective(d, self.svms)
