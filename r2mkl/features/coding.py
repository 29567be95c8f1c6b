"""Sparse codes of vectors by a learnt codebook and a threshold."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.utils import check_random_state

from r2mkl.core.cost import Cost
from r2mkl.core.params import Count, NonNegative, Positive, Seed
from r2mkl.core.types import Floats
from r2mkl.features.base import RowTransformer
from r2mkl.features.whiten import ZCAWhitener
from r2mkl.solvers.blocks import matmul, row_blocks
from r2mkl.solvers.omp import learn_atoms, unit_rows

Codebook: TypeAlias = Literal["omp", "random_patches"]


@dataclass(eq=False, repr=False)
class ThresholdCoder(ClassNamePrefixFeaturesOutMixin, RowTransformer):
    """Whiten a row, take its products z with the atoms, and threshold them on both sides.

    The output is [max(z - alpha, 0), max(-z - alpha, 0)], which has 2 * n_codes columns.

    Args:
        n_codes: the number of atoms.
        alpha: the threshold.
        codebook: "omp" learns atoms by OMP-1; "random_patches" draws them from the whitened rows.
        n_rounds: rounds of OMP-1.
        zca_epsilon: added to the variances before whitening.

    Attributes:
        atoms_: array of shape (n_codes, n_features)
            Unit vectors in the whitened space.
        filters_, offsets_: arrays of shape (n_features, n_codes) and (n_codes,)
            Whitening and atoms in one map: z = x @ filters_ + offsets_.
    """

    n_codes: Count = 50
    alpha: NonNegative = 0.25
    _: KW_ONLY
    codebook: Codebook = "omp"
    n_rounds: Count = 50
    zca_epsilon: Positive = 0.1
    random_state: Seed = None

    def fit(self, X: Any, y: object = None) -> Self:
        X = self._rows_to_fit(X)
        whitener = ZCAWhitener(self.zca_epsilon).set_output(transform="default")
        self.atoms_ = self._find_atoms(whitener.fit_transform(X).astype(np.float32, copy=False))
        self.filters_ = matmul(whitener.matrix_, self.atoms_.T)
        self.offsets_ = -whitener.mean_ @ self.filters_
        self._n_features_out = 2 * self.n_codes
        return self

    def _find_atoms(self, whitened: Floats) -> Floats:
        rng = check_random_state(self.random_state)
        n_rows, width = whitened.shape
        if self.codebook == "random_patches":
            return unit_rows(whitened[rng.choice(n_rows, self.n_codes, self.n_codes > n_rows)], rng)
        start = rng.standard_normal((self.n_codes, width))
        return learn_atoms(row_blocks(whitened), start, self.n_rounds, rng)

    def transform(self, X: Any) -> Floats:
        X = self._rows_to_transform(X)
        z = X @ self.filters_.astype(X.dtype) + self.offsets_.astype(X.dtype)
        codes = np.hstack([z, -z])
        codes -= self.alpha
        return np.maximum(codes, 0, out=codes)

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape[0], 2 * self.n_codes

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        whitening = ZCAWhitener().estimate_cost(shape, n_classes)
        passes = 1 + (self.n_rounds if self.codebook == "omp" else 0)
        return Cost(
            flops=whitening.flops + 2.0 * passes * shape[0] * shape[1] * self.n_codes,
            memory=max(whitening.memory, 32.0 * shape[0] * self.n_codes),
        )
