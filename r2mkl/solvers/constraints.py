"""Sets of non-negative weights. Every vector has shape (M,)."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from r2mkl.core.types import Floats


class Constraint(Protocol):
    """A set in which a descent keeps the weights."""

    def project(self, d: Floats) -> Floats:
        """Map `d` into the set: negative weights become zero, and the rest may be rescaled."""

    def tangent(self, d: Floats, gradient: Floats) -> Floats:
        """Turn the gradient of f at the feasible `d` into that of f(project(d)), bounds aside."""

    def lowest(self, gradient: Floats, max_sum: float) -> float:
        """Bound `gradient @ d` from below in the set, given that sum(d) <= `max_sum`."""


@dataclass(frozen=True)
class Orthant:
    """The weights d >= 0."""

    def project(self, d: Floats) -> Floats:
        return np.maximum(d, 0.0)

    def tangent(self, d: Floats, gradient: Floats) -> Floats:
        return gradient

    def lowest(self, gradient: Floats, max_sum: float) -> float:
        return min(float(gradient.min()), 0.0) * max_sum


@dataclass(frozen=True)
class UnitNorm:
    """The weights d >= 0 with |d|_p = 1. With p = 1 that is the simplex."""

    p: float

    def project(self, d: Floats) -> Floats:
        positive = np.maximum(d, 0.0) if d.max() > 0 else np.ones_like(d)
        return positive / _norm(positive, self.p)

    def tangent(self, d: Floats, gradient: Floats) -> Floats:
        return gradient - (gradient @ d) * d ** (self.p - 1)

    def lowest(self, gradient: Floats, max_sum: float) -> float:
        if self.p == 1:
            return float(gradient.min())
        return -_norm(np.maximum(-gradient, 0.0), self.p / (self.p - 1))  # Hoelder's inequality


def _norm(values: Floats, p: float) -> float:
    largest = values.max() or 1.0  # keeps a high power from overflowing
    return float(largest * np.linalg.norm(values / largest, p))
