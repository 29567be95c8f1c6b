"""At their defaults, all public estimators are free of the unit of the columns and the target."""

from functools import cache

import numpy as np
import pytest
from sklearn.base import is_classifier, is_regressor
from sklearn.metrics import r2_score

from tests.shipped import PREDICTORS, each_of

CLASSIFIERS = [each for each in PREDICTORS if is_classifier(each)]
REGRESSORS = [each for each in PREDICTORS if is_regressor(each)]
N_TRAIN = 90

rng = np.random.default_rng(0)
LABELS = np.arange(290) % 3
ROWS = rng.normal(size=(290, 6)) + 3 * np.eye(6)[LABELS]
ROWS = (ROWS - ROWS.mean(axis=0)) / ROWS.std(axis=0)
TARGET = ROWS[:, 0] + np.sin(ROWS[:, 1]) + 0.1 * rng.normal(size=290)
TIMES = 1.7e9 + 3e7 * rng.random(290)


def predictions(kind, X, y):
    model = kind()
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    return model.fit(X[:N_TRAIN], y[:N_TRAIN]).predict(X[N_TRAIN:])


@cache
def on_standardised_columns(kind):
    return predictions(kind, ROWS, TARGET if is_regressor(kind()) else LABELS)


@each_of(CLASSIFIERS)
@pytest.mark.parametrize(("unit", "dtype"), [(1e-4, np.float64), (255, np.float32)])
def test_a_classifier_is_free_of_the_columns_unit(estimator, unit, dtype):
    expected = on_standardised_columns(type(estimator))
    found = predictions(type(estimator), (unit * ROWS).astype(dtype), LABELS)
    assert np.mean(expected == LABELS[N_TRAIN:]) > 0.75
    assert np.mean(found == expected) > 0.97


@each_of(REGRESSORS)
@pytest.mark.parametrize(("unit", "target_unit"), [(1e-4, 1), (1e4, 1), (1, 1e-6), (1, 1e6)])
def test_a_regressor_is_free_of_the_columns_and_the_targets_unit(estimator, unit, target_unit):
    expected = on_standardised_columns(type(estimator))
    found = predictions(type(estimator), unit * ROWS, target_unit * TARGET) / target_unit
    assert r2_score(TARGET[N_TRAIN:], expected) > 0.7
    assert r2_score(expected, found) > 0.99


@each_of(CLASSIFIERS)
def test_a_classifier_works_beside_a_huge_and_a_constant_column(estimator):
    X = np.column_stack([ROWS, TIMES, np.full(len(ROWS), 1e9)]).astype(np.float32)
    expected, found = (
        on_standardised_columns(type(estimator)),
        predictions(type(estimator), X, LABELS),
    )
    assert np.mean(found == LABELS[N_TRAIN:]) > np.mean(expected == LABELS[N_TRAIN:]) - 0.08


@each_of(REGRESSORS)
def test_a_regressor_works_beside_a_huge_and_a_constant_column(estimator):
    X = np.column_stack([ROWS, TIMES, np.full(len(ROWS), 1e9)]).astype(np.float32)
    expected, found = (
        on_standardised_columns(type(estimator)),
        predictions(type(estimator), X, TARGET),
    )
    assert r2_score(TARGET[N_TRAIN:], found) > r2_score(TARGET[N_TRAIN:], expected) - 0.1
