"""The kernel SVM, with kernel matrices from BLAS and our own SMO."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.cost import Cost
from r2mkl.core.params import Count, NonNegative, Positive, check_params
from r2mkl.core.threads import thread_budget, thread_team
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.kernels.precomputed import StoredMatrix
from r2mkl.kernels.recipe import Gamma, Kernel, MatrixSource, Recipe
from r2mkl.models.convergence import warn_unconverged
from r2mkl.models.labels import ClassWeight, ScoringClassifier, weigh_classes
from r2mkl.solvers.blocks import tiles
from r2mkl.solvers.smo import SVMProblem, SVMSolution, solve_svm

_BATCH_ROWS = 512


@dataclass(eq=False, repr=False, kw_only=True)
class KernelSVMClassifier(ScoringClassifier, BaseEstimator):
    """An exact kernel SVM; with more than two classes, one per pair of them, which vote.

    Each pair's kernel matrix is held in memory, in the precision of `X`.

    Args:
        C: the weight of the hinge loss, as in scikit-learn.
        kernel: "linear", "polynomial", "rbf", "chi2", "precomputed", "precomputed_distance", or a
            `BaseKernel`.
        gamma: a number, "auto" (1 / columns), "scale" (1 / (columns * variance)) or "mean"
            (1 / mean distance between training rows).
        degree, coef0: of the polynomial kernel.
        store: for the precomputed kernels, the matrix between all rows or its `.npy` file. `X` is
            then one column of row indices.
        class_weight: "balanced", or a factor on `C` for each class.
        tol: the violation of optimality that is accepted, as in LIBSVM.
        max_iter: the most SMO steps for one pair; by default a million and 100 per row.

    Attributes:
        support_: indices of the support vectors, of shape (S,).
        dual_coef_: their signed coefficients, of shape (pairs, S). Pairs are in the order (0, 1),
            (0, 2), ..., (1, 2), ..., and a positive score favours the second class.
        intercept_, n_iter_: of shape (pairs,).
    """

    C: Positive = 1.0
    kernel: Kernel = "rbf"
    gamma: Gamma = "scale"
    degree: Count = 3
    coef0: NonNegative = 1.0
    store: MatrixSource | None = None
    class_weight: ClassWeight = None
    tol: Positive = 1e-3
    max_iter: Count | None = None

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        """Train on `X` (samples, features) and `y` (samples,)."""
        check_params(self)
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        self.classes_, labels, weights = weigh_classes(y, self.class_weight, sample_weight)
        matrix = None if self.store is None else StoredMatrix("store", self.store)

        def solve(pair: tuple[int, int]) -> tuple[Ints, SVMSolution]:
            rows = np.flatnonzero((labels == pair[0]) | (labels == pair[1]))
            problem = SVMProblem.classification(labels[rows] == pair[1], self.C * weights[rows])
            members = X[rows]
            K = self.kernel_(members, members)
            return rows, solve_svm(K, problem, tol=self.tol, max_iter=self.max_iter)

        with thread_team() as team:
            self.kernel_ = Recipe(self.gamma, self.degree, self.coef0).build(self.kernel, X, matrix)
            self._adopt(X, team.map(solve, self._pairs()))
        if not self.converged_:
            warn_unconverged(self)
        return self

    def _scores(self, X: Array) -> Floats:
        """Beyond two classes, count votes. The pairs' scores add a fraction that breaks ties."""
        scores = self._pair_scores(X)
        if len(self.classes_) == 2:
            return scores
        first, second = np.eye(len(self.classes_))[np.transpose(self._pairs())]
        votes = (scores > 0) @ second + (scores <= 0) @ first
        margin = scores @ (second - first)
        return votes + margin / (3 * (np.abs(margin) + 1))

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        n_rows, n_features = shape
        pair_rows, n_pairs = 2 * n_rows / n_classes, n_classes * (n_classes - 1) / 2
        flops_per_entry = n_features + 1000  # the exponential and SMO, as matrix-product work
        kernels = 8 * pair_rows**2 * min(n_pairs, thread_budget())
        return Cost(n_pairs * pair_rows**2 * flops_per_entry, kernels + 8 * np.prod(shape))

    def _pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.classes_)), 2))

    def _adopt(self, X: Floats, solved: list[tuple[Ints, SVMSolution]]) -> None:
        coef = np.zeros((len(solved), len(X)))
        for pair_coef, (rows, solution) in zip(coef, solved, strict=True):
            pair_coef[rows] = solution.coef
        self.support_ = np.flatnonzero(coef.any(axis=0))
        self.support_vectors_ = X[self.support_]
        self.dual_coef_ = coef[:, self.support_]
        self.intercept_ = np.array([solution.intercept for _, solution in solved])
        self.n_iter_ = np.array([solution.n_iter for _, solution in solved])
        self.converged_ = all(solution.converged for _, solution in solved)

    def _pair_scores(self, X: Array) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=self.support_vectors_.dtype)

        def score(rows: slice) -> Floats:
            return self.kernel_(X[rows], self.support_vectors_) @ self.dual_coef_.T

        with thread_team() as team:
            batches = team.map(score, list(tiles(len(X), _BATCH_ROWS)))
        return np.concatenate(batches) + self.intercept_
