"""The nearest neighbour."""

from typing import Literal, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import check_params
from r2mkl.core.threads import thread_budget, thread_team
from r2mkl.core.types import Array, Floats
from r2mkl.kernels.base import RBF, ChiSquared
from r2mkl.models.labels import ScoringClassifier, weigh_classes
from r2mkl.rows.lazy import tiles
from r2mkl.rows.validation import FLOAT_TYPES

_BATCH_ROWS = 256


@offers(cost=True)
@estimator_class(kw_only=True)
class NearestNeighbourClassifier(ScoringClassifier, BaseEstimator):
    """Gives a row the class of the nearest training row; in a tie, the first class.

    Parameters
    ----------
    distance
        "euclidean", or "chi2" for sum((x - z)^2 / (x + z)) between histograms.

    Attributes
    ----------
    rows_, labels_
        The training rows (samples, features) and their class indices (samples,).
    """

    distance: Literal["euclidean", "chi2"] = "euclidean"

    def fit(self, X: Array, y: Array) -> Self:
        """Keep `X` (samples, features) and `y` (samples,)."""
        check_params(self)
        self.rows_, y = validate_data(self, X, y, dtype=FLOAT_TYPES, copy=True)
        if self.distance == "chi2" and self.rows_.min() < 0:
            raise InputError(
                "Negative values in data, which the chi2 distance cannot compare; do not "
                "standardise, or set distance='euclidean'"
            )
        self.classes_, self.labels_, _ = weigh_classes(y, None, None)
        return self

    def _scores(self, X: Array) -> Floats:
        """Minus the distance to each class's nearest row."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=self.rows_.dtype)
        kernel = ChiSquared() if self.distance == "chi2" else RBF()
        by_class = np.argsort(self.labels_, stable=True)
        starts = np.searchsorted(self.labels_[by_class], np.arange(len(self.classes_)))

        def nearest(batch: slice) -> Floats:
            distances = kernel.distances(X[batch], self.rows_)
            return np.minimum.reduceat(distances[:, by_class], starts, axis=1)

        with thread_team() as team:
            scores = -np.concatenate(team.map(nearest, list(tiles(len(X), _BATCH_ROWS))))
        return scores if len(self.classes_) > 2 else np.diff(scores, axis=1)

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        n_rows, width = shape
        flops_per_value = 100 if self.distance == "chi2" else 2  # to predict as many rows again
        held_per_row = width + thread_budget() * (width + _BATCH_ROWS)
        return Cost(flops=flops_per_value * n_rows**2 * width, memory=8.0 * n_rows * held_per_row)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self.distance == "chi2"
        return tags
