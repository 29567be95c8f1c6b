import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_wine

from r2mkl.experiment.plan.partial_copies import partial_copies

RNG = np.random.default_rng(0)
SAMPLE = RNG.permutation(np.arange(150) // 3)
X = RNG.normal(size=(50, 40))[SAMPLE]
IS_ODD = np.arange(150)[:, None] % 2 == 1


@pytest.mark.parametrize(
    "rows",
    [
        np.column_stack([X[:, :5], RNG.permutation(90_000)[:150]]),
        np.column_stack([RNG.integers(3, size=(150, 30)), X[:, :5]]),
        np.column_stack([X, RNG.normal(size=(150, 8))]),
        np.where(RNG.random(X.shape) < 0.1, np.nan, X),
        np.where(IS_ODD, X.astype(np.float32), X),
    ],
    ids=["barcode", "categories", "some measured again", "gaps", "single precision"],
)
def test_copies_that_differ_in_a_few_cells_are_found(rows):
    found = partial_copies(rows)
    np.testing.assert_array_equal(found == found[:, None], SAMPLE[:, None] == SAMPLE)


@pytest.mark.parametrize(
    "rows",
    [
        RNG.integers(25, size=(5000, 5)),
        RNG.normal(size=(2000, 12)) * (RNG.random((2000, 12)) < 0.2),
        np.where(RNG.random((500, 8)) < 0.7, np.nan, RNG.normal(size=(500, 8))),
        np.column_stack([X[:, :5], RNG.normal(size=(150, 5))]),
        np.round(10 * RNG.normal(size=(5000, 1)) + 0.5 * RNG.normal(size=(5000, 16))).clip(-15, 15),
        *(load().data for load in (load_breast_cancer, load_diabetes, load_digits, load_wine)),
    ],
    ids=["counts", "zeros", "gaps", "half", "correlated", "cancer", "diabetes", "digits", "wine"],
)
def test_rows_that_only_share_some_values_are_no_copies(rows):
    assert partial_copies(rows) is None
