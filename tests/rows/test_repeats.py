import numpy as np
import pytest
from scipy import sparse

from r2mkl.core.errors import InputError
from r2mkl.rows.lazy import computed
from r2mkl.rows.repeats import first_equal_rows, split_groups

SAMPLE = np.random.default_rng(0).permutation(np.arange(300) // 3)


def same_partition(first, second):
    return np.array_equal(first[:, None] == first, second[:, None] == second)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.parametrize("shape", [(), (1,), (5,), (300,), (8, 8, 3)])
def test_copies_share_a_group_in_arrays_of_any_dimension(rng, shape):
    X = rng.normal(size=(100, *shape))
    assert split_groups(X) is None
    assert same_partition(split_groups(X[SAMPLE]), SAMPLE)


@pytest.mark.parametrize("hold", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_sparse_rows_compare_as_dense_ones(rng, hold):
    X = (rng.normal(size=(100, 500)) * (rng.random((100, 500)) < 0.03))[SAMPLE]
    assert same_partition(split_groups(hold(X)), SAMPLE)


def test_stored_zeros_and_the_order_of_indices_make_no_difference():
    X = sparse.csr_array(([1.0, 2, 2, 0, 1, 2, 1], [0, 2, 2, 1, 0, 0, 2], [0, 2, 5, 5, 7]))
    assert first_equal_rows(X).tolist() == [0, 0, 2, 3]


def test_mapped_and_lazy_rows(rng, tmp_path):
    np.save(tmp_path / "X.npy", rng.integers(256, size=(100, 40), dtype=np.uint8)[SAMPLE])
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert same_partition(split_groups(mapped), SAMPLE)
    assert same_partition(split_groups(computed(np.sqrt, mapped, width=40)), SAMPLE)


def test_nan_equals_nan_and_zero_has_no_sign():
    X = np.array([[np.nan, 0.0], [-np.nan, -0.0], [0.0, np.nan], [0.0, 0.0]])
    assert first_equal_rows(X).tolist() == [0, 0, 2, 3]


def test_rows_that_differ_in_any_one_cell_are_distinct():
    assert first_equal_rows(np.vstack([np.eye(90), -np.eye(90)])).tolist() == list(range(180))


def test_a_copy_joins_the_groups_that_hold_it(rng):
    X, groups = rng.normal(size=(40, 3)), np.repeat(list("jihgfedcba"), 4)
    assert split_groups(X, groups).tolist() == np.repeat(np.arange(10)[::-1], 4).tolist()
    X[4], X[8] = X[0], X[5]
    assert same_partition(split_groups(X, groups), np.maximum(np.arange(40) // 4, 2))
    with pytest.raises(InputError, match=r"groups must have shape \(40,\)"):
        split_groups(X, groups[1:])


@pytest.mark.parametrize(("n_columns", "n_values"), [(1, 5), (3, 2), (4, 3), (2, 20), (6, 4)])
def test_few_columns_of_few_values_are_equal_by_nature(rng, n_columns, n_values):
    assert split_groups(rng.integers(n_values, size=(600, n_columns))) is None


def test_dependent_columns_of_few_values_are_equal_by_nature(rng):
    one_hot = np.eye(4)[rng.integers(4, size=(900, 3))].reshape(900, -1)
    assert split_groups(one_hot) is None
    assert split_groups(np.repeat(rng.integers(5, size=(200, 1)), 300, axis=1)) is None


@pytest.mark.parametrize(("n_columns", "n_values"), [(10, 2), (30, 2), (6, 5)])
def test_copies_are_found_among_few_values_too(rng, n_columns, n_values):
    X = rng.integers(n_values, size=(100, n_columns))[SAMPLE]
    assert same_partition(split_groups(X), np.unique(X, axis=0, return_inverse=True)[1])


def test_a_very_common_row_is_no_group(rng):
    X = np.vstack([rng.normal(size=(100, 4))[SAMPLE], np.zeros((200, 4))])
    assert same_partition(split_groups(X), np.append(SAMPLE, 100 + np.arange(200)))
