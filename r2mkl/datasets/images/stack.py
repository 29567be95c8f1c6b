"""Read many images into one array."""

import logging
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from math import prod
from typing import Annotated, TypeAlias, TypeVar

import numpy as np
from PIL.Image import Image
from pydantic import Field

from r2mkl.core.limits import require_memory
from r2mkl.core.parameters import Count
from r2mkl.core.types import Array
from r2mkl.datasets.images.file import Framing, ImageForm, form_of, has_more_frames, pixels_of
from r2mkl.features.images.base import for_each

Item = TypeVar("Item")
# The side of a square, or height and width.
Size: TypeAlias = Count | Annotated[Sequence[Count], Field(min_length=2, max_length=2)] | None

_LONGEST_CHOSEN_SIDE = 128  # coding time grows with the area
_log = logging.getLogger(__name__)


def stack_images(
    items: Sequence[Item],
    opened: Callable[[Item], AbstractContextManager[Image]],
    size: Size,
    origin: str,
    framings: Sequence[Framing] | None = None,
) -> Array:
    """Return shape (len(items), height, width, channels); for paths, `opened` is `open_image`.

    There are 3 channels if any image has colour, else 1. Values from 0 to 255 are float32 if any
    image has over 8 bits, else uint8. Messages begin with `origin`. `framings` has one for
    each item; see `pixels_of`.
    """

    def measure(row: int) -> tuple[ImageForm, bool]:
        with opened(items[row]) as image:
            return form_of(image), has_more_frames(image)

    forms, has_frames = zip(*for_each("measuring images", measure, range(len(items))), strict=True)
    if any(has_frames):
        _log.warning(
            "%s: read only the first frame of images with several (%d), such as %s",
            origin,
            sum(has_frames),
            items[has_frames.index(True)],
        )
    return stack_in_form(items, opened, _common_form(forms, size, origin), origin, framings)


def stack_in_form(
    items: Sequence[Item],
    opened: Callable[[Item], AbstractContextManager[Image]],
    form: ImageForm,
    origin: str,
    framings: Sequence[Framing] | None = None,
) -> Array:
    """As `stack_images`, where the size, channels and depth are given."""

    def read(row: int) -> None:
        with opened(items[row]) as image:
            stack[row] = pixels_of(image, form, framings[row] if framings else None)

    shape = (len(items), form.height, form.width, form.channels)
    require_memory(
        prod(shape) * form.dtype.itemsize,
        f"{origin}: {len(items):,} images of {form.height:,} x {form.width:,}",
        "scale them down with `size`",
    )
    stack = np.empty(shape, form.dtype)
    for_each("reading images", read, range(len(items)))
    return stack


def _common_form(forms: Sequence[ImageForm], size: Size, origin: str) -> ImageForm:
    if size is None:
        size = _common_size([(form.height, form.width) for form in forms], origin)
    height, width = size if isinstance(size, Sequence) else (size, size)
    channels, is_deep = max(form.channels for form in forms), any(form.is_deep for form in forms)
    return ImageForm(height, width, channels, is_deep)


def _common_size(sizes: list[tuple[int, int]], origin: str) -> tuple[int, int]:
    if (n_sizes := len(set(sizes))) == 1:
        return sizes[0]
    median = np.median(sizes, axis=0)
    shrunk = median * min(1, _LONGEST_CHOSEN_SIDE / median.max())
    height, width = (max(1, round(side)) for side in shrunk)
    _log.info(
        "%s: the images have %d different sizes, so all are scaled to `size: [%d, %d]`",
        origin,
        n_sizes,
        height,
        width,
    )
    return height, width
