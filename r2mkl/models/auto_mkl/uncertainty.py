"""From predictions to probabilities and to intervals, both fitted on held-out rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from r2mkl.core.types import Floats

_SOFTNESS = 0.03  # a predicted share that is well above this counts as it is
# Priors: on the logarithms of the two slopes, and on each class's offset.
_LOG_SLOPES, _SLOPE_SCALE = np.log([2.0, 0.3]), 1.5
_OFFSET_SCALE = 0.5
_MAX_LOG_SLOPE = 8.0

_BIN_ROWS, _MAX_BINS = 150, 6


@dataclass(frozen=True, kw_only=True)
class Link:
    """A calibrator: the link function from least-squares estimates f of probabilities to logits.

        logit = slopes[0] * f + slopes[1] * log(softplus(f / softness)) + offset

    The first term suits classes that lie apart. The second, about log(f), suits those that overlap.
    """

    slopes: Floats
    offsets: Floats

    @classmethod
    def fit(cls, estimates: Floats, one_hot: Floats, weights: Floats, shares: Floats) -> Self:
        """Fit to held-out `estimates` (n, c). The classes have the `shares` (c,) in training."""
        neutral = _terms(shares[None])
        terms = _terms(estimates) - neutral
        scales = np.repeat([_SLOPE_SCALE, _OFFSET_SCALE], [2, len(shares)])
        centre = np.append(_LOG_SLOPES, np.log(shares))

        def unpack(point: Floats) -> tuple[Floats, Floats]:
            values = centre + scales * point
            return np.exp(np.minimum(values[:2], _MAX_LOG_SLOPE)), values[2:]

        def objective(point: Floats) -> tuple[float, Floats]:
            slopes, offsets = unpack(point)
            log_p = log_softmax(np.tensordot(slopes, terms, axes=1) + offsets, axis=1)
            errors = weights[:, None] * (np.exp(log_p) - one_hot)
            gradient = np.append(slopes * np.tensordot(terms, errors), errors.sum(axis=0))
            value = point @ point / 2 - weights @ np.vecdot(one_hot, log_p)
            return value, scales * gradient + point

        best = minimize(objective, np.zeros(len(centre)), jac=True, method="L-BFGS-B")
        slopes, offsets = unpack(best.x)
        return cls(slopes=slopes, offsets=offsets - slopes @ neutral[:, 0])

    def logits(self, estimates: Floats) -> Floats:
        """Return shape (n, c)."""
        return np.tensordot(self.slopes, _terms(estimates), axes=1) + self.offsets


def _terms(estimates: Floats) -> Floats:
    softplus = np.logaddexp(0, np.maximum(estimates / _SOFTNESS, -100))
    return np.array([estimates, np.log(softplus)])


@dataclass(frozen=True, kw_only=True)
class Intervals:
    """Conformal intervals, which are wider at predictions whose held-out errors were larger.

    Attributes
    ----------
    predictions, spreads : ndarray of shape (n_bins,)
        The usual size of an error, at a few predictions.
    ratios : ndarray of shape (n,)
        The held-out errors' sizes over their spreads, sorted.
    coverages : ndarray of shape (n,)
        The share of new rows that each ratio covers.
    """

    predictions: Floats
    spreads: Floats
    ratios: Floats
    coverages: Floats

    @classmethod
    def fit(cls, predicted: Floats, targets: Floats, weights: Floats) -> Self:
        """Fit to held-out predictions of shape (n,), whose `weights` sum to the rows' worth."""
        sizes = np.abs(targets - predicted) + 1e-12
        n_bins = int(np.clip(weights.sum() // _BIN_ROWS, 1, _MAX_BINS))
        bins = np.array_split(np.argsort(predicted), n_bins)
        predictions = np.array([np.median(predicted[rows]) for rows in bins])
        spreads = np.array([np.average(sizes[rows], weights=weights[rows]) for rows in bins])
        ratios = sizes / np.interp(predicted, predictions, spreads)
        order = np.argsort(ratios)
        coverages = np.cumsum(weights[order]) / (weights.sum() + 1)  # a new row counts too
        return cls(
            predictions=predictions, spreads=spreads, ratios=ratios[order], coverages=coverages
        )

    def half_widths(self, predicted: Floats, coverage: float) -> Floats:
        """Return shape (n,). No interval is wider than the worst held-out error calls for."""
        index = min(int(np.searchsorted(self.coverages, coverage)), len(self.ratios) - 1)
        return self.ratios[index] * np.interp(predicted, self.predictions, self.spreads)
