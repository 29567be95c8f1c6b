"""Patch coding on the processor: lay out strips, filters and memory for `patch_loops`."""

from functools import cache, lru_cache
from math import ceil

import numpy as np

from r2mkl.core.progress import Advance
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.features.coding import ThresholdCoder
from r2mkl.features.images.patch_grid import PatchGrid
from r2mkl.features.images.patch_loops import BATCH, Filters, Scratch, Strips, pool_codes
from r2mkl.features.images.toom_cook import best_depth, toom_cook
from r2mkl.rows.cutting import row_slices
from r2mkl.solvers.panels import PANEL, TILE, TILE_ROWS, aligned_zeros, pack_panels

# A patch is rounded as coarsely as its strip. Where its own contrast is this many times smaller,
# the image is coded again patch by patch. The default `contrast_epsilon` allows only 41.
_MAX_MAGNIFICATION = 50


class HostPooler:
    """Codes the patches of `grid` with the filters of `coder`, and averages over its cells."""

    def __init__(
        self, grid: PatchGrid, epsilon: float, coder: ThresholdCoder, alpha: float
    ) -> None:
        self._grid, self._epsilon, self._coder, self._alpha = grid, epsilon, coder, alpha
        self._filters = cache(self._filters_for)

    def pool(self, images: list[Array], means: Floats, advance: Advance) -> None:
        """Fill `means`, of shape (images, cells, signs, n_codes). A single sign adds both up."""

        def encode(rows: slice) -> None:
            prepared = lru_cache(2)(self._prepare)
            for image, out in zip(images[rows], means[rows], strict=True):
                pixels = np.array(image, np.float32, order="C")
                if pool_codes(pixels, *prepared(image.shape), out) > _MAX_MAGNIFICATION:
                    pool_codes(pixels, *prepared(image.shape, depth=1), out)
                advance(1)

        row_slices(len(images), images[0].size * means.shape[3]).map(encode)

    def _prepare(
        self, shape: tuple[int, ...], depth: int | None = None
    ) -> tuple[Strips, Filters, Scratch]:
        size, stride, cells = self._grid.size, self._grid.stride, self._grid.cells(shape)
        filters = self._filters(depth or best_depth(size, stride, size * shape[2], len(cells)))
        strips = _strips(cells, stride, len(filters.of_pairs))
        return strips, filters, _scratch(shape, filters, len(strips.members))

    def _filters_for(self, depth: int) -> Filters:
        size, stride = self._grid.size, self._grid.stride
        scheme, filters = toom_cook(size, stride, depth), self._coder.filters_
        # A filter without a mean is blind to the patch's, which then need not be removed.
        by_line = (filters - filters.mean(axis=0)).reshape(size, -1)
        panels = pack_panels((scheme.of_filter @ by_line).reshape(-1, filters.shape[1]))
        biases = aligned_zeros(2, len(panels) * PANEL)
        biases[:, : filters.shape[1]] = np.outer([1, -1], self._coder.offsets_) - self._alpha
        return Filters(
            size=int(size),
            stride=int(stride),
            variance_floor=float(self._epsilon),
            of_strip=np.array(scheme.of_strip, np.float32, order="C"),
            of_pairs=np.array(scheme.of_pairs, np.float32, order="C"),
            panels=panels,
            biases=biases,
        )


def _strips(cells: Ints, stride: int, depth: int) -> Strips:
    """Cover the patches, whose `cells` have shape (down, across), with strips of `depth`."""
    (down, across), members = cells.shape, np.bincount(cells.ravel())
    band, column = np.divmod(np.arange(_round_up(ceil(down / depth) * across, TILE_ROWS)), across)
    top = np.minimum(band * depth, down - depth)  # the last band overlaps the one before it
    rows = top[:, None] + np.arange(depth)
    is_new = rows >= band[:, None] * depth
    return Strips(
        corners=np.column_stack([top, column]) * stride,
        cells=np.where(is_new, cells[rows, column[:, None]], len(members)),
        members=members.astype(np.float32),
    )


def _round_up(number: int, unit: int) -> int:
    return ceil(number / unit) * unit


def _scratch(shape: tuple[int, ...], filters: Filters, n_cells: int) -> Scratch:
    (height, width, channels), (n_points, n_lines) = shape, filters.of_strip.shape
    span = filters.size * channels
    return Scratch(
        moments=np.zeros((height + 1, width + 1, 2)),
        lines=aligned_zeros(n_lines, BATCH, span),
        scales=aligned_zeros(BATCH, len(filters.of_pairs)),
        mapped=aligned_zeros(n_points * BATCH, span),
        mapped_rows=np.arange(n_points * BATCH),
        pairs=aligned_zeros(n_points // 2, 2, TILE),
        products=aligned_zeros(TILE),
        sums=aligned_zeros(n_cells + 1, *filters.biases.shape),
    )
