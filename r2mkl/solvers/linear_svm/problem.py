"""What the linear SVM's solvers are given, and what they return.

Each binary problem minimises, over the weights w and the intercept b,

    1/2 sum_j r_j w_j^2 + C sum_i c_i loss(max(0, 1 - y_i (w'x_i + b)))

where c_i is the row's weight, and the ridge r_j is 1 unless `conditioning` has shrunk column j.
"""

from dataclasses import dataclass, replace
from math import inf
from typing import Literal, TypeAlias

import numpy as np

from r2mkl.core.types import Floats, Ints
from r2mkl.rows.blocks import Blocks
from r2mkl.rows.devices import Tensor, device_of, to_host
from r2mkl.rows.lazy import Rows, read
from r2mkl.rows.sparse import SparseRows
from r2mkl.solvers.linear_svm.products import products

Loss: TypeAlias = Literal["squared_hinge", "hinge"]


@dataclass(frozen=True)
class LabelledRows:
    """One block of a set of binary problems that share their rows, all on one device.

    Attributes
    ----------
    X
        C-ordered or sparse float32 rows of shape (n_rows, width).
    signs
        Int8 array of shape (n_problems, n_rows), each -1 or +1.
    weights
        Float32 array of shape (n_rows,).
    expected
        For a warm start, scores like those of the solution, in shape (n_rows, n_problems).
    """

    X: Rows
    signs: Tensor
    weights: Tensor
    expected: Rows | None = None

    def problem(self, index: int) -> "LabelledRows":
        """Return the same rows with only one of the problems."""
        return replace(self, signs=self.signs[index : index + 1])

    def sample(self, fraction: float) -> Tensor:
        """Return a fixed random share of the rows that carry weight."""
        return read(self.X[sampled_indices(to_host(self.weights), fraction)])


def sampled_indices(weights: Floats, fraction: float) -> Ints:
    """Return a fixed random share of the indices whose weight is not zero, in ascending order."""
    candidates = np.flatnonzero(weights)
    count = int(np.ceil(min(fraction, 1) * len(candidates)))
    return np.sort(np.random.default_rng(0).permutation(candidates)[:count])


@dataclass(frozen=True)
class Sizes:
    """The sizes of all blocks together. `n_values` counts the cells that are stored."""

    n_rows: int
    width: int
    n_problems: int
    n_values: int
    total_weight: float
    is_sparse: bool

    @classmethod
    def of(cls, blocks: Blocks[LabelledRows]) -> "Sizes":
        n_rows, widths, n_problems, n_values, weights, is_sparse = blocks.gather(_block_sizes).T
        return cls(
            n_rows=int(n_rows.sum()),
            width=int(widths[0]),
            n_problems=int(n_problems[0]),
            n_values=int(n_values.sum()),
            total_weight=float(weights.sum()),
            is_sparse=bool(is_sparse[0]),
        )

    @property
    def mean_weight(self) -> float:
        return self.total_weight / self.n_rows


def _block_sizes(rows: LabelledRows) -> Floats:
    X, weight = rows.X, float(rows.weights.sum())
    n_values = X.matrix.nnz if isinstance(X, SparseRows) else len(X) * X.shape[1]
    return np.array([[*X.shape, len(rows.signs), n_values, weight, isinstance(X, SparseRows)]])


@dataclass(frozen=True)
class Settings:
    """The objective's constants, and what a solver may spend.

    Attributes
    ----------
    tol
        The share of its optimum within which every objective must be.
    fit_intercept
        Without it, b is 0.
    ridges
        Array of shape (width,), or None for all ones.
    memory
        The bytes that a solver may take for samples of the rows and for Hessians.
    seed
        Of the order in which coordinate descent visits the rows.
    guess
        For a warm start, slopes like the solution's, in shape (n_problems, width). It needs dense
        rows with `expected` scores, the squared hinge and an intercept.
    """

    C: float
    tol: float
    max_iter: int
    loss: Loss = "squared_hinge"
    fit_intercept: bool = True
    ridges: Floats | None = None
    memory: float = inf
    seed: int = 0
    guess: Floats | None = None

    def ridged(self, coef: Floats) -> Floats:
        """Return the gradient of the penalty at `coef`, of shape (n_problems, width)."""
        return coef if self.ridges is None else coef * self.ridges


@dataclass(frozen=True)
class LinearFit:
    """Solved problems. Shapes: coef (n_problems, width); intercept and objective (n_problems,)."""

    coef: Floats
    intercept: Floats
    objective: Floats
    n_iter: int
    converged: bool

    def scores(self, X: Rows) -> Tensor:
        """Return shape (n_rows, n_problems), in the precision of `X` and on its device."""
        device = device_of(X)
        coef, intercept = device.put(self.coef, X.dtype), device.put(self.intercept, X.dtype)
        scores = device.empty((len(X), len(coef)), X.dtype)
        return device.xp.add(products(X, coef).T, intercept, out=scores)
