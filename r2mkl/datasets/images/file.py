"""Read one image, whatever its format, colour mode, depth and orientation."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from r2mkl.core import limits
from r2mkl.core.errors import InputError
from r2mkl.core.types import Array

# Pillow also knows formats that are seldom meant as pictures, such as HDF5, MPEG and PostScript.
_FORMATS = ("AVIF", "BMP", "GIF", "JPEG", "JPEG2000", "PNG", "PPM", "TGA", "TIFF", "WEBP")
_SUFFIXES = {suffix for suffix, kind in Image.registered_extensions().items() if kind in _FORMATS}
_READABLE = tuple(kind for kind in _FORMATS if kind in Image.OPEN)
_SMALL_PIXELS = 1_000_000  # asking for the free memory would slow the reading of smaller images
_QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations that swap height and width
# What white is in the modes of over 8 bits, by first letter. Pillow opens 16-bit PGM as "I".
_DEEP_WHITE = {"I": 65535.0, "F": 1.0}

# Makes an image of the given width and height out of an upright one.
Framing: TypeAlias = Callable[[Image.Image, tuple[int, int]], Image.Image]


class ImageForm(NamedTuple):
    """An upright image's size; 1 channel or 3; and whether it has over 8 bits in each."""

    height: int
    width: int
    channels: int
    is_deep: bool

    @property
    def dtype(self) -> np.dtype[np.float32 | np.uint8]:
        return np.dtype(np.float32 if self.is_deep else np.uint8)


def is_image(path: Path) -> bool:
    """Whether the file's name or its contents say so. A damaged image is still an image."""
    if path.suffix.lower() in _SUFFIXES:
        return True
    try:
        with open_image(path):
            return True
    except InputError:
        return False


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """Pixels are decoded on demand, so any failure within the scope is blamed on the file."""
    try:
        # Given a path, Pillow would map the file into memory, which scrambles a rotated TIFF.
        with path.open("rb") as file, Image.open(file, formats=_READABLE) as image:
            _require_room(*image.size)
            yield image
    except Exception as error:  # decoders raise nearly anything
        why = "it is damaged, or no image" if isinstance(error, UnidentifiedImageError) else error
        raise InputError(f"cannot read the image {path}: {why}. Replace or remove it.") from error


def _require_room(width: int, height: int) -> None:
    pixels = f"its {width:,} x {height:,} pixels"
    if width * height > limits.IMAGE_PIXELS:
        raise InputError(f"{pixels} exceed the limit of {limits.IMAGE_PIXELS:,}; scale it down")
    if width * height > _SMALL_PIXELS:
        limits.require_memory(limits.PER_PIXEL * width * height, pixels, "scale it down")


def form_of(image: Image.Image) -> ImageForm:
    width, height = image.size
    # Pillow gives a TIFF's size upright already, and decodes a whole PNG to find its EXIF.
    may_turn = width != height and image.format != "TIFF"
    if may_turn and image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS:
        width, height = height, width
    is_grey = image.mode != "P" and Image.getmodebase(image.mode) == "L"
    return ImageForm(height, width, 1 if is_grey else 3, image.mode[0] in _DEEP_WHITE)


def has_more_frames(image: Image.Image) -> bool:
    # The further frames of a camera's JPEG are only previews and depth maps.
    return image.format != "MPO" and getattr(image, "is_animated", False)


def pixels_of(image: Image.Image, form: ImageForm, framing: Framing | None = None) -> Array:
    """Return the first frame, upright and scaled to shape (height, width, channels) of `form`.

    Black is 0 and white is 255 at any depth. What is transparent becomes white. Without a
    `framing`, the whole image is stretched.
    """
    if framing is None:
        # A JPEG decodes several times faster at a fraction of its size.
        image.draft(None, (2 * max(form.height, form.width),) * 2)
    image.load()
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode[0] in _DEEP_WHITE:
        image = _as_floats(image)
    else:
        image = _opaque(image).convert("L" if form.channels == 1 else "RGB")
    size = form.width, form.height
    image = framing(image, size) if framing else image.resize(size, Image.Resampling.BILINEAR)
    pixels = np.atleast_3d(np.asarray(image))
    if pixels.shape[2] < form.channels:
        pixels = pixels.repeat(form.channels, axis=2)
    return pixels.astype(form.dtype, copy=False)


def _as_floats(image: Image.Image) -> Image.Image:
    """Pillow's own conversions clip at 255, and 8 bits would leave little of a 12-bit scan."""
    values = np.asarray(image, np.float32)
    if not np.isfinite(values).all():
        raise ValueError("it contains NaN or infinity")
    return Image.fromarray(values / (_DEEP_WHITE[image.mode[0]] / 255))


def _opaque(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
