"""Where the patches of an image lie, and the cells in which their codes are pooled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.types import Ints


@dataclass(frozen=True)
class PatchGrid:
    """Patches of `size` x `size`, numbered row by row. A shape is (height, width, channels)."""

    size: int
    stride: int
    pooling: Sequence[int]

    def counts(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """Return how many patches fit down and across."""
        height, width, _ = shape
        down, across = ((side - self.size) // self.stride + 1 for side in (height, width))
        if down < self.pooling[0] or across < self.pooling[1]:
            raise InputError(
                f"an image of {height} x {width} is too small for patch_size {self.size}, "
                f"stride {self.stride} and pooling {list(self.pooling)}; an array of "
                "images must be channels-last"
            )
        return down, across

    def cells(self, shape: tuple[int, ...]) -> Ints:
        """Return each patch's pooling cell, in an array of shape (down, across)."""
        (down, across), (cell_rows, cell_columns) = self.counts(shape), self.pooling
        rows = np.arange(down) * cell_rows // down
        return np.add.outer(rows * cell_columns, np.arange(across) * cell_columns // across)

    def positions(self, shape: tuple[int, ...]) -> tuple[Ints, Ints]:
        """Return where each patch starts in the flat image, and where its values are from there."""
        (down, across), (_, width, channels) = self.counts(shape), shape
        line = width * channels
        starts = np.add.outer(np.arange(down) * line, np.arange(across) * channels) * self.stride
        within = np.add.outer(np.arange(self.size) * line, np.arange(self.size * channels))
        return starts.ravel(), within.ravel()
