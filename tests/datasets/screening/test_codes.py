import numpy as np
import pytest

from r2mkl.core.errors import InputError
from r2mkl.core.layout import Layout
from r2mkl.datasets.dataset import Dataset
from r2mkl.datasets.ranges import extremes
from r2mkl.datasets.screening.codes import missing_codes_warning, refuse_missing_codes

RNG = np.random.default_rng(0)


def dataset(X):
    X = np.array(X, float).reshape(len(X), -1)
    return Dataset(X, np.arange(len(X)) % 2, layout=Layout([f"c{n}" for n in range(X.shape[1])]))


def warning(X):
    data = dataset(X)
    return missing_codes_warning(data, extremes(data.X))


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ([*range(20, 70), 999], "999"),
        ([1, 2, 3, 4, 5, 99, 99], "99"),
        ([*range(1990, 2020), 99, 99], "99"),
        ([*range(20, 70), -1, -1], "-1"),
        ([*RNG.normal(size=30), -99.9], "-99.9"),
    ],
)
def test_a_code_apart_from_the_other_values_stops_the_run(values, code):
    with pytest.raises(InputError, match=f"has {code} in the column 'c0'"):
        refuse_missing_codes(dataset(values))


@pytest.mark.parametrize(
    "values",
    [
        [-1, 1, 1, -1],
        [-1, -1, *range(30)],
        [*range(0, 990, 7), 999, 999],
        [9.99, 19.99, 29.99, 99.99],
        [199, 299, 399, 999, 999],
        [999, 1011.5, 1012, 1014.2],
        [*range(18, 80), 99, 99],
        [*range(20), 31, 55, 120, 300, 999],
        [*range(-60, -45), -88, -88],
    ],
)
def test_ordinary_values_are_no_codes(values):
    assert not warning(values)


def test_among_many_columns_of_counts_a_code_must_be_commoner_than_other_counts():
    X = RNG.integers(200, size=(50, 200))
    X[:, 0] = [99, 99, *RNG.integers(20, size=48)]
    assert not warning(X)
    X[:, 1:] %= 5
    assert "99 in the column 'c0'" in warning(X)
