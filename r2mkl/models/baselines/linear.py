"""The base of the linear baselines: one-vs-all, with features ranked by their weights."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, Fraction, Positive
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats, Ints
from r2mkl.models.baselines.base import SelectingClassifier
from r2mkl.models.labels import n_binary_problems, one_vs_all
from r2mkl.rows.rescaling import ColumnRescaling
from r2mkl.solvers.baselines.hyperplane import Hyperplane


@dataclass(frozen=True)
class _Hyperplanes:
    """`coef` and `intercept` are for the columns as given, and `importances` as rescaled."""

    coef: Floats
    intercept: Floats
    importances: Floats
    n_iter: int
    converged: bool


@dataclass(frozen=True)
class _OneVsAll:
    """`X` holds the rows after `rescaling`."""

    X: Floats
    rescaling: ColumnRescaling
    signs: Floats
    solve_binary: Callable[[Floats, Floats], Hyperplane]

    def solve(self) -> _Hyperplanes:
        return self._train(np.arange(self.X.shape[1]))

    def restrict(self, previous: _Hyperplanes, kept: Ints) -> _Hyperplanes:
        return self._train(kept)

    def _train(self, kept: Ints) -> _Hyperplanes:
        columns = self.X[:, kept]
        with thread_team() as team:
            planes = team.map(lambda signs: self.solve_binary(columns, signs), list(self.signs))
        weights = np.zeros((len(planes), self.X.shape[1]))
        weights[:, kept] = [plane.coef for plane in planes]
        coef = weights * self.rescaling.scales
        return _Hyperplanes(
            coef=coef,
            intercept=[plane.intercept for plane in planes] - coef @ self.rescaling.shifts,
            importances=np.abs(weights).sum(axis=0),
            n_iter=max(plane.n_iter for plane in planes),
            converged=all(plane.converged for plane in planes),
        )


@estimator_class(kw_only=True)
class SparseLinearClassifier(SelectingClassifier[_Hyperplanes]):
    """One hyperplane for two classes, and otherwise one for each class against the rest.

    Parameters
    ----------
    C : float or "scale"
        The weight of the loss. A smaller one keeps fewer features. "scale" is 1 on columns that
        are standardised first, so that each weight is penalised in its column's own unit. A number
        applies to the columns as they are.
    max_features : int or None
        The most features to keep, over all classes. Those with the smallest absolute weights are
        dropped, and the rest are trained again. None leaves it to the penalty.
    drop_fraction : float or None
        The share of features that is dropped between refits. None drops all at once.
    max_iter : int
        The most Newton steps in one training.

    Attributes
    ----------
    coef_ : ndarray of shape (n_problems, n_features)
        The weights of the columns as they were given, exactly zero for those left out. There is
        one problem for two classes, and otherwise one for each class against the rest.
    intercept_ : ndarray of shape (n_problems,)
        The constant b of each hyperplane.
    n_iter_ : int
        The most Newton steps that a hyperplane took in the last training.
    """

    C: Positive | Literal["scale"] = "scale"
    max_features: Count | None = None
    drop_fraction: Fraction | None = None
    max_iter: Count = 200

    @abstractmethod
    def _solve_binary(self, X: Floats, signs: Floats, C: float) -> Hyperplane:
        """Train on `X` (n_samples, n_features) and `signs` (n_samples,) of -1 and +1."""

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        short, long = sorted(shape)
        n_steps = 15 * n_binary_problems(n_classes)
        # A Newton step is a float64 Gram matrix, its Cholesky factor, and passes over X.
        step_flops = 3 * long * short**2 + short**3 + 300 * long * short + 1e7
        return Cost(n_steps * step_flops, 8 * (6 * long * short + 2 * short**2))

    def _problem(self, X: Floats, labels: Ints) -> _OneVsAll:
        if self.C == "scale":
            rescaling, C = ColumnRescaling.standardizing(X), 1.0
        else:
            rescaling, C = ColumnRescaling.keeping_units(X), self.C
        return _OneVsAll(
            X=X if rescaling.is_identity else rescaling(X),
            rescaling=rescaling,
            signs=one_vs_all(labels, len(self.classes_)),
            solve_binary=partial(self._solve_binary, C=C),
        )

    def _set_fitted(self, solution: _Hyperplanes) -> None:
        self.coef_ = solution.coef
        self.intercept_ = solution.intercept
        self.n_iter_ = solution.n_iter

    def _score_rows(self, X: Floats) -> Floats:
        return X @ self.coef_.T + self.intercept_
