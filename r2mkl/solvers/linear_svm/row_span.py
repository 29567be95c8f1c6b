"""Few wide rows in coordinates of their own span, which a linear SVM's weights never leave.

One product of the rows with themselves then replaces every pass over their columns.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from r2mkl.core.types import Floats
from r2mkl.rows.blocks import Blocks, LocalBlocks
from r2mkl.rows.devices import to_host
from r2mkl.rows.lazy import read, tile_rows, tiles
from r2mkl.solvers.linear_svm.problem import LabelledRows, LinearFit, Settings, Sizes
from r2mkl.solvers.spectrum import span_axes


class RowSpan:
    """The same problems, as `blocks` on the host with their own `settings`.

    The rows that carry weight are centred and turned. A column with a ridge of its own cannot be
    mixed with the others, and follows their coordinates as it is.
    """

    def __init__(self, blocks: Blocks[LabelledRows], settings: Settings) -> None:
        weights = blocks.gather(lambda rows: to_host(rows.weights))
        signs = blocks.gather(lambda rows: to_host(rows.signs).T)[weights > 0]
        self._X = blocks.gather(lambda rows: to_host(read(rows.X))[to_host(rows.weights) > 0])
        ridges = settings.ridged(np.ones(self._X.shape[1]))
        self._apart = np.flatnonzero(ridges != 1)
        columns_apart = self._X[:, self._apart]
        self._X[:, self._apart] = 0
        self._mean = self._X.mean(axis=0, dtype=float) * settings.fit_intercept
        axes, lengths = span_axes(sum(part @ part.T for part in self._centred()))
        self._mixtures = axes / lengths  # of the rows, one for each coordinate
        self._rank = max(1, len(lengths))
        coordinates = np.zeros((len(axes), self._rank + len(self._apart)), np.float32)
        coordinates[:, : len(lengths)] = axes * lengths
        coordinates[:, self._rank :] = columns_apart
        turned = LabelledRows(coordinates, np.ascontiguousarray(signs.T), weights[weights > 0])
        self.blocks = LocalBlocks([turned])
        own_ridges = np.append(np.ones(self._rank), ridges[self._apart])
        self.settings = replace(
            settings, ridges=own_ridges if len(self._apart) else None, guess=None
        )

    @staticmethod
    def bytes_for(sizes: Sizes) -> int:
        """Gathering the rows holds them twice."""
        return 8 * sizes.n_values

    def restored(self, fit: LinearFit) -> LinearFit:
        """Return the solution of `blocks` in terms of the original columns."""
        shares = fit.coef[:, : self._mixtures.shape[1]] @ self._mixtures.T
        coef = np.hstack([shares @ part for part in self._centred()])
        coef[:, self._apart] = fit.coef[:, self._rank :]
        return replace(fit, coef=coef, intercept=fit.intercept - coef @ self._mean)

    def _centred(self) -> Iterator[Floats]:
        """Yield the columns a few at a time, in float64."""
        n_rows, width = self._X.shape
        return (self._X[:, tile] - self._mean[tile] for tile in tiles(width, tile_rows(8 * n_rows)))
