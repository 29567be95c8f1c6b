import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.metrics.pairwise import rbf_kernel

from r2mkl import GMKLClassifier, KernelSVMClassifier, MKLClassifier, load_model, save_model
from r2mkl.kernels.base import RBF
from r2mkl.kernels.settings import KernelSettings

rng = np.random.default_rng(0)
X = np.abs(rng.normal(size=(120, 6)))
TIMES = 1.7e9 + 3e7 * rng.random(120)
WITH_GAMMA = ["rbf", "laplace", "chi2", "polynomial", "sigmoid"]


def build(name, rows, gamma="robust"):
    return KernelSettings(gamma, 2, 1).build(name, rows)


def matrix(name, rows):
    return build(name, rows)(rows, rows)


@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer, load_digits])
def test_on_ordinary_data_the_robust_rule_is_scikit_learns_scale(load):
    rows = load().data
    kernel = build("rbf", rows)
    assert type(kernel) is RBF
    assert kernel.gamma == pytest.approx(1 / (rows.shape[1] * rows.var()))


@pytest.mark.parametrize("factor", [1e-25, 1e-6, 255, 1e25])
@pytest.mark.parametrize("name", WITH_GAMMA)
def test_the_robust_rule_ignores_a_common_scale(name, factor):
    assert_allclose(matrix(name, (factor * X).astype(np.float32)), matrix(name, X), atol=1e-4)


@pytest.mark.parametrize("value", [0, 1, 1e9])
@pytest.mark.parametrize("name", WITH_GAMMA)
def test_the_robust_rule_ignores_a_constant_column(name, value):
    rows, later = (np.insert(X, 2, each, axis=1) for each in (value, value + 50))
    assert_allclose(build(name, rows)(later, rows), matrix(name, X), atol=1e-12)


@pytest.mark.parametrize("gamma", [0.3, "auto", "scale", "mean"])
@pytest.mark.parametrize("name", ["linear", "rbf", "laplace", "chi2"])
def test_a_later_value_in_a_constant_column_has_no_effect(name, gamma):
    rows, later = (np.insert(X, 2, year, axis=1) for year in (2020, 2031))
    kernel = build(name, rows, gamma)
    assert_allclose(kernel(later, rows), kernel(rows, rows), atol=1e-12)


@pytest.mark.parametrize(
    "extra",
    [
        [TIMES],
        [TIMES, 1e3 * TIMES[::-1]],
        [TIMES, TIMES[::-1], np.roll(TIMES, 1)],
        [1e6 + X[::-1, 0]],
    ],
)
def test_huge_columns_count_as_much_as_the_others(extra):
    centred = X - X.mean(axis=0)
    rows = np.column_stack([centred, *extra])
    tamed = np.column_stack([centred, *(each / each.std() * centred.std() for each in extra)])
    tamed -= tamed.mean(axis=0)
    expected = rbf_kernel(tamed, gamma=1 / tamed.var(axis=0).sum())
    assert_allclose(matrix("rbf", rows), expected, atol=0.03)


@pytest.mark.parametrize("gamma", ["robust", "scale", "mean"])
@pytest.mark.parametrize("name", WITH_GAMMA)
def test_the_rules_are_the_same_for_sparse_rows(name, gamma):
    dense = np.column_stack([X * (X > 1), np.full(120, 0.1), np.zeros(120), TIMES])
    rows = csr_array(dense)
    expected = build(name, dense, gamma)(dense, dense)
    assert_allclose(build(name, rows, gamma)(rows, rows), expected, atol=1e-6)


@pytest.mark.parametrize("kind", [KernelSVMClassifier, MKLClassifier, GMKLClassifier])
@pytest.mark.parametrize("name", ["laplace", "rbf"])
def test_estimators_learn_beside_a_huge_column_and_are_stored(kind, name, tmp_path):
    rows, labels = np.column_stack([X, TIMES, np.ones(120)]), X[:, 0] > 0.7
    groups = {} if kind is KernelSVMClassifier else {"column_groups": {"a": [0, 6, 7], "b": [1]}}
    model = kind(kernel=name, gamma="robust", **groups).fit(rows[:80], labels[:80])
    save_model(model, tmp_path / "model.r2mkl")
    assert load_model(tmp_path / "model.r2mkl").score(rows[80:], labels[80:]) >= 0.85
