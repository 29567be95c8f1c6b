"""Few wide rows in coordinates of their own span, which a linear SVM's weights never leave.

One product of the rows with themselves then replaces every pass over their columns.
"""

from collections.abc import Iterator

import numpy as np

from r2mkl.core.types import Floats
from r2mkl.rows.blocks import Blocks, LocalBlocks
from r2mkl.rows.devices import to_host
from r2mkl.rows.lazy import read, tile_rows, tiles
from r2mkl.solvers.linear_svm.margins import LabelledRows
from r2mkl.solvers.spectrum import span_axes


class RowSpan:
    """`blocks` has the rows that carry weight, centred and turned, on the host."""

    def __init__(self, blocks: Blocks[LabelledRows]) -> None:
        weights = blocks.gather(lambda rows: to_host(rows.weights))
        signs = blocks.gather(lambda rows: to_host(rows.signs).T)[weights > 0]
        self._X = blocks.gather(lambda rows: to_host(read(rows.X))[to_host(rows.weights) > 0])
        self._mean = self._X.mean(axis=0, dtype=float)
        axes, lengths = span_axes(sum(part @ part.T for part in self._centred()))
        self._mixtures = axes / lengths  # of the rows, one for each coordinate
        coordinates = np.zeros((len(axes), max(1, len(lengths))), np.float32)
        coordinates[:, : len(lengths)] = axes * lengths
        turned = LabelledRows(coordinates, np.ascontiguousarray(signs.T), weights[weights > 0])
        self.blocks = LocalBlocks([turned])

    def turn_back(self, coef: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        """Turn `coef` of shape (n_problems, rank) to (n_problems, width), and move `intercept`."""
        shares = coef[:, : self._mixtures.shape[1]] @ self._mixtures.T
        wide = np.hstack([shares @ part for part in self._centred()])
        return wide, intercept - wide @ self._mean

    def _centred(self) -> Iterator[Floats]:
        """Yield the columns a few at a time, in float64."""
        n_rows, width = self._X.shape
        return (self._X[:, tile] - self._mean[tile] for tile in tiles(width, tile_rows(8 * n_rows)))
