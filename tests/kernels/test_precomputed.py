import numpy as np
import pytest
from numpy.testing import assert_array_equal

from r2mkl.core.errors import InputError
from r2mkl.kernels.precomputed import StoredMatrix
from r2mkl.kernels.settings import KernelSettings

ROWS = np.array([[0.0], [1.0]])


def build(kind, values, X=ROWS):
    return KernelSettings("auto", 3, 1).build(kind, X, StoredMatrix("genes", np.array(values)))


@pytest.mark.parametrize(
    ("kind", "values", "message"),
    [
        ("precomputed", [[1, 2], [2, 1]], "'genes' is not positive semi-definite"),
        ("precomputed", [[1, 0], [0.5, 1]], "'genes' is not symmetric"),
        ("precomputed", [[1, np.nan], [np.nan, 1]], "'genes' holds NaN"),
        ("precomputed", [[1, 0, 0], [0, 1, 0]], r"'genes' must be square.*\(2, 3\)"),
        ("precomputed_distance", [[1, 0], [0, 1]], "'genes' must be non-negative with a zero"),
    ],
)
def test_a_bad_matrix_is_named(kind, values, message):
    with pytest.raises(InputError, match=message):
        build(kind, values)


def test_a_singular_kernel_is_accepted():
    assert_array_equal(build("precomputed", np.ones((2, 2)))(ROWS, ROWS), 1)


@pytest.mark.parametrize("X", [np.eye(2), ROWS + 1, ROWS - 1, ROWS / 2])
def test_anything_but_row_indices_is_refused(X):
    with pytest.raises(InputError, match=r"shape \(n, 1\) and hold row indices from 0 to 1"):
        build("precomputed", np.eye(2), X)


def test_a_width_is_set_by_the_training_rows_alone():
    distances = [[0, 4, 100], [4, 0, 100], [100, 100, 0]]
    assert build("precomputed_distance", distances).gamma == 1 / np.mean([0, 4, 4, 0])


def test_a_matrix_can_be_a_file(tmp_path):
    np.save(tmp_path / "K.npy", np.eye(3))
    assert_array_equal(StoredMatrix("K", str(tmp_path / "K.npy")).among(ROWS), np.eye(2))
    with pytest.raises(InputError, match="cannot read the matrix 'K'"):
        StoredMatrix("K", tmp_path / "absent.npy")
