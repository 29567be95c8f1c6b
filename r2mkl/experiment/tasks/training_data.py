"""The rows that a classifier trains on. Every fit, scored or saved, goes through here."""

import time
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold
from sklearn.utils.validation import has_fit_parameter

from r2mkl.core.capabilities import capabilities_of
from r2mkl.core.errors import InputError
from r2mkl.core.layout import Layout
from r2mkl.core.types import Array, Ints
from r2mkl.experiment.cache.store import Entry
from r2mkl.experiment.config.column_selection import ColumnSelection
from r2mkl.experiment.tasks.class_weights import as_sample_weights
from r2mkl.experiment.tasks.encode import encoded, encoded_layout
from r2mkl.models.path import Stage, stage_of
from r2mkl.models.scores import decision_scores, predicts_numbers
from r2mkl.rows.dask_arrays import take_rows
from r2mkl.rows.lazy import LazyRows, array_rows
from r2mkl.rows.validation import is_ready

_DEFAULT_CV = 5  # scikit-learn's
_LARGE_BYTES = 2**28


@dataclass(frozen=True)
class TrainingData:
    """An unfitted `model`, and the training rows `X` (n, D) and `y` (n,) as it is to get them.

    Attributes
    ----------
    features
        The entry of the `Encode` task that made the rows.
    columns
        Those of the pipeline's columns that the model gets, unless it gets all.
    layout
        That of those columns.
    groups
        Of shape (n,), if there are any and the model holds out rows by itself.
    """

    model: Any
    X: Any
    y: Array
    features: Entry
    columns: Ints | None
    layout: Layout
    groups: Array | None

    @classmethod
    def of(
        cls, estimator: Any, selection: ColumnSelection, features: Entry, groups: Array | None
    ) -> Self:
        X = encoded(features, "X_train")
        model, columns, layout = selection.applied(estimator, encoded_layout(features), X.shape[1])
        return cls(
            model=model,
            X=_as_input(model, X, columns),
            y=features["y_train"],
            features=features,
            columns=columns,
            layout=layout,
            groups=groups,
        )

    def test_rows(self) -> Any:
        return _as_input(self.model, encoded(self.features, "X_test"), self.columns)

    def rows(self, chosen: Ints) -> Any:
        """Return some of `X`, by indices that ascend."""
        if len(chosen) == len(self.y):
            return self.X
        is_in_place = is_ready(self.X) and reads_in_place(self.model, self.X.nbytes)
        return take_rows(array_rows(self.X) if is_in_place else self.X, chosen)

    def fitted(self, chosen: Ints) -> Any:
        """Return a copy of the model, fitted on some rows."""
        model, y = clone(self.model), self.y[chosen]
        if self.groups is not None and not _takes_groups(model):
            model.set_params(**_grouped_settings(model, y, self.groups[chosen]))
        fit_params = self._fit_params(chosen) | as_sample_weights(model, y)
        model.fit(self.rows(chosen), y, **fit_params)
        return model

    def stages(
        self, chosen: Ints, X_new: Any, path: Sequence[Any], scored: bool
    ) -> Iterable[Stage]:
        """Train on some rows, and predict `X_new` at each value of the path parameter.

        The work may be done only as the stages are asked for.
        """
        y = self.y[chosen]
        if capabilities_of(self.model).path:
            X, fit_params = self.rows(chosen), self._fit_params(chosen)
            return self.model.predict_path(X, y, X_new, path, scored, **fit_params)
        start = time.perf_counter()
        model, has_stalled = self._fitted_noting_stalls(chosen)
        is_own = capabilities_of(model).cost  # and so scores and predicts in one pass
        stage = stage_of(model, X_new, time.perf_counter() - start, scored and is_own)
        if scored and stage.scores is None:
            scores = decision_scores(model, X_new, np.unique(y))
            stage = replace(stage, scores=scores.reshape(len(scores), -1))
        if not is_own:
            stage = replace(stage, predictions=_checked(model, stage.predictions, X_new, y))
        return [replace(stage, converged=bool(np.all(stage.converged)) and not has_stalled)]

    def _fitted_noting_stalls(self, chosen: Ints) -> tuple[Any, bool]:
        """A `ConvergenceWarning` is the only way in which any estimator says that it stalled."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            model = self.fitted(chosen)
        others = [each for each in caught if not issubclass(each.category, ConvergenceWarning)]
        for each in others:
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
        return model, len(others) < len(caught)

    def _fit_params(self, chosen: Ints) -> dict[str, Any]:
        is_taken = self.groups is not None and _takes_groups(self.model)
        return {"groups": np.asarray(self.groups)[chosen]} if is_taken else {}


def reads_in_place(estimator: Any, n_bytes: float) -> bool:
    """Whether it trains on some rows of a dense matrix of this size without a copy of them."""
    return capabilities_of(estimator).shards and n_bytes > _LARGE_BYTES


def heeds_groups(estimator: Any) -> bool:
    """Whether it may hold out rows by itself, and can be made to keep groups whole."""
    return _takes_groups(estimator) or bool(_splitting_parameters(estimator))


def _takes_groups(estimator: Any) -> bool:
    return capabilities_of(estimator).groups or has_fit_parameter(estimator, "groups")


def _splitting_parameters(estimator: Any) -> dict[str, Any]:
    """Return the parameters by which a scikit-learn estimator would split its rows at random."""
    params = estimator.get_params(deep=False)
    found: dict[str, Any] = {}
    if "cv" in params and isinstance(params["cv"], int | None):
        found["cv"] = params["cv"] or _DEFAULT_CV
    if params.get("early_stopping") == "auto":
        found["early_stopping"] = "auto"
    return found


def _grouped_settings(estimator: Any, y: Array, groups: Array) -> dict[str, Any]:
    """Give it folds of whole groups, and turn off an early stopping that nobody asked for."""
    settings = _splitting_parameters(estimator)
    if "cv" in settings:
        splitter = GroupKFold if predicts_numbers(estimator) else StratifiedGroupKFold
        n_folds = min(settings["cv"], len(np.unique(groups)))
        settings["cv"] = list(splitter(n_folds).split(y, y, groups))
    if "early_stopping" in settings:
        settings["early_stopping"] = False
    return settings


def _as_input(model: Any, X: Any, columns: Ints | None) -> Any:
    """Select the columns. Only an estimator that states its cost may be given lazy rows."""
    if columns is not None:
        return X[:, columns] if sparse.issparse(X) else np.asarray(X).take(columns, axis=1)
    return np.asarray(X) if isinstance(X, LazyRows) and not capabilities_of(model).cost else X


def _checked(model: Any, predictions: Any, X: Any, y: Array) -> Array:
    """Refuse what would be scored as something else: another shape, or labels that do not exist."""
    name, flat, n_rows = type(model).__name__, np.ravel(predictions), X.shape[0]
    if len(flat) != n_rows:
        raise InputError(
            f"{name}.predict gives the shape {np.shape(predictions)} for {n_rows} rows"
        )
    if predicts_numbers(model):
        return flat.astype(float)
    if strangers := set(flat.tolist()) - set(y.tolist()):
        raise InputError(f"{name}.predict gives {strangers.pop()!r}, which is no training label")
    return flat.astype(y.dtype)
