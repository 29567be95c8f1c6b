"""Train and apply a Random Recursive SVM, one layer at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import count

from r2mkl.core.types import Floats
from r2mkl.solvers.blocks import Blocks
from r2mkl.solvers.linear_svm import LinearFit
from r2mkl.solvers.margins import LabelledRows
from r2mkl.solvers.stacking import Wiring


def train_layers(
    blocks: Blocks[LabelledRows],
    wiring: Wiring,
    solve: Callable[[Blocks[LabelledRows]], LinearFit],
) -> Iterator[LinearFit]:
    """Yield layers without end. Each is trained only when it is asked for."""
    stacks = blocks.map(lambda rows: (rows, wiring.stack(rows.X)))

    def climb(depth: int, layer: LinearFit) -> None:
        matrix = wiring.matrix(depth, layer.coef)
        stacks.map(lambda pair: pair[1].climb(layer, matrix))

    for depth in count(1):
        layer = solve(stacks.map(lambda pair: replace(pair[0], X=pair[1].inputs)))
        yield layer
        climb(depth, layer)


def apply_layers(
    blocks: Blocks[Floats], wiring: Wiring, layers: Iterable[LinearFit]
) -> Iterator[Floats]:
    """Yield each layer's scores, of shape (n_rows, n_problems), in the precision of the rows."""
    stacks = blocks.map(wiring.stack)

    def scores(layer: LinearFit) -> Floats:
        return stacks.gather(lambda stack: layer.scores(stack.inputs))

    def climb(depth: int, layer: LinearFit) -> None:
        matrix = wiring.matrix(depth, layer.coef)
        stacks.map(lambda stack: stack.climb(layer, matrix))

    below = None
    for depth, layer in enumerate(layers):
        if below is not None:
            climb(depth, below)
        yield scores(layer)
        below = layer
