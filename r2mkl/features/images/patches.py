"""Image features from densely coded patches (Coates and Ng 2011)."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from functools import lru_cache
from itertools import pairwise, starmap
from math import ceil, prod
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
from pydantic import Field
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from r2mkl.core import progress
from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, NonNegative, Positive, Seed, parameter_names
from r2mkl.core.types import Array, Floats
from r2mkl.features.coding import Codebook, ThresholdCoder
from r2mkl.features.images.base import ImageStep
from r2mkl.features.images.device_patches import DevicePooler
from r2mkl.features.images.host_patches import HostPooler
from r2mkl.features.images.patch_grid import PatchGrid
from r2mkl.features.images.toom_cook import best_depth, strip_cost
from r2mkl.rows.devices import DeviceName, resolve_device
from r2mkl.rows.lazy import tile_rows, tiles
from r2mkl.solvers.omp import learning_cost

Grid: TypeAlias = Annotated[Sequence[Count], Field(min_length=2, max_length=2)]
Pooler: TypeAlias = HostPooler | DevicePooler


@offers(device=True)
@estimator_class()
class PatchCoder(ImageStep):
    """Image features from the sparse codes of every patch, averaged over the cells of a grid.

    1. Each patch loses its mean, and is divided by `sqrt(its variance + contrast_epsilon)`.
    2. It is whitened by ZCA, which is learnt from random patches of the training images.
    3. Its products z with the atoms of a codebook are taken.
    4. Its code is `max(z - alpha, 0)` and `max(-z - alpha, 0)`.
    5. The codes are averaged over each cell.

    Steps 2 to 4 are a `ThresholdCoder`. The output is float32, ordered by cell, then sign, then
    atom. So 50 codes on a 2 x 2 grid give 400 features, which should then be standardised.

    Images are grey (height, width) or colour (height, width, channels), in one array or, if their
    sizes differ, in a list. Their pixels may have any range.

    Parameters
    ----------
    patch_size : int
        The side of a patch, in pixels.
    stride : int
        The step between patches, in pixels.
    n_codes : int
        The number of atoms in the codebook.
    alpha : float
        The threshold.
    codebook : {"omp", "random_patches"}
        "omp" learns the atoms by OMP-1, in which each whitened patch picks the atom nearest in
        direction. "random_patches" draws them from the whitened patches.
    n_rounds : int
        The most rounds of OMP-1.
    min_gain : float
        OMP-1 stops once a round raises the explained energy by no more than this share.
    device : str or None
        Where torch learns the atoms and codes, such as "cuda". With None, NumPy does.
    pooling : pair of int
        The rows and columns of the grid.
    signed : bool
        Whether an atom's two signs stay apart. False adds them up, which halves the output and
        codes dark on light almost as light on dark, as text needs.
    n_patches : int
        The most patches to draw for the whitening and the codebook.
    contrast_epsilon : float
        What is added to a patch's variance. It is stated for pixels of 0 to 255, and rescaled to
        the range of the training pixels.
    zca_epsilon : float
        What is added to the variances of the normalised patches before whitening.
    random_state : int, RandomState or None
        The seed of the drawn patches and of the codebook.

    Attributes
    ----------
    coder_ : ThresholdCoder
        The coder of normalised patches, which are flattened channels-last.
    n_channels_ : int
        The number of channels of the training images.
    variance_floor_ : float
        `contrast_epsilon`, in the units of the training pixels.

    References
    ----------
    A. Coates and A. Y. Ng, "The importance of encoding versus training with sparse coding and
    vector quantization", ICML 2011.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import PatchCoder
    >>> images = np.random.default_rng(0).integers(0, 256, (4, 16, 16, 3))
    >>> PatchCoder(patch_size=4, n_codes=5, random_state=0).fit_transform(images).shape
    (4, 40)
    """

    patch_size: Count = 6
    n_codes: Count = 50
    alpha: NonNegative = 0.25
    pooling: Grid = (2, 2)
    _: KW_ONLY
    signed: bool = True
    stride: Count = 1
    codebook: Codebook = "omp"
    n_patches: Count = 400_000
    n_rounds: Count = 50
    min_gain: NonNegative = 1e-6
    contrast_epsilon: Positive = 10.0
    zca_epsilon: Positive = 0.1
    random_state: Seed = None
    device: DeviceName = None

    def fit(self, X: Any, y: object = None) -> Self:
        """Learn the whitening and the codebook from the images `X`. `y` is ignored."""
        self._fit(self._images(X, reset=True), check_random_state(self.random_state))
        self._n_features_out = self.output_shape((1,))[1]
        return self

    def _fit(self, images: list[Array], rng: np.random.RandomState) -> None:
        self.n_channels_ = images[0].shape[2]
        span = float(max(map(np.max, images))) - float(min(map(np.min, images)))
        self.variance_floor_ = self.contrast_epsilon * ((span or 255) / 255) ** 2
        names = set(parameter_names(ThresholdCoder)) & set(self.get_params())
        shared = {name: getattr(self, name) for name in names}
        shared["random_state"] = rng
        self.coder_ = ThresholdCoder(**shared).fit(self._draw_patches(images, rng))

    def _draw_patches(self, images: list[Array], rng: np.random.RandomState) -> Floats:
        grid = self._grid
        n_patches = {shape: prod(grid.counts(shape)) for shape in {each.shape for each in images}}
        available = np.array([n_patches[image.shape] for image in images])
        total = min(self.n_patches, available.sum())
        counts = rng.multinomial(total, available / available.sum())
        drawn = rng.randint(np.repeat(available, counts))
        patches = np.empty((total, self.patch_size**2 * self.n_channels_), np.float32)
        positions = lru_cache(1)(grid.positions)
        for image, rows in zip(
            images, starmap(slice, pairwise([0, *counts.cumsum()])), strict=True
        ):
            starts, within = positions(image.shape)
            patches[rows] = image.take(starts[drawn[rows], None] + within)
        _normalize(patches, self.variance_floor_)
        return patches

    def transform(self, X: Any) -> Floats:
        """Return the features of the images `X`, of shape (n_images, n_features_out)."""
        check_is_fitted(self)
        images = self._images(X)
        if (channels := images[0].shape[2]) != self.n_channels_:
            raise InputError(f"expected images with {self.n_channels_} channels; got {channels}")
        patch_values, n_codes = self.coder_.filters_.shape
        if (patch_values, n_codes) != (self.patch_size**2 * channels, self.n_codes):
            raise InputError("patch_size or n_codes has changed since fit; fit again")
        with progress.bar("encoding images", len(images)) as advance:
            return self._encode(images, advance)

    def _encode(self, images: list[Array], advance: progress.Advance) -> Floats:
        return self._pool(self._pooler(), images, advance)

    def _pooler(self) -> Pooler:
        coding = self._grid, self.variance_floor_, self.coder_, float(self.alpha)
        if self.device is None:
            return HostPooler(*coding)
        return DevicePooler(resolve_device(self.device), *coding)

    def _pool(self, pooler: Pooler, images: list[Array], advance: progress.Advance) -> Floats:
        n_signs = 2 if self.signed else 1
        means = np.empty((len(images), prod(self.pooling), n_signs, self.n_codes), np.float32)
        pooler.pool(images, means, advance)
        return means.reshape(len(images), -1)

    @property
    def _grid(self) -> PatchGrid:
        return PatchGrid(self.patch_size, self.stride, self.pooling)

    @property
    def _n_cell_values(self) -> int:
        return (2 if self.signed else 1) * self.n_codes

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape[0], self._n_cell_values * prod(self.pooling)

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        coding = self._coding_cost(shape)
        return Cost(coding.flops, coding.memory + 4.0 * prod(self.output_shape(shape)))

    def _coding_cost(self, shape: tuple[int, ...]) -> Cost:
        """Count learning the codebook and coding every patch, but not the output's memory."""
        image_shape = self._image_shape(shape)
        down, across = self._grid.counts(image_shape)
        size, span = self.patch_size, self.patch_size * image_shape[2]
        depth = best_depth(size, self.stride, span, down)
        per_filter = ceil(down / depth) * across * strip_cost(size, self.stride, span, depth)
        drawn = min(self.n_patches, shape[0] * down * across)
        rounds = self.n_rounds if self.codebook == "omp" else 0
        learning = learning_cost((drawn, size * span), self.n_codes, rounds)
        return Cost(
            flops=2.5 * shape[0] * per_filter * (self.n_codes + 50) + learning.flops,
            memory=12.0 * drawn * size * span + learning.memory,
        )


def _normalize(patches: Floats, variance_floor: float) -> None:
    """Turn each row p into (p - mean p) / sqrt(var p + variance_floor)."""
    n_patches, width = patches.shape
    for tile in tiles(n_patches, tile_rows(width)):
        rows = patches[tile].astype(float)
        rows -= rows.mean(axis=1, keepdims=True)
        variances = np.vecdot(rows, rows) / max(width - 1, 1)
        patches[tile] = rows / np.sqrt(variances + variance_floor)[:, None]
