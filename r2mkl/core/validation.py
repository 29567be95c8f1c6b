"""scikit-learn's input checks, for rows that may be too many to hold."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from r2mkl.core.lazy import LazyRows, Rows, computed

FLOAT_TYPES = (np.float64, np.float32)


def checked_rows(estimator: Any, X: Any, *, reset: bool) -> Rows:
    """Return C-ordered float rows, and note or check their width. Lazy rows stay lazy.

    A memory-mapped array that would have to be copied is converted, and checked, as it is read.
    """
    if isinstance(X, np.memmap) and X.ndim == 2 and not _is_ready(X):
        dtype = np.float32 if np.can_cast(X.dtype, np.float32) else np.float64
        convert = partial(check_array, dtype=dtype, order="C", input_name="X")
        X = computed(convert, X, width=X.shape[1], dtype=dtype)
    if isinstance(X, LazyRows):
        validate_data(estimator, np.asarray(X[:1]), reset=reset)
        return X
    return validate_data(estimator, X, dtype=FLOAT_TYPES, order="C", reset=reset)


def _is_ready(X: np.memmap[Any, Any]) -> bool:
    return X.dtype in FLOAT_TYPES and X.flags.c_contiguous
