"""The linear SVM."""

from dataclasses import KW_ONLY
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, Positive
from r2mkl.core.types import Floats
from r2mkl.models.convergence import warn_unconverged
from r2mkl.models.labels import ClassWeight
from r2mkl.models.linear_base import Examples, LinearSolverClassifier, shape_of, some_rows
from r2mkl.rows.blocks import LocalBlocks
from r2mkl.rows.devices import DeviceName, resolve_device, to_host
from r2mkl.rows.lazy import Rows, on_device, read_tiles
from r2mkl.solvers.linear_svm.conjugate_gradient import Loss, solve_linear_svm, solver_cost
from r2mkl.solvers.linear_svm.margins import LabelledRows


@estimator_class()
class LinearSVMClassifier(LinearSolverClassifier):
    """One-vs-all linear SVM, by default with the squared hinge loss.

    For each class it minimises 1/2 |w|^2 + C sum_i c_i max(0, 1 - y_i (w'x_i + b))^2, where c_i is
    the row's sample weight times its class weight. The intercept is not penalised. Training reads
    C-ordered float32 input in place, and converts any other. `X` may be memory-mapped, or a Dask
    array, whose rows stay on their workers.

    Parameters
    ----------
    C
        The weight of the loss, as in scikit-learn.
    tol
        Stop when every objective is judged to be within this share of its optimum.
    max_iter
        The most iterations.
    class_weight
        "balanced", or a weight for each label.
    loss
        "hinge" leaves out the square, and takes several times as many iterations.
    memory_gb
        The memory that `fit` may take beside `X`; by default half of what is free. It decides where
        intermediate arrays live, which affects only rounding. On a cluster it holds for each
        worker, and with a `device` for that device's memory.
    device
        "cuda", "cuda:1" or "cpu" to compute with torch. Results are NumPy arrays.

    Attributes
    ----------
    coef_
        Array of shape (n_problems, n_features); n_problems is 1 for two classes.
    intercept_, objective_
        Arrays of shape (n_problems,).
    n_iter_
        The iterations taken.
    converged_
        Whether every problem reached `tol`.
    """

    C: Positive = 1.0
    _: KW_ONLY
    tol: Positive = 1e-4
    max_iter: Count = 1000
    class_weight: ClassWeight = None
    loss: Loss = "squared_hinge"
    memory_gb: Positive | None = None
    device: DeviceName = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Train on `X` (samples, features) and `y` (samples,); `sample_weight` multiplies `C`."""
        X, labels, weights = self._training_data(X, y, sample_weight)
        offset = _large_offsets(X)
        start = partial(clone(self)._start, len(self.classes_), offset if offset.any() else None)
        blocks = self._blocks(X, labels, weights).map_locally(start)
        fit = solve_linear_svm(blocks, self.C, self.tol, self.max_iter, self.loss)
        self.coef_ = fit.coef
        self.intercept_ = fit.intercept - fit.coef @ offset
        self.objective_ = fit.objective
        self.n_iter_ = fit.n_iter
        self.converged_ = fit.converged
        if not self.converged_:
            warn_unconverged(self)
        self._calibrate(X, y, sample_weight, groups)
        return self

    def _start(
        self, n_classes: int, origin: Floats | None, blocks: LocalBlocks[Examples]
    ) -> LocalBlocks[LabelledRows]:
        taken = self.estimate_cost(shape_of(blocks), n_classes).memory
        room = self._room(taken, resolve_device(self.device))
        return self._label(blocks, n_classes, room, origin)

    def _scores(self, X: Any) -> Floats:
        X = self._rows_to_predict(X)
        products = partial(_products, self.coef_.T.astype(X.dtype), self.device)
        return self._blocks(X).gather(products) + self.intercept_

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        return solver_cost(shape[0], shape[1], n_classes, self.max_iter, self.loss)


def _products(coef: Floats, device_name: DeviceName, block: tuple[Rows]) -> Floats:
    device = resolve_device(device_name)
    rows, coef = on_device(block[0], device), device.put(coef)
    return to_host(device.xp.concatenate([tile @ coef for _, tile in read_tiles(rows)]))


def _large_offsets(X: Rows) -> Floats:
    """Return the mean of each column whose variation float32 products would lose, else 0."""
    some = some_rows(X)
    mean = some.mean(axis=0)
    return np.where(np.abs(mean) > 30 * (1 + np.abs(some - mean).mean(axis=0)), mean, 0)
