"""Small grey copies of images, whose pixels are the features."""

from collections.abc import Sequence
from math import prod
from typing import Annotated, Any, TypeAlias

import numpy as np
from PIL import Image
from pydantic import Field

from r2mkl.core.capabilities import offers
from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.layout import Layout
from r2mkl.core.parameters import Count
from r2mkl.core.types import Array, Floats
from r2mkl.features.images.base import FixedImageStep, brightness

_Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]


@offers(frames_images=True, layout=True)
@estimator_class(kw_only=True)
class Thumbnail(FixedImageStep):
    """Small grey copies of images, whose pixels are the features.

    Each image is cropped, turned grey and shrunk, and becomes one float32 row, top line first. The
    pixels are named from "r1c1" at the top left. Each is a weighted mean of those around its
    centre, so values keep the images' range. Nothing is learnt, and the images may differ in size.

    Parameters
    ----------
    size : pair of int
        The height and the width of a thumbnail.
    crop : sequence of 4 floats
        The left, top, right and bottom edges of the part to keep, as shares of the image.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import Thumbnail
    >>> images = np.random.default_rng(0).integers(0, 256, (4, 16, 16, 3))
    >>> Thumbnail(size=(3, 2), crop=(0.25, 0, 0.75, 1)).fit_transform(images).shape
    (4, 6)
    """

    size: Annotated[Sequence[Count], Field(min_length=2, max_length=2)] = (21, 12)
    crop: Annotated[Sequence[_Share], Field(min_length=4, max_length=4)] = (0, 0, 1, 1)

    def _transform_image(self, image: Array) -> Floats:
        return self._frame(image, *self.size).ravel()

    def framed(self, images: Any, zoom: int = 4) -> Floats:
        """Return the grey crops to draw on, of shape (n_images, zoom * height, zoom * width)."""
        images = self._images(images)
        height, width = (zoom * side for side in self.size)
        return np.stack([self._frame(image, height, width) for image in images])

    def _frame(self, image: Array, height: int, width: int) -> Floats:
        grey = Image.fromarray(brightness(image))
        left, top, right, bottom = self.crop
        box = left * grey.width, top * grey.height, right * grey.width, bottom * grey.height
        return np.asarray(grey.resize((width, height), Image.Resampling.BILINEAR, box))

    def _check_params(self) -> None:
        super()._check_params()
        left, top, right, bottom = self.crop
        if left >= right or top >= bottom:
            raise InputError(
                f"crop {list(self.crop)} keeps nothing; give [left, top, right, bottom], where "
                "[0, 0, 1, 1] is the whole image"
            )

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Name each pixel by its row and column, from "r1c1" at the top left."""
        super().get_feature_names_out(input_features)  # checks them
        return np.array([f"r{r + 1}c{c + 1}" for r, c in np.ndindex(*self.size)], dtype=object)

    def output_layout(self, layout: Layout) -> Layout:
        return Layout(names=self.get_feature_names_out().tolist(), grid=list(self.size))

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape[0], prod(self.size)

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        return Cost(flops=200.0 * prod(shape), memory=8.0 * prod(self.output_shape(shape)))
