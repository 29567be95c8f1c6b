"""A restricted Boltzmann machine with Gaussian visible units, by one-step contrastive divergence.

Given a centred row v, a hidden unit is on with probability sigmoid(v W + c). Given the hidden
states h, the row is Gaussian about h W' + b, with unit variance.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from r2mkl.core import progress
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats
from r2mkl.rows.lazy import Rows, tiles

_BATCH_ROWS = 128
_MOMENTUM = 0.9
_START_DEVIATION = 0.01
_MAX_RATE = 0.005


@dataclass(frozen=True)
class RBM:
    """Shapes: weights (width, n_hidden), hidden_bias (n_hidden,), visible_bias (width,)."""

    weights: Floats
    hidden_bias: Floats
    visible_bias: Floats

    def activate(self, visible: Floats) -> Floats:
        """From centred rows (n_rows, width) to probabilities (n_rows, n_hidden)."""
        return expit(visible @ self.weights + self.hidden_bias)

    def reconstruct(self, hidden: Floats) -> Floats:
        """From states (n_rows, n_hidden) to the expected centred rows (n_rows, width)."""
        return hidden @ self.weights.T + self.visible_bias


@thread_team()
def train_rbm(
    X: Rows, mean: Floats, n_hidden: int, n_epochs: int, rng: np.random.RandomState
) -> RBM:
    """Learn from float32 rows of shape (n_rows, width), less their `mean` of shape (width,)."""
    n_rows, width = X.shape
    weights = _START_DEVIATION * rng.standard_normal((width, n_hidden))
    parameters = [part.astype(np.float32) for part in (weights, *map(np.zeros, (n_hidden, width)))]
    velocities = [np.zeros_like(part) for part in parameters]
    rbm, mean = RBM(*parameters), mean.astype(np.float32)
    # A reconstruction sums over the hidden units, so with many a fixed rate would diverge.
    rate = min(_MAX_RATE, 1 / n_hidden)
    for _ in progress.track("training the RBM", range(n_epochs)):
        order = rng.permutation(n_rows)
        for batch in tiles(n_rows, _BATCH_ROWS):
            pulls = _contrast(rbm, np.asarray(X[order[batch]]) - mean, rng)
            for parameter, velocity, pull in zip(parameters, velocities, pulls, strict=True):
                velocity *= _MOMENTUM
                velocity += rate / min(n_rows, _BATCH_ROWS) * pull
                parameter += velocity
    return rbm


def _contrast(rbm: RBM, visible: Floats, rng: np.random.RandomState) -> list[Floats]:
    """For each parameter, its statistic summed over the rows, less that of one Gibbs step on."""
    hidden = rbm.activate(visible)
    states = rng.random_sample(hidden.shape) < hidden
    visible_again = rbm.reconstruct(states.astype(np.float32))
    hidden_again = rbm.activate(visible_again)
    return [
        visible.T @ hidden - visible_again.T @ hidden_again,
        (hidden - hidden_again).sum(axis=0),
        (visible - visible_again).sum(axis=0),
    ]
