"""The classifier and the regressor that learn their kernels with nothing to tune."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import RegressorMixin
from sklearn.utils import check_array

from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.types import Array, Floats
from r2mkl.models.auto_mkl.base import AutoMKL, Explanation
from r2mkl.models.auto_mkl.uncertainty import Intervals, Link
from r2mkl.models.labels import ClassWeight, ScoringClassifier, check_sample_weight, weigh_classes


@estimator_class(kw_only=True)
class AutoMKLClassifier(ScoringClassifier, AutoMKL):
    """A classifier for tables that learns its own kernels, and has nothing to tune.

    It blends three kernel ridge regressions on one-hot targets. Their kernels are

        exp(-sum_m |g_m(x_m) - g_m(z_m)|),   exp(-r)   and   (1 + r) exp(-r),

    where r = |(g(x) - g(z)) L|. Each g_m is a rising function of one column, whose steepness is
    that column's weight, and L mixes the columns. These and the ridge minimise the leave-one-out
    log loss plus a prior. The blend and the probabilities are fitted to leave-one-out scores too.

    `X` may be an array or a data frame, with categories, text, dates, gaps and any units. A sample
    may lack a whole view. Values beyond a column's training range count as its ends. A table with
    more columns than rows gains a fourth member, on the few columns that look best. Past 5,000 rows
    the solve is approximate, and its time is linear in the rows.

    Parameters
    ----------
    class_weight : dict, "balanced" or None
        Multiplies the sample weights of each class. The probabilities are then those of a
        population in which the classes are that much more common.

    References
    ----------
    Varma and Babu (2009), "More generality in efficient multiple kernel learning".

    Rasmussen and Williams (2006), "Gaussian processes for machine learning", section 5.4.2.

    Examples
    --------
    >>> import pandas as pd
    >>> from r2mkl import AutoMKLClassifier
    >>> X = pd.DataFrame({"size": range(40), "soil": ["clay", "sand", None, "clay"] * 10})
    >>> model = AutoMKLClassifier().fit(X, ["shrub"] * 20 + ["tree"] * 20)
    >>> model.predict(pd.DataFrame({"size": [3, 35], "soil": ["sand", "peat"]})).tolist()
    ['shrub', 'tree']
    >>> model.feature_evidence_.useful.tolist()
    [True, False]
    """

    class_weight: ClassWeight = None

    def fit(self, X: Any, y: Any, sample_weight: Array | None = None, groups: Any = None) -> Self:
        """Train on `X` (n_samples, n_features) and the labels `y` (n_samples,).

        Only the ratios of `sample_weight` (n_samples,) matter. Rows that share one of `groups`
        (n_samples,), such as a subject, are left out together, and so are repeated rows.
        """
        cells, y = self._read_training(X, y)
        self.classes_, labels, weights = weigh_classes(y, self.class_weight, sample_weight)
        one_hot = (labels[:, None] == np.arange(len(self.classes_))).astype(np.float64)
        held_out = self._fit_ensemble(cells, one_hot, weights, groups)
        data, rows = self._training, held_out.rows
        self._link = Link.fit(
            held_out.predictions, data.targets[rows], data.effective_weights[rows], data.mean
        )
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return calibrated probabilities of shape (n_samples, n_classes), as in `classes_`."""
        return self._outputs(self._predictions(self._positions(X)))

    def explain(self, X: Any) -> Explanation:
        """Return what each column adds to the score of each row's predicted class."""
        positions = self._positions(X)
        predictions = self._predictions(positions)
        return self._explanation(positions, predictions, self._link.logits(predictions).argmax(1))

    def _scores(self, X: Any) -> Floats:
        predictions = self._predictions(self._positions(X))
        logits = self._link.logits(predictions)
        return np.diff(logits) if len(self.classes_) == 2 else logits

    def _outputs(self, predictions: Floats) -> Floats:
        return softmax(self._link.logits(predictions), axis=1)


@estimator_class(kw_only=True)
class AutoMKLRegressor(RegressorMixin, AutoMKL):
    """A regressor for tables that learns its own kernels, and has nothing to tune.

    It is `AutoMKLClassifier`'s blend of kernel ridge regressions, learnt from the leave-one-out
    squared error, and it takes the same tables. Those errors also give its prediction intervals.

    References
    ----------
    Barber, Candes, Ramdas and Tibshirani (2021), "Predictive inference with the jackknife+".

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import AutoMKLRegressor
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(-2, 2, size=(100, 3))
    >>> model = AutoMKLRegressor().fit(X, X[:, 0] ** 2 + rng.normal(0, 0.1, size=100))
    >>> [(low, high)] = model.predict_interval([[1.0, 0.0, 0.0]], coverage=0.9)
    >>> bool(0.5 < low < 1 < high < 1.5)
    True
    """

    def fit(self, X: Any, y: Any, sample_weight: Array | None = None, groups: Any = None) -> Self:
        """Train on `X` (n_samples, n_features) and the targets `y` (n_samples,).

        Only the ratios of `sample_weight` (n_samples,) matter. Rows that share one of `groups`
        (n_samples,), such as a subject, are left out together, and so are repeated rows.
        """
        cells, y = self._read_training(X, y)
        y = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
        weights = check_sample_weight(sample_weight, len(y))
        self._origin, self._unit = _origin_and_unit(y[weights > 0], weights[weights > 0])
        targets = (y[:, None] - self._origin) / (self._unit or 1.0)
        held_out = self._fit_ensemble(cells, targets, weights, groups)
        data, rows = self._training, held_out.rows
        self._intervals = Intervals.fit(
            held_out.predictions[:, 0], data.targets[rows, 0], data.effective_weights[rows]
        )
        return self

    def predict(self, X: Any) -> Floats:
        """Return predictions of shape (n_samples,)."""
        return self._outputs(self._predictions(self._positions(X)))

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Floats:
        """Return lower and upper limits, of shape (n_samples, 2), for the rows' targets.

        About the share `coverage` of new rows fall within theirs, if they are drawn as the training
        rows were. n training rows support a coverage of at most n / (n + 1).
        """
        if not 0 < coverage < 1:
            raise InputError(f"coverage must lie between 0 and 1; got {coverage!r}")
        predicted = self._predictions(self._positions(X))
        half_widths = self._intervals.half_widths(predicted[:, 0], coverage)
        return self._origin + self._unit * (predicted + np.outer(half_widths, [-1, 1]))

    def explain(self, X: Any) -> Explanation:
        """Return what each column adds to each row's prediction, in the target's units."""
        positions = self._positions(X)
        only_target = np.zeros(len(positions), np.intp)
        standard = self._explanation(positions, self._predictions(positions), only_target)
        return Explanation(
            baseline=self._origin + self._unit * standard.baseline,
            contributions=self._unit * standard.contributions,
        )

    def _outputs(self, predictions: Floats) -> Floats:
        return self._origin + self._unit * predictions[:, 0]


def _origin_and_unit(y: Floats, weights: Floats) -> tuple[float, float]:
    """Return the mean and the standard deviation, even of values whose squares would overflow."""
    offsets = y - y[0]
    largest = np.abs(offsets).max() or 1.0
    mean = np.average(offsets / largest, weights=weights)
    variance = np.average((offsets / largest - mean) ** 2, weights=weights)
    return float(y[0] + largest * mean), float(largest * np.sqrt(variance))
