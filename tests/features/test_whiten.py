"""The whitener and the coder at their defaults, on awkward columns."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

from r2mkl import ThresholdCoder, ZCAWhitener
from r2mkl.features import whiten

rng = np.random.default_rng(0)
X = rng.normal(size=(30, 70)) * rng.uniform(0.5, 2, 70)
STEPS = [ZCAWhitener(), ThresholdCoder(4, codebook="random_patches", random_state=0)]


@pytest.fixture(params=["square matrix", "span of the rows"], autouse=True)
def route(request, monkeypatch):
    if request.param == "span of the rows":
        monkeypatch.setattr(whiten, "_MAX_DENSE_WIDTH", 10)


@pytest.mark.parametrize("factor", [1e-6, 255, 1e9])
@pytest.mark.parametrize("step", STEPS, ids=repr)
def test_a_common_scale_changes_nothing(step, factor):
    rescaled = clone(step).fit_transform((factor * X).astype(np.float32))
    assert_allclose(rescaled, clone(step).fit_transform(X), atol=1e-3)


@pytest.mark.parametrize("step", STEPS, ids=repr)
def test_a_huge_column_counts_as_an_ordinary_one(step):
    column = rng.normal(size=30)
    column *= X.var(axis=0).mean() ** 0.5 / column.std()
    expected = clone(step).fit_transform(np.column_stack([X, column]))
    beside_times = np.column_stack([X, 1.7e9 + 3e7 * column]).astype(np.float32)
    assert_allclose(clone(step).fit_transform(beside_times), expected, atol=1e-3)


@pytest.mark.parametrize("step", [*STEPS, ZCAWhitener(0.1)], ids=repr)
def test_a_column_that_was_constant_has_no_effect_later(step):
    rows, later = (np.insert(X, 3, value, axis=1) for value in (0.1, 2031))
    fitted = clone(step).fit(rows)
    assert_allclose(fitted.transform(later), fitted.transform(rows), atol=1e-9)
