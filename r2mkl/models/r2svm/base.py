"""What the Random Recursive SVMs share: laying stacks over the rows, within a memory budget."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state

from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.types import Floats, Ints
from r2mkl.models.linear_base import (
    Examples,
    LinearSolverClassifier,
    checked_moments,
    map_leading_rows,
    place_for,
    shape_of,
)
from r2mkl.models.units import UnitScaling
from r2mkl.rows.blocks import Blocks, LocalBlocks
from r2mkl.rows.dask_arrays import is_dask_array, take_rows
from r2mkl.rows.devices import HOST, Device, resolve_device
from r2mkl.rows.lazy import Rows, array_rows, on_device
from r2mkl.rows.moments import Moments
from r2mkl.rows.placement import MemoryBudget
from r2mkl.rows.sparse import SparseRows
from r2mkl.solvers.linear_svm.conjugate_gradient import solver_cost
from r2mkl.solvers.linear_svm.problem import LabelledRows, LinearFit, Loss, Settings
from r2mkl.solvers.r2svm.footprint import Footprint
from r2mkl.solvers.r2svm.recursive import apply_layers, train_layers
from r2mkl.solvers.r2svm.stacking import Projection, Stack, Wiring

_BYTES_PER_ROW = 80  # of labels, weights and the indices of splits


class RecursiveClassifier(LinearSolverClassifier):
    """A stack of linear SVMs. Its layers see the rows as `scaling_` gives them.

    Parameters
    ----------
    beta : float
        How far the scores move the input.
    min_width : int
        A layer has one sigmoid for each column, and a few cannot bend a boundary. So above layer 1,
        narrower input is repeated r times to reach this width, and a random W is drawn from
        N(0, r). With 1 the formula is the paper's at any width.
    sparse_width : int
        Layer 1 reads sparse input as it is. Above it the input is dense, so sparse rows with more
        columns are hashed to this many, each with a random sign.
    max_iter : int
        The most iterations for each layer.
    class_weight : "balanced" or dict
        A factor on the loss of each class's rows.
    memory_gb : float
        The memory that it may take beside `X`; by default half of what is free. What does not fit
        goes to a scratch file or is computed again, to the same `tol`. A large layer's input is
        rounded to 16 bits while training, and its `objective` is that of the rounded input.
    device : str
        "cuda", "cuda:1" or "cpu" to compute on dense input with torch. Inputs and scores stay there
        between layers.

    Attributes
    ----------
    layers_ : list of LinearFit
        Each layer's `coef`, `intercept`, `objective`, `n_iter` and `converged`.
    n_layers_ : int
        The depth.
    C_ : float
        The C of layer 1, for the columns as they were given.
    upper_C_ : float
        The C of the layers above it.
    scaling_ : UnitScaling or None
        What is done to columns that are far from standardised, or constant, before layer 1.
    wiring_ : Wiring
        The seed and the sizes from which the projections are drawn.
    n_iter_ : ndarray of shape (n_layers_,)
        The iterations that each layer took.
    converged_ : bool
        Whether every layer reached `tol`.
    """

    beta: float
    min_width: int
    sparse_width: int
    n_iter_no_change: int
    tol: float
    max_iter: int
    random_state: Any
    layers_: list[LinearFit]
    n_layers_: int
    # The paper's choices, which a subclass may turn into parameters.
    projection: Projection = "random"
    keep_projections: bool = False
    loss: Loss = "squared_hinge"

    @property
    @abstractmethod
    def _max_depth(self) -> int:
        """The most layers that a fit can have."""

    @abstractmethod
    def _model_scores(self, by_layer: Iterator[Callable[[], Floats]]) -> Iterator[Floats]:
        """Yield the model's scores at depth 1, 2, ..., given what `_apply` yields."""

    def _prepare(self, examples: Examples) -> Moments:
        """Set `wiring_` and `scaling_`, which every layer needs, and describe the columns."""
        X = examples[0]
        seed = int(check_random_state(self.random_state).randint(2**31))
        self.wiring_ = self._wiring(X.shape[1], seed)
        if isinstance(X, SparseRows) and X.shape[1] > self.sparse_width:
            if self.projection == "deterministic":
                raise InputError(
                    'projection="deterministic" needs every column above layer 1; use "random", or '
                    f"raise sparse_width to {X.shape[1]}"
                )
            self.wiring_ = replace(self._wiring(self.sparse_width, seed), hashes_columns=True)
        moments = checked_moments(self._blocks(*examples))
        self.scaling_ = UnitScaling.of(moments)
        return moments

    def _wiring(self, width: int, seed: int) -> Wiring:
        return Wiring(
            projection=self.projection,
            beta=self.beta,
            keep_projections=self.keep_projections,
            n_features=width,
            copies=ceil(self.min_width / width),
            seed=seed,
        )

    @property
    def _unit(self) -> float:
        """What `scaling_` divides the columns by."""
        return 1.0 if self.scaling_ is None else self.scaling_.unit

    def _settings(self, first_C: float, upper_C: float) -> tuple[Settings, Settings]:
        """Return those of layer 1, whose C is for the columns as given, and of the layers above."""
        upper = Settings(
            C=upper_C,
            tol=self.tol,
            max_iter=self.max_iter,
            loss=self.loss,
            memory=self._solver_memory(),
        )
        return replace(upper, C=first_C * self._unit**2), upper

    def _layers(
        self, examples: Examples, first_C: float, upper_C: float, known: Sequence[LinearFit] = ()
    ) -> Iterator[LinearFit]:
        """Yield the `known` layers, and then without end those above them."""
        yield from known
        settings = self._settings(first_C, upper_C)
        yield from train_layers(self._stacks(examples), self.wiring_, *settings, known)

    def _stacks(self, examples: Examples) -> Blocks[tuple[LabelledRows, Stack]]:
        """Return what `train_layers` starts from."""
        blocks = self._blocks(*examples)
        if self.scaling_ is not None and not self.scaling_.keeps_training_rows:
            blocks = map_leading_rows(self.scaling_, blocks, self.n_features_in_, np.float32)
        start = partial(clone(self)._start_training, self.wiring_, len(self.classes_))
        return blocks.map_locally(start)

    def _start_training(
        self, wiring: Wiring, n_classes: int, blocks: LocalBlocks[Examples]
    ) -> LocalBlocks[tuple[LabelledRows, Stack]]:
        n_rows, device = shape_of(blocks)[0], resolve_device(self.device)
        footprint, _layer, budget = self._plan(wiring, n_rows, n_classes, device)
        places = footprint.places(budget)
        labelled = self._label(blocks, n_classes, budget)
        return labelled.map(lambda rows: (rows, wiring.stack(rows.X, places)))

    def _apply(
        self, X: Rows, layers: Iterable[LinearFit], depth: int
    ) -> Iterator[Callable[[], Floats]]:
        """Yield for each of at most `depth` layers a function that gives its scores."""
        blocks = self._blocks(X)
        if self.scaling_ is not None:
            blocks = map_leading_rows(self.scaling_, blocks, self.n_features_in_)
        start = partial(clone(self)._start_applying, self.wiring_, len(self.classes_), depth)
        return apply_layers(blocks.map_locally(start), self.wiring_, layers)

    def _start_applying(
        self, wiring: Wiring, n_classes: int, depth: int, blocks: LocalBlocks[tuple[Rows]]
    ) -> LocalBlocks[tuple[None, Stack]]:
        device, itemsize = resolve_device(self.device), blocks.blocks[0][0].dtype.itemsize
        footprint = Footprint(wiring, shape_of(blocks)[0], n_classes, depth, itemsize)
        budget = self._budget_left(footprint.matrix_bytes, device)
        places = footprint.places(budget, rereads=False)
        keep = place_for(blocks, budget)
        rows = blocks.map(lambda block: keep(on_device(block[0], device)))
        return rows.map(lambda X: (None, wiring.stack(X, places)))

    def _plan(
        self, wiring: Wiring, n_rows: int, n_classes: int, device: Device = HOST
    ) -> tuple[Footprint, Cost, MemoryBudget]:
        """Return what the stacks keep, the solver's cost for a layer, and the budget left."""
        footprint = Footprint(wiring, n_rows, n_classes, self._max_depth)
        width = max(wiring.n_features, self.min_width)
        layer = solver_cost(n_rows, width, n_classes, self.max_iter, self.loss, device)
        taken = layer.memory + footprint.matrix_bytes + _BYTES_PER_ROW * n_rows
        return footprint, layer, self._budget_left(taken, device)

    def _stack_cost(self, shape: tuple[int, ...], n_classes: int) -> tuple[Cost, Cost]:
        """Return the cost of training the deepest stack, and that of solving one layer."""
        footprint, layer, budget = self._plan(self._wiring(shape[1], seed=0), shape[0], n_classes)
        return footprint.cost(layer, budget), layer

    def _describe_layers(self) -> None:
        self.n_layers_ = len(self.layers_)
        self.n_iter_ = np.array([layer.n_iter for layer in self.layers_])
        self.converged_ = all(layer.converged for layer in self.layers_)


def select_rows(X: Rows, index: Ints, *, copy: bool) -> tuple[Rows, Ints]:
    """Return the rows of `index`, and the order in which they come.

    Without a `copy`, dense rows are read where they are. A Dask array's stay on their workers.
    """
    if is_dask_array(X):
        index = np.sort(index)
    elif not copy and isinstance(X, np.ndarray):
        X = array_rows(X)
    return take_rows(X, index), index
