"""The kernel SVMs at their defaults on awkward columns, and what `converged_` promises."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from r2mkl import InputError, KernelSVMClassifier, KernelSVMRegressor

rng = np.random.default_rng(0)
X = rng.normal(size=(500, 5))
SIGNAL = X[:, 0] + X[:, 1] * X[:, 2]
LABELS, NOISY_LABELS = SIGNAL > 0, SIGNAL + rng.normal(size=500) > 0
TRAIN, TEST = slice(350), slice(350, None)
KINDS = [(KernelSVMClassifier, LABELS), (KernelSVMRegressor, SIGNAL)]


def outputs(model, rows):
    return getattr(model, "decision_function", model.predict)(rows)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kernel", ["rbf", "laplace", "poly"])
@pytest.mark.parametrize(("kind", "y"), KINDS)
def test_a_common_scale_changes_nothing(kind, y, kernel, dtype):
    expected = outputs(kind(kernel=kernel).fit(X[TRAIN], y[TRAIN]), X[TEST])
    for factor in (1e-9, 255, 1e9):
        rows = (factor * X).astype(dtype)
        model = kind(kernel=kernel).fit(rows[TRAIN], y[TRAIN])
        assert_allclose(outputs(model, rows[TEST]), expected, atol=0.02)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "column",
    [1.7e9 + 3e7 * rng.random(500), rng.choice([0, 5e4, 1e6], 500), 1e4 + rng.normal(size=500)],
    ids=["times", "amounts", "offset"],
)
@pytest.mark.parametrize(("kind", "y"), KINDS)
def test_one_huge_column_costs_no_more_than_an_ordinary_one(kind, y, column, dtype):
    def score(extra):
        rows = np.column_stack([X, extra]).astype(dtype)
        return kind().fit(rows[TRAIN], y[TRAIN]).score(rows[TEST], y[TEST])

    assert score(column) > score((column - column.mean()) / column.std()) - 0.02 > 0.7


@pytest.mark.parametrize("value", [0, 2020, 1e9])
@pytest.mark.parametrize(("kind", "y"), KINDS)
def test_a_constant_column_has_no_effect_then_or_later(kind, y, value):
    model = kind().fit(np.insert(X, 1, value, axis=1), y)
    later = np.insert(X, 1, value + 99, axis=1)
    assert_allclose(outputs(model, later), outputs(kind().fit(X, y), X), atol=0.01)


def test_a_given_gamma_beside_a_huge_column_in_float32_is_that_of_libsvm():
    rows = np.column_stack([X, np.resize([0, 5e4, 1e6], 500)]).astype(np.float32)
    ours, libsvm = (kind(gamma=0.2).fit(rows, LABELS) for kind in (KernelSVMClassifier, SVC))
    assert_allclose(ours.decision_function(rows), libsvm.decision_function(rows), atol=0.01)


def violation(model, K, labels):
    """The largest violation of optimality by a pair of rows, under the exact kernel `K`."""
    coef, signs = np.zeros(len(K)), np.where(labels, 1, -1)
    coef[model.support_] = model.dual_coef_[0]
    residual = signs - K @ coef
    can_rise, can_fall = coef < model.C * (signs > 0), coef > -model.C * (signs < 0)
    return residual[can_rise].max() - residual[can_fall].min()


@pytest.mark.parametrize("memory_gb", [None, 5e-4])
@pytest.mark.parametrize(("C", "tol"), [(1, 1e-3), (1, 1e-7), (300, 1e-4)])
def test_convergence_in_float32_holds_for_the_exact_kernel(C, tol, memory_gb):
    rows, labels = X[TRAIN, :3].astype(np.float32), NOISY_LABELS[TRAIN]
    model = KernelSVMClassifier(C=C, gamma=0.3, tol=tol, memory_gb=memory_gb).fit(rows, labels)
    assert model.converged_
    assert violation(model, np.exp(-0.3 * cdist(rows, rows, "sqeuclidean")), labels) < 1.05 * tol


def test_a_linear_kernel_too_large_for_float32_converges_in_float64():
    rows = (X[TRAIN] + 1000).astype(np.float32)
    model = KernelSVMClassifier(kernel="linear").fit(rows, LABELS[TRAIN])
    assert model.converged_
    assert violation(model, rows.astype(float) @ rows.T, LABELS[TRAIN]) < 1e-3


def test_no_convergence_is_claimed_where_rounding_exceeds_the_tolerance():
    with pytest.warns(ConvergenceWarning):
        model = KernelSVMClassifier(kernel="linear").fit(X[:100] + 3e6, NOISY_LABELS[:100])
    assert (
        violation(model, X[:100] @ X[:100].T, NOISY_LABELS[:100]) > 1e-3
    )  # as a shift is no change
    assert (model.converged_, model.fit_status_) == (False, 1)


@pytest.mark.parametrize(("kind", "y"), KINDS)
def test_a_list_of_views_is_named(kind, y):
    with pytest.raises(InputError, match="column_groups"):
        kind().fit([X[:, :2], X[:, 2:]], y)
