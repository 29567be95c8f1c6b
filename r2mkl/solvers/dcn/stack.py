"""Grow a Deep Convex Network one module at a time, and apply the networks that this gives.

Nothing done at one depth knows the final depth, so each network on the way is a finished fit.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from r2mkl.core.cost import Cost
from r2mkl.core.types import Floats, Ints
from r2mkl.rows.blocks import Blocks
from r2mkl.rows.cutting import row_slices
from r2mkl.rows.lazy import Rows
from r2mkl.solvers.dcn.module import Inputs, Module, activate, solve_upper
from r2mkl.solvers.dcn.rbm import train_rbm
from r2mkl.solvers.dcn.tuning import ChainObjective, tune
from r2mkl.solvers.spectrum import sample_size

Tuning: TypeAlias = Literal["none", "module", "joint"]
Init: TypeAlias = Literal["random", "rbm"]
Network: TypeAlias = list[Module]


@dataclass(frozen=True)
class TrainingSettings:
    """Everything that defines the training beside the depth; see `DCNClassifier`."""

    n_hidden: int
    tuning: Tuning
    ridge: float
    weight_decay: float
    n_steps: int
    init: Init
    init_scale: float
    rbm_epochs: int


def grow_networks(
    X: Rows, labels: Ints, settings: TrainingSettings, rng: np.random.RandomState
) -> Iterator[Network]:
    """Yield the networks of depth 1, 2, ..., for float32 rows (n_rows, width) and class indices.

    Iterate within a `thread_team`, or the number of threads will change the rounding.
    """
    n_classes = int(labels.max()) + 1
    bottom = _row_blocks(Inputs(X, labels), settings.n_hidden)
    bottom_sample = Inputs(np.asarray(X[rng.permutation(len(X))[: sample_size(X.shape[1])]]))
    objective = partial(ChainObjective, ridge=settings.ridge, weight_decay=settings.weight_decay)

    blocks, sample = bottom, bottom_sample
    lower = _first_lower(X, np.asarray(sample.X), settings, rng)
    network: Network = []
    while True:
        if settings.tuning == "none":
            upper = solve_upper(blocks, partial(activate, lower=lower), n_classes, settings.ridge)
            changed = [Module(lower, upper.astype(np.float32))]
        else:
            changed = tune(objective(blocks, sample, [], lower, n_classes), settings.n_steps)
        if settings.tuning == "joint" and network:
            blocks, sample = bottom, bottom_sample
            whole = objective(blocks, sample, network, changed[0].lower, n_classes)
            network, changed = [], tune(whole, settings.n_steps)
        network = network + changed
        yield network
        for module in changed:
            blocks, sample = blocks.map(module.pass_up), module.pass_up(sample)
        for_new_outputs = rng.standard_normal((n_classes, settings.n_hidden))
        lower = np.vstack([network[-1].lower, for_new_outputs], dtype=np.float32)


def apply_networks(X: Rows, networks: Sequence[Network]) -> Iterator[Floats]:
    """Yield each network's outputs (n_rows, n_classes), running shared lower modules only once."""
    blocks = bottom = _row_blocks(Inputs(X), n_hidden=networks[0][0].lower.shape[1])
    applied: Network = []
    for network in networks:
        if network[: len(applied)] != applied:
            blocks, applied = bottom, []
        for module in network[len(applied) :]:
            blocks = blocks.map(module.pass_up)
        applied = network
        yield blocks.gather(lambda inputs: inputs.outputs[-1])


def growth_cost(
    n_rows: int, width: int, n_classes: int, n_layers: int, settings: TrainingSettings
) -> Cost:
    """Assume one evaluation for each step, at two thirds of the speed of a matrix product."""
    n_hidden, sample = settings.n_hidden, min(n_rows, sample_size(width))
    n_inputs = width + n_classes * np.arange(n_layers)
    # For each row and module; 150 stands for a sigmoid.
    forward = n_hidden * (2.0 * (n_inputs + n_classes) + 150)
    moments = (n_hidden + n_classes) ** 2
    per_row = (2 * forward + moments).sum()
    if settings.init == "rbm":
        per_row += 10 * settings.rbm_epochs * forward[0]
    if settings.tuning != "none":
        per_row += settings.n_steps * (3 * forward + moments).sum()
    if settings.tuning == "joint":
        per_row += settings.n_steps * (3.5 * forward.cumsum() + moments)[1:].sum()
    spectra = 10.0 * sample * (n_inputs * np.minimum(n_inputs, 512)).sum()
    n_tuned = n_hidden * (n_inputs.sum() if settings.tuning == "joint" else n_inputs[-1])
    lbfgs_bytes = 0 if settings.tuning == "none" else 256 * n_tuned
    return Cost(
        flops=float(1.5 * n_rows * per_row + spectra),
        memory=float(
            4 * n_rows * n_classes * (n_layers - 1)
            + 16 * sample * n_inputs[-1]
            + 32 * moments
            + lbfgs_bytes
        ),
    )


def _first_lower(
    X: Rows, sample: Floats, settings: TrainingSettings, rng: np.random.RandomState
) -> Floats:
    """Return the bottom module's starting weights, of shape (1 + width, n_hidden)."""
    mean = sample.mean(axis=0, dtype=float)
    if settings.init == "rbm":
        rbm = train_rbm(X, mean, settings.n_hidden, settings.rbm_epochs, rng)
        bias, weights = rbm.hidden_bias, rbm.weights
    else:
        spread = np.sqrt(sample.var(axis=0, dtype=float).sum()) or 1.0
        draws = settings.init_scale * rng.standard_normal((1 + X.shape[1], settings.n_hidden))
        bias, weights = draws[0], draws[1:] / spread
    return np.vstack([bias - mean @ weights, weights], dtype=np.float32)


def _row_blocks(inputs: Inputs, n_hidden: int) -> Blocks[Inputs]:
    n_rows, width = inputs.X.shape
    return row_slices(n_rows, width + n_hidden).map(inputs.__getitem__)
