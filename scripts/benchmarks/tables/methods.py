"""The methods that are compared. Each takes a data frame, and works on one thread."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

import r2mkl
from r2mkl.core.types import Array, Floats
from scripts.benchmarks.tables.problems import Problem

OURS = "AutoMKL"


def auto_mkl(problem: Problem) -> Any:
    kind = r2mkl.AutoMKLRegressor if problem.is_regression else r2mkl.AutoMKLClassifier
    return kind(column_groups=problem.views)


def forest(problem: Problem) -> Pipeline:
    kind = RandomForestRegressor if problem.is_regression else RandomForestClassifier
    return _on_numbers(kind(300, random_state=0))


def rbf_svm(problem: Problem) -> Pipeline:
    width = pd.get_dummies(problem.X).shape[1]
    spread = problem.y.std() if problem.is_regression else 1.0
    grid = {"C": spread * np.array([1, 10, 100]), "gamma": np.array([0.1, 0.5, 2.5]) / width}
    svm = SVR(epsilon=0.1 * spread) if problem.is_regression else SVC()
    return _on_numbers(GridSearchCV(svm, grid, cv=3))


def linear_svm(problem: Problem) -> Pipeline:
    return _on_numbers(GridSearchCV(SVC(kernel="linear"), {"C": np.logspace(-4, 1, 6)}, cv=3))


def _on_numbers(estimator: Any) -> Pipeline:
    """Put one-hot categories and standardised numbers, with medians for gaps, before it."""
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    encoder = make_column_transformer(
        (categories, make_column_selector(dtype_include="category")), remainder=numbers
    )
    return make_pipeline(encoder, estimator)


class CatBoost:
    """CatBoost's defaults, but for its own one-hot coding of categories, which is much faster."""

    def __init__(self, problem: Problem) -> None:
        import catboost

        self._categorical = list(problem.X.select_dtypes("category"))
        kind = catboost.CatBoostRegressor if problem.is_regression else catboost.CatBoostClassifier
        self._model = kind(
            cat_features=self._categorical,
            one_hot_max_size=255,
            thread_count=1,
            silent=True,
            allow_writing_files=False,
        )

    def fit(self, X: pd.DataFrame, y: Array) -> Self:
        self._model.fit(self._coded(X), y)
        return self

    def predict(self, X: pd.DataFrame) -> Array:
        return self._model.predict(self._coded(X)).ravel()

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        return self._model.predict_proba(self._coded(X))

    def _coded(self, X: pd.DataFrame) -> pd.DataFrame:
        return X.assign(**{name: X[name].cat.codes for name in self._categorical})


class XRFM:
    """xRFM's defaults. It stops early on a fifth of the training rows."""

    def __init__(self, problem: Problem) -> None:
        import torch
        import xrfm

        torch.set_num_threads(1)
        self._encoder, self._is_regression = _on_numbers("passthrough"), problem.is_regression
        metric = "mse" if problem.is_regression else "accuracy"
        self._model = xrfm.xRFM(tuning_metric=metric, random_state=0, verbose=False)

    def fit(self, X: pd.DataFrame, y: Array) -> Self:
        self._encoder.fit(X)
        self._mean, self._spread = y.mean(), y.std()
        if self._is_regression:
            y = ((y - self._mean) / self._spread).astype(np.float32)
        strata = None if self._is_regression else y
        X, X_held, y, y_held = train_test_split(
            self._numbers(X), y, test_size=0.2, random_state=0, stratify=strata
        )
        self._model.fit(X, y, X_held, y_held)
        return self

    def predict(self, X: pd.DataFrame) -> Array:
        predicted = self._model.predict(self._numbers(X)).ravel()
        return self._mean + self._spread * predicted if self._is_regression else predicted

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        return self._model.predict_proba(self._numbers(X))

    def _numbers(self, X: pd.DataFrame) -> Floats:
        return self._encoder[0].transform(X).astype(np.float32)


METHODS: dict[str, Callable[[Problem], Any]] = {
    OURS: auto_mkl,
    "CatBoost": CatBoost,
    "Random forest": forest,
    "RBF SVM": rbf_svm,
    "Linear SVM": linear_svm,
    "xRFM": XRFM,
}
WITHOUT_PROBABILITIES = ("RBF SVM", "Linear SVM")
