"""An R2SVM written out as a network, with added units, and the gradient of its loss.

    o_1 = [1, d] readouts[0]
    z_l = d / 2 + [1, o_1, ..., o_l] projections[l - 1]       d is repeated to the width of z
    o_(l+1) = [1, h(z_l)] readouts[l]

h is tanh on the R2SVM's own units, since sigmoid(2 z) = (1 + tanh z) / 2 and descent is quicker on
centred inputs. On the added units it is max(0, z). Row 0 of every matrix is the bias.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from r2mkl.core.types import Floats
from r2mkl.rows.cutting import row_blocks
from r2mkl.rows.lazy import tiles
from r2mkl.solvers.linear_svm.problem import LinearFit
from r2mkl.solvers.r2svm.stacking import Wiring

_TILE_ROWS = 256
_PRODUCTS_PER_VALUE = 256


@dataclass(frozen=True, eq=False)
class WideStack:
    """Each o_l starts with the class scores, and the top one has nothing else.

    With L layers, K outputs in each lower one and H units, of which `n_sigmoids` come first:
    readouts are L of shape (1 + n_features or H, K or n_problems); projections are L - 1 of shape
    (1 + l K, H).
    """

    readouts: list[Floats]
    projections: list[Floats]
    n_sigmoids: int

    @property
    def matrices(self) -> list[Floats]:
        return [*self.readouts, *self.projections]

    def with_matrices(self, matrices: Sequence[Floats]) -> Self:
        depth = len(self.readouts)
        return type(self)(list(matrices[:depth]), list(matrices[depth:]), self.n_sigmoids)

    def astype(self, dtype: DTypeLike) -> Self:
        """Return a copy."""
        return self.with_matrices([matrix.astype(dtype) for matrix in self.matrices])

    def scores(self, X: Floats) -> Floats:
        """From rows (n_rows, n_features) to (n_rows, n_problems), in their precision."""
        stack, n_weights = self.astype(X.dtype), sum(matrix.size for matrix in self.matrices)

        def score(rows: Floats) -> Floats:
            return np.vstack([stack._climb(rows[at])[0] for at in tiles(len(rows), _TILE_ROWS)])

        return row_blocks(X, n_weights // _PRODUCTS_PER_VALUE).gather(score)

    def gradients(self, X: Floats, signs: Floats, weights: Floats) -> list[Floats]:
        """Differentiate 1/2 sum_i weights_i |max(0, 1 - signs_i scores_i)|^2 by each of `matrices`.

        Shapes: X (n_rows, n_features), signs (n_rows, n_problems), weights (n_rows,).
        """
        scores, outputs, inputs = self._climb(X)
        delta: Floats = -signs * np.maximum(0, 1 - signs * scores) * weights[:, None]
        output_deltas, n_outputs = np.zeros_like(outputs), self.readouts[0].shape[1]
        readouts, projections = [], []
        for layer in range(len(self.projections), 0, -1):
            units, n_below = inputs[layer], layer * n_outputs
            readouts.append(_affine_gradient(units, delta))
            unit_delta = delta @ self.readouts[layer][1:].T
            unit_delta[:, : self.n_sigmoids] *= 1 - np.square(units[:, : self.n_sigmoids])
            unit_delta[:, self.n_sigmoids :] *= units[:, self.n_sigmoids :] > 0
            projections.append(_affine_gradient(outputs[:, :n_below], unit_delta))
            output_deltas[:, :n_below] += unit_delta @ self.projections[layer - 1][1:].T
            delta = output_deltas[:, n_below - n_outputs : n_below]
        return [_affine_gradient(X, delta), *reversed(readouts), *reversed(projections)]

    def _climb(self, X: Floats) -> tuple[Floats, Floats, list[Floats]]:
        """Return the top scores, the lower layers' outputs side by side, and each layer's input."""
        inputs, outputs, half = [X], X[:, :0], X / 2
        for readout, projection in zip(self.readouts, self.projections, strict=False):
            outputs = np.hstack([outputs, _affine(inputs[-1], readout)])
            units = _affine(outputs, projection)
            _add_repeated(units, half)
            sigmoids, rectifiers = units[:, : self.n_sigmoids], units[:, self.n_sigmoids :]
            np.tanh(sigmoids, out=sigmoids)
            np.maximum(rectifiers, 0, out=rectifiers)
            inputs.append(units)
        return _affine(inputs[-1], self.readouts[-1]), outputs, inputs


def widen(
    layers: Sequence[LinearFit],
    wiring: Wiring,
    n_channels: int,
    n_rectifiers: int,
    rng: np.random.Generator,
) -> WideStack:
    """Return a float32 stack with the scores of an R2SVM that drew a new W for each layer.

    Each lower layer gains `n_channels` outputs, and each upper one `n_rectifiers` units. Those
    start with random weights, but none that lead from them to a score or a sigmoid.
    """
    n_problems, n_sigmoids = len(layers[0].coef), wiring.n_features * wiring.copies
    n_outputs, n_units = n_problems + n_channels, n_sigmoids + n_rectifiers

    def random_matrix(n_inputs: int, n_columns: int, n_blank: int) -> Floats:
        matrix = np.zeros((1 + n_inputs, n_columns))
        matrix[1:, n_blank:] = rng.normal(0, n_inputs**-0.5, (n_inputs, n_columns - n_blank))
        return matrix

    readouts, projections = [], []
    for depth, layer in enumerate(layers, start=1):
        is_top, coef, intercept = depth == len(layers), layer.coef.T, layer.intercept
        if depth > 1:  # from sigmoid to tanh
            coef, intercept = coef / 2, intercept + coef.sum(axis=0) / 2
        n_inputs = n_units if depth > 1 else wiring.n_features
        readouts.append(random_matrix(n_inputs, n_problems if is_top else n_outputs, n_problems))
        readouts[-1][: 1 + len(coef), :n_problems] = np.vstack([intercept, coef])
        if not is_top:
            shift = wiring.matrix(depth, layer.coef).reshape(depth, -1, n_sigmoids) / 2
            if n_problems == 1:  # the score f of two classes stands for (-f, f)
                shift = np.diff(shift, axis=1)
            projections.append(random_matrix(depth * n_outputs, n_units, n_sigmoids))
            by_layer = projections[-1][1:].reshape(depth, n_outputs, n_units)
            by_layer[:, :n_problems, :n_sigmoids] = shift
    return WideStack(readouts, projections, n_sigmoids).astype(np.float32)


def _affine(inputs: Floats, matrix: Floats) -> Floats:
    outputs = inputs @ matrix[1:]
    outputs += matrix[0]
    return outputs


def _affine_gradient(inputs: Floats, delta: Floats) -> Floats:
    gradient = np.empty((1 + inputs.shape[1], delta.shape[1]), delta.dtype)
    delta.sum(axis=0, out=gradient[0])
    np.matmul(inputs.T, delta, out=gradient[1:])
    return gradient


def _add_repeated(units: Floats, rows: Floats) -> None:
    """Add column j mod n_features of `rows` to column j of `units`."""
    n_copies, rest = divmod(units.shape[1], rows.shape[1])
    end = n_copies * rows.shape[1]
    copies = units[:, :end].reshape(len(rows), n_copies, -1)  # a view: it only splits an axis
    copies += rows[:, None]
    units[:, end:] += rows[:, :rest]
