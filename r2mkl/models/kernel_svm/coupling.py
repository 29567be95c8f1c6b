"""Class probabilities from the outputs of one-vs-one SVMs."""

from typing import Any, Self

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit, logsumexp

from r2mkl.core.estimator import estimator_class
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.models.calibration import Calibrator

_ROUNDING = 1e-6  # outputs whose relative differences are smaller, as float32's errors, are equal


@estimator_class()
class PairwiseCalibrator(Calibrator):
    """A calibrator of outputs of shape (n_samples, n_pairs), which favour a pair's second class.

    Each pair has a sigmoid of its own, since the SVM between a common and a rare class is on
    another scale than the rest. With z_ab the log-odds of class a against b, the class scores are

        s_a = -log(1 + sum_b exp(-z_ab)),

    which are the log-probabilities if the pairs agree. Those are calibrated as by `Calibrator`.

    Attributes
    ----------
    pair_slopes_, pair_offsets_ : ndarray of shape (n_pairs,)
        What turns each pair's output into the log-odds of its second class.

    References
    ----------
    Price, Knerr, Personnaz and Dreyfus, "Pairwise Neural Network Classifiers with Probabilistic
    Outputs", NIPS 1994.
    """

    def _fit(self, X: Any, classes: Array, labels: Ints, weights: Floats) -> Self:
        self.pair_slopes_, self.pair_offsets_ = _pair_sigmoids(X, labels, weights, len(classes))
        return super()._fit(X, classes, labels, weights)

    def _class_scores(self, X: Any) -> Floats:
        log_odds = X * self.pair_slopes_ + self.pair_offsets_
        first, second = np.triu_indices(len(self.classes_), 1)
        scores = np.empty((len(X), len(self.classes_)))
        for label in range(len(self.classes_)):
            against = np.hstack([log_odds[:, first == label], -log_odds[:, second == label]])
            scores[:, label] = -np.logaddexp(0, logsumexp(against, axis=1))
        return scores


def _pair_sigmoids(
    outputs: Floats, labels: Ints, weights: Floats, n_classes: int
) -> tuple[Floats, Floats]:
    """Return Platt's slope and offset for each pair, from the rows of its two classes."""
    first, second = np.triu_indices(n_classes, 1)
    rows, pairs = np.nonzero((labels[:, None] == first) | (labels[:, None] == second))
    doubt = 1 / (np.bincount(labels)[labels[rows]] + 2)
    targets = np.where(labels[rows] == second[pairs], 1 - doubt, doubt)
    shares = weights[rows] / np.bincount(pairs, weights[rows])[pairs]

    def pair_means(values: Floats) -> Array:
        return np.bincount(pairs, shares * values, minlength=len(first))

    values = outputs[rows, pairs]
    means = pair_means(values)
    deviations = np.sqrt(pair_means((values - means[pairs]) ** 2))
    deviations[deviations <= _ROUNDING * np.abs(means)] = np.inf  # such a pair gets no slope
    standard = (values - means[pairs]) / deviations[pairs]

    def objective(point: Floats) -> tuple[float, Floats]:
        slopes, offsets = point.reshape(2, -1)
        log_odds = slopes[pairs] * standard + offsets[pairs]
        errors = expit(log_odds) - targets
        value = float(shares @ (np.logaddexp(0, log_odds) - targets * log_odds))
        return value, np.append(pair_means(errors * standard), pair_means(errors))

    # The pairs are independent, but there may be thousands, so one descent serves them all.
    bounds = Bounds(np.repeat([0, -np.inf], len(first)))
    best = minimize(objective, np.zeros(2 * len(first)), method="L-BFGS-B", jac=True, bounds=bounds)
    slopes, offsets = best.x.reshape(2, -1)
    return slopes / deviations, offsets - slopes / deviations * means
