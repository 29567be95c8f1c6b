"""scikit-learn's input checks, for rows that may be too many to hold."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from r2mkl.core.errors import InputError
from r2mkl.rows.dask_arrays import DaskArray, current_client, is_dask_array, map_rows, whole_rows
from r2mkl.rows.lazy import LazyRows, Rows, computed, mapped
from r2mkl.rows.sparse import SparseRows

FLOAT_TYPES = (np.float64, np.float32)


def refuse_list_of_matrices(X: Any) -> None:
    """Raise `InputError` if `X` is several views or kernels where one matrix is expected."""
    parts = list(X.values()) if isinstance(X, Mapping) else X
    if isinstance(parts, list | tuple) and any(np.ndim(part) == 2 for part in parts[:2]):
        raise InputError(
            f"X is a {type(X).__name__} of {len(parts)} matrices, but must be one matrix with a "
            "row for each sample. Put views side by side, as np.hstack(views) does, and give MKL "
            "or GMKL their columns as column_groups. Give precomputed kernels as store, with "
            "row indices as X"
        )


def checked_rows(estimator: Any, X: Any, *, reset: bool) -> Rows:
    """Return C-ordered float rows, and note or check their width. Lazy rows stay lazy.

    A memory-mapped array that would have to be copied is converted, and checked, as it is read.
    A Dask array is computed, and held by its cluster for as long as the result lives.
    """
    refuse_list_of_matrices(X)
    if is_dask_array(X):
        return current_client().persist(checked_chunks(estimator, X, reset=reset))
    if isinstance(X, np.memmap) and X.ndim == 2 and not is_ready(X):
        dtype = np.float32 if np.can_cast(X.dtype, np.float32) else np.float64
        convert = partial(check_array, dtype=dtype, order="C", input_name="X")
        X = computed(convert, X, width=X.shape[1], dtype=dtype)
    if isinstance(X, LazyRows):
        validate_data(estimator, np.asarray(X[:1]), reset=reset)
        return X
    return validate_data(estimator, X, dtype=FLOAT_TYPES, order="C", reset=reset)


def checked_without_copy(estimator: Any, X: Any, *, reset: bool) -> Rows:
    """As `checked_rows`, but take sparse matrices too, and convert an array only as it is read."""
    if is_dask_array(X) or isinstance(X, np.memmap | LazyRows):
        return checked_rows(estimator, X, reset=reset)
    if issparse(X):
        X = validate_data(estimator, X, accept_sparse="csr", dtype=FLOAT_TYPES, reset=reset)
        return SparseRows.checked(X)
    refuse_list_of_matrices(X)
    X = validate_data(estimator, X, reset=reset)
    if is_ready(X):
        return X
    # Training is in float32 anyway. Predictions are in float64, unless the input is float32.
    is_single = X.dtype == np.float32 or (reset and np.can_cast(X.dtype, np.float32))
    return mapped(np.asarray, X, X.shape[1], np.float32 if is_single else np.float64)


def checked_chunks(estimator: Any, X: DaskArray, *, reset: bool) -> DaskArray:
    """Note or check the width now, and convert and check each chunk when it is computed."""
    X = whole_rows(X)
    validate_data(estimator, np.zeros((1, X.shape[1])), reset=reset)
    dtype = X.dtype if X.dtype in FLOAT_TYPES else np.float64
    convert = partial(check_array, dtype=dtype, order="C", input_name="X", ensure_min_samples=0)
    return map_rows(convert, X, X.shape[1], dtype)


def is_ready(X: Any) -> bool:
    """Whether it is a C-ordered array of floats, which needs no conversion."""
    return isinstance(X, np.ndarray) and X.dtype in FLOAT_TYPES and X.flags.c_contiguous
