import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from r2mkl import ApproximateGMKLClassifier, GMKLClassifier
from r2mkl.core.layout import Layout
from r2mkl.experiment.config.column_selection import ColumnSelection
from r2mkl.kernels.learning import nystrom_weighting
from r2mkl.kernels.learning.regularizers import L2

rng = np.random.default_rng(0)
X, X_NEW = rng.normal(size=(400, 8)), rng.normal(size=(2000, 8))
XOR, XOR_NEW = (rows[:, 2] * rows[:, 5] > 0 for rows in (X, X_NEW))
THREE = np.where(np.abs(X[:, 0]) > 1, "outer", np.where(X[:, 1] > 0, "upper", "lower"))


def small(**params):
    return ApproximateGMKLClassifier(**{"n_landmarks": 40, "random_state": 0} | params)


def test_the_defaults_find_the_columns_and_match_exact_gmkl():
    model = ApproximateGMKLClassifier(random_state=0).fit(X, XOR)
    assert set(np.argsort(model.kernel_weights_[0])[-2:]) == {2, 5}
    exact = GMKLClassifier().fit(X, XOR).score(X_NEW, XOR_NEW)
    assert model.score(X_NEW, XOR_NEW) > max(exact - 0.01, 0.95)


@pytest.mark.parametrize("share_weights", [False, True])
def test_the_attributes_give_the_scores_and_the_objective(share_weights):
    model = small(C=2, sigma=5, gamma="auto", share_weights=share_weights).fit(X, THREE)
    Z, total = model.landmarks_, 5 * model.kernel_weights_[: len(model.objective_)].sum()
    for k, (d, coef) in enumerate(zip(model.kernel_weights_, model.dual_coef_, strict=True)):
        scores = np.exp(-((X[:, None] - Z) ** 2) @ d) @ coef + model.intercept_[k]
        assert_allclose(model.decision_function(X)[:, k], scores, atol=1e-8)
        K = np.exp(-((Z[:, None] - Z) ** 2) @ d) + 1e-5 * np.eye(len(Z))
        slack = np.maximum(1 - np.where(model.classes_[k] == THREE, scores, -scores), 0)
        total += coef @ K @ coef / 2 + 2 * slack @ slack
    assert model.objective_.sum() == pytest.approx(total, rel=1e-4)
    assert len(np.unique(model.kernel_weights_, axis=0)) == (1 if share_weights else 3)
    assert model.score(X, THREE) > 0.95


def test_a_column_that_only_matters_at_a_high_weight_is_won_back(monkeypatch):
    rows = np.random.default_rng(1).normal(size=(1000, 30))
    labels = rows[:, 1] * np.cos(2 * rows[:, 0]) + np.abs(rows[:, 2]) > np.abs(rows[:, 3])
    problem, every = small()._build_problem(rows, labels), np.arange(30)
    without = problem.restrict(problem.solve(), every[1:])
    fit = problem.restrict(without, every).parts[0]
    assert fit.d.argmax() == 0
    assert np.all(np.diff(fit.values) < 0)
    monkeypatch.setattr(nystrom_weighting, "_jump", lambda point: None)
    assert problem.restrict(without, every).parts[0].d[0] == 0


def test_a_path_serves_each_budget_as_its_own_fit_would():
    for budget, stage in zip([2, 1], small().predict_path(X, XOR, X_NEW, [2, 1]), strict=True):
        model = small(max_features=budget).fit(X, XOR)
        assert set(model.selected_) <= {2, 5}
        assert model.n_selected_ == budget
        assert_array_equal(stage.weights, model.kernel_weights_)
        assert_array_equal(stage.predictions, model.predict(X_NEW))


def test_groups_of_named_columns_are_kept_or_dropped_whole():
    groups = {"noise": ["a", "b", "c"], "signal": ["c", "f"], "more": range(6, 8)}
    model = small(column_groups=groups, max_features=1)
    model.fit(pd.DataFrame(X, columns=list("abcdefgh")), XOR)
    assert model.kernel_names_[model.selected_].tolist() == ["signal"]
    assert model.get_feature_names_out().tolist() == ["c", "f"]


def test_the_runner_gives_each_view_a_weight():
    layout = Layout(views={"left": [0, 1], "right": [2, 3, 4, 5, 6, 7]})
    model, _, _ = ColumnSelection().applied(small(), layout, 8)
    assert model.fit(X, XOR).kernel_names_.tolist() == ["left", "right"]


def test_a_regularizer_can_hold_the_weights_at_its_prior():
    model = small(regularizer=L2(0.3), sigma=1e6).fit(X, XOR)
    assert_allclose(model.kernel_weights_, 0.3, atol=0.01)


def test_the_seed_decides_the_model_and_the_number_of_threads_does_not():
    def scores(seed, n_threads):
        with threadpool_limits(n_threads):
            return small(random_state=seed).fit(X, THREE).decision_function(X)

    assert_array_equal(scores(0, 1), scores(0, 3))
    assert not np.array_equal(scores(0, 1), scores(1, 1))


def test_rows_without_weight_are_not_landmarks_and_teach_nothing():
    weights = np.arange(len(X)) % 2
    model = small().fit(X, np.where(weights, XOR, ~XOR), sample_weight=weights)
    assert np.isin(model.landmarks_, X[1::2]).all()
    assert model.score(X_NEW, XOR_NEW) > 0.9


def test_offsets_and_constant_columns_do_no_harm():
    def shifted(rows):
        return np.column_stack([rows + 1e7, np.full(len(rows), 0.1)])

    model = small().fit(shifted(X), XOR)
    assert model.kernel_weights_[0, -1] == 0
    assert model.score(shifted(X_NEW), XOR_NEW) > 0.95


@pytest.mark.parametrize(("rows", "sigma"), [(X, 1e6), (np.ones_like(X), 1)])
def test_with_no_column_left_it_predicts_the_larger_class(rows, sigma):
    model = small(sigma=sigma).fit(rows, X[:, 0] > -1)
    assert model.n_selected_ == 0
    assert model.predict(X_NEW).all()


def test_too_few_steps_give_a_warning():
    with pytest.warns(ConvergenceWarning):
        assert not small(max_iter=1).fit(X, XOR).converged_


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_estimate_of_memory_holds_where_a_kernel_matrix_would_take_14_gb():
    rows = np.random.default_rng(1).normal(size=(60_000, 20)).astype(np.float32)
    model = small(n_landmarks=128, max_iter=2).fit(X, XOR)  # loads compiled code
    with threadpool_limits(1):
        tracemalloc.start()
        model.fit(rows, rows[:, 2] * rows[:, 5] > 0)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < model.estimate_cost(rows.shape, 2).memory < 3 * peak
