"""Leave-out errors against refitting, and the objective's gradient against finite differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from r2mkl.kernels.leave_out import ridge
from r2mkl.kernels.leave_out.families import ColumnWeights, ViewWeights, WarpedKernel
from r2mkl.kernels.leave_out.objective import LeaveOutObjective, SoftmaxLoss, SquaredLoss
from r2mkl.kernels.leave_out.radial import LaplaceProduct, Matern
from r2mkl.kernels.leave_out.ridge import LeaveOutRidge, groups_by_size, inverse_root
from r2mkl.kernels.leave_out.warping import N_BINS

N_ROWS = 36
GROUPINGS = {
    "rows": np.arange(N_ROWS),
    "groups": np.random.default_rng(0).integers(15, size=N_ROWS),
}
each_grouping = pytest.mark.parametrize("groups", GROUPINGS.values(), ids=GROUPINGS)
each_kernel = pytest.mark.parametrize("radial", [LaplaceProduct(), Matern(1), Matern(3)], ids=repr)


@each_grouping
def test_errors_are_those_of_refitting_without_the_group(groups, monkeypatch):
    monkeypatch.setattr(ridge, "_JITTER", 0.0)
    rng = np.random.default_rng(1)
    X, Y = rng.normal(size=(2, N_ROWS, 3))
    K, noise = LaplaceProduct()(X, X), rng.uniform(0.05, 1, N_ROWS)
    solved = LeaveOutRidge.solve(K, noise, Y, groups_by_size(groups))
    assert_allclose((K + 1 + np.diag(noise)) @ solved.coef, Y, atol=1e-10)
    for group in np.unique(groups):
        held, kept = groups == group, groups != group
        coef = np.linalg.solve(K[np.ix_(kept, kept)] + 1 + np.diag(noise[kept]), Y[kept])
        refitted = (K[np.ix_(held, kept)] + 1) @ coef
        assert_allclose(solved.errors[held], Y[held] - refitted, atol=1e-10)


def test_a_matrix_that_rounding_made_indefinite_is_still_factorised():
    K = np.ones((4, 4), np.float32) - 1e-4 * np.eye(4, dtype=np.float32)
    root = inverse_root(K, 0.0).astype(float)
    assert_allclose(np.linalg.inv(root @ root.T), K, atol=1e-3)


def objective(radial, groups, family, task):
    rng = np.random.default_rng(2)
    positions = rng.uniform(0, N_BINS, (N_ROWS, 4)).astype(np.float32)
    positions[:, 3] = positions[:, 3] > 8  # with ties
    shared = {
        "start": WarpedKernel(radial, rng.uniform(0.02, 0.1, (4, N_BINS))),
        "blocks": np.split(positions, [20]),
        "views": np.array([0, 1, 1, 1]),
        "dtype": np.float64,
    }
    own = {"owners": np.array([0, 1, 2, 2])} if family is ColumnWeights else {}
    weights, signal = rng.uniform(0.5, 2, N_ROWS), positions[:, 0] + rng.normal(0, 2, N_ROWS)
    if task == "regression":
        targets, loss = np.cos(positions[:, :1] / 2.5) + signal[:, None] / 50, SquaredLoss(weights)
    else:
        one_hot = np.eye(3)[np.digitize(signal, [5, 10])]
        targets = one_hot - one_hot.mean(axis=0)
        loss = SoftmaxLoss(targets, one_hot.mean(axis=0), weights)
    return LeaveOutObjective(
        family=family(**shared, **own), loss=loss, targets=targets, weights=weights, groups=groups
    )


@each_kernel
@each_grouping
@pytest.mark.parametrize("family", [ColumnWeights, ViewWeights])
@pytest.mark.parametrize("task", ["regression", "classification"])
def test_the_gradient_agrees_with_finite_differences(radial, groups, family, task):
    T, rng = objective(radial, groups, family, task), np.random.default_rng(3)
    point = rng.normal(0, 0.2, 1 + len(T.family.sensitivities))
    gradient = T(point).gradient
    # The ridge, the weights, and some of the steps and of the mixing.
    for index in {*range(min(8, len(point))), *range(0, len(point), 9), len(point) - 1}:
        step = 1e-3 * np.eye(len(point))[index]
        slope = (T(point + step).value - T(point - step).value) / 2e-3
        assert gradient[index] == pytest.approx(slope, rel=5e-3, abs=5e-3)


@each_kernel
def test_descent_raises_the_weight_of_the_column_that_matters(radial):
    T = objective(radial, GROUPINGS["rows"], ColumnWeights, "regression")
    best = T.minimise()
    growth = T.family.kernel(best.parameters[1:]).steps.sum(1) / T.family.start.steps.sum(1)
    assert best.value < T(np.zeros_like(best.parameters)).value - 1
    assert growth[0] > 2 * growth[1:].max()
