"""GMKL's objective on Nystrom's features, which needs no n x n matrix.

T(d) = sigma r(d) + the least |w|^2 / 2 + C sum_i c_i max(0, 1 - y_i (w'phi_i + b))^2, where phi_i
are the features of row i under the kernel K(d). By Danskin's theorem, its gradient is that at the
SVMs' solutions.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from r2mkl.core.types import Array, Floats, Ints
from r2mkl.kernels.learning.nystrom import LandmarkKernel
from r2mkl.kernels.learning.regularizers import Regularizer
from r2mkl.rows.cutting import zipped_blocks
from r2mkl.rows.lazy import tiles
from r2mkl.solvers.linear_svm.problem import LabelledRows, LinearFit, Settings
from r2mkl.solvers.linear_svm.solve import solve_linear_svm

_SVM_TOL, _MAX_SVM_ITERATIONS = 1e-6, 1000  # the gradient errs by about the root of the first
_TILE_COLUMNS = 128


def gamma_matrix(groups: Sequence[Ints], gammas: Sequence[Floats], n_columns: int) -> csr_array:
    """Return shape (groups, columns), given each group's columns and a gamma for each of those."""
    sizes = [len(columns) for columns in groups]
    places = np.arange(len(groups)).repeat(sizes), np.concatenate(groups)
    return csr_array((np.concatenate(gammas), places), shape=(len(groups), n_columns))


@dataclass(frozen=True)
class NystromObjective:
    """T(d) for one SVM, or for several that share their kernel.

    Attributes
    ----------
    X : float32 ndarray of shape (n, D)
        The centred rows.
    signs : int8 ndarray of shape (n, n_svms)
        The labels, each -1 or +1.
    row_weights : float32 ndarray of shape (n,)
        The factors c_i on `C`.
    landmarks : float32 ndarray of shape (m, D)
        Some rows of `X`.
    gammas : sparse array of shape (M, D)
        What turns the weights of the M groups into those of the columns.
    units : ndarray of shape (M,)
        A typical size of each weight.
    kept : ndarray of int
        The groups whose weights are the argument. All others are zero.
    """

    X: Floats
    signs: Array
    row_weights: Floats
    landmarks: Floats
    gammas: csr_array
    units: Floats
    kept: Ints
    C: float
    regularizer: Regularizer
    sigma: float

    def __call__(self, d: Floats) -> "NystromPoint":
        wide = self.widen(d)
        kernel = LandmarkKernel(self.landmarks, wide @ self.gammas)
        whitener = kernel.whitener()
        rows = zipped_blocks(self.X, self.signs, self.row_weights, row_size=len(whitener))
        blocks = rows.map(partial(_featured, kernel, whitener.astype(np.float32)))
        svms = solve_linear_svm(blocks, Settings(self.C, _SVM_TOL, _MAX_SVM_ITERATIONS))
        duals = blocks.gather(partial(_duals, svms, self.C))
        # These two agree at the optimum. With both, the whitener cannot magnify the SVMs' error.
        coef = whitener @ svms.coef.T
        pulls = blocks.sum(lambda block: np.asarray(block.X).T @ _duals(svms, self.C, block))
        implied = whitener @ pulls
        landmarks = _AmongLandmarks(kernel, self.gammas)
        penalty, slope = self.regularizer(wide, landmarks)
        value = self.sigma * penalty + svms.objective.sum()
        return NystromPoint(
            objective=self,
            d=d,
            value=value,
            svms=svms,
            kernel=kernel,
            coef=coef,
            duals=duals,
            _implied_coef=implied,
            _penalty_gradient=self.sigma * slope,
        )

    def widen(self, d: Floats) -> Floats:
        """From shape (kept,) to shape (M,)."""
        wide = np.zeros(len(self.units))
        wide[self.kept] = d
        return wide


@dataclass
class NystromPoint:
    """T at one d, where the SVMs' scores are `kernel(X) @ coef + svms.intercept`.

    The features are not kept, and the gradient is computed if it is asked for. With b = `coef`
    and a = `duals`, it is sigma r'(d) + b' dK(Z, Z) b / 2 - a' dK(X, Z) b.
    """

    objective: NystromObjective
    d: Floats
    value: float
    svms: LinearFit
    kernel: LandmarkKernel
    coef: Floats
    duals: Floats
    _implied_coef: Floats
    _penalty_gradient: Floats
    _gradient: Floats | None = None

    @property
    def units(self) -> Floats:
        return self.objective.units[self.objective.kept]

    @property
    def gradient(self) -> Floats:
        if self._gradient is None:
            objective, Z = self.objective, self.kernel.landmarks.astype(float)
            rows = zipped_blocks(objective.X, self.duals, row_size=len(Z))
            by_column = self.kernel.gradient(Z, self._implied_coef, self.coef) / 2
            by_column -= rows.sum(self._pull)
            self._gradient = (self._penalty_gradient + objective.gammas @ by_column)[objective.kept]
        return self._gradient

    def moved_to(self, d: Floats) -> "NystromPoint":
        return self.objective(d)

    def explained_errors(self) -> Floats:
        """Return how much of the SVMs' errors each group could explain, in shape (kept,).

        For a standardised column that is a'Ka, with the low-rank kernel times cos(x_l - z_l).
        """
        objective, Z = self.objective, self.kernel.landmarks
        spreads = Z.std(axis=0)
        frequencies = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 0)
        whitener, by_column = self.kernel.whitener(), np.zeros(Z.shape[1])
        for duals in self.duals.T:
            rows = zipped_blocks(objective.X, duals, row_size=len(Z))
            sums = rows.sum(partial(self._wave_sums, frequencies))
            by_column += np.square(whitener.T @ sums).sum(axis=(0, 1))
        return (objective.gammas @ by_column)[objective.kept]

    def _wave_sums(self, frequencies: Floats, block: tuple[Floats, Floats]) -> Floats:
        X, duals = block
        active = np.flatnonzero(duals)
        weighted, angles = self.kernel(X[active]).T * duals[active], X[active] * frequencies
        return np.stack([weighted @ np.cos(angles), weighted @ np.sin(angles)])

    def _pull(self, block: tuple[Floats, Floats]) -> Floats:
        X, duals = block
        active = np.flatnonzero(duals.any(axis=1))
        return self.kernel.gradient(X[active], duals[active], self.coef)


@dataclass(frozen=True)
class _AmongLandmarks:
    """What a regulariser that depends on the kernel is shown of it."""

    kernel: LandmarkKernel
    gammas: csr_array

    @property
    def matrix(self) -> Floats:
        return self.kernel(self.kernel.landmarks.astype(float))

    def gradient(self, V: Floats) -> Floats:
        return self.gammas @ self.kernel.gradient(self.kernel.landmarks.astype(float), V, V)


def _featured(
    kernel: LandmarkKernel, whitener: Floats, block: tuple[Floats, Array, Floats]
) -> LabelledRows:
    X, signs, weights = block
    features = kernel(X)
    # The whitener is triangular, so its product can skip the zeros and overwrite from the right.
    for columns in reversed(list(tiles(len(whitener), _TILE_COLUMNS))):
        features[:, columns] = features[:, : columns.stop] @ whitener[: columns.stop, columns]
    return LabelledRows(features, np.ascontiguousarray(signs.T), weights)


def _duals(svms: LinearFit, C: float, block: LabelledRows) -> Floats:
    """Return the fall of the loss per rise of each score, of shape (rows, SVMs)."""
    signs = block.signs.T
    return 2 * C * block.weights[:, None] * signs * np.maximum(1 - signs * svms.scores(block.X), 0)
