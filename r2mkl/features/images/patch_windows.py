"""Patch codes pooled and whitened to suit a kernel on distances."""

from dataclasses import KW_ONLY
from functools import partial
from math import prod

import numpy as np
from scipy.special import softmax

from r2mkl.core import progress
from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, Positive
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Array, Floats
from r2mkl.features.images.patches import Grid, PatchCoder, Pooler
from r2mkl.features.standardize import Standardizer
from r2mkl.rows.cutting import gram
from r2mkl.rows.lazy import tiles

_BATCH = 16  # images whose cells a thread holds at once


@estimator_class()
class WindowedPatchCoder(PatchCoder):
    """Patch codes that suit an RBF kernel: pooled in overlapping windows, and whitened.

    It starts from the cells of a `PatchCoder`, whose `pooling` should be finer than `windows`.

    1. A window's value is the square root of a Gaussian-weighted mean of the cells.
    2. The codes rise and fall together, so a few directions would rule every distance. One map,
       shared by all windows, standardises them and keeps `n_components` principal components, each
       divided by `sqrt(its variance + damping * the total variance)`. More codes add no columns.
    3. With `mirror`, the flipped image is coded too.

    The output is float32 and centred, ordered by window, then component.

    Parameters
    ----------
    windows : pair of int
        The rows and columns of windows.
    window_width : float
        A window's standard deviation, as a share of the distance between windows.
    n_components : int
        The most values to keep of each window.
    damping : float
        Components with less than this share of the variance are hardly whitened.
    mirror : bool
        Whether to also code the image flipped left to right, and give the larger of each pair of
        values, then the smaller. That gains as much as training on flipped copies, with no more
        rows. Leave it off where left and right matter, as in text.
    n_images : int
        The most images to draw for the whitening of the windows.

    Attributes
    ----------
    projection_ : ndarray of shape (codes of a cell, components)
        The map that whitens a window.
    mean_ : ndarray of shape (n_features_out,)
        What is subtracted from the output.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import WindowedPatchCoder
    >>> images = np.random.default_rng(0).integers(0, 256, (4, 16, 16, 3))
    >>> coder = WindowedPatchCoder(4, 5, windows=(2, 2), n_components=3, random_state=0)
    >>> coder.fit_transform(images).shape
    (4, 12)
    """

    pooling: Grid = (9, 9)
    _: KW_ONLY
    windows: Grid = (4, 4)
    window_width: Positive = 0.5
    n_components: Count = 256
    damping: Positive = 5e-4
    mirror: bool = False
    n_images: Count = 2000

    def _fit(self, images: list[Array], rng: np.random.RandomState) -> None:
        super()._fit(images, rng)
        drawn = [images[index] for index in rng.permutation(len(images))[: self.n_images]]
        batches = [drawn[batch] for batch in tiles(len(drawn), _BATCH)]
        with thread_team() as team:
            roots = np.concatenate(team.map(partial(self._window_roots, self._pooler()), batches))
            self.projection_ = self._whitening(roots.reshape(-1, self._n_cell_values))
            self.mean_ = self._project(roots).mean(axis=0)

    def _whitening(self, roots: Floats) -> Floats:
        scaler = Standardizer().set_output(transform="default")
        variances, axes = np.linalg.eigh(gram(scaler.fit_transform(roots)) / len(roots))
        floor = self.damping * max(variances.sum(), 1)
        whitening = axes / np.sqrt(np.maximum(variances, 0) + floor) / scaler.scale_[:, None]
        return np.ascontiguousarray(whitening[:, ::-1][:, : self.n_components], np.float32)

    def _encode(self, images: list[Array], advance: progress.Advance) -> Floats:
        features = np.empty(self.output_shape((len(images),)), np.float32)
        if (self._n_cell_values, features.shape[1]) != (len(self.projection_), len(self.mean_)):
            raise InputError("the shape of the output has changed since fit; fit again")
        pooler = self._pooler()

        def encode(batch: slice) -> None:
            features[batch] = self._project(self._window_roots(pooler, images[batch])) - self.mean_
            advance(len(features[batch]))

        with thread_team() as team:
            team.map(encode, list(tiles(len(images), _BATCH)))
        return features

    def _window_roots(self, pooler: Pooler, images: list[Array]) -> Floats:
        """Return an array of shape (images, views, windows, codes of a cell)."""
        steps = (1, -1) if self.mirror else (1,)
        views = [image[:, ::step] for image in images for step in steps]
        cells = self._pool(pooler, views, lambda count: None)
        down, across = map(self._weights, self.windows, self.pooling)
        by_view = cells.reshape(len(images), len(steps), -1, self._n_cell_values)
        return np.sqrt(np.kron(down, across) @ by_view)

    def _weights(self, n_windows: int, n_cells: int) -> Floats:
        """Return each window's weights along one side, of shape (n_windows, n_cells)."""
        cells = (np.arange(n_cells) + 0.5) * n_windows / n_cells
        distances = (cells - (np.arange(n_windows)[:, None] + 0.5)) / self.window_width
        return softmax(-(distances**2) / 2, axis=1).astype(np.float32)

    def _project(self, roots: Floats) -> Floats:
        components = roots.reshape(-1, self._n_cell_values) @ self.projection_
        views = components.reshape(len(roots), self._n_views, -1)
        return np.hstack([views.max(axis=1), views.min(axis=1)]) if self.mirror else views[:, 0]

    @property
    def _n_views(self) -> int:
        return 2 if self.mirror else 1

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        n_components = min(self.n_components, self._n_cell_values)
        return shape[0], self._n_views * prod(self.windows) * n_components

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        (n_rows, width), n_values = self.output_shape(shape), self._n_cell_values
        n_drawn, n_windows = min(self.n_images, n_rows), self._n_views * prod(self.windows)
        n_coded = n_rows + n_drawn
        coding = self._coding_cost((n_coded * self._n_views, *shape[1:]))
        mapping = 2.0 * n_coded * n_values * (n_windows * prod(self.pooling) + width)
        whitening = n_values**2 * (n_drawn * n_windows + 40.0 * n_values)
        fitting = n_values * (8.0 * n_drawn * n_windows + 40 * n_values)
        return Cost(
            flops=coding.flops + mapping + whitening,
            memory=max(coding.memory, fitting, 4.0 * n_rows * width),
        )
