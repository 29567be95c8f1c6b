"""Kernels and distances that the user computed: `X` is one column of indices into their rows."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import LinAlgError, cholesky

from r2mkl.core.errors import InputError
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.kernels.base import BaseKernel, DistanceKernel

ROUNDING = 1e-4  # forgiven, relative to the largest entry: matrices come from text files too


def expect_row_indices(X: ArrayLike) -> None:
    """Refuse features, or a block of the kernel, where a model was trained on row indices."""
    if (shape := np.shape(X))[1:] != (1,):
        raise InputError(
            "with a precomputed matrix, X must have shape (n, 1) and hold row indices into "
            f"`store`, which covers the new rows too; got shape {shape}"
        )


def is_symmetric(matrix: Floats) -> bool:
    return bool(np.abs(matrix - matrix.T).max() <= ROUNDING * np.abs(matrix).max())


class StoredMatrix:
    """A matrix between all rows, training and new: an array or the path of a `.npy` file."""

    def __init__(self, name: str, source: Array | str | Path) -> None:
        self.name = name
        try:
            self.values = source if isinstance(source, np.ndarray) else np.load(source, "r")
        except (OSError, ValueError) as error:
            raise InputError(f"cannot read the matrix {name!r} from {source}: {error}") from None
        if self.values.ndim != 2 or self.values.shape[0] != self.values.shape[1]:
            raise InputError(
                f"the matrix {name!r} must be square, with a row and a column for every training "
                f"and new sample; got shape {self.values.shape}"
            )

    def between(self, X: Floats, Z: Floats) -> Floats:
        """Return the entries for the indices `X` of shape (n, 1) and `Z` of shape (m, 1)."""
        block = np.asarray(self.values[np.ix_(self._rows(X), self._rows(Z))], dtype=X.dtype)
        if not np.isfinite(block).all():
            raise InputError(f"the matrix {self.name!r} holds NaN or infinity")
        return block

    def among(self, X: Floats) -> Floats:
        """Return the block among the rows `X`, which must be symmetric."""
        block = self.between(X, X).astype(np.float64)
        if not is_symmetric(block):
            raise InputError(f"the matrix {self.name!r} is not symmetric")
        return block

    def _rows(self, X: Floats) -> Ints:
        size = len(self.values)
        if X.shape[1] != 1 or X.min() < 0 or X.max() >= size or np.any(X % 1):
            raise InputError(
                f"with the precomputed matrix {self.name!r}, X must have shape (n, 1) and hold "
                f"row indices from 0 to {size - 1}; got shape {X.shape} and values from "
                f"{X.min():g} to {X.max():g}"
            )
        return X[:, 0].astype(np.intp)


@dataclass(frozen=True)
class PrecomputedKernel(BaseKernel):
    """matrix[x, z]"""

    matrix: StoredMatrix

    def __call__(self, X: Floats, Z: Floats) -> Floats:
        return self.matrix.between(X, Z)

    def check(self, X: Floats) -> None:
        block = self.matrix.among(X)
        slack = ROUNDING * len(X) ** 0.5 * (np.abs(block).max() or 1.0)
        try:
            cholesky(block + slack * np.eye(len(X)), overwrite_a=True, check_finite=False)
        except LinAlgError:
            raise InputError(
                f"the kernel {self.matrix.name!r} is not positive semi-definite; "
                "if it holds distances, use kernel='precomputed_distance'"
            ) from None


@dataclass(frozen=True)
class PrecomputedDistance(DistanceKernel):
    """exp(-gamma * matrix[x, z])"""

    matrix: StoredMatrix = field(kw_only=True)

    def distances(self, X: Floats, Z: Floats) -> Floats:
        return self.matrix.between(X, Z)

    def check(self, X: Floats) -> None:
        block = self.matrix.among(X)
        if max(-block.min(), block.diagonal().max()) > ROUNDING * block.max():
            raise InputError(
                f"the distances {self.matrix.name!r} must be non-negative with a zero diagonal; "
                "if they are similarities, use kernel='precomputed'"
            )
