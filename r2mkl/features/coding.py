"""Sparse codes of vectors by a learnt codebook and a threshold."""

from dataclasses import KW_ONLY
from functools import partial
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.utils import check_random_state

from r2mkl.core.capabilities import offers
from r2mkl.core.compiled import compiled
from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, NonNegative, Positive, Seed
from r2mkl.core.types import Floats
from r2mkl.features.base import RowTransformer
from r2mkl.features.whiten import ZCAWhitener
from r2mkl.rows.cutting import row_blocks
from r2mkl.rows.dask_arrays import take_rows
from r2mkl.rows.devices import HOST, DeviceName, resolve_device, to_host
from r2mkl.rows.lazy import Rows, device_tiles, on_device
from r2mkl.rows.placement import in_memory
from r2mkl.solvers.omp import Atoms, learn_atoms, learning_cost, unit_rows

Codebook: TypeAlias = Literal["omp", "random_patches"]


@offers(device=True)
@estimator_class()
class ThresholdCoder(ClassNamePrefixFeaturesOutMixin, RowTransformer):
    """Sparse codes of vectors: their products with a learnt codebook, thresholded on both sides.

    A row is whitened by `ZCAWhitener`. With z its products with the atoms, the output is

        [max(z - alpha, 0), max(-z - alpha, 0)]

    which has `2 * n_codes` columns.

    Parameters
    ----------
    n_codes : int
        The number of atoms in the codebook.
    alpha : float
        The threshold.
    codebook : {"omp", "random_patches"}
        "omp" learns the atoms by OMP-1, in which each whitened row picks the atom nearest in
        direction. "random_patches" draws them from the whitened rows.
    n_rounds : int
        The most rounds of OMP-1.
    min_gain : float
        OMP-1 stops once a round raises the explained energy by no more than this share.
    device : str or None
        Where torch learns the atoms and codes, such as "cuda". With None, NumPy does.
    zca_epsilon : float or None
        What is added to the variances before whitening. None is a tenth of their mean.
    max_rows : int or None
        The most rows, drawn at random, from which the whitening and the atoms are learnt.
    random_state : int, RandomState or None
        The seed of those rows and of the first atoms.

    Attributes
    ----------
    atoms_ : ndarray of shape (n_codes, n_features)
        Unit vectors in the whitened space.
    filters_, offsets_ : ndarray of shapes (n_features, n_codes) and (n_codes,)
        The whitening and the atoms in one map: `z = x @ filters_ + offsets_`.
    explained_ : list of float
        For each round that was run, the sum over the rows of the best atom's `z^2`.

    References
    ----------
    A. Coates and A. Y. Ng, "The importance of encoding versus training with sparse coding and
    vector quantization", ICML 2011.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from r2mkl import ThresholdCoder
    >>> X, _ = load_iris(return_X_y=True)
    >>> ThresholdCoder(n_codes=8, random_state=0).fit_transform(X).shape
    (150, 16)
    """

    n_codes: Count = 50
    alpha: NonNegative = 0.25
    _: KW_ONLY
    codebook: Codebook = "omp"
    n_rounds: Count = 50
    min_gain: NonNegative = 1e-6
    zca_epsilon: Positive | None = None
    max_rows: Count | None = None
    random_state: Seed = None
    device: DeviceName = None

    def fit(self, X: Any, y: object = None) -> Self:
        """Learn the codebook from `X` of shape (n_samples, n_features). `y` is ignored."""
        X, rng = self._rows_to_fit(X), check_random_state(self.random_state)
        if self.max_rows and self.max_rows < len(X):
            drawn = np.sort(rng.permutation(len(X))[: self.max_rows])
            X = take_rows(X, drawn)
        whitener = ZCAWhitener(self.zca_epsilon).set_output(transform="default")
        whitened = whitener.fit_transform(X).astype(np.float32, copy=False)
        self.atoms_, self.explained_ = self._find_atoms(whitened, rng)
        self.filters_ = whitener.pull_back(self.atoms_.T)
        self.offsets_ = -whitener.mean_ @ self.filters_
        self._n_features_out = 2 * self.n_codes
        return self

    def _find_atoms(self, whitened: Floats, rng: np.random.RandomState) -> Atoms:
        n_rows, width = whitened.shape
        if self.codebook == "random_patches":
            drawn = rng.choice(n_rows, self.n_codes, self.n_codes > n_rows)
            return Atoms(atoms=unit_rows(np.asarray(whitened[drawn]), rng), explained=[])
        start = rng.standard_normal((self.n_codes, width))
        blocks = row_blocks(whitened, whole=self.device is not None)
        held = blocks.map(partial(_held_on, self.device))
        return learn_atoms(held, start, self.n_rounds, rng, self.min_gain)

    def _transform(self, X: Floats) -> Floats:
        n_codes = len(self.offsets_)
        codes = np.empty((len(X), 2 * n_codes), X.dtype)
        device = resolve_device(self.device)
        filters, offsets = device.put(self.filters_, X.dtype), device.put(self.offsets_, X.dtype)
        if device == HOST:
            np.matmul(X, filters, out=codes[:, :n_codes])
            _threshold(codes, offsets, X.dtype.type(self.alpha))
            return codes
        for tile in device_tiles(len(X), max(X.shape[1], 2 * n_codes), device):
            z = offsets.addmm(device.put(X[tile]), filters)
            codes[tile] = to_host(device.xp.hstack([z, -z]).sub_(self.alpha).relu_())
        return codes

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape[0], 2 * self.n_codes

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        n_rows, width = shape
        n_drawn = min(n_rows, self.max_rows or n_rows)
        whitening = ZCAWhitener().estimate_cost((n_drawn, width), n_classes)
        n_rounds = self.n_rounds if self.codebook == "omp" else 0
        learning = learning_cost((n_drawn, width), self.n_codes, n_rounds)
        return Cost(
            flops=whitening.flops + learning.flops + n_rows * self.transform_flops(width),
            memory=whitening.memory + 8.0 * n_rows * self.n_codes,
        )

    def transform_flops(self, width: int) -> float:
        return (2.0 * width + 100) * self.n_codes


def _held_on(device: DeviceName, rows: Floats) -> Rows:
    return in_memory(on_device(rows, resolve_device(device)))


@compiled()
def _threshold(codes: Floats, offsets: Floats, alpha: Any) -> None:
    """Turn the products in the left half of `codes` into both halves' codes."""
    n_codes, zero = len(offsets), codes.dtype.type(0)
    for i in range(len(codes)):
        left, right = codes[i, :n_codes], codes[i, n_codes:]
        for j in range(n_codes):
            z = left[j] + offsets[j]
            left[j], right[j] = max(z - alpha, zero), max(-z - alpha, zero)
