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


@offers(frames_images=True)
@estimator_class()
class Gist(FixedImageStep):
    """Average the magnitudes of 32 Gabor filters over each cell of a grid. It learns nothing.

    Images are grey (height, width) or colour (height, width, channels), in one array or, if their
    sizes differ, in a list. The output is float32, ordered by cell (row by row), then by 4 scales
    (fine to coarse), then by 8 orientations (from vertical stripes, turning anticlockwise).

    Parameters
    ----------
    grid
        Rows and columns of cells.
    size
        The side of the square to which each image is scaled and cropped.
    power
        Each value is raised to it; 0.5 keeps strong edges from drowning weak ones.
    """

    grid: Annotated[Sequence[Count], Field(min_length=2, max_length=2)] = (8, 8)
    _: KW_ONLY
    size: Annotated[int, Field(ge=16)] = 128
    power: Positive = 1.0

    def _transform_image(self, image: Array) -> Floats:
        energies = _bank(self.size, *self.grid).energies(prefilter(_frame(image, self.size)))
        return energies.ravel() ** np.float32(self.power)

    def framed(self, images: Any) -> Floats:
        """Return the grey images that the grid tiles, of shape (n, size, size), from 0 to 255."""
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
