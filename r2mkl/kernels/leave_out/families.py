"""Families of distances between rows, for the leave-out objective to choose from.

A family's parameters are measured in units of their prior's scale, and zero is the prior's centre.
The logarithm of a column's weight is the sum of a part that all columns share, a part for its view
and a part of its own, so that evidence is pooled where there is little of it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from r2mkl.core.types import Array, Floats, Ints
from r2mkl.kernels.leave_out.radial import Matern, RadialKernel
from r2mkl.kernels.leave_out.warping import N_BINS, step_gradient, warp

# The priors' scales: for the logarithms of weights and of steps, and for a row of a mixing matrix.
_SHARED_SCALE = 3.0
_VIEW_SCALE = 1.5
_COLUMN_SCALE = 0.55
_STEP_SCALE = 0.3
_MIXING_SCALE = 0.35

_STEP_CORRELATION = 0.6  # between neighbouring bins
_BIN_GAPS = np.abs(np.subtract.outer(np.arange(N_BINS), np.arange(N_BINS)))
_BENDS = _STEP_SCALE * np.linalg.cholesky(_STEP_CORRELATION**_BIN_GAPS).T
_MAX_MIXED_COLUMNS = 128
_MAX_LOG_WEIGHT = 20.0  # a line search may try anything, and float32 must hold it

Pullback: TypeAlias = Callable[[Sequence[Floats]], Floats]
"""Turns the gradients in each block's distances into the gradient in the parameters."""


@dataclass(frozen=True)
class WarpedKernel:
    """`radial` on columns that are warped by `steps`, of shape (M, N_BINS)."""

    radial: RadialKernel
    steps: Floats

    def points(self, positions: Floats, dtype: DTypeLike) -> Floats:
        """Return the rows (n, M) that `radial` takes."""
        return warp(positions, self.steps, dtype)


@dataclass(frozen=True, kw_only=True)
class MetricFamily(ABC):
    """Distances within blocks of rows, as a function of parameters.

    Attributes
    ----------
    start : WarpedKernel
        The kernel where all parameters are zero.
    blocks : list of ndarray of shape (block's rows, M)
        The rows' positions.
    views : ndarray of shape (M,)
        The view of each column, numbered from 0.
    dtype : dtype
        The precision of the distances.
    """

    start: WarpedKernel
    blocks: Sequence[Floats]
    views: Ints
    dtype: DTypeLike = np.float32

    @property
    @abstractmethod
    def sensitivities(self) -> Floats:
        """Guess each parameter's curvature, where that of the logarithm of all distances is 1."""

    @abstractmethod
    def kernel(self, parameters: Floats) -> WarpedKernel:
        """Return the kernel that the parameters stand for."""

    @abstractmethod
    def distances(self, parameters: Floats) -> tuple[list[Floats], Pullback]:
        """Return a new square array for each block, and the way back for their gradients."""

    @cached_property
    def _n_views(self) -> int:
        return int(self.views.max()) + 1

    @property
    def _view_sensitivities(self) -> Floats:
        return np.append(_SHARED_SCALE**2, np.full(self._n_views, _VIEW_SCALE**2 / self._n_views))

    def _view_log_weights(self, parameters: Floats) -> Floats:
        """The first parameter is the one that all share, and one for each view follows."""
        logs = _SHARED_SCALE * parameters[0] + _VIEW_SCALE * parameters[1 : 1 + self._n_views]
        return logs.clip(-_MAX_LOG_WEIGHT, _MAX_LOG_WEIGHT)

    def _view_gradient(self, log_weight_gradient: Array) -> Floats:
        shared = _SHARED_SCALE * log_weight_gradient.sum()
        return np.append(shared, _VIEW_SCALE * log_weight_gradient)


@dataclass(frozen=True, kw_only=True)
class ViewWeights(MetricFamily):
    """A weight for each view alone. Once each view's distances are known, columns cost nothing."""

    @property
    def sensitivities(self) -> Floats:
        return self._view_sensitivities

    def kernel(self, parameters: Floats) -> WarpedKernel:
        factors = np.exp(self._view_log_weights(parameters) / self.start.radial.power)
        return replace(self.start, steps=self.start.steps * factors[self.views, None])

    def distances(self, parameters: Floats) -> tuple[list[Floats], Pullback]:
        weights = np.exp(self._view_log_weights(parameters)).astype(self.dtype)

        def pullback(gradients: Sequence[Floats]) -> Floats:
            products = list(map(np.tensordot, self._view_distances, gradients))
            return self._view_gradient(weights * np.sum(products, axis=0, dtype=np.float64))

        return [np.tensordot(weights, each, axes=1) for each in self._view_distances], pullback

    @cached_property
    def _view_distances(self) -> list[Floats]:
        """For each block, an array of shape (views, rows, rows)."""
        stacks = []
        for positions in self.blocks:
            points = self.start.points(positions, self.dtype)
            parts = (points.compress(self.views == view, axis=1) for view in range(self._n_views))
            stacks.append(np.array([self.start.radial.distances(part, part) for part in parts]))
        return stacks


@dataclass(frozen=True, kw_only=True)
class ColumnWeights(MetricFamily):
    """A weight and a warp for each column, and for a Matern kernel on few columns their mixing.

    Attributes
    ----------
    owners : ndarray of shape (M,)
        Columns with the same number, from 0, share a weight, as a category's indicators do.
    """

    owners: Ints

    @property
    def sensitivities(self) -> Floats:
        n_owners, n_steps, n_mixing = self._sizes
        power = self.start.radial.power
        own = [_COLUMN_SCALE**2 / n_owners, (power * _STEP_SCALE) ** 2 / (n_owners * N_BINS)]
        mixing = (power * _MIXING_SCALE) ** 2 / max(n_mixing, 1)
        repeated = np.repeat([*own, mixing], [n_owners, n_steps, n_mixing])
        return np.append(self._view_sensitivities, repeated)

    def kernel(self, parameters: Floats) -> WarpedKernel:
        radial, n_columns = self.start.radial, len(self.owners)
        own, bends, mixing = np.split(parameters[1 + self._n_views :], np.cumsum(self._sizes[:2]))
        log_weights = self._view_log_weights(parameters)[self.views]
        log_weights += _COLUMN_SCALE * own[self.owners]
        log_factors = log_weights[:, None] / radial.power + bends.reshape(-1, N_BINS) @ _BENDS
        if isinstance(radial, Matern) and len(mixing):
            change = self._mixing_unit * mixing.reshape(n_columns, n_columns)
            radial = replace(radial, mixing=np.eye(n_columns) + change)
        steps = self.start.steps * np.exp(np.minimum(log_factors, _MAX_LOG_WEIGHT))
        return WarpedKernel(radial=radial, steps=steps)

    def distances(self, parameters: Floats) -> tuple[list[Floats], Pullback]:
        kernel = self.kernel(parameters)
        radial = kernel.radial
        points = [kernel.points(positions, self.dtype) for positions in self.blocks]

        def pullback(gradients: Sequence[Floats]) -> Floats:
            in_steps, in_mixing = np.zeros_like(kernel.steps), np.zeros(self._sizes[2])
            for positions, X, W in zip(self.blocks, points, gradients, strict=True):
                in_steps += step_gradient(positions, radial.row_gradient(X, W))
                if isinstance(radial, Matern) and len(in_mixing):
                    in_mixing += radial.mixing_gradient(X, W).ravel()
            return self._gradient(in_steps * kernel.steps, in_mixing)

        return [radial.distances(X, X) for X in points], pullback

    def _gradient(self, in_log_steps: Floats, in_mixing: Floats) -> Floats:
        in_log_weights = in_log_steps.sum(axis=1) / self.start.radial.power
        parts = [
            self._view_gradient(np.bincount(self.views, in_log_weights)),
            _COLUMN_SCALE * np.bincount(self.owners, in_log_weights),
            (in_log_steps @ _BENDS.T).ravel(),
            self._mixing_unit * in_mixing,
        ]
        return np.concatenate(parts)

    @cached_property
    def _sizes(self) -> tuple[int, int, int]:
        """How many parameters there are for the weights, the steps and the mixing."""
        n_columns = len(self.owners)
        is_mixed = isinstance(self.start.radial, Matern) and n_columns <= _MAX_MIXED_COLUMNS
        return int(self.owners.max()) + 1, n_columns * N_BINS, n_columns**2 if is_mixed else 0

    @property
    def _mixing_unit(self) -> float:
        return _MIXING_SCALE / len(self.owners) ** 0.5
