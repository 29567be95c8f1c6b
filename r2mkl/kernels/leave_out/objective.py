"""The objective that learns a kernel from held-out error, with nothing left to tune.

    T(parameters) = loss(leave-group-out errors of kernel ridge regression) + prior(parameters)

The rows are dealt into blocks, and each is predicted from its own block alone. So every row gives
evidence, at a cost that is linear in their number.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy.special import log_softmax

from r2mkl.core.threads import stop_if_abandoned
from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.leave_out.families import MetricFamily
from r2mkl.kernels.leave_out.ridge import LeaveOutRidge, groups_by_size
from r2mkl.solvers.lbfgs import descend

_LOG_RIDGE, _RIDGE_SCALE = -2.0, 3.0  # its prior's centre and scale
_MAX_LOG_RIDGE = 10.0
_DEGREES_OF_FREEDOM = 4  # of the Student prior, whose tails let a few columns stand far out
_CURVATURE = 0.02  # about that of one row's loss in the logarithm of the ridge or of the width
_MIN_STEPS = 4
# A step has to gain this much log-likelihood, and each later one more by this factor.
_LEAST_FALL, _IMPATIENCE = 0.1, 1.25

_LINK_CENTRE, _LINK_PRECISION = np.array([5.0, 1.0]), np.array([0.01, 1.0])
_MAX_NEWTON_STEPS = 50
_NEWTON_TOLERANCE = 1e-6

Loss: TypeAlias = Callable[[Floats], tuple[float, Floats]]
"""From errors of shape (n, c) to a negative log-likelihood and its gradient."""


@dataclass(frozen=True)
class SquaredLoss:
    """The Gaussian loss at the variance that fits best, for rows with `weights` (n,)."""

    weights: Floats

    def __call__(self, errors: Floats) -> tuple[float, Floats]:
        n_rows, weighted = self.weights.sum(), self.weights[:, None] * errors
        variance = np.vdot(weighted, errors) / n_rows + 1e-12  # a constant target has no error
        return float(n_rows / 2 * np.log(variance)), weighted / variance


class SoftmaxLoss:
    """The log loss of softmax(a * scores + b * log(shares)), at the a and b that fit best.

    `targets` (n, c) are one-hot rows less the classes' `shares` (c,), and scores predict them.
    """

    def __init__(self, targets: Floats, shares: Floats, weights: Floats) -> None:
        # Classes come first, since NumPy sums over a short last axis slowly.
        self._targets, self._weights = np.ascontiguousarray(targets.T), weights
        self._one_hot = self._targets + shares[:, None]
        self._log_shares = np.broadcast_to(np.log(shares)[:, None], self._targets.shape)
        self._link = _LINK_CENTRE  # each search starts where the last one ended

    def __call__(self, errors: Floats) -> tuple[float, Floats]:
        terms = np.array([self._targets - errors.T, self._log_shares])
        for _ in range(_MAX_NEWTON_STEPS):
            log_p = log_softmax(np.tensordot(self._link, terms, axes=1), axis=0)
            step, decrement = self._newton_step(terms, np.exp(log_p))
            if decrement < _NEWTON_TOLERANCE:
                break
            # Far from the optimum a whole step overshoots. A damped one also keeps a positive.
            self._link = self._link - step * min(1, 0.4 * self._link[0] / (abs(step[0]) + 1e-12))
            if self._link[0] < _NEWTON_TOLERANCE:
                self._link[0] = _NEWTON_TOLERANCE
                break
        penalty = _LINK_PRECISION @ (self._link - _LINK_CENTRE) ** 2 / 2
        value = penalty - self._weights @ (self._one_hot * log_p).sum(axis=0)
        return float(value), (self._link[0] * self._weights * (self._one_hot - np.exp(log_p))).T

    def _newton_step(self, terms: Floats, p: Floats) -> tuple[Floats, float]:
        gradient = np.tensordot(terms, self._weights * (p - self._one_hot))
        gradient += _LINK_PRECISION * (self._link - _LINK_CENTRE)
        centred = (terms - (terms * p).sum(axis=1, keepdims=True)).reshape(2, -1)
        hessian = (centred * (self._weights * p).ravel()) @ centred.T + np.diag(_LINK_PRECISION)
        step = np.linalg.solve(hessian, gradient)
        return step, float(step @ gradient)


@dataclass(frozen=True, kw_only=True)
class LeaveOutPoint:
    """The objective at `parameters`, of which the first sets the ridge and the rest the metric."""

    parameters: Floats
    value: float
    gradient: Floats
    curvatures: Floats

    @property
    def ridge(self) -> float:
        return _ridge(self.parameters)

    @property
    def optimism(self) -> float:
        """About how much the loss was lowered by fitting the noise of these very rows.

        At the optimum, twice the prior's penalty estimates the effective number of parameters
        (MacKay, 1992), and each of those gains about 1. The ridge and the width are left aside.
        """
        return 2 * _student_prior(self.parameters[2:])[0]

    def precondition(self, vector: Floats) -> Floats:
        return vector / self.curvatures


@dataclass(frozen=True, kw_only=True)
class LeaveOutObjective:
    """T and its gradient, for n rows that stand in the order of the `family`'s blocks.

    Attributes
    ----------
    targets : ndarray of shape (n, c)
        Centred.
    weights : ndarray of shape (n,)
        A row's noise is the ridge divided by its weight.
    groups : ndarray of shape (n,)
        Rows with the same number are left out together.
    """

    family: MetricFamily
    loss: Loss
    targets: Floats
    weights: Floats
    groups: Ints

    def __call__(self, parameters: Floats) -> LeaveOutPoint:
        stop_if_abandoned()
        noise = _ridge(parameters) / self.weights
        distances, pullback = self.family.distances(parameters[1:])
        kernels, slopes = zip(*map(self.family.start.radial.profile, distances), strict=True)
        fits = [
            LeaveOutRidge.solve(K, noise[rows], self.targets[rows], group_rows)
            for K, rows, group_rows in zip(kernels, self._blocks, self._group_rows, strict=True)
        ]
        loss, in_errors = self.loss(np.concatenate([fit.errors for fit in fits]))
        in_systems = [
            fit.gradient(in_errors[rows]) for fit, rows in zip(fits, self._blocks, strict=True)
        ]
        in_log_ridge = np.concatenate([each.diagonal() for each in in_systems]) @ noise
        in_metric = -pullback(list(map(_off_diagonal_product, in_systems, slopes)))
        penalty, prior_gradient = _student_prior(parameters)
        return LeaveOutPoint(
            parameters=parameters,
            value=loss + penalty,
            gradient=np.append(_RIDGE_SCALE * in_log_ridge, in_metric) + prior_gradient,
            curvatures=self._curvatures,
        )

    def minimise(self) -> LeaveOutPoint:
        """Descend from the prior's centre, until two steps in a row gain little.

        Small late gains are mostly fitted noise, so ever more is asked of a step.
        """
        values = []
        for n_steps, best in enumerate(descend(self, np.zeros(len(self._curvatures)))):
            values.append(best.value)
            wanted = 2 * _LEAST_FALL * _IMPATIENCE ** (n_steps - _MIN_STEPS)
            if n_steps >= _MIN_STEPS and values[-3] - values[-1] < wanted:
                break
        return best

    @cached_property
    def _blocks(self) -> Sequence[Ints]:
        ends = np.cumsum([len(block) for block in self.family.blocks])
        return np.split(np.arange(ends[-1]), ends[:-1])

    @cached_property
    def _group_rows(self) -> list[list[Ints]]:
        return [groups_by_size(self.groups[rows]) for rows in self._blocks]

    @cached_property
    def _curvatures(self) -> Floats:
        sensitivities = np.append(_RIDGE_SCALE**2, self.family.sensitivities)
        return 1 + _CURVATURE * len(self.targets) * sensitivities


def _ridge(parameters: Floats) -> float:
    return float(np.exp(min(_LOG_RIDGE + _RIDGE_SCALE * parameters[0], _MAX_LOG_RIDGE)))


def _student_prior(parameters: Floats) -> tuple[float, Floats]:
    """Return the penalty and its gradient. Near zero it is |parameters|^2 / 2."""
    squares = parameters**2 / _DEGREES_OF_FREEDOM
    return float(_DEGREES_OF_FREEDOM / 2 * np.log1p(squares).sum()), parameters / (1 + squares)


def _off_diagonal_product(gradient: Floats, slopes: Floats) -> Floats:
    """A row's distance to itself cannot change, and its large terms would only cost digits."""
    gradient *= slopes
    np.fill_diagonal(gradient, 0)
    return gradient
