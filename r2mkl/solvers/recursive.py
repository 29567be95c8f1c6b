"""Train and apply a Random Recursive SVM, one layer at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from r2mkl.core.lazy import Rows
from r2mkl.core.types import Floats
from r2mkl.solvers.blocks import Blocks
from r2mkl.solvers.linear_svm import LinearFit
from r2mkl.solvers.margins import LabelledRows
from r2mkl.solvers.stacking import Places, Wiring


def train_layers(
    blocks: Blocks[LabelledRows],
    wiring: Wiring,
    places: Places,
    solve: Callable[[Blocks[LabelledRows]], LinearFit],
    known: Sequence[LinearFit],
) -> Iterator[LinearFit]:
    """Yield the layers above the `known` ones without end, each trained when it is asked for."""
    stacks = blocks.map(lambda rows: (rows, wiring.stack(rows.X, places)))

    def next_layer() -> LinearFit:
        return solve(stacks.map(lambda pair: replace(pair[0], X=pair[1].inputs)))

    def climb(depth: int, layer: LinearFit) -> None:
        matrix = wiring.matrix(depth, layer.coef)
        stacks.map(lambda pair: pair[1].climb(layer, matrix))

    for depth, layer in enumerate(known, start=1):
        climb(depth, layer)
    for depth in count(len(known) + 1):
        yield (layer := next_layer())
        climb(depth, layer)


def apply_layers(
    blocks: Blocks[Rows], wiring: Wiring, places: Places, layers: Iterable[LinearFit]
) -> Iterator[Floats]:
    """Yield each layer's scores, of shape (n_rows, n_problems), in the precision of the rows."""
    stacks = blocks.map(lambda rows: wiring.stack(rows, places))

    def scores(layer: LinearFit) -> Floats:
        return stacks.gather(lambda stack: stack.scores(layer))

    def climb(depth: int, layer: LinearFit) -> None:
        matrix = wiring.matrix(depth, layer.coef)
        stacks.map(lambda stack: stack.climb(layer, matrix))

    below = None
    for depth, layer in enumerate(layers):
        if below is not None:
            climb(depth, below)
        yield scores(layer)
        below = layer
