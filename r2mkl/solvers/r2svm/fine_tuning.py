"""Tune every weight of a `WideStack` by AdamW on noisy rows, and average the weights on the way.

The rate stays constant after the first epoch, and averaging does the work of a falling one. So a
short run is the start of a long one, and the end of any epoch is a good place to stop.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from math import ceil

import numpy as np

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Floats
from r2mkl.rows.lazy import tiles
from r2mkl.solvers.r2svm.wide_stack import WideStack
from r2mkl.solvers.spectrum import estimate_spectrum, sample_size

MIN_STEPS = 32  # in an epoch, so that few rows still train
_RECENCY = 4  # step t has a share of about t^3 in the average
_DAMPING = 0.01  # added to the variances of standardised rows
_MOMENTUM, _SQUARE_MOMENTUM, _EPSILON = 0.9, 0.99, 1e-8
_NEW, _NEW_SQUARE = 1 - _MOMENTUM, 1 - _SQUARE_MOMENTUM
_FLOOR = 1e-15  # keeps the state of a dead unit from decaying to subnormal numbers, which are slow


@dataclass(frozen=True)
class OptimizerSettings:
    """The settings of AdamW and of the noise, as `FineTunedR2SVMClassifier` describes them."""

    learning_rate: float
    weight_decay: float
    noise: float
    batch_size: int


class Adam:
    """Kingma and Ba's direction for one array: the mean gradient over its root mean square."""

    def __init__(self, like: Floats) -> None:
        self._mean, self._square = np.zeros((2, *np.atleast_2d(like).shape), like.dtype)
        self._n_steps = 0

    def direction(self, gradient: Floats) -> Floats:
        """Take in `gradient`, which is overwritten."""
        self._n_steps += 1
        unbiasing = 1 - _MOMENTUM**self._n_steps, 1 - _SQUARE_MOMENTUM**self._n_steps
        _adam(np.atleast_2d(gradient), self._mean, self._square, *unbiasing)
        return gradient


@compiled(error_model="numpy")
def _adam(gradient: Floats, mean: Floats, square: Floats, of_mean: float, of_square: float) -> None:
    """Update the moments, and overwrite `gradient` by the direction, in one pass. All are 2-D."""
    real = gradient.dtype.type
    for i in range(len(gradient)):
        row, means, squares = gradient[i], mean[i], square[i]
        for j in range(len(row)):
            slope = row[j] + real(_FLOOR)
            means[j] = first = means[j] * real(1 - _NEW) + real(_NEW) * slope
            squares[j] = second = squares[j] * real(1 - _NEW_SQUARE) + real(_NEW_SQUARE) * slope**2
            row[j] = first / ((np.sqrt(second / real(of_square)) + real(_EPSILON)) * real(of_mean))


def tune_stack(
    start: WideStack,
    X: Floats,
    signs: Floats,
    weights: Floats,
    settings: OptimizerSettings,
    rng: np.random.Generator,
) -> Iterator[WideStack]:
    """Yield the averaged stack after each pass over the rows, without end.

    Shapes, all float32: X (n_rows, n_features), signs (n_rows, n_problems), weights (n_rows,).
    """
    stack, average = start.astype(np.float32), start.astype(np.float32)
    adams = [Adam(matrix) for matrix in stack.matrices]
    # Adam scales each weight alone, which cannot undo correlations between the features.
    decorrelate = _decorrelation(X[:: ceil(len(X) / sample_size(X.shape[1]))])
    batches = list(tiles(len(X), min(settings.batch_size, ceil(len(X) / MIN_STEPS))))
    for epoch in count():
        order = rng.permutation(len(X))
        for step, batch in enumerate(batches, start=1 + epoch * len(batches)):
            rows = order[batch]
            noisy = _with_noise(X[rows], settings.noise, rng)
            gradients = stack.gradients(noisy, signs[rows], weights[rows])
            decorrelate(gradients[0])
            directions = list(map(Adam.direction, adams, gradients))
            decorrelate(directions[0])
            rate = settings.learning_rate * min(1, step / len(batches))
            for matrix, direction, mean in zip(
                stack.matrices, directions, average.matrices, strict=True
            ):
                decay, share = 1 + rate * settings.weight_decay, min(1.0, _RECENCY / step)
                _move(matrix, direction, mean, rate, decay, share)
        yield average.astype(np.float32)


@compiled(error_model="numpy")
def _move(
    matrix: Floats, direction: Floats, mean: Floats, rate: float, decay: float, share: float
) -> None:
    """Step and decay `matrix`, whose row 0 is the bias, and give it a `share` in its `mean`."""
    real = matrix.dtype.type
    for i in range(len(matrix)):
        row, steps, means, divisor = matrix[i], direction[i], mean[i], real(decay if i else 1.0)
        for j in range(len(row)):
            row[j] = weight = row[j] / divisor - real(rate) * steps[j]
            means[j] = means[j] * real(1 - share) + real(share) * weight


def _with_noise(rows: Floats, deviation: float, rng: np.random.Generator) -> Floats:
    """The noise is uniform, which is several times as quick to draw as a normal one."""
    return rows + (rng.random(rows.shape, np.float32) - 0.5) * (deviation * 12**0.5)


def _decorrelation(sample: Floats) -> Callable[[Floats], None]:
    """Return what multiplies a first layer's slopes, in place, by the covariance to the -1/4."""
    spectrum = estimate_spectrum(sample)
    across = (spectrum.tail + _DAMPING) ** -0.25
    axes = spectrum.axes.astype(np.float32)
    scaled = (axes * ((spectrum.variances + _DAMPING) ** -0.25 - across)).astype(np.float32)

    def decorrelate(matrix: Floats) -> None:
        matrix[1:] = scaled @ (axes.T @ matrix[1:]) + across * matrix[1:]

    return decorrelate
