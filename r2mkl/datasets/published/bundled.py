"""The real data sets that come with scikit-learn."""

from typing import Any

from sklearn import datasets

from r2mkl.datasets.dataset import Dataset


def digits() -> Dataset:
    """1,797 handwritten digits x 64 pixels, in ten classes."""
    return _from_bunch(datasets.load_digits())


def breast_cancer() -> Dataset:
    """569 breast tumours x 30 features of their cell nuclei, benign or malignant."""
    return _from_bunch(datasets.load_breast_cancer())


def iris() -> Dataset:
    """150 flowers x 4 measurements, of three species."""
    return _from_bunch(datasets.load_iris())


def wine() -> Dataset:
    """178 wines x 13 chemical measurements, from three cultivars."""
    return _from_bunch(datasets.load_wine())


def _from_bunch(bunch: Any) -> Dataset:
    names = tuple(map(str, bunch.feature_names))
    return Dataset(bunch.data, bunch.target_names[bunch.target], feature_names=names, files=())
