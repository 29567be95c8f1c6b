"""How the kernel SVM spends its memory budget.

Rows are sorted by class and cut into bands: a class of its own, or a run of small classes, which
BLAS handles better together. A meeting is one band or two, whose kernel matrix is held at once and
serves every pair of classes that meets there.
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


@dataclass(frozen=True)
class Meeting:
    """`bands` are ranges of classes, with `n_rows` in all.

    If several pairs meet, each one's matrix is cut out in turn: at most `n_cut_rows` rows.
    """

    bands: tuple[range, ...]
    pairs: list[tuple[int, int]]
    n_rows: int
    n_cut_rows: int

    @classmethod
    def of(cls, bands: tuple[range, ...], sizes: Sequence[int]) -> Self:
        pairs = list(product(*bands) if len(bands) == 2 else combinations(bands[0], 2))
        n_rows = sum(sizes[label] for band in bands for label in band)
        n_cut_rows = max(sizes[a] + sizes[b] for a, b in pairs) if len(pairs) > 1 else 0
        return cls(bands, pairs, n_rows, n_cut_rows)


@dataclass(frozen=True)
class Layout:
    """What is held when. Only `side`, `too_large` and `working_set` can change any rounding.

    Attributes
    ----------
    edges
        Class c has the sorted rows from `edges[c]` to `edges[c + 1]`.
    meetings
        Those that fit; `n_lanes` of them are worked on at once.
    too_large
        The pairs that are solved by decomposition, on `working_set` rows at a time.
    kept
        The bands whose own block is computed once and kept.
    side, n_threads
        Of the tiles.
    peak
        In bytes.
    """

    edges: list[int]
    meetings: list[Meeting]
    n_lanes: int
    too_large: list[tuple[int, int]]
    working_set: int
    kept: list[range]
    side: int
    n_threads: int
    peak: float

    def span(self, band: range) -> slice:
        return slice(self.edges[band.start], self.edges[band.stop])


def lay_out(
    sizes: Sequence[int], n_features: int, itemsize: int, budget: float, n_threads: int
) -> Layout:
    """Spend `budget` bytes on one meeting, then on threads, kept blocks and further lanes."""
    n_rows, n_classes = sum(sizes), len(sizes)
    # Coefficients and their final copy, labels and weights, and the lists of pairs.
    state = 8 * n_rows * (2 * n_classes + 8) + 100 * n_classes**2
    vectors = 8 * _SMO_VECTORS * sum(sorted(sizes)[-2:])
    side = _tile_side(n_rows, n_features, itemsize, budget, state + vectors)
    thread = tile_bytes(min(side, n_rows), n_features, itemsize) + vectors
    room = int(budget - state - thread) // itemsize

    bands = _bands(sizes, side)
    groups = [*combinations(bands, 2), *((band,) for band in bands if len(band) > 1)]
    everything = [Meeting.of(group, sizes) for group in groups]
    # A lane's buffer has the size of the largest meeting, whichever meeting cuts a pair out.
    cut = max(
        (m.n_cut_rows**2 for m in everything if m.n_rows**2 + m.n_cut_rows**2 <= room), default=0
    )
    meetings = [m for m in everything if m.n_rows**2 + cut <= room and m.n_cut_rows**2 <= cut]
    fitting = {meeting.bands for meeting in meetings}
    too_large = [pair for m in everything if m.bands not in fitting for pair in m.pairs]
    working_set = isqrt(room // 2) if too_large else 0  # the other half is for more threads
    lane = itemsize * max([working_set**2, *(meeting.n_rows**2 + cut for meeting in meetings)])
    left = itemsize * room - lane

    n_threads = min(n_threads, 1 + left // thread)
    left -= (n_threads - 1) * thread
    kept = []
    for band in bands:
        block = itemsize * sum(sizes[label] for label in band) ** 2
        if block <= left and sum(band in meeting.bands for meeting in meetings) > 1:
            kept.append(band)
            left -= block
    n_lanes = min(n_threads, len(meetings), 1 + left // lane)
    if 2 * n_lanes <= n_threads:
        n_lanes = 1  # a single lane shares its tiles out over all threads
    peak = budget - left + (n_lanes - 1) * lane
    edges = [0, *accumulate(sizes)]
    return Layout(edges, meetings, n_lanes, too_large, working_set, kept, side, n_threads, peak)


def _tile_side(n_rows: int, n_features: int, itemsize: int, budget: float, fixed: int) -> int:
    for side in _SIDES:
        needed = fixed + tile_bytes(min(side, n_rows), n_features, itemsize) / _TILE_SHARE
        if needed <= budget:
            return side
    raise InputError(
        f"these rows need a memory_gb of at least {1.05 * needed / 1e9:.2g}; got {budget / 1e9:.2g}"
    )


def _bands(sizes: Sequence[int], most_rows: int) -> list[range]:
    bands, start, n_rows = [], 0, 0
    for label, size in enumerate(sizes):
        if n_rows and n_rows + size > most_rows:
            bands.append(range(start, label))
            start, n_rows = label, 0
        n_rows += size
    return [*bands, range(start, len(sizes))]
