"""Tune a chain of modules for the error of its top one, whose upper weights are eliminated.

    E = |[1, H] U - T|^2 + sum over the modules of (weight_decay |W|^2 + ridge |U|^2)

The top U is solved afresh at every point. Since dE/dU is zero there, the gradient is that of plain
back-propagation. A chain of one is a module's own tuning; the whole stack is joint fine-tuning.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from r2mkl.core import progress
from r2mkl.core.types import Floats
from r2mkl.rows.blocks import Blocks
from r2mkl.solvers.dcn.module import Inputs, Module, activate, solve_upper, sum_over_tiles
from r2mkl.solvers.lbfgs import descend
from r2mkl.solvers.spectrum import Spectrum, estimate_spectrum


@dataclass(frozen=True)
class _FreeMatrix:
    """A weight matrix that is tuned: its shape, its penalty, and the spread of its input."""

    shape: tuple[int, ...]
    penalty: float
    spectrum: Spectrum

    def precondition(self, gradient: Floats, stiffness: float) -> Floats:
        """Solve with stiffness * covariance + penalty, about the mean input."""
        spectrum = self.spectrum
        stiffness = max(stiffness, 1e-3 * self.penalty)  # a bias has no penalty to bound its step
        centred = gradient[1:] - np.outer(spectrum.mean, gradient[0])
        slopes = spectrum.solve(centred.T, stiffness, self.penalty).T
        return np.vstack([gradient[0] / stiffness - spectrum.mean @ slopes, slopes])


@dataclass(frozen=True)
class ChainPoint:
    """E / 2 and its gradient for the modules of `chain`, whose top upper weights are optimal."""

    chain: list[Module]
    value: float
    gradient: Floats
    free: Sequence[_FreeMatrix]
    stiffnesses: Floats

    def precondition(self, vector: Floats) -> Floats:
        parts = zip(self.free, _unflatten(vector, self.free), self.stiffnesses, strict=True)
        return _flatten([free.precondition(part, stiffness) for free, part, stiffness in parts])


class ChainObjective:
    """E / 2 as a function of one vector, which holds W_1, U_1, ..., W_top and is first `start`.

    The chain starts as the modules `under_top`, and above them one with the weights `top_lower`.
    `blocks` are the inputs of its lowest module, and `sample` is some of their rows.
    """

    def __init__(
        self,
        blocks: Blocks[Inputs],
        sample: Inputs,
        under_top: Sequence[Module],
        top_lower: Floats,
        n_classes: int,
        ridge: float,
        weight_decay: float,
    ) -> None:
        self._blocks, self._dtype = blocks, sample.X.dtype
        self._n_classes, self._ridge = n_classes, ridge
        self._free: list[_FreeMatrix] = []
        matrices, rows = [], np.asarray(sample.X)

        def set_free(matrix: Floats, penalty: float, *inputs: Floats) -> None:
            matrices.append(matrix)
            spectrum = estimate_spectrum(np.hstack(inputs))
            self._free.append(_FreeMatrix(matrix.shape, penalty, spectrum))

        for module in under_top:
            set_free(module.lower, weight_decay, rows, *sample.outputs)
            set_free(module.upper, ridge, activate(sample, module.lower))
            sample = module.pass_up(sample)
        set_free(top_lower, weight_decay, rows, *sample.outputs)
        self.start = _flatten(matrices)

    def __call__(self, position: Floats) -> ChainPoint:
        chain = self._chain_at(position)
        sums = sum_over_tiles(self._blocks, partial(_back_propagate, chain))
        (n_outputs, error), energies, gradient = np.split(sums, [2, 2 + len(self._free)])
        pull = position.copy()
        for free, part in zip(self._free, _unflatten(pull, self._free), strict=True):
            part[0] = 0
            part[1:] *= free.penalty
        top_penalty = self._ridge * np.square(chain[-1].upper[1:], dtype=float).sum()
        # A unit's delta is J'r. Were the residuals r white noise, its sum of squares over their
        # variance would be the sum of J'J, which is the Gauss-Newton curvature.
        n_units = np.array([free.shape[1] for free in self._free])
        stiffnesses = energies / n_units * n_outputs / (error or 1.0)
        value = float(error + top_penalty + position @ pull) / 2
        return ChainPoint(chain, value, gradient + pull, self._free, stiffnesses)

    def _chain_at(self, position: Floats) -> list[Module]:
        *matrices, top_lower = _unflatten(position.astype(self._dtype), self._free)
        under_top = list(map(Module, matrices[::2], matrices[1::2]))

        def top_hidden(tile: Inputs) -> Floats:
            for module in under_top:
                tile = module.pass_up(tile)
            return activate(tile, top_lower)

        top_upper = solve_upper(self._blocks, top_hidden, self._n_classes, self._ridge)
        return [*under_top, Module(top_lower, top_upper.astype(self._dtype))]


def tune(objective: ChainObjective, n_steps: int) -> list[Module]:
    """Return the chain after `n_steps` of L-BFGS, or fewer if the objective stops falling."""
    points = descend(objective, objective.start)
    last = next(points)
    with progress.bar("tuning weights", n_steps) as advance:
        for point in islice(points, n_steps):
            last = point
            advance(1)
    return last.chain


def _back_propagate(chain: Sequence[Module], tile: Inputs) -> Floats:
    """Return one vector of sums over the tile.

    It holds the number of outputs, their squared error, each free matrix's sum of squared deltas,
    and the gradient of half the squared error.
    """
    width, n_classes = tile.X.shape[1], chain[-1].upper.shape[1]
    forward = []
    for module in chain:
        hidden = activate(tile, module.lower)
        forward.append((module, tile.below, hidden))
        tile = tile.joined_by(module.read_out(hidden))
    residuals = tile.outputs[-1] - tile.targets(n_classes)
    output_deltas = np.zeros_like(tile.below)
    output_deltas[:, -n_classes:] = residuals
    energies: deque[float] = deque()
    gradients: deque[Floats] = deque()

    def record(delta: Floats, *inputs: Floats) -> None:
        energies.appendleft(float(np.vdot(delta, delta)))
        # For few units, BLAS runs this half again as fast as part.T @ delta.
        slopes = [(delta.T @ part).T for part in inputs]
        gradients.appendleft(np.vstack([delta.sum(axis=0), *slopes]))

    for module, below, hidden in reversed(forward):
        n_below = below.shape[1]
        output_delta = output_deltas[:, n_below : n_below + n_classes]
        if module is not chain[-1]:
            record(output_delta, hidden)
        hidden_delta = output_delta @ module.upper[1:].T
        hidden_delta *= 0.25 - np.square(hidden)  # the sigmoid's slope
        record(hidden_delta, np.asarray(tile.X), below)
        if module is not chain[0]:
            output_deltas[:, :n_below] += hidden_delta @ module.lower[1 + width :].T
    totals = np.array([residuals.size, np.square(residuals).sum(), *energies], tile.X.dtype)
    return np.concatenate([totals, *gradients], axis=None)


def _flatten(matrices: Sequence[Floats]) -> Floats:
    return np.concatenate(matrices, axis=None, dtype=float)


def _unflatten(vector: Floats, free: Sequence[_FreeMatrix]) -> list[Floats]:
    """Return a view of `vector` for each matrix."""
    ends = np.cumsum([np.prod(matrix.shape) for matrix in free])
    parts = np.split(vector, ends[:-1])
    return [part.reshape(matrix.shape) for part, matrix in zip(parts, free, strict=True)]
