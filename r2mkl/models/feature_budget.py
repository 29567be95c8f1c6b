"""How every feature-selecting estimator meets a budget.

A method selects among candidates: columns, or kernels over groups of columns. It supplies a
`Problem`, which trains on all the candidates and retrains on some. The rest is shared.
"""

import time
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from r2mkl.core.capabilities import offers
from r2mkl.core.parameters import check_params, check_value
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.models.convergence import warn_unconverged
from r2mkl.models.path import Stage, stage_of


class Solution(Protocol):
    """One trained model."""

    @property
    def importances(self) -> Floats:
        """Shape (all candidates,): positive for those in use, and exactly zero for the rest."""

    @property
    def converged(self) -> bool: ...


S = TypeVar("S", bound=Solution)


class Problem(Protocol[S]):
    """A method together with its training rows. Equal calls must give equal solutions."""

    def solve(self) -> S:
        """Train on all the candidates."""

    def restrict(self, previous: S, kept: Ints) -> S:
        """Train on the candidates `kept` (ascending). `previous` is a warm start: read only."""


@dataclass(frozen=True)
class _Step(Generic[S]):
    """A solution, with the time and the convergence of all the trainings that led to it."""

    solution: S
    seconds: float
    converged: bool

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.solution.importances))


def _take_step(train: Callable[[], S], seconds: float = 0, converged: bool = True) -> _Step[S]:
    start = time.perf_counter()
    solution = train()
    return _Step(solution, seconds + time.perf_counter() - start, converged and solution.converged)


class _Elimination(Generic[S]):
    """A trunk of ever smaller models, from which each budget branches off.

    The trunk's sizes do not depend on any budget, so neither does one budget's model on another's.
    """

    def __init__(self, problem: Problem[S], drop_fraction: float | None) -> None:
        self._problem = problem
        self._drop_fraction = drop_fraction or 1.0
        self._trunk = [_take_step(problem.solve)]

    def at_most(self, budget: int | None) -> _Step[S]:
        """Return the model that uses at most `budget` candidates."""
        depth = 0
        while budget is not None and (step := self._trunk[depth]).size > budget:
            next_size = step.size - max(1, int(self._drop_fraction * step.size))
            if next_size < budget:
                return self._shrink(step, budget)
            depth += 1
            if depth == len(self._trunk):
                self._trunk.append(self._shrink(step, next_size))
        return self._trunk[depth]

    def _shrink(self, step: _Step[S], size: int) -> _Step[S]:
        kept = np.sort(np.argsort(-step.solution.importances, kind="stable")[:size])
        return _take_step(
            lambda: self._problem.restrict(step.solution, kept), step.seconds, step.converged
        )


@offers(cost=True, path="max_features", weights=True)
class BudgetedSelector(SelectorMixin, BaseEstimator, Generic[S]):
    """Base of the estimators that predict from at most `max_features` candidates.

    With `max_features=None`, or more than the method keeps by itself, the method chooses.
    Otherwise the least important candidates are dropped and the model is trained again: all at once
    (`drop_fraction=None`), or that fraction at a time.

    A subclass stores those parameters. It defines `_build_problem`, `_set_fitted`, `predict`, and
    a `fit` that calls `_fit`. It is also a scikit-learn selector: `transform` keeps the columns in
    use.

    Attributes
    ----------
    selected_ : ndarray of shape (n_selected,)
        The indices of the features or kernels in use, ascending.
    n_selected_ : int
        Their number.
    converged_ : bool
        Whether every training on the way to `max_features` reached its tolerance.
    """

    max_features: int | None
    drop_fraction: float | None = None

    @abstractmethod
    def _build_problem(self, X: Array, y: Array) -> Problem[S]:
        """Validate the data, and set the fitted attributes that no budget affects."""

    @abstractmethod
    def _set_fitted(self, solution: S) -> None:
        """Set the fitted attributes that `predict` needs. `selected_` is already set."""

    def _selected_columns(self) -> Ints:
        """The columns that the selected candidates read; override where candidates are groups."""
        return self.selected_

    def _fit(self, X: Any, y: Any, **fit_params: Any) -> None:
        check_params(self)
        problem = self._build_problem(X, y, **fit_params)
        self._set_step(_Elimination(problem, self.drop_fraction).at_most(self.max_features))
        if not self.converged_:
            warn_unconverged(self)

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[int | None],
        with_scores: bool = False,
        groups: Any = None,
    ) -> Iterator[Stage]:
        """Yield what a fit on `X` and `y` predicts for `X_new`, at each budget in `values`.

        The budgets share their trainings, and each `Stage` equals a plain fit's. No rows are
        held out, so `groups` has no effect.
        """
        for budget in values:
            check_value(type(self), "max_features", budget)
        model = clone(self).set_params(max_features=None)
        check_params(model)
        start = time.perf_counter()
        elimination = _Elimination(model._build_problem(X, y), self.drop_fraction)
        setup_seconds = time.perf_counter() - start - elimination.at_most(None).seconds
        for budget in values:
            step = elimination.at_most(budget)
            model._set_step(step)
            stage = stage_of(model, X_new, setup_seconds + step.seconds, with_scores)
            weights, names = model._weights(step.solution)
            yield replace(stage, n_selected=step.size, weights=weights, weighed=names)

    def _weights(self, solution: S) -> tuple[Floats, Sequence[str]]:
        """Return `Stage.weights` and `Stage.weighed`, once `_set_fitted` has had `solution`."""
        return solution.importances[None], ()

    def _set_step(self, step: _Step[S]) -> None:
        self.selected_ = np.flatnonzero(step.solution.importances)
        self.n_selected_ = step.size
        self.converged_ = step.converged
        self._set_fitted(step.solution)

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        mask = np.zeros(self.n_features_in_, dtype=bool)
        mask[self._selected_columns()] = True
        return mask

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
