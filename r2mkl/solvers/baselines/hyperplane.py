"""The result of the sparse linear solvers."""

from dataclasses import dataclass

from r2mkl.core.types import Floats


@dataclass(frozen=True)
class Hyperplane:
    """The score `X @ coef + intercept`. Unused features have a `coef` of exactly zero."""

    coef: Floats
    intercept: float
    n_iter: int
    converged: bool
