"""How the kernel SVM spends its memory budget. Sizes are in bytes.

For one-vs-one, rows are sorted by class, and the classes are cut into groups: a class of its own,
or a run of small classes, which BLAS handles better together. A block is the kernel matrix of one
group or two. It is held at once, and serves every pair of classes within it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations, product
from math import isqrt
from typing import Self

from r2mkl.core.errors import InputError
from r2mkl.kernels.tiled import tile_bytes

_SIDES = (1024, 512, 256, 128, 64, 32, 16, 8, 4)
_TILE_SHARE = 0.25  # of the budget, for one thread's tiles
_SMO_VECTORS = 24


@dataclass(frozen=True, kw_only=True)
class Resources:
    """The `budget` and the threads, and a row's size as `n_features` values of `itemsize`."""

    n_features: int
    itemsize: int
    budget: float
    n_threads: int


@dataclass(frozen=True, kw_only=True)
class MemoryPlan:
    """What is held at once.

    Attributes
    ----------
    side, n_threads : int
        The largest side of a tile of the kernel, and how many tiles are in work at once.
    working_set : int
        The rows that decomposition takes at a time, or 0 if every SVM's matrix fits.
    peak : float
        The most memory that training takes.
    """

    side: int
    n_threads: int
    working_set: int
    peak: float


@dataclass(frozen=True, kw_only=True)
class Block:
    """`groups` are ranges of classes, with `n_rows` in all.

    If it has several `pairs`, each one's matrix is cut out in turn: at most `n_cut_rows` rows.
    """

    groups: tuple[range, ...]
    pairs: list[tuple[int, int]]
    n_rows: int
    n_cut_rows: int

    @classmethod
    def of(cls, groups: tuple[range, ...], sizes: Sequence[int]) -> Self:
        pairs = list(product(*groups) if len(groups) == 2 else combinations(groups[0], 2))
        return cls(
            groups=groups,
            pairs=pairs,
            n_rows=sum(sizes[label] for group in groups for label in group),
            n_cut_rows=max(sizes[a] + sizes[b] for a, b in pairs) if len(pairs) > 1 else 0,
        )


@dataclass(frozen=True, kw_only=True)
class PairPlan(MemoryPlan):
    """A plan for one-vs-one. Only `side`, `too_large` and `working_set` can change any rounding.

    Attributes
    ----------
    edges : list of int
        Class c has the sorted rows from `edges[c]` to `edges[c + 1]`.
    blocks : list of Block
        The blocks that fit. `n_buffers` of them are worked on at once.
    too_large : list of tuple
        The pairs that are solved by decomposition.
    cached : list of range
        The groups whose own matrix is computed once and kept.
    """

    edges: list[int]
    blocks: list[Block]
    n_buffers: int
    too_large: list[tuple[int, int]]
    cached: list[range]

    def span(self, group: range) -> slice:
        return slice(self.edges[group.start], self.edges[group.stop])


def plan_one_matrix(n_rows: int, n_svms: int, resources: Resources) -> MemoryPlan:
    """Plan SVMs on all the rows: spend the budget on their kernel matrix, then on threads."""
    state = 8 * n_rows * (2 * n_svms + 8)  # coefficients and their final copy, targets and weights
    side, thread, capacity = _tiles(n_rows, n_rows, state, resources)
    working_set = 0 if n_rows**2 <= capacity else _working_set(capacity)
    left = resources.itemsize * (capacity - (working_set or n_rows) ** 2)
    n_threads = min(resources.n_threads, 1 + left // thread)
    peak = resources.budget - left + (n_threads - 1) * thread
    return MemoryPlan(side=side, n_threads=n_threads, working_set=working_set, peak=peak)


def plan_pairs(sizes: Sequence[int], resources: Resources) -> PairPlan:
    """Spend the budget on one block, then on threads, cached groups and further blocks."""
    n_rows, n_classes, itemsize = sum(sizes), len(sizes), resources.itemsize
    # Coefficients and their final copy, labels and weights, and the lists of pairs.
    state = 8 * n_rows * (2 * n_classes + 8) + 100 * n_classes**2
    side, thread, capacity = _tiles(n_rows, sum(sorted(sizes)[-2:]), state, resources)
    groups = _class_groups(sizes, side)
    blocks, too_large, entries = _fitting_blocks(groups, sizes, capacity)
    working_set = _working_set(capacity) if too_large else 0
    buffer = itemsize * max(working_set**2, entries)
    left = itemsize * capacity - buffer

    n_threads = min(resources.n_threads, 1 + left // thread)
    left -= (n_threads - 1) * thread
    cached = []
    for group in groups:
        size = itemsize * sum(sizes[label] for label in group) ** 2
        if size <= left and sum(group in block.groups for block in blocks) > 1:
            cached.append(group)
            left -= size
    n_buffers = min(n_threads, len(blocks), 1 + left // buffer)
    if 2 * n_buffers <= n_threads:
        n_buffers = 1  # a single block shares its tiles out over all threads
    return PairPlan(
        side=side,
        n_threads=n_threads,
        working_set=working_set,
        peak=resources.budget - left + (n_buffers - 1) * buffer,
        edges=[0, *accumulate(sizes)],
        blocks=blocks,
        n_buffers=n_buffers,
        too_large=too_large,
        cached=cached,
    )


def _tiles(n_rows: int, svm_rows: int, state: int, resources: Resources) -> tuple[int, int, int]:
    """Return the tiles' side, what a thread holds, and how many kernel entries fit beside one."""
    vectors, budget = 8 * _SMO_VECTORS * svm_rows, resources.budget
    for side in _SIDES:
        tiles = tile_bytes(min(side, n_rows), resources.n_features, resources.itemsize)
        needed = state + vectors + tiles / _TILE_SHARE
        if needed <= budget:
            thread = tiles + vectors
            return side, thread, int(budget - state - thread) // resources.itemsize
    raise InputError(
        f"these rows need a memory_gb of at least {1.05 * needed / 1e9:.2g}; got {budget / 1e9:.2g}"
    )


def _working_set(capacity: int) -> int:
    return isqrt(capacity // 2)  # the other half is for more threads


def _class_groups(sizes: Sequence[int], most_rows: int) -> list[range]:
    groups, start, n_rows = [], 0, 0
    for label, size in enumerate(sizes):
        if n_rows and n_rows + size > most_rows:
            groups.append(range(start, label))
            start, n_rows = label, 0
        n_rows += size
    return [*groups, range(start, len(sizes))]


def _fitting_blocks(
    groups: list[range], sizes: Sequence[int], capacity: int
) -> tuple[list[Block], list[tuple[int, int]], int]:
    """Return the blocks that fit in `capacity` entries, the other pairs, and the entries needed."""
    chosen = [*combinations(groups, 2), *((group,) for group in groups if len(group) > 1)]
    every = [Block.of(each, sizes) for each in chosen]
    # A buffer has the size of the largest block, whichever block cuts a pair out.
    cuts = [each.n_cut_rows**2 for each in every if each.n_rows**2 + each.n_cut_rows**2 <= capacity]
    cut = max(cuts, default=0)
    blocks, too_large = [], []
    for block in every:
        if block.n_rows**2 + cut <= capacity and block.n_cut_rows**2 <= cut:
            blocks.append(block)
        else:
            too_large.extend(block.pairs)
    return blocks, too_large, max((block.n_rows**2 + cut for block in blocks), default=0)
