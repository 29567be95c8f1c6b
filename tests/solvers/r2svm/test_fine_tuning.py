import numpy as np
import pytest

from r2mkl.solvers.r2svm.fine_tuning import Adam
from r2mkl.solvers.r2svm.wide_stack import WideStack

N_FEATURES, N_SIGMOIDS, N_OUTPUTS = 3, 6, 4


def random_stack(rng, depth, n_units, n_problems):
    inputs, outputs = [N_FEATURES] + [n_units] * depth, [N_OUTPUTS] * (depth - 1) + [n_problems]
    readouts = [rng.normal(0, 0.5, (1 + n, k)) for n, k in zip(inputs, outputs, strict=False)]
    projections = [rng.normal(0, 0.5, (1 + at * N_OUTPUTS, n_units)) for at in range(1, depth)]
    return WideStack(readouts, projections, N_SIGMOIDS)


def scores_of_one_row(stack, row):
    outputs = [np.r_[1, row] @ stack.readouts[0]]
    for projection, readout in zip(stack.projections, stack.readouts[1:], strict=True):
        z = np.resize(row, projection.shape[1]) / 2 + np.r_[1, *outputs] @ projection
        outputs.append(np.r_[1, np.tanh(z[:N_SIGMOIDS]), z[N_SIGMOIDS:].clip(min=0)] @ readout)
    return outputs[-1]


def test_scores_follow_the_formula():
    rng = np.random.default_rng(0)
    stack, X = random_stack(rng, 3, 11, 2), rng.normal(size=(300, N_FEATURES))
    expected = [scores_of_one_row(stack, row) for row in X]
    np.testing.assert_allclose(stack.scores(X), expected, atol=1e-12)


@pytest.mark.parametrize(("depth", "n_units", "n_problems"), [(1, 6, 3), (2, 6, 1), (4, 11, 3)])
def test_gradients_match_finite_differences(depth, n_units, n_problems):
    rng = np.random.default_rng(0)
    stack, X = random_stack(rng, depth, n_units, n_problems), rng.normal(size=(9, N_FEATURES))
    signs, weights = rng.choice([-1.0, 1.0], (9, n_problems)), rng.uniform(0.5, 2, 9)

    def loss_after(matrix, at, change):
        matrix[at] += change
        slacks = np.maximum(0, 1 - signs * stack.scores(X))
        matrix[at] -= change
        return weights @ np.square(slacks).sum(axis=1) / 2

    for matrix, gradient in zip(stack.matrices, stack.gradients(X, signs, weights), strict=True):
        slopes = [
            (loss_after(matrix, at, 1e-6) - loss_after(matrix, at, -1e-6)) / 2e-6
            for at in np.ndindex(matrix.shape)
        ]
        np.testing.assert_allclose(gradient.ravel(), slopes, rtol=1e-5, atol=1e-5)


def test_adam_divides_the_weighted_mean_by_the_root_mean_square():
    gradients = np.random.default_rng(0).normal(size=(7, 5))
    adam, ages = Adam(gradients[0]), np.arange(7)[::-1]
    *_, direction = (adam.direction(gradient.copy()) for gradient in gradients)
    mean = np.average(gradients, axis=0, weights=0.9**ages)
    square = np.average(gradients**2, axis=0, weights=0.99**ages)
    np.testing.assert_allclose(direction, mean / np.sqrt(square), rtol=1e-6)
