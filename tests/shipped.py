"""Every public estimator with its default parameters. A new one is found by itself."""

import pytest
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

import r2mkl

_PUBLIC = [getattr(r2mkl, name) for name in r2mkl.__all__]
ESTIMATORS = [
    kind() for kind in _PUBLIC if isinstance(kind, type) and issubclass(kind, BaseEstimator)
]
ON_TABLES = [each for each in ESTIMATORS if get_tags(each).input_tags.two_d_array]
PREDICTORS = [each for each in ON_TABLES if hasattr(each, "predict")]

# For the tests that are not about the defaults.
_QUICK = {"n_epochs": 5, "n_channels": 4, "n_rectifiers": 8, "n_rounds": 30, "random_state": 0}
_SHRUNK = {
    r2mkl.R2SVMClassifier: {"n_layers": 4},
    r2mkl.R2SVMClassifierCV: {"n_layers": 3, "n_folds": 2, "min_width": 8},
}


def each_of(estimators):
    return pytest.mark.parametrize("estimator", estimators, ids=lambda e: type(e).__name__)


def quick(estimator, **params):
    own = {name: value for name, value in _QUICK.items() if name in estimator.get_params()}
    return type(estimator)(**own | _SHRUNK.get(type(estimator), {}) | params)


def having(parameter):
    return [each for each in ON_TABLES if parameter in each.get_params()]


def output(model, X):
    """Return the finest output that the model has."""
    methods = ("decision_function", "predict_proba", "predict", "transform")
    return next(getattr(model, name) for name in methods if hasattr(model, name))(X)
