"""Kernel ridge regression on many rows, in time and memory that are linear in their number.

The rows are cut into regions. Within one the kernel is exact, and between two it is Nystrom's
approximation from a few landmarks (Snelson and Ghahramani, 2007, "Local and global sparse Gaussian
process approximations"). So a prediction takes detail from its own region and trends from all rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np
from scipy.linalg import solve
from scipy.linalg.blas import get_blas_funcs

from r2mkl.core.threads import stop_if_abandoned
from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.base import BaseKernel
from r2mkl.kernels.leave_out.ridge import inverse_root

_POWER_ITERATIONS = 10


@dataclass(frozen=True)
class Expert:
    """A local model, (k(x, X[rows]) + 1) @ coef, for training rows X and `coef` (rows, c)."""

    rows: Ints
    coef: Floats


@dataclass(frozen=True, kw_only=True)
class Regions:
    """k + 1 regions of space, made by k hyperplanes. Each halves a run of the regions' numbers.

    Attributes
    ----------
    normals, thresholds : ndarray of shapes (k, M) and (k,)
        Hyperplane i has region i below it and region i + 1 above.
    """

    normals: Floats
    thresholds: Floats

    @classmethod
    def whole(cls, n_columns: int) -> Self:
        """Return one region that holds everything."""
        return cls(normals=np.empty((0, n_columns)), thresholds=np.empty(0))

    @classmethod
    def cut(cls, X: Floats, max_rows: int) -> tuple[Self, list[Ints]]:
        """Cut across principal axes into regions of equal size. Also return the rows of each."""
        n_regions = ceil(len(X) / max_rows)
        normals, thresholds = np.empty((n_regions - 1, X.shape[1])), np.empty(n_regions - 1)

        def parts(rows: Ints, first: int, stop: int) -> list[Ints]:
            if stop - first == 1:
                return [rows]
            middle = (first + stop) // 2
            normals[middle - 1] = _principal_axis(X[rows[:: len(rows) // max_rows]])
            heights = X[rows] @ normals[middle - 1]
            order = np.argsort(heights, kind="stable")
            n_below = len(rows) * (middle - first) // (stop - first)
            thresholds[middle - 1] = heights[order[n_below - 1 : n_below + 1]].mean()
            below, above = np.split(rows[order], [n_below])
            return parts(below, first, middle) + parts(above, middle, stop)

        region_rows = parts(np.arange(len(X)), 0, n_regions)
        return cls(normals=normals, thresholds=thresholds), region_rows

    def locate(self, X: Floats) -> Ints:
        """Return the number of the region that each row of `X` (n, M) lies in."""
        first, stop = np.zeros(len(X), np.intp), np.full(len(X), len(self.thresholds) + 1)
        while len(rows := np.flatnonzero(stop - first > 1)):
            middle = (first[rows] + stop[rows]) // 2
            is_above = np.vecdot(X[rows], self.normals[middle - 1]) > self.thresholds[middle - 1]
            first[rows[is_above]], stop[rows[~is_above]] = middle[is_above], middle[~is_above]
        return first


def _principal_axis(X: Floats) -> Floats:
    centred = X - X.mean(axis=0, dtype=np.float64)
    axis = centred[np.argmax(np.vecdot(centred, centred))]
    for _ in range(_POWER_ITERATIONS):
        axis = centred.T @ (centred @ axis)
        axis /= np.linalg.norm(axis) or 1.0
    return axis


def solve_experts(
    kernel: BaseKernel,
    X: Floats,
    noise: Floats,
    Y: Floats,
    region_rows: list[Ints],
    landmarks: Ints,
) -> Iterator[Expert]:
    """Yield an expert for the rows of each region, by Woodbury's identity.

    `X` has shape (n, M), `noise` (n,) and `Y` (n, c). `region_rows` and `landmarks` index their
    rows. With Nystrom's features F, the system is F F' + D, where D has a block for each region.
    """
    Z, n_landmarks = X[landmarks], len(landmarks)
    whitener = inverse_root(kernel(Z, Z) + 1, 0.0)

    def features(rows: Ints) -> Floats:
        stop_if_abandoned()
        return (kernel(X[rows], Z) + 1) @ whitener

    products, solved = np.eye(n_landmarks + Y.shape[1]), []
    for rows in region_rows:
        own = X[rows]
        own_products, own_solved = _solve_region(
            kernel(own, own), features(rows), noise[rows], Y[rows]
        )
        products += own_products
        solved.append(own_solved)
    system, moments = np.hsplit(products[:n_landmarks], [n_landmarks])
    trend = solve(system, moments, assume_a="sym")
    for rows, own_solved in zip(region_rows, solved, strict=True):
        local = own_solved[:, n_landmarks:] - own_solved[:, :n_landmarks] @ trend
        # The exact kernel to the region's own rows replaces the approximate one, F F'. Taking the
        # latter from `local` as it was computed cancels most of its rounding error.
        distant = whitener @ (trend - features(rows).T @ local)
        yield Expert(rows=np.concatenate([landmarks, rows]), coef=np.concatenate([distant, local]))


def _solve_region(K: Floats, F: Floats, noise: Floats, Y: Floats) -> tuple[Floats, Floats]:
    """With D = K + 1 - F F' + diag(noise) and B = [F, Y], return B' inv(D) B and inv(D) B."""
    K += 1
    K -= F @ F.T
    lower, multiply = inverse_root(K, noise).T, get_blas_funcs("trmm", (K,))
    whitened = multiply(1.0, lower, np.hstack([F, Y.astype(K.dtype)]), lower=True)
    wide = whitened.astype(np.float64)  # with little noise, these products dwarf the identity
    return wide.T @ wide, multiply(1.0, lower, whitened, lower=True, trans_a=True)
