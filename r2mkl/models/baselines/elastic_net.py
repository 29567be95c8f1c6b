"""The elastic net for classes and for numbers, with one meaning of `alpha` at any scale."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field
from scipy import sparse
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, Positive, check_params
from r2mkl.core.types import Floats
from r2mkl.models.convergence import warn_unconverged
from r2mkl.models.labels import ClassWeight, ScoringClassifier, n_binary_problems, weigh_classes
from r2mkl.solvers.baselines.elastic_net import Loss, fit_elastic_net

_INPUT: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64}


@offers(cost=True)
@estimator_class()
class _ElasticNet(BaseEstimator):
    """A linear model whose weights, on standardised columns, pay an L1 and an L2 penalty.

    Parameters
    ----------
    alpha : float
        The strength of the penalty. From 1 / l1_ratio up, every weight is zero.
    l1_ratio : float
        The share of the penalty that is L1. At 1 it is the lasso, and at 0 the ridge.
    tol : float
        The fit ends when no entry of the projected gradient is larger than this.
    max_iter : int
        The most iterations of L-BFGS-B.

    Attributes
    ----------
    coef_ : ndarray of shape (n_scores, n_features)
        The weights, in the units of the input. There is one score for a number or for two classes,
        and otherwise one for each class.
    intercept_ : ndarray of shape (n_scores,)
        The offsets.
    n_iter_ : int
        The number of iterations.
    converged_ : bool
        Whether `tol` was met.
    """

    alpha: Positive = 0.01
    l1_ratio: Annotated[float, Field(ge=0, le=1)] = 0.5
    tol: Positive = 1e-4
    max_iter: Count = 2000

    def _fit(self, X: Any, loss: Loss, n_scores: int) -> None:
        # Sparse rows are centred inside the solver, so that their zeros stay.
        scaler = StandardScaler(with_mean=not sparse.issparse(X)).set_output(transform="default")
        standardized = scaler.fit_transform(X)
        rest = scaler.mean_ / scaler.scale_ if sparse.issparse(X) else np.zeros(X.shape[1])
        # Most columns of hashed or sparse rows may be empty, and the solver's work goes with all.
        used = np.flatnonzero(scaler.var_ > 0)
        l1, l2 = self.alpha * self.l1_ratio, self.alpha * (1 - self.l1_ratio)
        fit = fit_elastic_net(
            standardized[:, used], rest[used], loss, n_scores, l1, l2, self.tol, self.max_iter
        )
        self.coef_ = np.zeros((n_scores, X.shape[1]))
        self.coef_[:, used] = fit.weights.T / scaler.scale_[used]
        self.intercept_ = fit.offsets - self.coef_ @ scaler.mean_
        self.n_iter_, self.converged_ = fit.n_iter, fit.converged
        if not fit.converged:
            warn_unconverged(self)

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, **_INPUT) @ self.coef_.T + self.intercept_

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        """Return the rough work and memory of a fit on rows of this `shape`."""
        n_rows, width = shape
        n_weights = width * n_binary_problems(n_classes)
        return Cost(
            flops=2e3 * n_rows * n_weights + 2e6 * n_weights,
            memory=24.0 * n_rows * width + 400.0 * n_weights,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


@estimator_class()
class ElasticNetClassifier(ScoringClassifier, _ElasticNet):
    """Logistic regression with the elastic-net penalty, multinomial for more than two classes.

    On standardised columns, it minimises

        mean cross-entropy + alpha * (l1_ratio * |W|_1 + (1 - l1_ratio) / 2 * |W|^2).

    Parameters
    ----------
    class_weight : dict or "balanced"
        The weight of each class's rows in the mean. "balanced" gives all classes the same total.

    References
    ----------
    .. [1] H. Zou and T. Hastie, "Regularization and variable selection via the elastic net",
       Journal of the Royal Statistical Society B 67(2), 2005.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from r2mkl import ElasticNetClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> model = ElasticNetClassifier(alpha=0.1).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.9
    True
    """

    class_weight: ClassWeight = None

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from `X` of shape (samples, features), which may be sparse, and `y` (samples,)."""
        check_params(self)
        X, y = validate_data(self, X, y, **_INPUT)
        self.classes_, labels, weights = weigh_classes(y, self.class_weight, None)
        shares = (weights / weights.sum())[:, None]
        targets = shares * (labels[:, None] == np.arange(len(self.classes_)))

        def cross_entropy(scores: Floats) -> tuple[float, Floats]:
            log_p = log_softmax(_logits(scores), axis=1)
            gradient = shares * np.exp(log_p) - targets
            return -float(np.vdot(targets, log_p)), gradient[:, -scores.shape[1] :]

        self._fit(X, cross_entropy, n_binary_problems(len(self.classes_)))
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return probabilities of shape (samples, classes), in the order of `classes_`."""
        return softmax(_logits(self._scores(X)), axis=1)


@estimator_class()
class ElasticNetRegressor(RegressorMixin, _ElasticNet):
    """Least squares with the elastic-net penalty.

    On standardised columns and a standardised target, it minimises

        mean squared error / 2 + alpha * (l1_ratio * |w|_1 + (1 - l1_ratio) / 2 * |w|^2).

    References
    ----------
    .. [1] H. Zou and T. Hastie, "Regularization and variable selection via the elastic net",
       Journal of the Royal Statistical Society B 67(2), 2005.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from r2mkl import ElasticNetRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> round(ElasticNetRegressor().fit(X, y).score(X, y), 1)
    0.5
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from `X` of shape (samples, features), which may be sparse, and `y` (samples,)."""
        check_params(self)
        X, y = validate_data(self, X, y, y_numeric=True, **_INPUT)
        mean, unit = y.mean(dtype=float), y.std(dtype=float) or 1.0
        target = (y[:, None] - mean) / unit

        def squared_error(scores: Floats) -> tuple[float, Floats]:
            residuals = scores - target
            return float(np.mean(residuals**2)) / 2, residuals / len(y)

        self._fit(X, squared_error, n_scores=1)
        self.coef_, self.intercept_ = unit * self.coef_, unit * self.intercept_ + mean
        return self

    def predict(self, X: Any) -> Floats:
        """Return shape (samples,)."""
        return self._scores(X)[:, 0]


def _logits(scores: Floats) -> Floats:
    """A single score is that of the second class, against zero for the first."""
    return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores
