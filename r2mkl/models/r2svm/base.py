"""What the Random Recursive SVMs share: laying stacks over the rows, within a memory budget."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
from sklearn.base import clone

from r2mkl.core.cost import Cost
from r2mkl.core.types import Floats, Ints
from r2mkl.models.linear_base import Examples, LinearSolverClassifier, shape_of, some_rows
from r2mkl.rows.blocks import Blocks, LocalBlocks
from r2mkl.rows.dask_arrays import is_dask_array, take_rows
from r2mkl.rows.devices import HOST, Device, resolve_device
from r2mkl.rows.lazy import Rows, computed, on_device
from r2mkl.rows.placement import Room, on_demand
from r2mkl.solvers.linear_svm.conjugate_gradient import LinearFit, Loss, solver_cost
from r2mkl.solvers.linear_svm.margins import LabelledRows
from r2mkl.solvers.r2svm.footprint import Footprint
from r2mkl.solvers.r2svm.recursive import apply_layers
from r2mkl.solvers.r2svm.stacking import Projection, Stack, Wiring

_SATURATED = 6  # beyond this the sigmoid has under a hundredth of its slope


class RecursiveClassifier(LinearSolverClassifier):
    """Fitting sets `wiring_` before it trains or applies a layer."""

    n_layers: int
    beta: float
    min_width: int
    max_iter: int
    wiring_: Wiring
    # The paper's choices, which a subclass may turn into parameters.
    projection: Projection = "random"
    keep_projections: bool = False
    loss: Loss = "squared_hinge"

    def _wiring(self, width: int, seed: int) -> Wiring:
        copies = -(-self.min_width // width)
        return Wiring(self.projection, self.beta, self.keep_projections, width, copies, seed)

    def _stacks(self, X: Rows, labels: Ints, weights: Floats) -> Blocks[tuple[LabelledRows, Stack]]:
        """Return what `train_layers` starts from."""
        start = partial(clone(self)._start_training, self.wiring_, len(self.classes_))
        return self._blocks(X, labels, weights).map_locally(start)

    def _start_training(
        self, wiring: Wiring, n_classes: int, blocks: LocalBlocks[Examples]
    ) -> LocalBlocks[tuple[LabelledRows, Stack]]:
        device = resolve_device(self.device)
        footprint, _layer, room = self._budget(shape_of(blocks), n_classes, device)
        places = footprint.places(room)
        labelled = self._label(blocks, n_classes, room)
        return labelled.map(lambda rows: (rows, wiring.stack(rows.X, places)))

    def _apply(
        self, X: Rows, layers: Iterable[LinearFit], depth: int
    ) -> Iterator[Callable[[], Floats]]:
        start = partial(clone(self)._start_applying, self.wiring_, len(self.classes_), depth)
        return apply_layers(self._blocks(X).map_locally(start), self.wiring_, layers)

    def _start_applying(
        self, wiring: Wiring, n_classes: int, depth: int, blocks: LocalBlocks[tuple[Rows]]
    ) -> LocalBlocks[tuple[None, Stack]]:
        device, itemsize = resolve_device(self.device), blocks.blocks[0][0].dtype.itemsize
        n_rows, width = shape_of(blocks)
        footprint = Footprint(wiring, n_rows, n_classes, depth, itemsize)
        room = self._room(footprint.matrix_bytes, device)
        places = footprint.places(room, rereads=False)
        keep = (device != HOST and room.take_memory(itemsize * n_rows * width)) or on_demand
        rows = blocks.map(lambda block: keep(on_device(block[0], device)))
        return rows.map(lambda X: (None, wiring.stack(X, places)))

    def _budget(
        self, shape: tuple[int, ...], n_classes: int, device: Device = HOST
    ) -> tuple[Footprint, Cost, Room]:
        """Return what the stacks keep, the solver's cost for a layer, and the room that is left."""
        n_rows, width = shape
        footprint = Footprint(self._wiring(width, seed=0), n_rows, n_classes, self.n_layers)
        layer = solver_cost(n_rows, max(width, self.min_width), n_classes, self.max_iter, self.loss)
        return footprint, layer, self._room(layer.memory + footprint.matrix_bytes, device)

    def _warn_if_saturated(self, X: Rows) -> None:
        has_sigmoid = self.n_layers > 1 and self.projection != "concatenate"
        if has_sigmoid and np.mean(np.abs(some_rows(X)) > _SATURATED) > 0.1:
            warnings.warn(
                "the scale of the features saturates R2SVM's sigmoid; standardise them",
                stacklevel=3,
            )


def select_rows(X: Rows, index: Ints, *, copy: bool) -> tuple[Rows, Ints]:
    """Return the rows of `index`, and the order in which they come.

    Without a `copy` they are gathered on every pass. A Dask array's stay on their workers.
    """
    if is_dask_array(X):
        index = np.sort(index)
    elif not copy:
        X = computed(np.asarray, X, width=X.shape[1], dtype=X.dtype)
    return take_rows(X, index), index
