"""How an R2SVM turns the rows d and the scores o_1, ..., o_l into the input of layer l + 1.

A stack is one block's state in that recursion. It can be rebuilt from the rows, the layers'
weights and the seed, and it holds one layer's input at a time. Training and prediction share it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from r2mkl.core.types import Floats
from r2mkl.rows.devices import Tensor, device_of, to_host
from r2mkl.rows.lazy import Index, LazyRows, Rows, as_rows, computed, from_levels, read
from r2mkl.rows.placement import Place, in_memory
from r2mkl.rows.sparse import CSR, SparseRows, dense
from r2mkl.solvers.linear_svm.problem import LinearFit
from r2mkl.solvers.r2svm.sigmoid import TOP_LEVEL, shifted, shifted_sigmoid

Projection: TypeAlias = Literal["random", "deterministic", "concatenate"]
_WIDE_PART = 100  # columns


@dataclass(frozen=True)
class StackPlaces:
    """Where stacks keep the current layer's input, the lower layers' scores, and a running sum.

    Sigmoids that are kept `in_16_bits` take half the space, at an error under 1e-5.
    """

    inputs: Place
    scores: Place
    sums: Place
    in_16_bits: bool


@dataclass(frozen=True)
class Wiring:
    """Everything that defines the recursion beside the layers' weights; see `R2SVMClassifier`."""

    projection: Projection
    beta: float
    keep_projections: bool
    n_features: int
    copies: int
    seed: int
    hashes_columns: bool = False

    def stack(self, rows: Rows, places: StackPlaces) -> "Stack":
        """Return a block's state at layer 1."""
        kind: type[Stack] = _FreshShift if self.redraws else _RunningShift
        if self.projection == "concatenate":
            kind = _Concatenation
        return kind(rows, self._upper_rows(rows), places)

    def _upper_rows(self, rows: Rows) -> Rows:
        """Return d as the layers above the first see it: dense, and `n_features` wide."""
        if self.hashes_columns:
            hashing = self._hashing(rows.shape[1])
            return computed(
                lambda tile: dense(tile @ hashing), rows, width=self.n_features, dtype=rows.dtype
            )
        if isinstance(rows, SparseRows):
            return computed(dense, rows, width=self.n_features, dtype=rows.dtype)
        return rows

    def _hashing(self, width: int) -> CSR:
        """Return the matrix that adds each column to a random one, with a random sign."""
        rng = np.random.RandomState([self.seed, 0])
        columns = rng.randint(self.n_features, size=width, dtype=np.int32)
        signs = 2 * rng.randint(2, size=width, dtype=np.int32).astype(np.float32) - 1
        return csr_array((signs, columns, np.arange(width + 1)), shape=(width, self.n_features))

    def matrix(self, depth: int, coef: Floats) -> Floats:
        """Return beta W, which projects the scores once `depth` layers stand; `coef` is the last's.

        It has a row for each score that it projects, and a column for each unit of the next layer.
        """
        theta, width = _class_columns(coef.T, len(coef)).T, self.n_features * self.copies
        if self.projection == "random":
            # RandomState's stream is frozen, so a seed gives the same W in every NumPy version.
            rng = np.random.RandomState([self.seed, depth])
            W = rng.standard_normal((len(theta) * (depth if self.redraws else 1), width))
            # Copies of a column differ only by their shifts, which must spread over the sigmoid.
            W *= np.sqrt(self.copies)
        elif self.projection == "deterministic":
            # Lemma 3.1 moves a row by theta / |theta|^2, which raises its score by one.
            squares = np.square(theta).sum(axis=1, keepdims=True)
            W = np.tile(theta / np.where(squares > 0, squares, np.inf), width // theta.shape[1])
        else:
            W = np.empty((0, width))
        return (self.beta * W).astype(np.float32)

    def carried_over(self, depth: int, coef: Floats) -> Floats:
        """Return the weights of layer `depth` for the columns of the next, up to a factor."""
        if depth == 1 and self.hashes_columns:
            coef = coef @ self._hashing(coef.shape[1])
        if self.projection == "concatenate":
            return np.hstack([coef, np.zeros((len(coef), max(len(coef), 2)))])
        return np.tile(coef, self.copies) if depth == 1 else coef

    @property
    def redraws(self) -> bool:
        """Whether each layer has a whole new W."""
        return self.projection == "random" and not self.keep_projections


class Stack(ABC):
    """One block's state. `inputs` is the current layer's input, and at first the rows.

    `scores_below` are those of the layer below it, in shape (n_rows, n_problems).
    """

    def __init__(self, rows: Rows, upper_rows: Rows, places: StackPlaces) -> None:
        self.inputs, self._rows = rows, upper_rows
        self._places, self._device = places, device_of(rows)
        self._history: list[Rows] = []
        self._scores: Tensor | None = None
        self.scores_below: Rows | None = None

    def scores(self, layer: LinearFit) -> Floats:
        """Return the current layer's scores, of shape (n_rows, n_problems)."""
        return to_host(self._scores_of(layer))

    def _scores_of(self, layer: LinearFit) -> Tensor:
        """They are computed once, so that a prediction need not hold a layer's input."""
        if self._scores is None:
            self._scores = layer.scores(self.inputs)
        return self._scores

    def climb(self, layer: LinearFit, matrix: Floats) -> None:
        """Make `inputs` the next layer's, given the current layer and the wiring's matrix."""
        self.scores_below = self._places.scores(as_rows(self._scores_of(layer)))
        self._scores = None
        self._history.append(self.scores_below)
        del self.inputs  # so that the next input can take its space
        by_score = matrix[1::2] - matrix[::2] if len(layer.coef) == 1 else matrix  # for (-f, f)
        self.inputs = self._next_inputs(self._device.put(by_score))

    @abstractmethod
    def _next_inputs(self, matrix: Tensor) -> Rows: ...

    def _merge_history(self) -> None:
        """Keep scores in memory as a few wide parts, since joining many narrow ones is slow."""
        narrow = [part for part in self._history if part.shape[1] < _WIDE_PART]
        if len(narrow) > 1 and self._places.scores is in_memory:
            width = sum(part.shape[1] for part in narrow)
            merged = self._computed(_side_by_side, *narrow, width=width)
            self._history[-len(narrow) :] = [self._places.scores(merged)]

    def _computed(self, function: Callable[..., Tensor], *sources: Rows, width: int) -> Rows:
        return computed(function, *sources, width=width, dtype=self._rows.dtype)

    def _sigmoids(self, matrix: Tensor) -> Rows:
        """Return sigmoid(rows + [o_1, ...] @ matrix), in the place of the inputs."""
        rows, history, in_16_bits = self._rows, tuple(self._history), self._places.in_16_bits
        dtype = np.dtype(np.uint16) if in_16_bits else rows.dtype

        def compute(index: Index) -> Tensor:
            scores = _side_by_side(*(read(part[index]) for part in history))
            return shifted_sigmoid(rows[index], scores, matrix, dtype)

        width, n_read = matrix.shape[1], rows.shape[1] + len(matrix)
        kept = self._places.inputs(
            LazyRows(compute, range(len(rows)), width, dtype, n_read, self._device)
        )
        return from_levels(kept, 1 / TOP_LEVEL) if in_16_bits else kept


class _Concatenation(Stack):
    """x = [d, o_1, ..., o_l]"""

    def _next_inputs(self, matrix: Tensor) -> Rows:
        n_problems = self._history[-1].shape[1]  # the latest scores are not merged yet

        def inputs(rows: Tensor, *history: Tensor) -> Tensor:
            return _side_by_side(rows, _class_columns(_side_by_side(*history), n_problems))

        self._merge_history()
        n_scores = sum(part.shape[1] for part in self._history) * (2 if n_problems == 1 else 1)
        width = self._rows.shape[1] + n_scores
        return self._places.inputs(self._computed(inputs, self._rows, *self._history, width=width))


class _FreshShift(Stack):
    """x = sigmoid(d + [o_1, ..., o_l] W), with a whole new W for each layer."""

    def _next_inputs(self, matrix: Tensor) -> Rows:
        self._merge_history()
        return self._sigmoids(matrix)


class _RunningShift(Stack):
    """x = sigmoid(d + o_1 W_1 + ... + o_l W_l). The sum below o_l takes the place of the rows."""

    _matrix_below: Tensor

    def _next_inputs(self, matrix: Tensor) -> Rows:
        if len(self._history) > 1:
            below = self._matrix_below

            def total(rows: Tensor, scores: Tensor) -> Tensor:
                return shifted(rows, scores, below)

            sources = self._rows, self._history.pop(0)
            self._rows = self._places.sums(self._computed(total, *sources, width=below.shape[1]))
        self._matrix_below = matrix
        return self._sigmoids(matrix)


def _side_by_side(*parts: Tensor) -> Tensor:
    return device_of(parts[0]).xp.hstack(parts)


def _class_columns(scores: Tensor, n_problems: int) -> Tensor:
    """Give each class a column: the single score f of two classes stands for (-f, f)."""
    if n_problems > 1:
        return scores
    return device_of(scores).xp.stack([-scores, scores], -1).reshape(len(scores), -1)
