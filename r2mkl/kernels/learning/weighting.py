"""Ways to choose the kernel weights: by descent on the objective, or by a rule in one go."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from r2mkl.core.errors import InputError
from r2mkl.core.types import Floats
from r2mkl.kernels.learning.objective import Objective, ObjectivePoint
from r2mkl.rows.devices import to_host
from r2mkl.solvers.constraints import Constraint
from r2mkl.solvers.gradient_sampling import leave_kink
from r2mkl.solvers.kernel_svm.smo import SVMProblem, SVMSolution, solve_svm
from r2mkl.solvers.projected_gradient import Descent, minimise

_MAX_RESTARTS = 10
_TIGHTER = 30  # how much more precisely the SVMs are solved after a standstill


@dataclass(frozen=True)
class KernelFit:
    """Kernel weights and the SVMs that use them.

    Attributes
    ----------
    path : ndarray of shape (n_steps + 1, n_terms)
        The weights after each step.
    values : ndarray of shape (n_steps + 1,)
        The objective there.
    stationarity, gap : float
        How far from optimal the end is, or NaN where that has no meaning.
    """

    path: Floats
    values: Floats
    svms: Sequence[SVMSolution]
    converged: bool
    stationarity: float = np.nan
    gap: float = np.nan

    @property
    def d(self) -> Floats:
        return self.path[-1]


class Weighting(Protocol):
    """A way to choose the kernel weights."""

    def __call__(self, objective: Objective, previous: KernelFit | None) -> KernelFit:
        """Choose the weights. `previous`, learnt on more terms, is a warm start."""


@dataclass(frozen=True)
class ByDescent:
    """Minimise the objective, from `start` or else from where its kernel family suggests."""

    constraint: Constraint
    step_rule: Callable[[ObjectivePoint, Constraint], Iterator[ObjectivePoint]]
    tol: float
    max_iter: int
    start: ArrayLike | None

    def __call__(self, objective: Objective, previous: KernelFit | None) -> KernelFit:
        d = previous.d[objective.kept] if previous else self._first_weights(objective)
        start = objective(self.constraint.project(d), previous.svms if previous else None)
        descent = self._descend(start)
        end = descent.point
        return KernelFit(
            path=objective.widen(descent.path),
            values=descent.values,
            svms=end.svms,
            converged=descent.converged and all(svm.converged for svm in end.svms),
            stationarity=descent.stationarity,
            gap=self._duality_gap(end),
        )

    def _descend(self, start: ObjectivePoint) -> Descent[ObjectivePoint]:
        """Minimise, and go on from each standstill.

        A standstill comes from the SVMs' own error, or from a kink: where the kernel cannot tell
        some rows apart, an SVM has many solutions, and each gives another gradient.
        """
        descent = minimise(start, self.constraint, self.step_rule, self.tol, self.max_iter)
        precise = replace(start.objective, svm_tol=start.objective.svm_tol / _TIGHTER)
        for _ in range(_MAX_RESTARTS):
            steps_left = self.max_iter - len(descent.values)
            if descent.converged or steps_left < 0:
                break
            stuck = precise(descent.point.d, descent.point.svms)
            lower, residual = leave_kink(stuck, self.constraint, self.tol)
            if lower is stuck:
                values = np.append(descent.values[:-1], stuck.value)
                return replace(
                    descent,
                    point=stuck,
                    values=values,
                    stationarity=residual,
                    converged=residual <= self.tol,
                )
            rest = minimise(lower, self.constraint, self.step_rule, self.tol, steps_left)
            values, path = (
                np.append(descent.values, rest.values),
                np.vstack([descent.path, rest.path]),
            )
            descent = replace(rest, values=values, path=path)
        return descent

    def _first_weights(self, objective: Objective) -> Floats:
        if self.start is None:
            return objective.initial_weights
        d, n_terms = np.asarray(self.start, dtype=np.float64), len(objective.terms)
        if d.shape not in ((), (n_terms,)) or not np.all(d >= 0):
            raise InputError(
                f"initial_weights must be one non-negative number or {n_terms}, one per kernel; "
                f"got {self.start}"
            )
        return np.full(n_terms, d)

    def _duality_gap(self, end: ObjectivePoint) -> float:
        """Bound T(d) - min T: a convex T lies above its tangent, and sigma r(d*) <= T(d)."""
        objective = end.objective
        level = end.value / objective.sigma if objective.sigma else np.inf
        max_sum = objective.regularizer.max_sum(level, len(objective.terms))
        if max_sum is None or not objective.family.convex:
            return np.nan
        lowest = self.constraint.lowest(end.gradient, max_sum)
        return max(float(end.gradient @ end.d) - lowest, 0.0)


@dataclass(frozen=True)
class ByRule:
    """Take the weights of the kept terms from `rule`, then train the SVMs."""

    rule: Callable[[Objective], Floats]

    def __call__(self, objective: Objective, previous: KernelFit | None) -> KernelFit:
        end = objective(self.rule(objective))
        converged = all(svm.converged for svm in end.svms)
        path, values = objective.widen(end.d[None]), np.array([end.value])
        return KernelFit(path=path, values=values, svms=end.svms, converged=converged)


def uniform(objective: Objective) -> Floats:
    """Return the weights of the mean kernel."""
    n_terms = len(objective.terms)
    if len(objective.kept) < n_terms:
        raise InputError("uniform weights rank no kernel above another; leave max_features unset")
    return np.full(n_terms, 1 / n_terms)


def easy_mkl(objective: Objective, ridge: float) -> Floats:
    """EasyMKL: weigh each kernel by how far apart it puts the classes' nearest points.

    Those points, of the convex hulls under (1 - ridge) * sum of kernels + ridge * I, are a
    hard-margin SVM's coefficients up to scale.
    """
    terms = objective.terms
    K = to_host(terms.total(objective.widen(np.full(len(objective.kept), 1 - ridge))))
    K.flat[:: len(K) + 1] += ridge
    ceiling = 2 * len(K) / ridge  # more than any coefficient can reach
    nearest = []
    for problem in objective.problems:
        hard = SVMProblem(
            problem.targets, np.sign(problem.lower) * ceiling, np.sign(problem.upper) * ceiling
        )
        coef = solve_svm(K, hard, tol=objective.svm_tol / 10).coef
        nearest.append(coef / np.abs(coef).sum())
    separations = np.maximum(terms.quadratic(np.transpose(nearest))[objective.kept], 0.0)
    return separations / (separations.sum() or 1.0)
