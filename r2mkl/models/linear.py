"""The linear SVM."""

from dataclasses import KW_ONLY, replace
from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field
from sklearn.base import clone

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, Positive, Seed
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats, Ints
from r2mkl.models.convergence import warn_unconverged
from r2mkl.models.labels import ClassWeight
from r2mkl.models.linear_base import (
    Examples,
    LinearSolverClassifier,
    checked_moments,
    map_leading_rows,
    shape_of,
    some_rows,
)
from r2mkl.models.units import column_unit, default_C
from r2mkl.rows.blocks import Blocks, LocalBlocks
from r2mkl.rows.devices import DeviceName, resolve_device, to_host
from r2mkl.rows.lazy import Rows, on_device, read_tiles
from r2mkl.rows.moments import Moments
from r2mkl.rows.placement import MemoryBudget
from r2mkl.rows.sparse import SparseRows, with_columns
from r2mkl.solvers.linear_svm.conditioning import find_conditioning
from r2mkl.solvers.linear_svm.conjugate_gradient import solver_cost
from r2mkl.solvers.linear_svm.problem import LabelledRows, LinearFit, Loss, Settings
from r2mkl.solvers.linear_svm.solve import solve_linear_svm

_FEW_VALUES = 10  # stored in a column, on average; with fewer, many columns may be empty


@offers(fixed_seed=True, trial_tol=1e-2)
@estimator_class()
class LinearSVMClassifier(LinearSolverClassifier):
    """One-vs-all linear SVM for dense or sparse input, by default with the squared hinge loss.

    For each class against the rest it minimises ::

        1/2 |w|^2 + C sum_i c_i max(0, 1 - y_i (w'x_i + b))^2

    where c_i is the row's sample weight times its class weight. It takes the parameters of
    scikit-learn's `LinearSVC`. `X` may also be memory-mapped, or a Dask array whose rows stay on
    their workers. Sparse input is never made dense.

    Parameters
    ----------
    C : float
        The weight of the loss, as in scikit-learn. The default is 1 / u^2, which frees the model
        of the columns' unit. Here u is the median spread of the columns, or the length of the rows
        if that is the same for all. A u from 1/4 to 4 counts as 1, so C is 1 for standardised
        columns, indicators, small counts and rows of unit length. It is 1 too for rows of mostly
        zeros whose length is in that range, such as tf-idf.
    tol : float
        Stop when every objective is judged to be within this share of its optimum.
    max_iter : int
        The most iterations, each of which reads the rows once or twice.
    class_weight : "balanced" or dict
        A factor on the loss of each class's rows. Unlike in `LinearSVC` it applies in every binary
        problem, and not only in the class's own; for two classes that is the same.
    loss : {"squared_hinge", "hinge"}
        "hinge" leaves out the square, and takes several times as many iterations.
    fit_intercept : bool
        Whether to fit b. Otherwise it is 0.
    intercept_scaling : float
        With a value s, the objective gains (b / s)^2 / 2, as it does in `LinearSVC` with s = 1. By
        default the intercept is not penalised.
    memory_gb : float
        The memory that `fit` may take beside `X`; by default half of what is free. It decides where
        intermediate arrays live, and changes the result only within `tol`. On a cluster it holds
        for each worker, and with a `device` for that device's memory.
    device : str
        "cuda", "cuda:1" or "cpu" to compute on dense input with torch. Results are NumPy arrays.
    random_state : int or RandomState
        Seeds the order in which wide sparse rows are visited. Without it the order is a fixed one.
    penalty : {"l2", "l1"}
        Only "l2" is accepted. `SparseSVMClassifier` and `LPSVMClassifier` select features.
    multi_class : {"ovr", "crammer_singer"}
        Only "ovr", one-vs-all, is accepted.
    dual : "auto" or bool
        It has no effect: the solver is chosen by the shape of `X`, and finds the same optimum.
    verbose : int
        If it is not 0, print the iterations and the objectives after fitting.

    Attributes
    ----------
    coef_ : ndarray of shape (n_problems, n_features)
        The weights; n_problems is 1 for two classes, and otherwise n_classes. With an intercept, a
        column that is constant in training has the weight 0.
    intercept_ : ndarray of shape (n_problems,)
        The intercepts.
    objective_ : ndarray of shape (n_problems,)
        The values reached.
    C_ : float
        The C that was used.
    n_iter_ : int
        The iterations taken.
    converged_ : bool
        Whether every problem reached `tol`.

    Notes
    -----
    Dense rows, and sparse rows of few columns, are solved by non-linear conjugate gradient, for all
    classes at once, with an exact line search. The preconditioner is the covariance of a sample of
    rows. Where that makes slow progress the solver measures the Hessians, and so becomes Newton's
    method. It stops when two estimates of the remaining fall, each with a margin of safety, put
    every objective within `tol`. The plain hinge is reached by the method of multipliers.

    Many dense rows of thousands of columns under a small C take fewer passes by dual coordinate
    ascent, which stops on the duality gap.

    Wide sparse rows are solved by dual coordinate descent, until the duality gap is within `tol`.
    Where that stalls, conjugate gradient takes over.

    Training computes in float32, and reads C-ordered float32 input in place. Large offsets, huge
    columns and close columns, such as Unix times, are first removed by an exact change of variables
    in float64. Separable data with thousands of both rows and columns can exceed `max_iter` under a
    very large C.

    References
    ----------
    Hsieh, Chang, Lin, Keerthi and Sundararajan, "A Dual Coordinate Descent Method for Large-scale
    Linear SVM", ICML 2008.

    Examples
    --------
    >>> from r2mkl import LinearSVMClassifier
    >>> model = LinearSVMClassifier().fit([[0, 1], [1, 0], [4, 1], [5, 0]], ["a", "a", "b", "b"])
    >>> model.predict([[0.5, 0.5], [6, 1]]).tolist()
    ['a', 'b']
    """

    C: Positive | None = None
    _: KW_ONLY
    tol: Positive = 1e-4
    max_iter: Count = 1000
    class_weight: ClassWeight = None
    loss: Loss = "squared_hinge"
    fit_intercept: bool = True
    intercept_scaling: Positive | None = None
    memory_gb: Positive | None = None
    device: DeviceName = None
    random_state: Seed = None
    penalty: Literal["l2", "l1"] = "l2"
    multi_class: Literal["ovr", "crammer_singer"] = "ovr"
    dual: Literal["auto"] | bool = "auto"
    verbose: Annotated[int, Field(ge=0)] | bool = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Train on `X` of shape (n_samples, n_features) and `y` of shape (n_samples,).

        `sample_weight` multiplies each row's C. With `probability`, rows of equal `groups` are
        held out together. Both have shape (n_samples,).
        """
        self._refuse_other_models()
        rows, labels, weights = self._training_data(X, y, sample_weight)
        with thread_team():
            fit = self._fit_used_columns(rows, labels, weights)
        self.coef_, self.intercept_, self.objective_ = fit.coef, fit.intercept, fit.objective
        self.n_iter_, self.converged_ = fit.n_iter, fit.converged
        if self.verbose:
            print(f"[LinearSVMClassifier] {fit.n_iter} iterations; objectives {fit.objective}")
        if not self.converged_:
            warn_unconverged(self)
        self._calibrate(rows, y, sample_weight, groups)
        return self

    def _refuse_other_models(self) -> None:
        if self.penalty == "l1":
            raise InputError(
                'penalty="l1" is not supported; for sparse weights use SparseSVMClassifier, '
                "LPSVMClassifier or L1LogisticClassifier"
            )
        if self.multi_class == "crammer_singer":
            raise InputError('multi_class="crammer_singer" is not supported; use "ovr"')

    def _fit_used_columns(self, X: Rows, labels: Ints, weights: Floats) -> LinearFit:
        """Hashed features leave most columns empty, which then take neither time nor memory."""
        if not isinstance(X, SparseRows) or X.matrix.nnz > _FEW_VALUES * X.shape[1]:
            return self._fit_rows(X, labels, weights)
        narrow, used = X.without_empty_columns()
        fit = self._fit_rows(narrow, labels, weights)
        coef = np.zeros((len(fit.coef), X.shape[1]))
        coef[:, used] = fit.coef
        return replace(fit, coef=coef)

    def _fit_rows(self, X: Rows, labels: Ints, weights: Floats) -> LinearFit:
        """Set `C_`, and solve with the kind of intercept that is asked for."""
        blocks = self._blocks(X, labels, weights)
        moments = checked_moments(blocks)
        self.C_ = default_C(moments, some_rows(X)) if self.C is None else self.C
        if not self.fit_intercept:
            return self._solve_conditioned(blocks, moments, free_intercept=False)
        if self.intercept_scaling is None:
            fit = self._solve_conditioned(blocks, moments, free_intercept=True)
        else:
            fit = self._solve_with_penalised_intercept(blocks, X.shape[1], self.intercept_scaling)
        # What weight a constant column has is part of the intercept.
        is_constant = moments.variance == 0
        intercept = fit.intercept + fit.coef[:, is_constant] @ moments.mean[is_constant]
        fit.coef[:, is_constant] = 0
        return replace(fit, intercept=intercept)

    def _solve_with_penalised_intercept(
        self, blocks: Blocks[Examples], width: int, scaling: float
    ) -> LinearFit:
        """The intercept is then the weight of one more column, which holds `scaling`."""
        blocks = map_leading_rows(partial(_with_constant, scaling), blocks, width + 1)
        fit = self._solve_conditioned(blocks, checked_moments(blocks), free_intercept=False)
        return replace(fit, coef=fit.coef[:, :-1].copy(), intercept=scaling * fit.coef[:, -1])

    def _solve_conditioned(
        self, blocks: Blocks[Examples], moments: Moments, free_intercept: bool
    ) -> LinearFit:
        settings = Settings(
            C=self.C_,
            tol=self.tol,
            max_iter=self.max_iter,
            loss=self.loss,
            fit_intercept=free_intercept,
            memory=self._solver_memory(),
            seed=self._seed(),
        )
        unit = column_unit(moments)
        conditioning = find_conditioning(blocks, moments, unit, settings)
        self._scores_in_float64 = not conditioning.is_identity
        if not conditioning.is_identity:
            blocks = map_leading_rows(conditioning, blocks, conditioning.width, np.float64)
        labelled = blocks.map_locally(partial(clone(self)._labelled_blocks, len(self.classes_)))
        return conditioning.restored(solve_linear_svm(labelled, conditioning.adapted(settings)))

    def _seed(self) -> int:
        if isinstance(self.random_state, np.random.RandomState):
            return int(self.random_state.randint(2**31))
        return int(self.random_state or 0)

    def _labelled_blocks(
        self, n_classes: int, blocks: LocalBlocks[Examples]
    ) -> LocalBlocks[LabelledRows]:
        if isinstance(blocks.blocks[0][0], SparseRows):  # they have nothing to place
            return self._label(blocks, n_classes, MemoryBudget(0))
        device = resolve_device(self.device)
        taken = solver_cost(*shape_of(blocks), n_classes, self.max_iter, self.loss, device).memory
        return self._label(blocks, n_classes, self._budget_left(taken, device))

    def _scores(self, X: Any) -> Floats:
        X = self._rows_to_predict(X)
        coef = self.coef_.T.astype(np.float64 if self._scores_in_float64 else X.dtype, copy=False)
        return self._blocks(X).gather(partial(_products, coef, self.device)) + self.intercept_

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        """Return what `fit` takes on a dense `X` of this shape."""
        return solver_cost(shape[0], shape[1], n_classes, self.max_iter, self.loss)


def _with_constant(value: float, rows: Any) -> Any:
    return with_columns(rows, np.full((rows.shape[0], 1), value, rows.dtype))


def _products(coef: Floats, device_name: DeviceName, block: tuple[Rows]) -> Floats:
    """Return the block's rows times `coef`, in the precision of `coef`."""
    if isinstance(block[0], SparseRows):
        return block[0].matrix @ coef
    device = resolve_device(device_name)
    rows, weights = on_device(block[0], device), device.put(coef)
    parts = [device.put(tile, coef.dtype) @ weights for _, tile in read_tiles(rows)]
    return to_host(device.xp.concatenate(parts))
