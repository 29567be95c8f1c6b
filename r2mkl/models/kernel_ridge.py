"""The least-squares classifier with an RBF kernel."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.limits import require_memory
from r2mkl.core.parameters import Count, Positive, check_params
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Array, Floats
from r2mkl.kernels.base import RBF
from r2mkl.kernels.tiled import Subset, TiledKernel, central_row
from r2mkl.models.convergence import warn_unconverged
from r2mkl.models.labels import ScoringClassifier, one_vs_all, weigh_classes
from r2mkl.rows.validation import FLOAT_TYPES
from r2mkl.solvers.kernel_ridge import solve_kernel_ridge

_TILE_SIDE = 1536
_SOLVER_FLOPS_PER_ENTRY = 3000  # as matrix-product work


@offers(cost=True)
@estimator_class(kw_only=True)
class KernelRidgeClassifier(ScoringClassifier, BaseEstimator):
    """Fits each class's -1 and +1, against all others, by ridge regression with an RBF kernel.

    Training holds the whole kernel matrix, in the precision of `X`, and the model holds every row.

    Parameters
    ----------
    ridge
        Added to the kernel matrix's diagonal.
    width
        Gamma is 1 / (width * columns), which suits standardised features.
    tol
        The residual of the linear system that is accepted, as a share of the targets.
    max_iter
        The most iterations of conjugate gradients.

    Attributes
    ----------
    rows_
        The training rows, of shape (samples, features).
    weights_, intercept_
        Of shapes (samples, problems) and (problems,).
    """

    ridge: Positive = 0.02
    width: Positive = 1.0
    tol: Positive = 3e-3
    max_iter: Count = 500

    def fit(self, X: Array, y: Array) -> Self:
        """Train on `X` (samples, features) and `y` (samples,)."""
        check_params(self)
        self.rows_, y = validate_data(self, X, y, dtype=FLOAT_TYPES, copy=True)
        self.classes_, labels, _ = weigh_classes(y, None, None)
        signs = one_vs_all(labels, len(self.classes_)).T
        self.intercept_ = signs.mean(axis=0)
        self.kernel_ = RBF(1 / (self.width * self.n_features_in_))
        matrix_bytes, contents = self.rows_.itemsize * len(y) ** 2, f"{len(y):,} rows' kernels"
        require_memory(matrix_bytes, contents, "use float32, fewer rows or KernelSVMClassifier")
        with thread_team() as team:
            K = np.empty((len(y), len(y)), self.rows_.dtype)
            self._tiled(team.size).fill_within(K, _all_of(self.rows_))
            self.weights_, self.n_iter_, self.converged_ = solve_kernel_ridge(
                K, signs - self.intercept_, self.ridge, self.tol, self.max_iter
            )
        if not self.converged_:
            warn_unconverged(self)
        return self

    def _scores(self, X: Array) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=self.rows_.dtype)
        scores = np.tile(self.intercept_, (len(X), 1))

        def add(rows: slice, columns: slice, tile: Floats) -> None:
            scores[rows] += tile @ self.weights_[columns]

        with thread_team() as team:
            self._tiled(team.size).sweep(_all_of(X), _all_of(self.rows_), add)
        return scores

    def _tiled(self, n_threads: int) -> TiledKernel:
        return TiledKernel(self.kernel_, central_row(self.rows_), _TILE_SIDE, n_threads)

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        n_rows, width = shape
        flops = float(n_rows**2 * (width + _SOLVER_FLOPS_PER_ENTRY))
        return Cost(flops, memory=4.0 * n_rows * (n_rows + width + 4000))


def _all_of(X: Floats) -> Subset:
    return Subset(X, np.arange(len(X)))
