"""What any pipeline step may give: an array, a data frame or a sparse matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse


def as_matrix(output: Any) -> Any:
    """Return a step's output as an array of numbers, or if it is sparse, in compressed rows."""
    if sparse.issparse(output):
        return sparse.csr_array(output)
    array = np.asarray(output)
    return array.astype(float) if array.dtype == object else array


def side_by_side(matrices: Sequence[Any]) -> Any:
    """Join matrices that have the same rows. The result is sparse if any of them is."""
    if any(map(sparse.issparse, matrices)):
        return sparse.hstack([sparse.csr_array(each) for each in matrices], format="csr")
    return np.hstack(matrices)
