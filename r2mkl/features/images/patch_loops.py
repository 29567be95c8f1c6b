"""Compiled loops of patch coding.

An image is a float32 array of shape (height, width, channels). It is coded in strips of several
patches, one below the other, by the method of `toom_cook`.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uintp

from r2mkl.core.types import Floats, Ints
from r2mkl.solvers.panels import (
    PANEL,
    TILE,
    TILE_ROWS,
    add_multiple,
    add_product,
    add_tiles,
    store_tile,
    tile_loop,
    tile_step,
    zero_tile,
)
from r2mkl.solvers.simd import LANES, add_positive_part, fma, load, splat, store

# Strips. They stay in the second-level cache, and one line of each makes a whole number of tiles.
BATCH = 192


class Filters(NamedTuple):
    """The filters, for strips of one depth. The two maps are those of a `toom_cook.Scheme`.

    With z its products, a patch has the codes max(z + biases[0], 0) and max(biases[1] - z, 0).
    """

    size: int
    stride: int
    variance_floor: float
    of_strip: Floats
    of_pairs: Floats
    panels: Floats  # (n_panels, n_points * span, PANEL), where a line has `span` values
    biases: Floats  # (2, n_panels * PANEL)


class Strips(NamedTuple):
    """Strips that cover an image. There is a multiple of `TILE_ROWS` of them."""

    corners: Ints  # (n_strips, 2): the top row and the left column
    cells: Ints  # (n_strips, depth): a patch that another strip codes has a spare last cell
    members: Floats  # (n_cells,): how many patches each cell has


class Scratch(NamedTuple):
    """One thread's working memory."""

    moments: Floats  # (height + 1, width + 1, 2), in float64
    lines: Floats  # (n_lines, BATCH, span): strips, each less its mean
    scales: Floats  # (BATCH, depth): 1 / sqrt(a patch's variance + variance_floor)
    mapped: Floats  # (n_points * BATCH, span): the lines after `of_strip`
    mapped_rows: Ints  # 0, 1, 2, ...
    pairs: Floats  # (n_pairs, 2, TILE): the sum and the difference of a pair's products
    products: Floats  # (TILE,)
    sums: Floats  # (n_cells + 1, 2, n_panels * PANEL)


@tile_loop()
def pool_codes(
    image: Floats, strips: Strips, filters: Filters, scratch: Scratch, means: Floats
) -> float:
    """Set `means`, of shape (n_cells, 2 or 1, n_codes), to the cells' mean codes, by sign or not.

    Return by how much rounding errors were magnified at most: a strip's standard deviation, times
    the scale of a patch in it.
    """
    _accumulate_moments(image, scratch.moments)
    magnification = 0.0
    for first in range(0, len(strips.corners), BATCH):
        count = min(BATCH, len(strips.corners) - first)
        for strip in range(count):
            top, left = strips.corners[first + strip, 0], strips.corners[first + strip, 1]
            magnification = max(magnification, _cut(image, top, left, filters, scratch, strip))
        _map_lines(filters.of_strip, scratch.lines, count, scratch.mapped)
        for panel in range(len(filters.panels)):
            for strip in range(0, count, TILE_ROWS):
                _multiply_pairs(filters.panels, panel, scratch, strip)
                _add_codes(filters, panel, scratch, strip, strips.cells, first)
    _take_means(scratch.sums, strips.members, means)
    return magnification


@tile_step()
def _accumulate_moments(image: Floats, moments: Floats) -> None:
    """Sum the values above and left of each corner, and their squares, about the first value."""
    origin = np.float64(image[0, 0, 0])
    for row in range(uintp(image.shape[0])):
        total = squares = 0.0
        for column in range(uintp(image.shape[1])):
            for channel in range(uintp(image.shape[2])):
                value = image[row, column, channel] - origin
                total, squares = total + value, squares + value * value
            below, right = row + uintp(1), column + uintp(1)
            moments[below, right, 0] = moments[row, right, 0] + total
            moments[below, right, 1] = moments[row, right, 1] + squares


@tile_step()
def _mean_and_variance(
    moments: Floats, top: int, left: int, height: int, width: int, channels: int
) -> tuple[float, float]:
    up, down, near, far = uintp(top), uintp(top + height), uintp(left), uintp(left + width)
    total = moments[down, far, 0] - moments[down, near, 0] - moments[up, far, 0]
    squares = moments[down, far, 1] - moments[down, near, 1] - moments[up, far, 1]
    total, squares = total + moments[up, near, 0], squares + moments[up, near, 1]
    count = height * width * channels
    return total / count, max(squares - total * total / count, 0.0) / max(count - 1, 1)


@tile_step()
def _cut(
    image: Floats, top: int, left: int, filters: Filters, scratch: Scratch, strip: int
) -> float:
    """Fill a strip's lines and scales, and return its magnification."""
    size, lines, moments, channels = filters.size, scratch.lines, scratch.moments, image.shape[2]
    mean, variance = _mean_and_variance(moments, top, left, len(lines), size, channels)
    centre, pixels = np.float32(mean + image[0, 0, 0]), image.reshape(-1)
    for line in range(len(lines)):
        start = uintp(((top + line) * image.shape[1] + left) * channels)
        for j in range(uintp(lines.shape[2])):
            lines[line, uintp(strip), j] = pixels[start + j] - centre
    largest = 0.0
    for patch in range(scratch.scales.shape[1]):
        row = top + patch * filters.stride
        contrast = _mean_and_variance(moments, row, left, size, size, channels)[1]
        scale = 1 / np.sqrt(contrast + filters.variance_floor)
        scratch.scales[strip, patch], largest = scale, max(largest, scale)
    return np.sqrt(variance) * largest


@tile_step()
def _map_lines(of_strip: Floats, lines: Floats, count: int, mapped: Floats) -> None:
    """mapped = of_strip @ lines, for the first `count` strips."""
    span = lines.shape[2]
    for start in range(0, count * span, TILE):
        for point in range(len(of_strip)):
            tile = add_tiles(zero_tile(), of_strip, point, lines, start, BATCH * span)
            store_tile(mapped, point * BATCH * span + start, tile)


@tile_step()
def _multiply_pairs(panels: Floats, panel: int, scratch: Scratch, strip: int) -> None:
    """Fill `pairs` for one panel and the `TILE_ROWS` strips from `strip` on."""
    mapped, rows, pairs = scratch.mapped, scratch.mapped_rows, scratch.pairs
    step = mapped.shape[1] * PANEL
    for point in range(2 * len(pairs)):
        at = (2 * len(pairs) * panel + point) * step
        tile = add_product(zero_tile(), mapped, rows, point * BATCH + strip, panels, at)
        total = point // 2 * 2 * TILE
        difference = total + TILE
        if point % 2:  # the product at -x waits in the place of the difference
            tile = add_multiple(tile, 1, pairs, difference)
            store_tile(pairs, total, tile)
            tile = add_multiple(tile, -2, pairs, difference)
        store_tile(pairs, difference, tile)


@tile_step()
def _add_codes(
    filters: Filters, panel: int, scratch: Scratch, strip: int, cells: Ints, first: int
) -> None:
    """Turn `pairs` into the codes of those strips' patches, and add each to its cell's sums."""
    weights, scales, biases = filters.of_pairs, scratch.scales, filters.biases
    for patch in range(len(weights)):
        start = patch * filters.stride % 2 * TILE
        tile = add_tiles(zero_tile(), weights, patch, scratch.pairs, start, 2 * TILE)
        store_tile(scratch.products, 0, tile)
        for lane in range(0, PANEL, LANES):
            column, width = panel * PANEL + lane, biases.shape[1]
            above, below = load(biases, column), load(biases, width + column)
            positive = negative = splat(0)
            for k in range(TILE_ROWS):
                scale, z = scales[uintp(strip + k), patch], load(scratch.products, k * PANEL + lane)
                positive = add_positive_part(positive, fma(splat(scale), z, above))
                negative = add_positive_part(negative, fma(splat(-scale), z, below))
                cell = cells[uintp(first + strip + k), patch]
                if k == TILE_ROWS - 1 or cell != cells[uintp(first + strip + k + 1), patch]:
                    _add_vector(scratch.sums, 2 * cell * width + column, positive)
                    _add_vector(scratch.sums, (2 * cell + 1) * width + column, negative)
                    positive = negative = splat(0)


@tile_step()
def _add_vector(array: Floats, position: int, values: Any) -> None:
    store(array, position, fma(splat(1), values, load(array, position)))


@tile_step()
def _take_means(sums: Floats, members: Floats, means: Floats) -> None:
    """Divide the sums into `means`, and clear them for the next image."""
    n_cells, n_signs, n_codes = means.shape
    for cell in range(n_cells):
        for k in range(n_codes):
            positive, negative = sums[cell, 0, k] / members[cell], sums[cell, 1, k] / members[cell]
            sums[cell, 0, k] = sums[cell, 1, k] = 0
            if n_signs == 2:
                means[cell, 0, k], means[cell, 1, k] = positive, negative
            else:
                means[cell, 0, k] = positive + negative
