import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.preprocessing import scale

import r2mkl
from r2mkl.rows.rescaling import ColumnRescaling

X = np.random.default_rng(0).normal(size=(120, 4))


def beside(rows, column):
    return np.column_stack([rows, np.broadcast_to(column, len(rows))])


def test_standardizing_matches_scikit_learn_and_ignores_constants():
    rows = beside(1e3 * X + 1e9, np.where(X[:, 0] > 0, 0.3, 0.1 + 0.2))
    rescaling = ColumnRescaling.standardizing(rows)
    assert_allclose(rescaling(rows, np.float32)[:, :4], scale(X), atol=1e-6)
    assert not rescaling(beside(X, 7))[:, 4].any()
    with pytest.raises(r2mkl.InputError, match="overflows"):
        ColumnRescaling.standardizing(1e200 * X)
    with pytest.raises(ValueError, match="another number of columns"):
        rescaling(X)


def test_equalizing_gives_one_range_and_a_mean_variance_of_one():
    rows = beside(beside(X * [1, 10, 1e-3, 1e6], np.arange(120) == 0), 5)
    equalized = ColumnRescaling.equalizing_ranges(rows)(rows)
    assert_allclose(np.ptp(equalized, axis=0) / np.ptp(equalized[:, 0]), [1, 1, 1, 1, 1, 0])
    assert equalized[:, :5].var(axis=0).mean() == pytest.approx(1)
