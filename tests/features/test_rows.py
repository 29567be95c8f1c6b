import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import fractional_matrix_power
from sklearn.preprocessing import StandardScaler

from r2mkl import MaxAbsScaler, Standardizer, ThresholdCoder, ZCAWhitener
from r2mkl.features import whiten


@pytest.fixture
def X():
    rng = np.random.default_rng(0)
    return rng.standard_normal((500, 6)) @ rng.standard_normal((6, 6)) + 3


def test_standardizer_matches_scikit_learn_with_offsets_and_constants(X):
    X = np.column_stack([X, np.full(len(X), 0.1), X[:, 0] + 1e8])
    assert_allclose(Standardizer().fit_transform(X), StandardScaler().fit_transform(X), atol=1e-6)


def test_whitening_is_the_inverse_root_of_the_damped_covariance(X):
    root = fractional_matrix_power(np.cov(X.T) + 0.1 * np.eye(6), -0.5)
    assert_allclose(ZCAWhitener(0.1).fit_transform(X), (X - X.mean(axis=0)) @ root, atol=1e-9)


def test_codes_are_two_sided_thresholds_of_whitened_rows(X):
    coder = ThresholdCoder(n_codes=4, alpha=0.3, random_state=0).fit(X)
    z = ZCAWhitener().fit_transform(X) @ coder.atoms_.T
    assert_allclose(coder.transform(X), np.maximum(np.hstack([z, -z]) - 0.3, 0), atol=1e-9)


def test_random_atoms_are_distinct_whitened_rows(X):
    coder = ThresholdCoder(n_codes=20, codebook="random_patches", random_state=0).fit(X)
    whitened = ZCAWhitener().fit_transform(X)
    cosines = coder.atoms_ @ whitened.T / np.linalg.norm(whitened, axis=1)
    assert_allclose(cosines.max(axis=1), 1, atol=1e-6)
    assert len(set(cosines.argmax(axis=1))) == 20


@pytest.mark.parametrize("step", [ZCAWhitener(), ThresholdCoder(4, n_rounds=2, random_state=0)])
def test_few_wide_rows_give_the_same_without_a_square_matrix(step, monkeypatch):
    rows, new = np.random.default_rng(0).normal(3, 2, size=(2, 12, 40))
    expected = step.fit(rows).transform(new)
    monkeypatch.setattr(whiten, "_MAX_DENSE_WIDTH", 30)
    assert ZCAWhitener().fit(rows).matrix_ is None
    np.testing.assert_allclose(step.fit(rows).transform(new), expected, atol=1e-4)


@pytest.mark.parametrize("step", [Standardizer(), MaxAbsScaler(), ZCAWhitener()])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_column_that_was_constant_has_no_effect_later(X, step, dtype):
    then, later = (np.insert(X, 2, year, axis=1).astype(dtype) for year in (2020.1, 2030))
    assert_allclose(step.fit(then).transform(later), step.transform(then), atol=1e-6)
