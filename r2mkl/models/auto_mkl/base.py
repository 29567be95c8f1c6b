"""What the classifier and the regressor share: the table, the fit, and the explanations."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Seed, check_params
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.kernels.bank import Column, Groups, resolve_groups
from r2mkl.models.auto_mkl.cells import Categories, as_table
from r2mkl.models.auto_mkl.coded_rows import CodedRows, distinct_rows
from r2mkl.models.auto_mkl.column_coder import ColumnCoder
from r2mkl.models.auto_mkl.cost import auto_mkl_cost
from r2mkl.models.auto_mkl.ensemble import HeldOut, fit_ensemble
from r2mkl.models.auto_mkl.importance import Findings, Importances, measure_importances
from r2mkl.models.auto_mkl.occlusion import contributions
from r2mkl.rows.lazy import tiles
from r2mkl.rows.validation import refuse_list_of_matrices

_BATCH_CELLS = 2**24
_FEWEST_EFFECT_ROWS, _MOST_EFFECT_ROWS, _EFFECT_CELLS = 12, 200, 200_000
_MAX_EFFECT_LEVELS = 20


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """The columns behind some predictions.

    `baseline + contributions.sum(axis=1)` is the regressor's prediction. For the classifier it is
    the predicted class's score: an estimate of its probability, before calibration.

    Attributes
    ----------
    baseline : ndarray of shape (n_samples,)
        The training targets' mean, or the class's share.
    contributions : ndarray of shape (n_samples, n_features)
        What each column's value adds to that. Of more than 200 columns, only the 200 that correlate
        most with the target have any.
    """

    baseline: Floats
    contributions: Floats


@dataclass(frozen=True, kw_only=True)
class Effect:
    """The shape of one column's effect: its partial dependence.

    Attributes
    ----------
    values : ndarray of shape (n_values,)
        Rising numbers that span the column, or a category's commonest levels as text.
    predictions : ndarray of shape (n_values,) or (n_values, n_classes)
        The mean prediction of training rows that are given each value, or the probabilities that
        their mean scores stand for.
    """

    values: Array
    predictions: Floats


@offers(
    cost=True, groups=True, column_groups=True, fixed_seed=True, raw_tables=True, importances=True
)
@estimator_class(kw_only=True)
class AutoMKL(BaseEstimator):
    """Kernel ridge regressions whose kernels are learnt from leave-out error.

    Parameters
    ----------
    column_groups : dict or None
        The views: each one's name, and its columns by index or name. A view's columns share a
        weight that is learnt from the evidence, and a column that is in no view is not used.
    categorical : list of int or str, or None
        Columns, by index or name, whose numbers stand for categories. Columns of text and of
        pandas' categorical type need no mention.
    random_state : int, RandomState or None
        Deals the rows into blocks and folds.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of what the model gains on held-out rows; the shares sum to 1. They are
        measured when first read, by four more fits on at most 5,000 rows, and then kept.
    view_importances_ : ndarray of shape (n_views,)
        The same for each of `column_groups`, in its order. Without those, each column is a view.
    feature_evidence_, view_evidence_ : Importances
        The gains behind those shares, what noise could gain, and which are `useful` at all.
    feature_directions_ : ndarray of shape (n_features,) or (n_features, n_classes)
        The correlation between a change in a column and the change in the prediction, or in each
        class's score. Near 1 it rises with the column, and near -1 it falls. A category has 0.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` was a data frame with names that are all text.
    """

    column_groups: Groups | None = None
    categorical: Sequence[Column] | None = None
    random_state: Seed = 0

    @abstractmethod
    def _outputs(self, predictions: Floats) -> Floats:
        """Turn the ensemble's predictions (n, c) into probabilities, or into the target's units."""

    def _read_training(self, X: Any, y: Any) -> tuple[Floats, Array]:
        """Check the input, and learn its categories. Return its cells and `y`."""
        check_params(self)
        self.__dict__.pop("_findings", None)
        refuse_list_of_matrices(X)
        table = as_table(X)
        y = column_or_1d(validate_data(self, y=y))
        validate_data(self, table, skip_check_array=True)
        check_consistent_length(table, y)
        named = [] if self.categorical is None else self.categorical
        indices = self._resolve({"categorical": named})[0] if len(named) else ()
        self._categories = Categories.of(table, indices)
        return self._categories.cells(table), y

    def _fit_ensemble(
        self, cells: Floats, targets: Floats, weights: Floats, groups: Any
    ) -> HeldOut:
        views = self.column_groups
        self._views = [] if views is None else self._resolve(views)
        view_of = np.full(cells.shape[1], -1 if self._views else 0)
        for number, columns in reversed(list(enumerate(self._views))):  # a column's first view wins
            view_of[columns] = number
        used = np.flatnonzero(view_of >= 0)
        rows, weights, groups = distinct_rows(cells.take(used, axis=1), targets, weights, groups)
        cells = cells[rows]
        self._coder = ColumnCoder.of(cells, used, self._categories.levels)
        self._training = CodedRows(
            positions=self._coder.positions(cells),
            targets=targets[rows],
            sample_weight=weights,
            groups=groups,
            sources=self._coder.sources,
            views=view_of[self._coder.sources],
            rank_steps=self._coder.rank_steps(),
            value_steps=self._coder.value_steps(),
            seed=int(check_random_state(self.random_state).randint(2**31)),
        )
        self._ensemble, held_out = fit_ensemble(self._training)
        return held_out

    def _resolve(self, lists: Groups) -> list[Ints]:
        """Turn named lists of columns into indices."""
        names = getattr(self, "feature_names_in_", None)
        return list(resolve_groups(lists, self.n_features_in_, names, {}).values())

    def _positions(self, X: Any) -> Floats:
        check_is_fitted(self)
        refuse_list_of_matrices(X)
        table = as_table(X)
        validate_data(self, table, reset=False, skip_check_array=True)
        return self._coder.positions(self._categories.cells(table))

    def _predictions(self, positions: Floats) -> Floats:
        batches = tiles(len(positions), _BATCH_CELLS // (positions.shape[1] + 1) + 1)
        return np.concatenate([self._ensemble.predict(positions[rows]) for rows in batches])

    def _explanation(self, positions: Floats, predictions: Floats, outputs: Ints) -> Explanation:
        """Explain one of each row's `predictions` (n, c), that of its target in `outputs`."""
        parts = contributions(
            self._ensemble, self._training, positions, outputs, self.n_features_in_
        )
        explained = predictions[np.arange(len(outputs)), outputs]
        return Explanation(baseline=explained - parts.sum(axis=1), contributions=parts)

    def effect(self, column: Column) -> Effect:
        """Return how predictions change with one column, given by index or name.

        The result has no values for a column that the model does not use.
        """
        check_is_fitted(self)
        index = self._resolve({"effect": [column]})[0].item()
        codes, is_own = self._coder.values_of(index), self._coder.sources == index
        levels = self._categories.levels.get(index)
        codes = codes if levels is None else codes[:_MAX_EFFECT_LEVELS]
        cells = np.full((len(codes), self.n_features_in_), codes[:, None])
        n_rows = np.clip(_EFFECT_CELLS // (len(is_own) + 1), _FEWEST_EFFECT_ROWS, _MOST_EFFECT_ROWS)
        sample = self._training.positions[self._training.shuffled_rows()[:n_rows]]
        grid = np.where(is_own, self._coder.positions(cells)[:, None], sample)
        predictions = self._ensemble.predict(np.concatenate([sample[:0], *grid]))
        # Calibrating before averaging would hide the effect, as training rows are so surely right.
        means = predictions.reshape(len(codes), len(sample), predictions.shape[1]).mean(axis=1)
        values = codes if levels is None else levels[codes.astype(np.intp)]
        return Effect(values=values, predictions=self._outputs(means))

    @cached_property
    def _findings(self) -> Findings:
        check_is_fitted(self)
        return measure_importances(self._training, self.n_features_in_, self._views)

    @property
    def feature_evidence_(self) -> Importances:
        return self._findings.columns

    @property
    def view_evidence_(self) -> Importances:
        return self._findings.views

    @property
    def feature_importances_(self) -> Floats:
        return self._findings.columns.shares

    @property
    def view_importances_(self) -> Floats:
        return self._findings.views.shares

    @property
    def feature_directions_(self) -> Floats:
        directions = self._findings.directions.copy()
        directions[np.setdiff1d(np.arange(len(directions)), self._coder.numeric)] = 0
        return directions[:, 0] if self._training.is_regression else directions

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        """Estimate the work and the memory of a fit to `X` of this shape."""
        return auto_mkl_cost(n_rows=shape[0], n_columns=shape[1])

    def __sklearn_is_fitted__(self) -> bool:
        return "_ensemble" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
