"""Find each row's best atom in round after round, with few of the products.

The atoms form groups, one for each panel. A row keeps for each group a bound on its |a'x|, leaving
out the row's best atom. When atoms move by at most d, the bound grows by d |x|, and the group's
products are taken only if it then exceeds the best atom's. So the answer is exact. This is the
group filter of Y. Ding et al., "Yinyang k-means", ICML 2015.
"""

from math import ceil
from typing import NamedTuple

import numpy as np

from r2mkl.core.types import Floats, Ints
from r2mkl.rows.lazy import tiles
from r2mkl.solvers.panels import (
    PANEL,
    TILE_ROWS,
    add_product,
    aligned_zeros,
    largest_magnitude,
    pack_panels,
    store_tile,
    tile_loop,
    tile_step,
    zero_tile,
)

_BATCH = 512  # rows, which stay in the second-level cache


class Codebook(NamedTuple):
    """One round's atoms, the same in panels, and how far each group's have moved at most."""

    atoms: Floats
    panels: Floats
    drifts: Floats


class Batch(NamedTuple):
    """Some rows, and what is known of their products. A new batch can join in any round."""

    rows: Floats
    norms: Floats
    best: Ints
    products: Floats  # with the best atoms
    bounds: Floats  # (n_groups, n_rows)


def codebook(atoms: Floats, before: Floats) -> Codebook:
    """Prepare the float32 `atoms`, which were `before` in the last round."""
    moves = np.linalg.norm(atoms - before, axis=1)
    drifts = np.maximum.reduceat(moves, np.arange(0, len(atoms), PANEL))
    return Codebook(atoms=atoms, panels=pack_panels(atoms.T), drifts=drifts)


def batches(n_atoms: int, X: Floats) -> list[Batch]:
    """Cut the rows of `X` into batches of which nothing is known."""
    X = np.require(X, np.float32, ["C", "W"])
    return [
        Batch(
            rows=rows,
            norms=np.sqrt(np.vecdot(rows, rows)),
            best=np.zeros(len(rows), np.intp),
            products=np.zeros(len(rows), np.float32),
            bounds=np.full((ceil(n_atoms / PANEL), len(rows)), np.inf, np.float32),
        )
        for rows in (X[tile] for tile in tiles(len(X), _BATCH))
    ]


def weighted_sums(block: list[Batch], book: Codebook) -> Floats:
    """Return for each atom a the sum of (a'x) x over the rows x whose largest |a'x| it has."""
    sums = np.zeros_like(book.atoms)
    doubtful, tile = np.zeros(_BATCH + TILE_ROWS, np.intp), aligned_zeros(TILE_ROWS, PANEL)
    for batch in block:
        _add_to_best_atoms(book, batch, doubtful, tile, sums)
    return sums


@tile_loop(fastmath={"reassoc", "contract"})
def _add_to_best_atoms(
    book: Codebook, batch: Batch, doubtful: Ints, tile: Floats, sums: Floats
) -> None:
    rows, best, products = batch.rows, batch.best, batch.products
    n_rows, width = rows.shape
    for i in range(n_rows):
        atom, product = best[i], np.float32(0)
        for j in range(width):
            product += book.atoms[atom, j] * rows[i, j]
        products[i] = product
    for group in range(len(book.panels)):
        count = _list_doubtful(batch, group, book.drifts[group], doubtful)
        start = group * width * PANEL
        for first in range(0, count, TILE_ROWS):
            store_tile(tile, 0, add_product(zero_tile(), rows, doubtful, first, book.panels, start))
            for k in range(min(TILE_ROWS, count - first)):
                _take_in(batch, doubtful[first + k], group, tile, k)
    for i in range(n_rows):
        atom, product = best[i], products[i]
        for j in range(width):
            sums[atom, j] += product * rows[i, j]


@tile_step()
def _list_doubtful(batch: Batch, group: int, drift: np.float32, doubtful: Ints) -> int:
    """Raise a group's bounds. List the rows whose best atom it may hold, and return their count."""
    count = 0
    for i in range(len(batch.rows)):
        bound = batch.bounds[group, i] + drift * batch.norms[i]
        batch.bounds[group, i], doubtful[np.uintp(count)] = bound, i
        count += bound > abs(batch.products[i])
    for spare in range(TILE_ROWS):  # any rows will do to fill the last tile
        doubtful[count + spare] = 0
    return count


@tile_step()
def _take_in(batch: Batch, i: int, group: int, tile: Floats, k: int) -> None:
    """Update what is known of row i, whose products with a group are in row k of `tile`."""
    held, to_beat = batch.best[i], abs(batch.products[i])
    if held // PANEL == group:
        tile[k, held % PANEL] = 0
    largest = batch.bounds[group, i] = largest_magnitude(tile, k * PANEL)
    if largest > to_beat:
        winner = 0
        while abs(tile[k, winner]) < largest:
            winner += 1
        batch.best[i], batch.products[i] = group * PANEL + winner, tile[k, winner]
        tile[k, winner] = 0
        batch.bounds[group, i] = largest_magnitude(tile, k * PANEL)
        batch.bounds[held // PANEL, i] = max(batch.bounds[held // PANEL, i], to_beat)
