"""The real data sets that come with scikit-learn."""

from typing import Any

from sklearn import datasets

from r2mkl.datasets.dataset import Dataset


def digits() -> Dataset:
    return _from_bunch(datasets.load_digits())


def breast_cancer() -> Dataset:
    return _from_bunch(datasets.load_breast_cancer())


def iris() -> Dataset:
    return _from_bunch(datasets.load_iris())


def wine() -> Dataset:
    return _from_bunch(datasets.load_wine())


def _from_bunch(bunch: Any) -> Dataset:
    names = tuple(map(str, bunch.feature_names))
    return Dataset(bunch.data, bunch.target_names[bunch.target], feature_names=names)
