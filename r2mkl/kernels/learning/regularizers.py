"""Regularisers r(d) of the kernel weights."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.linalg import LinAlgError, cholesky, solve_triangular

from r2mkl.core.errors import InputError
from r2mkl.core.types import Floats


class KernelAt(Protocol):
    """The training kernel at the current weights, for a regulariser that depends on it."""

    @property
    def matrix(self) -> Floats:
        """K(d), of shape (n, n)."""

    def gradient(self, V: Floats) -> Floats:
        """The gradient of trace(V' K(d) V), for `V` of shape (n, k)."""


class Regularizer(ABC):
    """The base class of penalties r(d) on the kernel weights, which are multiplied by `sigma`.

    Subclass it and define `__call__`. An instance then serves as the `regularizer` of MKL and GMKL.
    The penalty must be smooth, and not negative, wherever d >= 0.

    Examples
    --------
    This one charges each feature its own price, so the cheaper of two copies is kept.

    >>> import numpy as np
    >>> from r2mkl import GMKLClassifier, Regularizer
    >>> class Priced(Regularizer):
    ...     prices = np.array([20.0, 1.0, 1.0])
    ...
    ...     def __call__(self, d, kernel):
    ...         return self.prices @ d, self.prices
    >>> X = np.random.default_rng(0).normal(size=(100, 2))[:, [0, 1, 0]]
    >>> GMKLClassifier(regularizer=Priced()).fit(X, X[:, 0] * X[:, 1] > 0).selected_
    array([1, 2])
    """

    @abstractmethod
    def __call__(self, d: Floats, kernel: KernelAt) -> tuple[float, Floats]:
        """Return the penalty at the weights `d`, of shape (M,), and its gradient there.

        `kernel.matrix` is K(d), and ``kernel.gradient(V)`` is the gradient of trace(V' K(d) V).
        """

    def max_sum(self, level: float, n_weights: int) -> float | None:
        """Return a bound on sum(d) wherever the penalty is at most `level`, for the duality gap.

        Only a convex, non-negative penalty may answer.
        """
        return None


@dataclass(frozen=True)
class ElasticNet(Regularizer):
    """The penalty l1_ratio * sum(d) + (1 - l1_ratio) * |d|^2 / 2."""

    l1_ratio: float

    def __call__(self, d: Floats, kernel: KernelAt) -> tuple[float, Floats]:
        l1, l2 = self.l1_ratio, 1 - self.l1_ratio
        return float(l1 * d.sum() + l2 * (d @ d) / 2), l1 + l2 * d

    def max_sum(self, level: float, n_weights: int) -> float:
        return level / self.l1_ratio


@dataclass(frozen=True)
class L1(Regularizer):
    """The penalty sum(d)."""

    def __call__(self, d: Floats, kernel: KernelAt) -> tuple[float, Floats]:
        return float(d.sum()), np.ones_like(d)

    def max_sum(self, level: float, n_weights: int) -> float:
        return level


@dataclass(frozen=True)
class L2(Regularizer):
    """The penalty |d - mean|^2 / 2, for one prior mean or one per kernel."""

    mean: float | Sequence[float] = 0.0

    def __call__(self, d: Floats, kernel: KernelAt) -> tuple[float, Floats]:
        if np.shape(self.mean) not in ((), d.shape):
            raise InputError(
                f"prior_mean must be one number or {len(d)}, one per kernel; "
                f"got {np.size(self.mean)}"
            )
        offset = d - self.mean
        return float(offset @ offset / 2), offset

    def max_sum(self, level: float, n_weights: int) -> float:
        return float(np.mean(self.mean) * n_weights + np.sqrt(2 * level * n_weights))


@dataclass(frozen=True)
class Lp(Regularizer):
    """The penalty sum(d ** p) / p, for p > 1."""

    p: float

    def __call__(self, d: Floats, kernel: KernelAt) -> tuple[float, Floats]:
        slope = d ** (self.p - 1)
        return float(d @ slope / self.p), slope

    def max_sum(self, level: float, n_weights: int) -> float:
        return n_weights * (self.p * level / n_weights) ** (1 / self.p)


@dataclass(frozen=True)
class LogDet(Regularizer):
    """The penalty log det(I + K(d) / ridge): a Gaussian process's measure of complexity."""

    ridge: float = 0.1

    def __call__(self, d: Floats, kernel: KernelAt) -> tuple[float, Floats]:
        identity = np.eye(len(kernel.matrix))
        try:
            upper = cholesky(identity + kernel.matrix / self.ridge)
        except LinAlgError:
            raise InputError(
                "the log-determinant is lost in rounding error; standardise the features "
                "or use dtype='float64'"
            ) from None
        # The gradient is trace((ridge I + K)^-1 dK), and that inverse is VV' / ridge.
        V = solve_triangular(upper, identity)
        return 2 * float(np.log(upper.diagonal()).sum()), kernel.gradient(V) / self.ridge
