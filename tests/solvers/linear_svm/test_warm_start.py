from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_classification

from r2mkl.models.labels import one_vs_all
from r2mkl.rows.blocks import LocalBlocks
from r2mkl.solvers.linear_svm.problem import LabelledRows, Settings
from r2mkl.solvers.linear_svm.solve import solve_linear_svm
from tests.solvers.linear_svm.reference import objective, optimum

SETTINGS = Settings(C=0.05, tol=1e-4, max_iter=1000)


@pytest.fixture(scope="module")
def rows():
    X, y = make_classification(900, 30, n_informative=20, n_classes=3, random_state=0)
    return LabelledRows(np.float32(X + 3), one_vs_all(y, 3, np.int8), np.ones(900, np.float32))


@pytest.fixture(scope="module")
def optima(rows):
    return [optimum(rows.X.astype(float), signs, SETTINGS.C) for signs in rows.signs]


@pytest.mark.parametrize("hints", ["right", "opposite", "huge noise", "zeros"])
def test_any_hints_lead_to_the_optimum_and_right_ones_sooner(rows, optima, hints):
    cold = solve_linear_svm(LocalBlocks([rows]), SETTINGS)
    rng = np.random.default_rng(0)
    spoil = {
        "right": np.positive,
        "opposite": np.negative,
        "huge noise": lambda values: 1e3 * rng.standard_normal(values.shape, values.dtype),
        "zeros": np.zeros_like,
    }[hints]
    hinted = replace(rows, expected=spoil(cold.scores(rows.X)))
    warm = solve_linear_svm(LocalBlocks([hinted]), replace(SETTINGS, guess=spoil(cold.coef)))
    reached = [
        objective(rows.X.astype(float), signs, SETTINGS.C, coef, intercept)
        for signs, coef, intercept in zip(rows.signs, warm.coef, warm.intercept, strict=True)
    ]
    assert_allclose(reached, optima, rtol=SETTINGS.tol)
    assert warm.n_iter < cold.n_iter if hints == "right" else warm.n_iter < 2 * cold.n_iter
