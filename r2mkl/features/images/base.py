"""What the steps share that look at one image at a time."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Annotated, Any, Self, TypeVar

import numpy as np
from PIL import Image
from pydantic import Field
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from r2mkl.core import progress
from r2mkl.core.capabilities import offers
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, check_params
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Array, Floats
from r2mkl.features.images.batches import are_flat_rows, as_images
from r2mkl.rows.lazy import tiles

Item = TypeVar("Item")
Result = TypeVar("Result")

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_BATCH = 8


@offers(cost=True)
@estimator_class(kw_only=True)
class ImageStep(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The base of the transformers of images.

    They take grey images (height, width) or colour images (height, width, channels), in one array
    or, if their sizes differ, in a list.

    Parameters
    ----------
    image_shape : sequence of 2 or 3 ints, or None
        The shape of one image, if the images come as the flat rows of an array or a data frame.
    """

    image_shape: Annotated[Sequence[Count], Field(min_length=2, max_length=3)] | None = None

    def _check_params(self) -> None:
        check_params(self)

    def _images(self, X: Any, *, reset: bool = False) -> list[Array]:
        """Check `X`. Of flat rows, also check the columns, or with `reset` note them."""
        self._check_params()
        if self.image_shape is not None and are_flat_rows(X):
            X = validate_data(self, X, reset=reset, ensure_all_finite=False)
        return as_images(X, self.image_shape)

    def _image_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """Return one image's height, width and channels, given the shape of `X`."""
        self._check_params()
        return as_images(np.zeros((1, *shape[1:])), self.image_shape)[0].shape

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = self.image_shape is not None
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class FixedImageStep(ImageStep):
    """A transformer that learns nothing: an image's output depends on it alone."""

    @abstractmethod
    def _transform_image(self, image: Array) -> Floats: ...

    @abstractmethod
    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]: ...

    def fit(self, X: Any, y: object = None) -> Self:
        """Check the parameters and the images `X`. Nothing is learnt, and `y` is ignored."""
        self._images(X, reset=True)
        return self

    @property
    def _n_features_out(self) -> int:
        return self.output_shape((1,))[1]

    def transform(self, X: Any) -> Floats:
        """Return a float32 array with one entry for each of the images `X`, in their order."""
        images = self._images(X)
        sizes = {image.shape for image in images}
        if len({self.output_shape((1, *size)) for size in sizes}) > 1:
            raise InputError(f"the images have {len(sizes)} different sizes; set size")
        return np.stack(for_each("transforming images", self._transform_image, images))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


def for_each(label: str, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Apply `function` on all threads, under a progress bar."""

    def work(batch: slice) -> list[Result]:
        results = [function(item) for item in items[batch]]
        advance(len(results))
        return results

    with thread_team() as team, progress.bar(label, len(items)) as advance:
        return list(chain.from_iterable(team.map(work, list(tiles(len(items), _BATCH)))))


def brightness(image: Array) -> Floats:
    """Return the luma of an RGB image, or else its channels' mean, of shape (height, width)."""
    pixels = image.astype(np.float32)
    return pixels @ _LUMA if image.shape[2] == 3 else pixels.mean(axis=2)


def scaled(grey: Floats, height: int, width: int) -> Floats:
    """Resample a grey image, and stretch its values to run from 0 to 1; a blank one is all 0."""
    grey = grey - grey.min()  # first, or rounding would give a blank image a pattern
    grey = np.asarray(Image.fromarray(grey).resize((width, height), Image.Resampling.BILINEAR))
    return (grey - grey.min()) / (np.ptp(grey) or 1)
