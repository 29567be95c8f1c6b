import numpy as np
import pytest
from numpy.testing import assert_array_equal

from r2mkl.datasets.ranges import extremes


@pytest.mark.parametrize("shape", [(5, 3), (8192, 3), (9000, 40)])
def test_extremes_pass_over_gaps(shape):
    X = np.random.default_rng(0).normal(size=shape)
    X[:-2, 1] = X[:, 0] = np.nan
    ends = extremes(X)
    assert np.isnan(ends[:, 0]).all()
    assert_array_equal(ends[:, 1:], [np.nanmin(X[:, 1:], axis=0), np.nanmax(X[:, 1:], axis=0)])
