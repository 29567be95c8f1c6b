"""What every baseline promises."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from r2mkl.core.errors import InputError
from r2mkl.models.baselines.adaboost import BoostingClassifier
from r2mkl.models.baselines.bahsic import BAHSICClassifier
from r2mkl.models.baselines.l1_logistic import L1LogisticClassifier
from r2mkl.models.baselines.lp_svm import LPSVMClassifier
from r2mkl.models.baselines.sparse_svm import SparseSVMClassifier

BASELINES = [
    BoostingClassifier(n_rounds=30),
    BoostingClassifier(n_rounds=30, learner="stump"),
    BAHSICClassifier(),
    L1LogisticClassifier(),
    LPSVMClassifier(),
    SparseSVMClassifier(),
]
X, y = load_wine(return_X_y=True)
X = scale(X)


@pytest.fixture(params=BASELINES, ids=repr)
def model(request):
    return clone(request.param)


def test_finds_the_features_that_matter_by_name(model):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 10))).add_prefix("x")
    labels = np.where(frame["x2"] > frame["x7"], "ill", "well")
    model.set_params(max_features=2).fit(frame[:150], labels[:150])
    assert list(model.get_feature_names_out()) == ["x2", "x7"]
    assert model.score(frame[150:], labels[150:]) > 0.65


def test_a_stage_equals_a_plain_fit(model):
    budgets = [4, None, 1, 99]
    stages = model.predict_path(X[::2], y[::2], X, budgets)
    for budget, stage in zip(budgets, stages, strict=True):
        plain = clone(model).set_params(max_features=budget).fit(X[::2], y[::2])
        assert_array_equal(stage.predictions, plain.predict(X))
        assert stage.n_selected == plain.get_support().sum() <= (budget or 13)


def test_three_classes_are_told_apart_from_the_selected_features_alone(model):
    model.set_params(max_features=5).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.85
    assert_array_equal(model.decision_function(X * model.get_support()), model.decision_function(X))


def test_constant_features_give_the_majority_class(model):
    flat = np.full((9, 3), 0.1, dtype=np.float32)
    assert set(model.fit(flat, list("aaabbbbbb")).predict(flat)) == {"b"}


def test_far_more_columns_than_rows(model):
    wide = np.random.default_rng(0).normal(size=(20, 1000))
    labels = np.arange(20) % 2
    wide[:, 500] += 10 * labels - 5
    assert list(model.set_params(max_features=1).fit(wide, labels).selected_) == [500]


def test_the_thread_count_changes_nothing(model):
    def scores(threads):
        with threadpool_limits(threads):
            return model.fit(X, y).decision_function(X)

    assert_allclose(scores(1), scores(2), rtol=1e-12)


def test_more_rows_cost_more(model):
    small, large = (model.estimate_cost((n, 50), 3) for n in (100, 1000))
    assert 0 < small.flops < large.flops
    assert 0 < small.memory < large.memory


def test_bad_input_is_named(model):
    with pytest.raises(InputError, match="two classes"):
        model.fit(X, np.zeros(len(X)))
    with pytest.raises(InputError, match="max_features"):
        model.set_params(max_features=0).fit(X, y)
