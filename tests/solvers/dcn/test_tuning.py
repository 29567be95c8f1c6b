from functools import partial

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import Ridge

from r2mkl.rows.blocks import LocalBlocks
from r2mkl.solvers.dcn import module as dcn_module
from r2mkl.solvers.dcn.module import Inputs, Module, activate, solve_upper
from r2mkl.solvers.dcn.tuning import ChainObjective, tune

N_ROWS, WIDTH, N_HIDDEN, N_CLASSES = 50, 4, 5, 3
RIDGE, DECAY = 0.3, 0.07
CHAINS = pytest.mark.parametrize(
    ("n_frozen", "length"), [(0, 1), (2, 1), (0, 3)], ids=["bottom", "third", "joint"]
)


@pytest.fixture(autouse=True)
def several_tiles_in_a_block(monkeypatch):
    monkeypatch.setattr(dcn_module, "_TILE_ROWS", 16)


def problem(n_frozen, length):
    """Float64 inputs above `n_frozen` modules, in two blocks, and a chain of random modules."""
    rng = np.random.default_rng(0)
    outputs = tuple(rng.normal(size=(n_frozen, N_ROWS, N_CLASSES)))
    inputs = Inputs(1 + rng.normal(size=(N_ROWS, WIDTH)), np.arange(N_ROWS) % N_CLASSES, outputs)
    chain = [
        Module(
            rng.normal(size=(1 + WIDTH + depth * N_CLASSES, N_HIDDEN)),
            rng.normal(size=(1 + N_HIDDEN, N_CLASSES)),
        )
        for depth in range(n_frozen, n_frozen + length)
    ]
    return inputs, LocalBlocks([inputs[:20], inputs[20:]]), chain


def objective_of(inputs, blocks, chain):
    return ChainObjective(blocks, inputs, chain[:-1], chain[-1].lower, N_CLASSES, RIDGE, DECAY)


def stated_objective(inputs, chain):
    columns, penalty = np.hstack([inputs.X, *inputs.outputs]), 0
    for module in chain:
        W, U = module.lower, module.upper
        outputs = (expit(columns @ W[1:] + W[0]) - 0.5) @ U[1:] + U[0]
        columns = np.hstack([columns, outputs])
        penalty += DECAY * (W[1:] ** 2).sum() + RIDGE * (U[1:] ** 2).sum()
    return ((outputs - np.eye(N_CLASSES)[inputs.labels]) ** 2).sum() + penalty


def test_upper_weights_are_a_ridge_regression_on_the_sigmoids():
    inputs, blocks, [module] = problem(n_frozen=2, length=1)
    upper = solve_upper(blocks, partial(activate, lower=module.lower), N_CLASSES, RIDGE)
    hidden = expit(np.hstack([inputs.X, *inputs.outputs]) @ module.lower[1:] + module.lower[0])
    ridge = Ridge(RIDGE, solver="svd").fit(hidden, np.eye(N_CLASSES)[inputs.labels])
    np.testing.assert_allclose(upper[1:], ridge.coef_.T, atol=1e-10)
    outputs = Module(module.lower, upper).pass_up(inputs).outputs[-1]
    np.testing.assert_allclose(outputs, ridge.predict(hidden), atol=1e-10)


@CHAINS
def test_the_value_is_half_the_stated_objective(n_frozen, length):
    inputs, blocks, chain = problem(n_frozen, length)
    objective = objective_of(inputs, blocks, chain)
    point = objective(objective.start)
    assert 2 * point.value == pytest.approx(stated_objective(inputs, point.chain), rel=1e-12)


@CHAINS
def test_the_gradient_matches_finite_differences(n_frozen, length):
    objective = objective_of(*problem(n_frozen, length))
    start, step = objective.start, 1e-5
    differences = [
        (objective(start + move).value - objective(start - move).value) / (2 * step)
        for move in step * np.eye(len(start))
    ]
    np.testing.assert_allclose(objective(start).gradient, differences, atol=1e-7)


@CHAINS
def test_the_preconditioner_is_symmetric_and_positive_definite(n_frozen, length):
    objective = objective_of(*problem(n_frozen, length))
    matrix = np.array([*map(objective(objective.start).precondition, np.eye(len(objective.start)))])
    np.testing.assert_allclose(matrix, matrix.T, atol=1e-9)
    assert np.linalg.eigvalsh(matrix).min() > 0


@CHAINS
def test_more_steps_give_a_lower_objective(n_frozen, length):
    inputs, blocks, chain = problem(n_frozen, length)
    objective = objective_of(inputs, blocks, chain)
    values = [stated_objective(inputs, tune(objective, n_steps)) for n_steps in (0, 1, 10)]
    assert values[0] > values[1] > values[2]
