"""The base of the linear baselines: one-vs-all, with features ranked by their weights."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, Fraction, Positive
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats, Ints
from r2mkl.models.baselines.base import SelectingClassifier
from r2mkl.models.labels import n_binary_problems, one_vs_all
from r2mkl.solvers.baselines.hyperplane import Hyperplane


@dataclass(frozen=True)
class _Hyperplanes:
    coef: Floats
    intercept: Floats
    n_iter: int
    converged: bool

    @property
    def importances(self) -> Floats:
        return np.abs(self.coef).sum(axis=0)


@dataclass(frozen=True)
class _OneVsAll:
    X: Floats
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
        coef = np.zeros((len(planes), self.X.shape[1]))
        coef[:, kept] = [plane.coef for plane in planes]
        return _Hyperplanes(
            coef,
            intercept=np.array([plane.intercept for plane in planes]),
            n_iter=max(plane.n_iter for plane in planes),
            converged=all(plane.converged for plane in planes),
        )


@estimator_class(kw_only=True)
class SparseLinearClassifier(SelectingClassifier[_Hyperplanes]):
    """One hyperplane for two classes, else one per class; a budget counts the features of all.

    Parameters
    ----------
    C
        The weight of the loss; a smaller one keeps fewer features.
    max_features
        The most features to keep; None leaves that to the penalty.
    drop_fraction
        The share of features dropped between refits; None drops all at once.
    max_iter
        The most Newton steps in one training.

    Attributes
    ----------
    coef_
        Of shape (hyperplanes, features), and zero for the features left out.
    intercept_
        Of shape (hyperplanes,).
    n_iter_
        The most Newton steps that a hyperplane took in the last training.
    """

    C: Positive = 1.0
    max_features: Count | None = None
    drop_fraction: Fraction | None = None
    max_iter: Count = 200

    @abstractmethod
    def _solve_binary(self, X: Floats, signs: Floats) -> Hyperplane:
        """Train on `X` (samples, features) and labels (samples,) of -1 and +1."""

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        short, long = sorted(shape)
        n_steps = 15 * (n_binary_problems(n_classes))
        # A Newton step is a float64 Gram matrix, its Cholesky factor, and passes over X.
        step_flops = 3 * long * short**2 + short**3 + 300 * long * short + 1e7
        return Cost(n_steps * step_flops, 8 * (5 * long * short + 2 * short**2))

    def _problem(self, X: Floats, labels: Ints) -> _OneVsAll:
        return _OneVsAll(X, one_vs_all(labels, len(self.classes_)), self._solve_binary)

    def _adopt(self, solution: _Hyperplanes) -> None:
        self.coef_ = solution.coef
        self.intercept_ = solution.intercept
        self.n_iter_ = solution.n_iter

    def _score_rows(self, X: Floats) -> Floats:
        return X @ self.coef_.T + self.intercept_
