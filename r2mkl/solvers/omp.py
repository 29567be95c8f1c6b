"""OMP-1: learn unit atoms such that each row is close to a multiple of one of them."""

from functools import partial
from typing import NamedTuple

import numpy as np

from r2mkl.core import progress
from r2mkl.core.compiled import compiled
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats
from r2mkl.rows.blocks import Blocks
from r2mkl.rows.devices import HOST, Tensor, device_of
from r2mkl.rows.lazy import Rows, device_tiles, read, tiles

_TILE_ROWS = 256
_UNUSED_ATOM = 1e-3  # an atom whose update has a smaller squared norm is drawn again


class Atoms(NamedTuple):
    """A codebook, and for each round the sum over the rows of (a'x)^2 as it began."""

    atoms: Floats
    explained: list[float]


@thread_team()
def learn_atoms(
    blocks: Blocks[Rows],
    start: Floats,
    n_rounds: int,
    rng: np.random.RandomState,
    min_gain: float = 0.0,
) -> Atoms:
    """Improve the atoms `start`, of shape (n_atoms, width), on blocks of float32 rows.

    In a round every row x picks the atom a with the largest |a'x|, and every atom becomes the
    sum of (a'x) x over its rows, scaled to unit length. No round lowers the sum of (a'x)^2, and
    the rounds end once one has raised it by no more than a share `min_gain`.
    """
    atoms = unit_rows(start, rng)
    explained: list[float] = []
    for _ in progress.track("learning the codebook", range(n_rounds)):
        sums = blocks.sum(partial(_weighted_sums, atoms))
        explained.append(float(np.vdot(sums, atoms)))
        atoms = unit_rows(sums, rng)
        if len(explained) > 1 and explained[-1] <= (1 + min_gain) * explained[-2]:
            break
    return Atoms(atoms=atoms, explained=explained)


def unit_rows(vectors: Floats, rng: np.random.RandomState) -> Floats:
    """Scale rows to unit length in float32. A row too short for a direction gets a random one."""
    vectors = vectors.copy()
    unused = np.square(vectors).sum(axis=1) < _UNUSED_ATOM
    vectors[unused] = rng.standard_normal(vectors[unused].shape)
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def _weighted_sums(atoms: Floats, X: Rows) -> Tensor:
    device = device_of(X)
    atoms, sums = device.put(atoms), device.zeros(atoms.shape)
    if device == HOST:
        cut, add = tiles(len(X), _TILE_ROWS), _add_to_best_atom
    else:
        cut, add = device_tiles(len(X), max(atoms.shape), device), _add_by_product
    for tile in cut:
        rows = read(X[tile])
        add(rows, rows @ atoms.T, sums)
    return sums


def _add_by_product(X: Tensor, products: Tensor, sums: Tensor) -> None:
    """Do as `_add_to_best_atom`. On a GPU, adding by index would round differently in each run."""
    best = products.abs().argmax(1, keepdim=True)
    kept = products.gather(1, best)
    sums.addmm_(products.zero_().scatter_(1, best, kept).T, X)


@compiled(fastmath=True)
def _add_to_best_atom(X: Floats, products: Floats, sums: Floats) -> None:
    """Add (a'x) x to the sum of the atom a with the largest |a'x|, for every row x."""
    # Without their sign bit floats order as integers do, and integer reductions vectorise.
    bits = products.view(np.int32)
    magnitude = np.int32(0x7FFFFFFF)
    for i in range(len(X)):
        row = bits[i]
        largest = np.int32(0)
        for k in range(len(row)):
            largest = max(largest, np.int32(row[k] & magnitude))
        best = np.int32(0)
        for k in range(len(row)):
            best = max(
                best, np.int32(k) if np.int32(row[k] & magnitude) == largest else np.int32(0)
            )
        for j in range(X.shape[1]):
            sums[best, j] += products[i, best] * X[i, j]
