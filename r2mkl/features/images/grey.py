"""Grey images of one size and contrast."""

from math import prod
from typing import Literal, Self

import numpy as np

from r2mkl.core.cost import Cost
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count
from r2mkl.core.types import Array, Floats
from r2mkl.features.images.base import FixedImageStep, brightness, scaled


@estimator_class()
class GreyImages(FixedImageStep, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turn each image grey, and stretch its values to run from 0 to 1.

    The output is float32 of shape (n_images, height, width, 1), for another image step to take.
    A blank image is all 0. Nothing is learnt.

    Parameters
    ----------
    size : int or None
        The side of the square to which each image is scaled. None keeps the size.
    projection : {"brightness", "principal"}
        "brightness" is the luma of RGB, or else the mean of the channels. "principal" is the
        direction in which each image's own colours vary most, which keeps red on an equally bright
        green visible.

    Examples
    --------
    >>> import numpy as np
    >>> from r2mkl import GreyImages
    >>> images = np.random.default_rng(0).integers(0, 256, (4, 16, 16, 3))
    >>> GreyImages(size=8).fit_transform(images).shape
    (4, 8, 8, 1)
    """

    size: Count | None = None
    projection: Literal["brightness", "principal"] = "brightness"

    def _transform_image(self, image: Array) -> Floats:
        grey = brightness(image) if self.projection == "brightness" else _principal(image)
        return scaled(grey, *self._sides(grey.shape))[..., None]

    def set_output(self, *, transform: str | None = None) -> Self:
        """Change nothing: images stay an array, even in a pipeline that gives data frames."""
        return self

    def get_feature_names_out(self, input_features: object = None) -> None:
        """Images have no columns to name; the next step names its own."""

    def _sides(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (self.size, self.size) if self.size else shape[:2]

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape[0], *self._sides(self._image_shape(shape)), 1

    def estimate_cost(self, shape: tuple[int, ...], n_classes: int) -> Cost:
        return Cost(1e7 * shape[0] + 1e3 * prod(shape), 8.0 * prod(self.output_shape(shape)))


def _principal(image: Array) -> Floats:
    colours = image.reshape(-1, image.shape[2]).astype(np.float64)
    colours -= colours.mean(axis=0)
    axis = np.linalg.eigh(colours.T @ colours).eigenvectors[:, -1]
    axis *= np.copysign(1, axis.sum())  # so that white stays above black
    return (colours @ axis).reshape(image.shape[:2]).astype(np.float32)
