"""The linear SVM."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np

from r2mkl.core.cost import Cost
from r2mkl.core.params import Count, Positive
from r2mkl.core.types import Floats
from r2mkl.models.convergence import warn_unconverged
from r2mkl.models.labels import ClassWeight
from r2mkl.models.linear_base import LinearSolverClassifier
from r2mkl.solvers.linear_svm import solve_linear_svm, solver_cost


@dataclass(eq=False, repr=False)
class LinearSVMClassifier(LinearSolverClassifier):
    """One-vs-all linear SVM with the squared hinge loss.

    For each class it minimises 1/2 |w|^2 + C sum_i c_i max(0, 1 - y_i (w'x_i + b))^2, where c_i is
    the row's sample weight times its class weight. The intercept is not penalised. Training reads
    C-ordered float32 input in place, and a float32 copy of any other.

    Args:
        C: the weight of the loss, as in scikit-learn.
        tol: stop when every objective is judged to be within this share of its optimum.
        max_iter: the most iterations.
        class_weight: "balanced", or a weight for each label.

    Attributes:
        coef_: array of shape (n_problems, n_features); n_problems is 1 for two classes.
        intercept_, objective_: arrays of shape (n_problems,)
        n_iter_: int
        converged_: bool
    """

    C: Positive = 1.0
    _: KW_ONLY
    tol: Positive = 1e-4
    max_iter: Count = 1000
    class_weight: ClassWeight = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, labels, weights = self._training_data(X, y, sample_weight)
        offset = _large_offsets(X)
        blocks = self._blocks(X - offset if offset.any() else X, labels, weights)
        fit = solve_linear_svm(blocks, self.C, self.tol, self.max_iter)
        self.coef_ = fit.coef
        self.intercept_ = fit.intercept - fit.coef @ offset
        self.objective_ = fit.objective
        self.n_iter_ = fit.n_iter
        self.converged_ = fit.converged
        if not self.converged_:
            warn_unconverged(self)
        return self

    def _scores(self, X: Any) -> Floats:
        X = self._rows_to_predict(X)
        return X @ self.coef_.T.astype(X.dtype) + self.intercept_

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        return solver_cost(shape[0], shape[1], n_classes)


def _large_offsets(X: Floats) -> Floats:
    """Return the mean of each column whose variation float32 products would lose, else 0."""
    some = X[:: max(1, len(X) // 100)]
    mean = some.mean(axis=0)
    return np.where(np.abs(mean) > 30 * (1 + np.abs(some - mean).mean(axis=0)), mean, 0)
