"""Probabilities from a classifier's decision scores."""

from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import NonNegative, check_params
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.models.labels import n_binary_problems, weigh_classes

_ROUNDING = 1e-6  # scores whose relative differences are smaller, as float32's errors, are equal


@estimator_class()
class Calibrator(ClassifierMixin, BaseEstimator):
    """Turns scores s into the probabilities softmax(slope * s + offsets).

    Fit it on out-of-fold scores, since a classifier is too sure of its own training rows. Two
    classes have the scores (0, s), which makes this Platt's sigmoid. As there, a row of a class
    with n rows has the target (n + 1) / (n + 2), so separable scores give no certainty. The slope
    is never negative: scores that are no better than chance give about the classes' shares.

    Parameters
    ----------
    offset_penalty
        With more than two classes, the summed cross-entropy gains offset_penalty / 2 * |offsets -
        log(class shares)|^2.

    Attributes
    ----------
    slope_
        One over the temperature.
    offsets_
        Of shape (classes,).
    """

    offset_penalty: NonNegative = 1.0

    def fit(self, X: Any, y: Any) -> Self:
        """`X` has shape (n,) for two classes and else (n, classes), as `decision_function`."""
        check_params(self)
        self.classes_, labels, _ = weigh_classes(validate_data(self, y=y), None, None)
        scores = self._class_scores(X)
        check_consistent_length(scores, labels)
        is_binary = len(self.classes_) == 2
        origin = scores.mean(axis=0) if is_binary else np.zeros(len(self.classes_))
        standard, unit = _standardized(scores, origin)
        slope, offsets = _fit_softmax(standard, labels, 0.0 if is_binary else self.offset_penalty)
        self.slope_ = slope / unit
        self.offsets_ = offsets - self.slope_ * origin
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return shape (n, classes), in the order of `classes_`."""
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


def _standardized(scores: Floats, origin: Floats) -> tuple[Floats, float]:
    """Return scores (n, k) of unit spread, and that unit. A row's mean changes no probability."""
    centred = scores - origin
    centred -= centred.mean(axis=1, keepdims=True)
    spread = float(centred.std())
    if spread <= _ROUNDING * np.abs(scores).mean():
        return np.zeros_like(scores), 1.0
    return centred / spread, spread


def _fit_softmax(scores: Floats, labels: Ints, penalty: float) -> tuple[float, Floats]:
    """Return the slope and the offsets (k,), for scores (n, k). The problem is convex."""
    (n_rows, n_classes), counts = scores.shape, np.bincount(labels)
    doubt = 1 / (counts[labels, None] + 2)
    targets = np.where(labels[:, None] == np.arange(n_classes), 1 - doubt, doubt / (n_classes - 1))
    log_shares = np.log(targets.mean(axis=0))

    def objective(point: Floats) -> tuple[float, Floats]:
        slope, shifts = point[0], point[1:]
        log_p = log_softmax(slope * scores + log_shares + shifts, axis=1)
        errors = np.exp(log_p) - targets
        value = penalty / 2 * shifts @ shifts - np.vdot(targets, log_p)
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
