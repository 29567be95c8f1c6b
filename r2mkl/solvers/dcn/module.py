"""One module of a Deep Convex Network: its input, its output, and its closed-form upper weights.

Row 0 of every weight matrix is the bias, which no penalty touches.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np
from numpy.typing import DTypeLike
from scipy.linalg import cho_factor, cho_solve

from r2mkl.core.types import Floats, Ints
from r2mkl.rows.blocks import Blocks
from r2mkl.rows.lazy import Rows, tiles

_TILE_ROWS = 1024
_ROUNDING = 5  # bounds the relative error of a sum of products, in machine epsilons


@dataclass(frozen=True)
class Inputs:
    """What a module sees: the rows, and the outputs of each module under it.

    They stay apart, so that stacking copies nothing. Shapes: X (n_rows, width); labels (n_rows,),
    class indices, or empty in prediction; each of the outputs (n_rows, n_classes).
    `X` may be lazy, but that of a tile is an array.
    """

    X: Rows
    labels: Ints = field(default_factory=lambda: np.empty(0, int))
    outputs: tuple[Floats, ...] = ()

    def __getitem__(self, rows: slice) -> "Inputs":
        return Inputs(self.X[rows], self.labels[rows], tuple(part[rows] for part in self.outputs))

    def tiles(self) -> Iterator["Inputs"]:
        for rows in tiles(len(self.X), _TILE_ROWS):
            tile = self[rows]
            yield replace(tile, X=np.asarray(tile.X))

    def joined_by(self, outputs: Floats) -> Self:
        """The inputs of the next module up, given this one's outputs."""
        return replace(self, outputs=(*self.outputs, outputs))

    @cached_property
    def below(self) -> Floats:
        """The outputs side by side, of shape (n_rows, n_outputs). It is a copy, meant for tiles."""
        return np.hstack([np.empty((len(self.X), 0), self.X.dtype), *self.outputs])

    def targets(self, n_classes: int) -> Floats:
        """One-hot rows, of shape (n_rows, n_classes)."""
        return (self.labels[:, None] == np.arange(n_classes)).astype(self.X.dtype)


@dataclass(frozen=True, eq=False)
class Module:
    """Computes [1, H] `upper`, where H = sigmoid([1, X, below] `lower`) - 1/2.

    The bias absorbs the 1/2, and without it float32 would lose the variation of H in H'H.
    Shapes: lower (1 + n_inputs, n_hidden), upper (1 + n_hidden, n_classes).
    """

    lower: Floats
    upper: Floats

    def astype(self, dtype: DTypeLike) -> "Module":
        return Module(self.lower.astype(dtype, copy=False), self.upper.astype(dtype, copy=False))

    def read_out(self, hidden: Floats) -> Floats:
        """From H (n_rows, n_hidden) to the outputs (n_rows, n_classes)."""
        return hidden @ self.upper[1:] + self.upper[0]

    def pass_up(self, inputs: Inputs) -> Inputs:
        """Add this module's outputs to `inputs`, in their precision."""
        module = self.astype(inputs.X.dtype)
        outputs = [module.read_out(activate(tile, module.lower)) for tile in inputs.tiles()]
        return inputs.joined_by(np.vstack(outputs))


def activate(inputs: Inputs, lower: Floats) -> Floats:
    """Return H, of shape (n_rows, n_hidden)."""
    first_below = 1 + inputs.X.shape[1]
    hidden = np.asarray(inputs.X) @ lower[1:first_below]
    if inputs.outputs:
        hidden += inputs.below @ lower[first_below:]
    hidden += lower[0]
    # sigmoid(z) - 1/2 = tanh(z / 2) / 2, which cannot overflow.
    hidden *= 0.5
    np.tanh(hidden, out=hidden)
    hidden *= 0.5
    return hidden


def sum_over_tiles(blocks: Blocks[Inputs], function: Callable[[Inputs], Floats]) -> Floats:
    return blocks.sum(lambda inputs: reduce(np.add, map(function, inputs.tiles())))


def solve_upper(
    blocks: Blocks[Inputs], hidden_of: Callable[[Inputs], Floats], n_classes: int, ridge: float
) -> Floats:
    """Return the U that minimises |[1, H] U - T|^2 + ridge |U|^2, where H = hidden_of(tile).

    It has shape (1 + n_hidden, n_classes).
    """

    def moments(tile: Inputs) -> Floats:
        ones = np.ones((len(tile.X), 1), tile.X.dtype)
        columns = np.hstack([ones, hidden_of(tile), tile.targets(n_classes)])
        products = (columns.T @ columns)[:-n_classes]
        # Raising the diagonal by its rounding error keeps H'H positive definite under any ridge.
        rounding = _ROUNDING * np.finfo(columns.dtype).eps * len(products) ** 0.5
        products[np.diag_indices(len(products))] *= 1 + rounding
        return products

    normal, right = np.hsplit(sum_over_tiles(blocks, moments), [-n_classes])
    units = np.arange(1, len(normal))
    normal[units, units] += ridge
    return cho_solve(cho_factor(normal), right)
