"""Align faces by their eyes."""

from dataclasses import dataclass
from math import ceil

from PIL import Image

# Where the eyes are in FairFace's mean face, as shares of its width and height.
LEFT_X, RIGHT_X, EYE_Y = 0.31, 0.67, 0.30


@dataclass(frozen=True)
class Eyes:
    """A `Framing` that turns, scales and shifts a face until its eyes are at the fixed points.

    Each eye is x + iy, where 0 is the centre of the top left pixel. They may come in either order,
    since data sets disagree on whose left is meant: the one further left stays so.
    """

    one: complex
    other: complex

    def __call__(self, image: Image.Image, size: tuple[int, int]) -> Image.Image:
        width, height = size
        left, right = sorted((self.one, self.other), key=lambda eye: eye.real)
        # The output's point z shows the image's point step * z + corner. Pillow's 0 is a corner.
        step = (right - left) / ((RIGHT_X - LEFT_X) * width)
        corner = left + (0.5 + 0.5j) - step * complex(LEFT_X * width, EYE_Y * height)
        # Pillow's transform only samples, so sample every pixel and then average.
        zoom = ceil(abs(step))
        step /= zoom
        matrix = step.real, -step.imag, corner.real, step.imag, step.real, corner.imag
        fine = image.transform(
            (zoom * width, zoom * height), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
        )
        return fine.reduce(zoom)
