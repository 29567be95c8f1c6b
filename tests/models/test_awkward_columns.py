"""The defaults of the estimators that rescale their columns, on columns in awkward units."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.preprocessing import scale

import r2mkl
from tests.shipped import each_of

rng = np.random.default_rng(0)
X, NEW = rng.normal(size=(2, 120, 4))
y, NEW_y = (rows[:, 0] > rows[:, 1] for rows in (X, NEW))
DEFAULTS = [
    r2mkl.ApproximateGMKLClassifier(n_landmarks=30, random_state=0),
    r2mkl.BAHSICClassifier(),
    r2mkl.BoostingClassifier(),
    r2mkl.DCNClassifier(n_layers=1, n_hidden=16, random_state=0),
    r2mkl.GMKLClassifier(),
    r2mkl.L1LogisticClassifier(),
    r2mkl.LPSVMClassifier(),
    r2mkl.MKLClassifier(),
    r2mkl.NearestNeighbourClassifier(),
    r2mkl.PixelComparisonClassifier(n_rounds=10),
    r2mkl.SparseSVMClassifier(),
    r2mkl.UniformGMKLClassifier(),
    r2mkl.UniformMKLClassifier(),
]


def beside(rows, column, dtype=float):
    return np.column_stack([rows, np.broadcast_to(column, len(rows))]).astype(dtype)


@each_of(DEFAULTS)
@pytest.mark.parametrize(
    ("unit", "dtype"), [(0.01, float), (1e25, np.float32), (1e-25, np.float32)]
)
def test_a_common_unit_changes_nothing(estimator, unit, dtype):
    expected = clone(estimator).fit(X, y).predict(NEW)
    model = clone(estimator).fit((unit * X).astype(dtype), y)
    assert np.mean(model.predict((unit * NEW).astype(dtype)) == expected) > 0.98


@each_of(DEFAULTS)
@pytest.mark.parametrize("dtype", [float, np.float32])
def test_a_column_of_unix_times_does_little_harm(estimator, dtype):
    times, new_times = 1.7e9 + 1e7 * np.random.default_rng(1).normal(size=(2, 120))
    model = clone(estimator).fit(beside(X, times, dtype), y)
    expected = clone(estimator).fit(X, y).score(NEW, NEW_y)
    assert model.score(beside(NEW, new_times, dtype), NEW_y) > expected - 0.07


@each_of(DEFAULTS)
@pytest.mark.parametrize("constant", [0, 1e9])
def test_a_constant_column_does_no_harm_and_has_no_effect_later(estimator, constant):
    model = clone(estimator).fit(beside(X, constant, np.float32), y)
    same, changed = (beside(NEW, value, np.float32) for value in (constant, -5e8))
    assert_array_equal(model.decision_function(changed), model.decision_function(same))
    assert model.score(same, NEW_y) > clone(estimator).fit(X, y).score(NEW, NEW_y) - 0.04


@each_of([r2mkl.DCNClassifier(), r2mkl.GMKLClassifier(), r2mkl.KernelSVMClassifier()])
def test_a_variance_beyond_float64_is_refused(estimator):
    with pytest.raises(r2mkl.InputError, match="overflows"):
        estimator.fit(1e160 * X, y)


@each_of([r2mkl.BAHSICClassifier(), r2mkl.UniformGMKLClassifier()])
def test_digits_in_grey_levels(estimator):
    digits, labels = load_digits(return_X_y=True)
    pixels = digits[:600] * 255 / 16
    assert estimator.fit(pixels[::2], labels[:600:2]).score(pixels[1::2], labels[1:600:2]) > 0.95


@each_of([r2mkl.L1LogisticClassifier(), r2mkl.LPSVMClassifier(), r2mkl.SparseSVMClassifier()])
def test_sparse_linear_models_standardise_only_by_default(estimator):
    rows = X * [1e-3, 1e3, 1, 1] + 50
    default, given = (clone(estimator).set_params(C=C) for C in ("scale", 1))
    assert_allclose(
        default.fit(rows, y).decision_function(rows),
        given.fit(scale(rows), y).decision_function(scale(rows)),
        atol=1e-5,
    )
    assert 0 in default.selected_
    assert 0 not in given.fit(rows, y).selected_
