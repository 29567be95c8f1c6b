"""Small grey copies of images, whose pixels are the features."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
from PIL import Image
from pydantic import Field
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.layout import Layout
from r2mkl.core.params import Count, check_params
from r2mkl.core.types import Array, Floats
from r2mkl.features.images import as_images

_Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R 601, as in Pillow


@dataclass(eq=False, repr=False, kw_only=True)
class Thumbnail(TransformerMixin, BaseEstimator):
    """Crop images, turn them grey and shrink them. Each becomes one float32 row, top line first.

    A pixel is a weighted mean of those around its centre, so values keep the images' range.
    Nothing is learnt, and the images may differ in size.

    Args:
        size: height and width.
        crop: the left, top, right and bottom edges of the part to keep, as shares of the image.
        image_shape: the shape of one image, if images come as flat rows.
    """

    size: Annotated[Sequence[Count], Field(min_length=2, max_length=2)] = (21, 12)
    crop: Annotated[Sequence[_Share], Field(min_length=4, max_length=4)] = (0, 0, 1, 1)
    image_shape: Sequence[Count] | None = None

    def fit(self, X: Any, y: object = None) -> Self:
        self._check()
        return self

    def transform(self, X: Any) -> Floats:
        """Return shape (images, height * width)."""
        return self.framed(X, zoom=1).reshape(-1, prod(self.size))

    def framed(self, images: Any, zoom: int = 4) -> Floats:
        """Return the grey crops, of shape (images, zoom * height, zoom * width)."""
        self._check()
        height, width = (zoom * side for side in self.size)
        return np.stack(
            [self._frame(image, height, width) for image in as_images(images, self.image_shape)]
        )

    def _frame(self, image: Array, height: int, width: int) -> Floats:
        grey = Image.fromarray(_grey(image))
        left, top, right, bottom = self.crop
        box = left * grey.width, top * grey.height, right * grey.width, bottom * grey.height
        return np.asarray(grey.resize((width, height), Image.Resampling.BILINEAR, box))

    def _check(self) -> None:
        check_params(self)
        left, top, right, bottom = self.crop
        if left >= right or top >= bottom:
            raise InputError(
                f"crop {list(self.crop)} keeps nothing; give [left, top, right, bottom], where "
                "[0, 0, 1, 1] is the whole image"
            )

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Name each pixel by its row and column, from "r1c1" at the top left."""
        return np.array([f"r{r + 1}c{c + 1}" for r, c in np.ndindex(*self.size)], dtype=object)

    def output_layout(self, layout: Layout) -> Layout:
        return Layout(names=self.get_feature_names_out().tolist(), grid=list(self.size))

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape[0], prod(self.size)

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        return Cost(flops=200.0 * prod(shape), memory=8.0 * prod(self.output_shape(shape)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = self.image_shape is not None
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _grey(image: Array) -> Floats:
    """Three channels are red, green and blue; any other number count equally."""
    pixels = image.astype(np.float32)
    return pixels @ _LUMA if pixels.shape[2] == 3 else pixels.mean(axis=2)
