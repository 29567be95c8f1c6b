from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.base import RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import RFE
from sklearn.linear_model import LinearRegression
from sklearn.utils.validation import validate_data

from r2mkl.core.errors import InputError
from r2mkl.core.parameters import Count, Fraction
from r2mkl.models.feature_budget import BudgetedSelector


@dataclass
class Weights:
    coef: np.ndarray
    converged: bool

    @property
    def importances(self):
        return np.abs(self.coef)


class LeastSquares(RegressorMixin, BudgetedSelector):
    """Ignores columns of zeros, and claims not to converge on `failing_size` columns."""

    def __init__(
        self,
        max_features: Count | None = None,
        drop_fraction: Fraction | None = None,
        failing_size=None,
    ):
        self.max_features = max_features
        self.drop_fraction = drop_fraction
        self.failing_size = failing_size

    def fit(self, X, y):
        self._fit(X, y)
        return self

    def _build_problem(self, X, y):
        self.X_, self.y_ = validate_data(self, X, y)
        self.sizes_ = []
        return self

    def solve(self):
        return self.restrict(None, np.flatnonzero(self.X_.any(axis=0)))

    def restrict(self, previous, kept):
        self.sizes_.append(len(kept))
        coef = np.zeros(self.n_features_in_)
        coef[kept] = np.linalg.lstsq(self.X_[:, kept], self.y_)[0]
        return Weights(coef, len(kept) != self.failing_size)

    def _set_fitted(self, solution):
        self.coef_ = solution.coef

    def predict(self, X):
        return validate_data(self, X, reset=False) @ self.coef_


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 20)) @ rng.normal(size=(20, 20))
    return X, rng.normal(size=40)


@pytest.mark.parametrize(("drop_fraction", "step"), [(None, 20), (0.01, 1)])
def test_selects_what_recursive_feature_elimination_does(data, drop_fraction, step):
    peer = RFE(LinearRegression(fit_intercept=False), n_features_to_select=5, step=step).fit(*data)
    model = LeastSquares(5, drop_fraction).fit(*data)
    np.testing.assert_array_equal(model.get_support(), peer.get_support())
    np.testing.assert_allclose(model.predict(data[0]), peer.predict(data[0]))


def test_drops_a_fraction_at_a_time_and_never_overshoots(data):
    assert LeastSquares(4, 0.5).fit(*data).sizes_ == [20, 10, 5, 4]


@pytest.mark.parametrize("drop_fraction", [None, 0.3])
def test_a_stage_equals_a_plain_fit(data, drop_fraction):
    X, y = data
    budgets = [7, None, 1, 14, 99, 3]
    model = LeastSquares(drop_fraction=drop_fraction)
    for budget, stage in zip(budgets, model.predict_path(X, y, X, budgets), strict=True):
        plain = LeastSquares(budget, drop_fraction).fit(X, y)
        np.testing.assert_array_equal(stage.predictions, plain.predict(X))
        assert stage.n_selected == plain.n_selected_ == min(budget or 20, 20)
    assert not hasattr(model, "n_features_in_")


def test_a_generous_budget_gives_the_methods_own_choice(data):
    X, y = data
    X[:, 6:] = 0
    model = LeastSquares(10).fit(X, y)
    assert (model.n_selected_, model.sizes_) == (6, [6])


def test_a_failure_on_the_way_is_reported(data):
    X, y = data
    model = LeastSquares(3, 0.5, failing_size=10)
    assert [stage.converged for stage in model.predict_path(X, y, X, [15, 3])] == [True, False]
    with pytest.warns(ConvergenceWarning, match="LeastSquares"):
        assert not model.fit(X, y).converged_


def test_names_the_selected_columns(data):
    X = pd.DataFrame(data[0]).add_prefix("gene")
    model = LeastSquares(2).fit(X, X["gene3"] - X["gene11"])
    assert list(model.get_feature_names_out()) == ["gene3", "gene11"]
    np.testing.assert_array_equal(model.transform(X), X[["gene3", "gene11"]])


def test_refuses_a_bad_budget(data):
    with pytest.raises(InputError, match="max_features"):
        next(LeastSquares().predict_path(*data, data[0], [3, 0]))
