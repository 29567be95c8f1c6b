"""OMP-1: learn unit atoms such that each row is close to a multiple of one of them."""

from collections.abc import Callable
from functools import partial
from math import ceil, log
from typing import NamedTuple, TypeAlias

import numpy as np

from r2mkl.core import progress
from r2mkl.core.cost import Cost
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats
from r2mkl.rows.blocks import Blocks
from r2mkl.rows.devices import HOST, Tensor, device_of
from r2mkl.rows.lazy import Rows, device_tiles, read
from r2mkl.solvers.best_atoms import Codebook, batches, codebook, weighted_sums
from r2mkl.solvers.panels import PANEL

_Summer: TypeAlias = Callable[[Codebook], Tensor]  # gives each atom's sum over one block
_UNSETTLED_ROUNDS = 5  # in which nearly every product is taken; round t then takes 5 / t of them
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
    atoms = before = unit_rows(start, rng)
    summers = blocks.map(partial(_summer, len(atoms)))
    explained: list[float] = []
    for _ in progress.track("learning the codebook", range(n_rounds)):
        sums = summers.sum(partial(_sums, codebook(atoms, before)))
        explained.append(float(np.vdot(sums, atoms)))
        before, atoms = atoms, unit_rows(sums, rng)
        if len(explained) > 1 and explained[-1] <= (1 + min_gain) * explained[-2]:
            break
    return Atoms(atoms=atoms, explained=explained)


def unit_rows(vectors: Floats, rng: np.random.RandomState) -> Floats:
    """Scale rows to unit length in float32. A row too short for a direction gets a random one."""
    vectors = vectors.copy()
    unused = np.square(vectors).sum(axis=1) < _UNUSED_ATOM
    vectors[unused] = rng.standard_normal(vectors[unused].shape)
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def learning_cost(shape: tuple[int, int], n_atoms: int, n_rounds: int) -> Cost:
    """Estimate what `learn_atoms` needs for rows of this shape."""
    (n_rows, width), unsettled = shape, _UNSETTLED_ROUNDS
    in_full = min(n_rounds, unsettled) + unsettled * log(max(n_rounds / unsettled, 1))
    return Cost(
        flops=2.0 * n_rows * ((width + 15) * in_full * n_atoms + 40 * width * n_rounds),
        memory=n_rows * (16.0 + 4 * ceil(n_atoms / PANEL)),
    )


def _summer(n_atoms: int, X: Rows) -> _Summer:
    if device_of(X) == HOST:
        return partial(weighted_sums, batches(n_atoms, read(X)))
    return partial(_sums_on_device, X)


def _sums(book: Codebook, summer: _Summer) -> Tensor:
    return summer(book)


def _sums_on_device(X: Rows, book: Codebook) -> Tensor:
    """Take every product. On a GPU, adding by index would round differently in each run."""
    device = device_of(X)
    atoms, sums = device.put(book.atoms), device.zeros(book.atoms.shape)
    for tile in device_tiles(len(X), max(atoms.shape), device):
        rows = read(X[tile])
        products = rows @ atoms.T
        best = products.abs().argmax(1, keepdim=True)
        kept = products.gather(1, best)
        sums.addmm_(products.zero_().scatter_(1, best, kept).T, rows)
    return sums
