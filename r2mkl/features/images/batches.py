"""Bring the ways of passing images to one form."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from scipy.sparse import issparse

from r2mkl.core.errors import InputError
from r2mkl.core.types import Array


def are_flat_rows(X: Any) -> bool:
    """Whether `X` is meant as a table, and not as an array or a list of images."""
    if issparse(X):
        return True
    first = (np.asarray(X) if hasattr(X, "__array__") else X)[:1]
    return all(np.ndim(item) < 2 for item in first)


def as_images(X: Any, image_shape: Sequence[int] | None) -> list[Array]:
    """Return views of shape (height, width, channels), all with the same channels.

    `X` is an array or list of grey or channels-last images, or flat rows of `image_shape`.
    """
    if hasattr(X, "__array__"):
        X = np.asarray(X)
    images = [_as_image(np.asarray(item), image_shape) for item in X]
    if not images:
        raise InputError("expected at least one image; got none")
    if len(channels := {image.shape[2] for image in images}) > 1:
        raise InputError(f"images must have equally many channels; got {sorted(channels)}")
    return images


def _as_image(item: Array, image_shape: Sequence[int] | None) -> Array:
    if item.ndim == 1 and image_shape is not None:
        if item.size != prod(image_shape):
            raise InputError(f"rows of {item.size} values do not fit image_shape {image_shape}")
        item = item.reshape(image_shape)
    if item.ndim not in (2, 3) or item.dtype.kind not in "buif":
        raise InputError(
            "expected numeric images of shape (height, width) or (height, width, channels), or "
            f"flat rows and image_shape, such as [32, 32, 3]; got an item of shape {item.shape}"
        )
    if item.dtype.kind == "f" and not np.isfinite(item).all():
        raise InputError("an image contains NaN or infinity")
    return np.atleast_3d(item)
