import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata

from r2mkl.kernels.leave_out.warping import N_BINS, Knots, warp

rng = np.random.default_rng(0)
COLUMNS = {
    "skewed": rng.lognormal(0, 3, 300),
    "mostly zero": rng.exponential(size=300) * (rng.random(300) < 0.1),
    "five values": rng.integers(5, size=300).astype(float),
    "as many values as knots": np.arange(300.0) % (N_BINS + 1),
}


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_knots_are_distinct_values_with_their_ranks(column):
    knots = Knots.of(np.append(column, [np.nan] * 9)[:, None])
    values, ranks = knots.values[0], (rankdata(column) - 0.5) / len(column)
    assert (values[0], values[-1]) == (column.min(), column.max())
    assert len(set(values)) == min(len(set(column)), N_BINS + 1)
    assert_allclose(knots.ranks[0], [ranks[column == value][0] for value in values])


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_a_warp_interpolates_between_its_knots_and_is_flat_beyond(column):
    knots, steps = Knots.of(column[:, None]), np.random.default_rng(1).random((1, N_BINS))
    x = np.append(column, [-5, 0.25, 1e300])
    distinct = np.unique(knots.values)
    heights = np.append(0, steps.cumsum())[: len(distinct)] - steps.sum() / 2
    warped = warp(knots.positions(x[:, None]), steps, np.float64)
    assert_allclose(warped[:, 0], np.interp(x, distinct, heights), atol=1e-5)


def test_a_gap_is_at_the_median():
    knots = Knots.of(np.array([[1.0], [2.0], [70.0]]))
    assert_array_equal(knots.positions(np.array([[np.nan], [2.0]])), [[1], [1]])


def test_arrays_that_do_not_fit_never_reach_a_compiled_loop():
    with pytest.raises(ValueError, match="do not fit"):
        Knots.of(np.eye(2)).positions(np.eye(3))
    with pytest.raises(ValueError, match="do not fit"):
        warp(np.eye(3), np.ones((2, N_BINS)), float)
