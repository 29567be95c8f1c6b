"""GIST (Oliva and Torralba 2001): how much oriented structure each cell of an image holds."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from functools import lru_cache
from itertools import product
from math import prod
from typing import Annotated, Any

import numpy as np
from PIL import Image, ImageOps
from pydantic import Field

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.layout import Layout
from r2mkl.core.parameters import Count, Positive
from r2mkl.core.types import Array, Floats
from r2mkl.features.images.base import FixedImageStep
from r2mkl.features.images.gabor import N_FILTERS, GaborBank, prefilter

_FLOPS_PER_PIXEL = 15_000


@offers(frames_images=True, layout=True)
@estimator_class()
class Gist(FixedImageStep):
    """GIST: the mean magnitudes of 32 Gabor filters in each cell of a grid over the image.

    Each image becomes grey, is scaled and centre-cropped to a square, and has its shading and
    contrast evened out. Nothing is learnt. The output is float32, ordered by cell (row by row),
    then by 4 scales (fine to coarse), then by 8 orientations (from vertical stripes, turning
    anticlockwise). In an experiment each cell is a column group, from "r1c1" at the top left.

    Images are grey (height, width) or colour (height, width, channels), in one array or, if their
    sizes differ, in a list.

    Parameters
    ----------
    grid : pair of int
        The rows and columns of cells.
    size : int
        The side of the square, in pixels.
    power : float
        Each value is raised to this power. 0.5 keeps strong edges from drowning weak ones.

    Notes
    -----
    The two coarse scales are sampled at every second and fourth pixel, which moves a value by a few
    percent at most. An image takes about 6 ms on one core.

    References
    ----------
    A. Oliva and A. Torralba, "Modeling the shape of the scene: a holistic representation of the
    spatial envelope", IJCV 42, 2001.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import Gist
    >>> images = np.random.default_rng(0).integers(0, 256, (4, 16, 16, 3))
    >>> Gist(grid=(2, 2), size=16).fit_transform(images).shape
    (4, 128)
    """

    grid: Annotated[Sequence[Count], Field(min_length=2, max_length=2)] = (8, 8)
    _: KW_ONLY
    size: Annotated[int, Field(ge=16)] = 128
    power: Positive = 1.0

    def _transform_image(self, image: Array) -> Floats:
        energies = _bank(self.size, *self.grid).energies(prefilter(_frame(image, self.size)))
        return energies.ravel() ** np.float32(self.power)

    def framed(self, images: Any) -> Floats:
        """Return the grey images that the grid tiles, of shape (n_images, size, size)."""
        return np.array([_frame(image, self.size) for image in self._images(images)])

    def _check_params(self) -> None:
        super()._check_params()
        if max(self.grid) > self.size:
            raise InputError(
                f"grid {list(self.grid)} has more cells than size {self.size} has pixels; "
                "use fewer cells or a larger size"
            )

    def output_layout(self, layout: Layout) -> Layout:
        cells = product(*(range(1, count + 1) for count in self.grid))
        groups = {
            f"r{row}c{column}": list(range(N_FILTERS * index, N_FILTERS * (index + 1)))
            for index, (row, column) in enumerate(cells)
        }
        return Layout(groups=groups, grid=list(self.grid))

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape[0], N_FILTERS * prod(self.grid)

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        return Cost(
            flops=shape[0] * self.size**2 * _FLOPS_PER_PIXEL,
            memory=8.0 * prod(self.output_shape(shape)) + 1000 * self.size**2,
        )


@lru_cache(maxsize=1)
def _bank(size: int, *grid: int) -> GaborBank:
    return GaborBank(size, grid)


def _frame(image: Array, size: int) -> Floats:
    channels = np.moveaxis(image, 2, 0)
    grey = np.ascontiguousarray(channels, np.float32).mean(axis=0)
    if grey.shape != (size, size):
        grey = np.array(
            ImageOps.fit(Image.fromarray(grey), (size, size), Image.Resampling.BILINEAR)
        )
    return (grey - grey.min()) * (255 / (np.ptp(grey) or 1))
