"""How an R2SVM turns the rows d and the scores o_1, ..., o_l into the input of layer l + 1.

A stack is one block's state in that recursion. It can be rebuilt from the rows, the layers'
weights and the seed, and it holds one layer's input at a time. Training and prediction share it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from r2mkl.core.types import Floats
from r2mkl.solvers.blocks import tiles
from r2mkl.solvers.linear_svm import LinearFit

Projection: TypeAlias = Literal["random", "deterministic", "concatenate"]
_TILE_VALUES = 2**16


@dataclass(frozen=True)
class Wiring:
    """Everything that defines the recursion beside the layers' weights; see `R2SVMClassifier`."""

    projection: Projection
    beta: float
    keep_projections: bool
    n_features: int
    copies: int
    seed: int

    def stack(self, rows: Floats) -> "Stack":
        if self.projection == "concatenate":
            return _Concatenation(rows)
        base = rows if self.copies == 1 else np.tile(rows, self.copies)
        return _FreshShift(rows, base) if self._redraws else _RunningShift(rows, base)

    def matrix(self, depth: int, coef: Floats) -> Floats:
        """Return beta W, which projects the scores once `depth` layers stand; `coef` is the last's.

        It has a row for each score that it projects, and a column for each unit of the next layer.
        """
        theta, width = _class_columns(coef.T).T, self.n_features * self.copies
        if self.projection == "random":
            # RandomState's stream is frozen, so a seed gives the same W in every NumPy version.
            rng = np.random.RandomState([self.seed, depth])
            W = rng.standard_normal((len(theta) * (depth if self._redraws else 1), width))
            # Copies of a column differ only by their shifts, which must spread over the sigmoid.
            W *= np.sqrt(self.copies)
        elif self.projection == "deterministic":
            # Lemma 3.1 moves a row by theta / |theta|^2, which raises its score by one.
            squares = np.square(theta).sum(axis=1, keepdims=True)
            W = np.tile(theta / np.where(squares > 0, squares, np.inf), width // theta.shape[1])
        else:
            W = np.empty((0, width))
        return (self.beta * W).astype(np.float32)

    @property
    def _redraws(self) -> bool:
        return self.projection == "random" and not self.keep_projections


class Stack(ABC):
    """`inputs` is the current layer's input, of shape (n_rows, width), at first the rows."""

    inputs: Floats

    def climb(self, layer: LinearFit, matrix: Floats) -> None:
        """Make `inputs` the next layer's, given the current layer and the wiring's matrix."""
        self._push(_class_columns(layer.scores(self.inputs)), matrix)

    @abstractmethod
    def _push(self, scores: Floats, matrix: Floats) -> None: ...


class _Concatenation(Stack):
    """x = [d, o_1, ..., o_l]"""

    def __init__(self, rows: Floats) -> None:
        self.inputs = rows

    def _push(self, scores: Floats, matrix: Floats) -> None:
        self.inputs = np.hstack([self.inputs, scores])


class _FreshShift(Stack):
    """x = sigmoid(d + [o_1, ..., o_l] W), with a whole new W for each layer."""

    def __init__(self, rows: Floats, base: Floats) -> None:
        self.inputs, self._base = rows, base
        self._buffer = np.empty_like(base)
        self._history = np.empty((len(rows), 0), rows.dtype)

    def _push(self, scores: Floats, matrix: Floats) -> None:
        self._history = np.hstack([self._history, scores])
        self.inputs = np.matmul(self._history, matrix, out=self._buffer)
        for tile in _cached_tiles(self.inputs):
            self.inputs[tile] += self._base[tile]
            _sigmoid(self.inputs[tile], out=self.inputs[tile])


class _RunningShift(Stack):
    """x = sigmoid(d + o_1 W_1 + ... + o_l W_l), where only the last term is new."""

    def __init__(self, rows: Floats, base: Floats) -> None:
        self.inputs, self._shifted = rows, base.copy()
        self._buffer = np.empty_like(base)

    def _push(self, scores: Floats, matrix: Floats) -> None:
        self.inputs = np.matmul(scores, matrix, out=self._buffer)
        for tile in _cached_tiles(self.inputs):
            self._shifted[tile] += self.inputs[tile]
            _sigmoid(self._shifted[tile], out=self.inputs[tile])


def _class_columns(scores: Floats) -> Floats:
    """Give each class a column: the single score f of two classes stands for (-f, f)."""
    return np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores


def _cached_tiles(X: Floats) -> Iterator[slice]:
    return tiles(len(X), max(1, _TILE_VALUES // X.shape[1]))


def _sigmoid(z: Floats, out: Floats) -> None:
    # Clipped, so that exp cannot overflow and no output is a subnormal number, which is slow.
    np.clip(z, -30, 30, out=out)
    np.exp(out, out=out)
    out /= out + 1
