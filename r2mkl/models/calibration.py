"""Probabilities from a classifier's decision scores."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.sparse import issparse
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.capabilities import offers
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import NonNegative, check_params
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.models.cross_validation import held_out_folds
from r2mkl.models.labels import (
    ScoringClassifier,
    n_binary_problems,
    predicted_indices,
    weigh_classes,
)
from r2mkl.rows.dask_arrays import is_dask_array, take_rows
from r2mkl.rows.lazy import LazyRows
from r2mkl.rows.repeats import split_groups
from r2mkl.rows.sparse import SparseRows

_N_FOLDS = 5
_TIE_BREAK = 1e-9
_ROUNDING = 1e-6  # scores whose relative differences are smaller, as float32's errors, are equal


@estimator_class()
class Calibrator(ClassifierMixin, BaseEstimator):
    """Turn a classifier's decision scores into probabilities.

    The scores s get the probabilities ``softmax(slope_ * s + offsets_)``. Two classes have the
    scores (0, s), which makes this Platt scaling. Fit it on out-of-fold scores, since a classifier
    is too sure of its own training rows. A classifier's ``probability=True`` does all of this.

    Parameters
    ----------
    offset_penalty : float
        With more than two classes, the summed cross-entropy gains ``offset_penalty / 2 *
        |offsets_ - log(class shares)|^2``.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    slope_ : float
        One over the temperature.
    offsets_ : ndarray of shape (n_classes,)
        What is added to each class's scaled score.

    Notes
    -----
    A row of a class with n rows has the target (n + 1) / (n + 2), so a small separable sample gives
    no certainty. The slope is never negative: scores that are no better than chance give about the
    classes' shares.

    References
    ----------
    Platt, "Probabilistic Outputs for Support Vector Machines and Comparisons to Regularized
    Likelihood Methods", 1999.

    Examples
    --------
    >>> from r2mkl import Calibrator
    >>> calibrator = Calibrator().fit([-2, -1, 0.5, -0.5, 1, 2], [0, 0, 0, 1, 1, 1])
    >>> calibrator.predict_proba([0, 2]).round(1)
    array([[0.5, 0.5],
           [0.2, 0.8]])
    """

    offset_penalty: NonNegative = 1.0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from scores `X` and labels `y` of shape (n_samples,).

        `X` has the shape that `decision_function` gives: (n_samples,) for two classes, and
        otherwise (n_samples, n_classes).
        """
        check_params(self)
        return self._fit(X, *weigh_classes(validate_data(self, y=y), None, sample_weight))

    def _fit(self, X: Any, classes: Array, labels: Ints, weights: Floats) -> Self:
        """`labels` are indices of `classes`, some of which they may lack."""
        self.classes_ = classes
        scores = self._class_scores(X)
        check_consistent_length(scores, labels)
        is_binary = len(classes) == 2
        origin = scores.mean(axis=0) if is_binary else np.zeros(len(classes))
        standard, unit = _standardized(scores, origin)
        penalty = 0.0 if is_binary else self.offset_penalty
        slope, offsets = _fit_softmax(standard, labels, weights, penalty)
        self.slope_ = slope / unit
        self.offsets_ = offsets - self.slope_ * origin
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return shape (n_samples, n_classes), in the order of `classes_`."""
        check_is_fitted(self)
        return softmax(self.slope_ * self._class_scores(X) + self.offsets_, axis=1)

    def predict(self, X: Any) -> Array:
        """Return the most probable class, which need not be the one with the highest score."""
        most_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_probable]

    def _class_scores(self, X: Any) -> Floats:
        given = check_array(X, dtype=np.float64, ensure_2d=False, input_name="scores")
        scores, n_classes = given.reshape(len(given), -1), len(self.classes_)
        if scores.shape[1] != n_binary_problems(n_classes):
            wanted = "(n,)" if n_classes == 2 else f"(n, {n_classes})"
            raise InputError(
                f"{n_classes} classes need scores of shape {wanted}; got {given.shape}"
            )
        return np.hstack([np.zeros_like(scores), scores]) if n_classes == 2 else scores

    def __sklearn_tags__(self) -> Tags:
        # As for scikit-learn's own calibrators: the classes fix the width, so X is no table.
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, False
        return tags


def _asks_for_probabilities(model: "ProbabilityClassifier") -> bool:
    if not model.probability:
        raise AttributeError("predict_proba needs probability=True; set it and fit again")
    return True


@offers(groups=True)
@estimator_class(kw_only=True)
class ProbabilityClassifier(ScoringClassifier):
    """A scoring classifier with the parameter `probability`.

    Its `fit` takes `groups`, and ends by calling `_calibrate` with its own arguments.

    Parameters
    ----------
    probability : bool
        Whether to offer `predict_proba`. A `Calibrator` is then fitted to the scores of held-out
        rows, which takes up to five more fits and changes no prediction. The folds keep repeated
        rows, and the `groups` given to `fit`, whole.

    Attributes
    ----------
    calibrator_ : Calibrator
        What turns the scores into probabilities. It is there only with `probability`.
    """

    probability: bool = False

    @available_if(_asks_for_probabilities)
    def predict_proba(self, X: Any) -> Floats:
        """Return probabilities of shape (n_samples, n_classes), in the order of `classes_`.

        The class that `predict` gives is the most probable one, unless a `class_weight` has moved
        the boundary on purpose: the probabilities still follow the classes' real frequencies.
        """
        check_is_fitted(
            self, "calibrator_", msg="This %(name)s is not fitted with probability=True"
        )
        scores, predicted = self._calibration_scores(X)
        probabilities = self.calibrator_.predict_proba(scores)
        if self.get_params(deep=False).get("class_weight") is not None:
            return probabilities
        return with_most_probable(probabilities, predicted)

    @available_if(_asks_for_probabilities)
    def predict_log_proba(self, X: Any) -> Floats:
        """Return the logarithms of `predict_proba`, of shape (n_samples, n_classes)."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def _calibration_scores(self, X: Any) -> tuple[Floats, Ints]:
        """Return the scores that probabilities are made from, and the predicted class indices."""
        scores = self._scores(X)
        return scores, predicted_indices(scores)

    def _calibrate(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> None:
        """Set `calibrator_` if `probability` asks for it. The fitted model stays as it is."""
        self.__dict__.pop("calibrator_", None)  # of an earlier fit
        if not self.probability:
            return
        X, y = _indexable(X), column_or_1d(y)
        classes, labels, weights = weigh_classes(y, None, sample_weight)
        groups = split_groups(_numbers(X), groups)
        folds = held_out_folds(labels, weights, groups, _N_FOLDS, seed=0)
        if not folds:
            raise InputError(
                "probability=True needs rows to hold out, but each class is one row or one group"
            )
        fit_params = {"groups": groups, "sample_weight": None if sample_weight is None else weights}
        scores = np.vstack([self._held_out_scores(X, y, held, fit_params) for held in folds])
        held = np.concatenate(folds)
        self.calibrator_ = self._new_calibrator()._fit(scores, classes, labels[held], weights[held])

    def _new_calibrator(self) -> Calibrator:
        """Return an unfitted calibrator that takes what `_calibration_scores` gives."""
        return Calibrator()

    def _held_out_scores(
        self, X: Any, y: Array, held: Ints, fit_params: Mapping[str, Array | None]
    ) -> Floats:
        """Return the scores of the rows `held`, from a fit with these settings on all others."""
        kept = np.delete(np.arange(len(y)), held)
        X_kept, X_held = _take(X, kept), _take(X, held)
        if get_tags(self).input_tags.pairwise:
            X_kept, X_held = _numbers(X_kept)[:, kept], _numbers(X_held)[:, kept]
        # Unlike `clone`, this copies no parameter, of which one may be a large stored kernel.
        twin = type(self)(**self.get_params(deep=False) | {"probability": False})
        given = {name: values[kept] for name, values in fit_params.items() if values is not None}
        scores, _ = twin.fit(X_kept, y[kept], **given)._calibration_scores(X_held)
        return scores


def _indexable(X: Any) -> Any:
    """Return `X`, which `fit` has accepted, as something whose rows an array of indices selects."""
    if isinstance(X, SparseRows):
        return X.matrix
    if issparse(X):
        return X.tocsr()
    if is_dask_array(X) or isinstance(X, LazyRows | pd.DataFrame):
        return X
    return check_array(X, allow_nd=True, ensure_2d=False, ensure_all_finite=False)


def _take(X: Any, rows: Ints) -> Any:
    """A data frame stays one, since parameters may name its columns."""
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else take_rows(X, rows)


def _numbers(X: Any) -> Any:
    return X.to_numpy(float) if isinstance(X, pd.DataFrame) else X


def with_most_probable(probabilities: Floats, chosen: Ints) -> Floats:
    """Return the nearest probabilities (n, k) by which each row's `chosen` class is the likeliest.

    Near a boundary, the calibrator's offsets can put other classes just ahead of the chosen one.
    Those classes and the chosen one then share their probability equally.
    """
    is_chosen = chosen[:, None] == np.arange(probabilities.shape[1])
    chosen_first = np.argsort(np.where(is_chosen, -np.inf, -probabilities), axis=1)
    totals = np.take_along_axis(probabilities, chosen_first, axis=1).cumsum(axis=1)
    level = (totals / np.arange(1, totals.shape[1] + 1)).max(axis=1, keepdims=True)
    levelled = np.where(is_chosen, level, np.minimum(probabilities, level * (1 - _TIE_BREAK)))
    return levelled / levelled.sum(axis=1, keepdims=True)


def _standardized(scores: Floats, origin: Floats) -> tuple[Floats, float]:
    """Return scores (n, k) of unit spread, and that unit. A row's mean changes no probability."""
    centred = scores - origin
    centred -= centred.mean(axis=1, keepdims=True)
    spread = float(centred.std())
    if spread <= _ROUNDING * np.abs(scores).mean():
        return np.zeros_like(scores), 1.0
    return centred / spread, spread


def _fit_softmax(
    scores: Floats, labels: Ints, weights: Floats, penalty: float
) -> tuple[float, Floats]:
    """Return the slope and the offsets (k,), for scores (n, k). The problem is convex."""
    n_rows, n_classes = scores.shape
    weights = weights / weights[weights > 0].mean()  # only their ratios matter
    counts = np.bincount(labels, weights > 0)
    doubt = 1 / (counts[labels, None] + 2)
    targets = np.where(labels[:, None] == np.arange(n_classes), 1 - doubt, doubt / (n_classes - 1))
    log_shares = np.log(np.average(targets, axis=0, weights=weights))

    def objective(point: Floats) -> tuple[float, Floats]:
        slope, shifts = point[0], point[1:]
        log_p = log_softmax(slope * scores + log_shares + shifts, axis=1)
        errors = weights[:, None] * (np.exp(log_p) - targets)
        value = penalty / 2 * shifts @ shifts - np.vdot(weights[:, None] * targets, log_p)
        gradient = np.append(np.vdot(errors, scores), errors.sum(axis=0) + penalty * shifts)
        return value / n_rows, gradient / n_rows

    best = minimize(
        objective,
        np.zeros(1 + n_classes),
        method="L-BFGS-B",
        jac=True,
        bounds=[(0, None)] + n_classes * [(None, None)],
        options={"ftol": 1e-14, "gtol": 1e-9},
    ).x
    return float(best[0]), log_shares + best[1:]
