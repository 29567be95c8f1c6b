"""The nearest neighbour."""

from typing import Any, Literal, Self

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
from r2mkl.core.types import Floats
from r2mkl.kernels.base import RBF, ChiSquared
from r2mkl.kernels.widths import robust_rescaling
from r2mkl.models.calibration import ProbabilityClassifier
from r2mkl.models.labels import weigh_classes
from r2mkl.rows.lazy import tiles
from r2mkl.rows.rescaling import ColumnRescaling
from r2mkl.rows.validation import FLOAT_TYPES, refuse_list_of_matrices

_BATCH_ROWS = 256


@offers(cost=True)
@estimator_class(kw_only=True)
class NearestNeighbourClassifier(ProbabilityClassifier, BaseEstimator):
    """A classifier that gives each row the class of the nearest training row.

    A class's score is minus the distance to its nearest row, and a tie goes to the first class.
    Columns that are constant in the training rows are ignored.

    Parameters
    ----------
    distance : {"robust", "euclidean", "chi2"}
        "euclidean" is ``sum((x - z)^2)``. "robust" is the same, but first shrinks a few huge
        columns, such as one of Unix times, to the size of the others. "chi2" is
        ``sum((x - z)^2 / (x + z))``, for non-negative histograms.

    Attributes
    ----------
    rows_ : ndarray of shape (n_samples, n_features)
        The training rows, as the distance sees them.
    labels_ : ndarray of shape (n_samples,)
        Their class indices.

    Examples
    --------
    >>> from r2mkl import NearestNeighbourClassifier
    >>> model = NearestNeighbourClassifier(distance="chi2").fit([[9, 1], [2, 8]], ["ash", "elm"])
    >>> model.predict([[3, 7]]).tolist()
    ['elm']
    """

    distance: Literal["robust", "euclidean", "chi2"] = "robust"

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Train on `X` of shape (n_samples, n_features) and labels `y` of shape (n_samples,).

        `groups` are the rows that the folds of `probability` keep together.
        """
        check_params(self)
        refuse_list_of_matrices(X)
        X, y = validate_data(self, X, y, dtype=FLOAT_TYPES)
        if self.distance == "chi2" and X.min() < 0:
            raise InputError(
                "Negative values in data, which the chi2 distance cannot compare; do not "
                "standardise, or leave distance unset"
            )
        self.classes_, self.labels_, _ = weigh_classes(y, None, None)
        self._rescaling = self._rescaling_of(X)
        self.rows_ = self._rescaling(X)
        self._calibrate(X, y, groups=groups)
        return self

    def _rescaling_of(self, X: Floats) -> ColumnRescaling:
        plain = ColumnRescaling.keeping_units(X)
        if self.distance != "robust":
            return plain
        robust, _ = robust_rescaling(X)
        return ColumnRescaling(shifts=robust.shifts, scales=robust.scales * plain.scales)

    def _scores(self, X: Any) -> Floats:
        """Return minus the distance to each class's nearest row."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=FLOAT_TYPES)
        kernel = ChiSquared() if self.distance == "chi2" else RBF()
        by_class = np.argsort(self.labels_, stable=True)
        starts = np.searchsorted(self.labels_[by_class], np.arange(len(self.classes_)))

        def nearest(batch: slice) -> Floats:
            distances = kernel.distances(self._rescaling(X[batch], self.rows_.dtype), self.rows_)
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
