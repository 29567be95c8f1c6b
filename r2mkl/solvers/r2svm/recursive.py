"""Train and apply a Random Recursive SVM, one layer at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from r2mkl.core.types import Floats
from r2mkl.rows.blocks import Blocks, LocalBlocks
from r2mkl.solvers.linear_svm.problem import LabelledRows, LinearFit, Settings
from r2mkl.solvers.linear_svm.solve import solve_linear_svm
from r2mkl.solvers.r2svm.stacking import Stack, Wiring


def train_layers(
    blocks: Blocks[tuple[LabelledRows, Stack]],
    wiring: Wiring,
    first: Settings,
    upper: Settings,
    known: Sequence[LinearFit],
) -> Iterator[LinearFit]:
    """Yield the layers above the `known` ones without end, each trained when it is asked for."""

    below = None
    for depth, below in enumerate(known, start=1):
        _climb(blocks, wiring, depth, below)
    for depth in count(len(known) + 1):
        settings = (
            first if below is None else _warm(upper, wiring.carried_over(depth - 1, below.coef))
        )
        below = solve_linear_svm(blocks.map(_current_rows), settings)
        yield below
        _climb(blocks, wiring, depth, below)


def _warm(settings: Settings, guess: Floats) -> Settings:
    """A layer's weights and scores are much like those of the layer below."""
    return settings if settings.loss == "hinge" else replace(settings, guess=guess)


def _current_rows(pair: tuple[LabelledRows, Stack]) -> LabelledRows:
    rows, stack = pair
    return replace(rows, X=stack.inputs, expected=stack.scores_below)


def apply_layers(
    blocks: Blocks[tuple[None, Stack]], wiring: Wiring, layers: Iterable[LinearFit]
) -> Iterator[Callable[[], Floats]]:
    """For each layer yield a function that, until the next is asked for, gives its scores.

    They have shape (n_rows, n_problems), and the precision of the rows.
    """

    def scores(layer: LinearFit) -> Floats:
        return blocks.gather(lambda pair: pair[1].scores(layer))

    below = None
    for depth, layer in enumerate(layers):
        if below is not None:
            _climb(blocks, wiring, depth, below)
        yield partial(scores, layer)
        below = layer


def _climb(
    blocks: Blocks[tuple[object, Stack]], wiring: Wiring, depth: int, layer: LinearFit
) -> None:
    def climb(local: LocalBlocks[tuple[object, Stack]]) -> LocalBlocks[None]:
        matrix = wiring.matrix(depth, layer.coef)  # quicker to draw in each process than to send
        return local.map(lambda pair: pair[1].climb(layer, matrix))

    blocks.map_locally(climb)
    blocks.remember(climb, keep=True)
