"""Histograms of oriented gradients (Dalal and Triggs 2005)."""

from math import prod

from skimage.feature import hog

from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count
from r2mkl.core.types import Array, Floats
from r2mkl.features.images.base import FixedImageStep, brightness, scaled


@estimator_class()
class HOG(FixedImageStep):
    """Histograms of oriented gradients on a grid of cells, by scikit-image.

    Each image is first scaled to a grey square. A gradient and its opposite count alike, so dark
    on light equals light on dark. The output is float32, ordered by block, then cell within the
    block, then orientation. Nothing is learnt.

    Parameters
    ----------
    cells : int
        The side of the grid.
    cell_size : int
        The side of a cell, in pixels of the scaled image.
    block_size : int
        The side, in cells, of the overlapping blocks that are each normalised as one.
    orientations : int
        The number of bins in each histogram.

    References
    ----------
    N. Dalal and B. Triggs, "Histograms of oriented gradients for human detection", CVPR 2005.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import HOG
    >>> images = np.random.default_rng(0).integers(0, 256, (4, 16, 16, 3))
    >>> HOG(cells=3).fit_transform(images).shape
    (4, 81)
    """

    cells: Count = 6
    cell_size: Count = 5
    block_size: Count = 3
    orientations: Count = 9

    def _transform_image(self, image: Array) -> Floats:
        side = self.cells * self.cell_size
        grey = scaled(brightness(image), side, side)
        return hog(grey, self.orientations, (self.cell_size,) * 2, (self.block_size,) * 2)

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        if self.block_size > self.cells:
            raise InputError(
                f"block_size must be at most cells, {self.cells}; got {self.block_size}"
            )
        blocks = self.cells - self.block_size + 1
        return shape[0], (blocks * self.block_size) ** 2 * self.orientations

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        return Cost(1e6 * shape[0] * self.cells**2, 8.0 * prod(self.output_shape(shape)))
