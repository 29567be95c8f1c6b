"""What the four estimators share."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import cross_val_predict
from threadpoolctl import threadpool_limits

from r2mkl import GMKLClassifier, MKLClassifier
from r2mkl.core.errors import InputError
from r2mkl.kernels import base
from r2mkl.kernels.learning import objective
from r2mkl.models.kernel_learning import learner

rng = np.random.default_rng(0)
X = rng.normal(size=(90, 8))
y = np.where(X[:, 0] > 0.5, "first", np.where(X[:, 1] > 0, "second", "third"))
BINARY = X[:, 0] + X[:, 1] + 0.5 * rng.normal(size=90) > 0
CLASSIFIERS = pytest.mark.parametrize("classifier", [MKLClassifier, GMKLClassifier])


@CLASSIFIERS
def test_classes_have_their_own_weights_or_share_them(classifier):
    own = classifier().fit(X, y)
    assert own.kernel_weights_.shape == (3, 8)
    alone = classifier().fit(X, y == "second")
    assert_allclose(own.decision_function(X)[:, 1], alone.decision_function(X))
    shared = classifier(share_weights=True, max_features=2).fit(X, y)
    assert_array_equal(shared.kernel_weights_, np.tile(shared.kernel_weights_[0], (3, 1)))
    assert_array_equal(shared.selected_, [0, 1])
    assert shared.score(X, y) > 0.95


@CLASSIFIERS
@pytest.mark.parametrize("drop_fraction", [None, 0.3])
def test_a_path_gives_what_separate_fits_give(classifier, drop_fraction):
    model, budgets = classifier(drop_fraction=drop_fraction), [3, None, 1, 5]
    stages = model.predict_path(X[:60], BINARY[:60], X[60:], budgets)
    for budget, stage in zip(budgets, stages, strict=True):
        fitted = clone(model).set_params(max_features=budget).fit(X[:60], BINARY[:60])
        assert_array_equal(stage.predictions, fitted.predict(X[60:]))
        assert stage.n_selected == np.count_nonzero(fitted.kernel_weights_) <= (budget or 8)


def test_a_refit_reaches_the_optimum_on_the_kept_columns():
    model = MKLClassifier(max_features=3, tol=1e-3, dtype="float64").fit(X, BINARY)
    direct = MKLClassifier(tol=1e-3, dtype="float64").fit(model.transform(X), BINARY)
    assert model.objective_ == pytest.approx(direct.objective_, rel=1e-4)


def test_groups_name_the_kernels_and_select_their_columns():
    frame = pd.DataFrame(X, columns=list("abcdefgh"))
    groups = {"signal": ["a", "b"], "noise": np.arange(2, 8), "overlap": ["b", 2]}
    kernel = {"signal": "rbf", "noise": ["linear", "rbf"], "overlap": "linear"}
    model = MKLClassifier(column_groups=groups, kernel=kernel, widths=[1, 4], normalize=True, C=0.1)
    model.set_params(max_features=1).fit(frame, BINARY)
    names = ["signal[0]", "signal[1]", "noise[0]", "noise[1]", "noise[2]", "overlap"]
    assert_array_equal(model.kernel_names_, names)
    assert_array_equal(model.get_feature_names_out(), ["a", "b"])


@CLASSIFIERS
def test_stored_distances_cross_validate_as_their_features_do(classifier):
    groups = {"left": [0, 2], "right": [1, 3, 4]}
    store = {name: euclidean_distances(X[:, c], squared=True) for name, c in groups.items()}
    common = {"gamma": "mean", "tol": 1e-4, "dtype": "float64"}
    stored = classifier(kernel="precomputed_distance", store=store, **common)
    scores = [
        cross_val_predict(model, rows, BINARY, cv=2, method="decision_function")
        for model, rows in [
            (stored, np.arange(90)[:, None]),
            (classifier(column_groups=groups, **common), X),
        ]
    ]
    assert_allclose(*scores, atol=0.01)


def test_a_weight_of_two_is_a_repeated_row():
    counts = 1 + (np.arange(90) % 2)
    tight = {"C": 0.5, "gamma": 1, "tol": 1e-5, "dtype": "float64"}
    weighted = MKLClassifier(**tight).fit(X, BINARY, sample_weight=counts)
    repeated = MKLClassifier(**tight).fit(X.repeat(counts, axis=0), BINARY.repeat(counts))
    assert_allclose(weighted.decision_function(X), repeated.decision_function(X), atol=1e-3)


@CLASSIFIERS
@pytest.mark.parametrize("kernel", ["rbf", "polynomial"])
@pytest.mark.parametrize("normalize", [False, True])
def test_constant_and_repeated_columns_do_no_harm(classifier, kernel, normalize):
    padded = np.column_stack([X, X[:, 0], np.full(90, 0.1)]).astype(np.float32)
    model = classifier(kernel=kernel, normalize=normalize).fit(padded, BINARY)
    assert not model.get_support()[-1]
    assert model.score(padded, BINARY) > 0.85


@CLASSIFIERS
def test_memory_stays_far_under_a_matrix_per_kernel(classifier):
    wide = np.random.default_rng(1).normal(size=(300, 100))
    classifier().fit(X, BINARY)  # compiling is not part of the bill
    tracemalloc.start()
    classifier(tol=0.2).fit(wide, wide[:, 0] > 0)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 300 * 300 * 100 * 4 / 4
    assert 1 / 3 < classifier().estimate_cost(wide.shape, 2).memory / peak < 3


@CLASSIFIERS
def test_the_estimate_of_memory_knows_how_groups_are_held(classifier):
    rows = np.random.default_rng(1).normal(size=(300, 160))
    model = classifier(column_groups={str(k): np.arange(k, k + 4) for k in range(0, 160, 4)})
    model.set_params(tol=0.2).fit(rows, rows[:, 0] > 0)
    tracemalloc.start()
    model.fit(rows, rows[:, 0] > 0)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 1 / 2 < model.estimate_cost(rows.shape, 2).memory / peak < 2


@CLASSIFIERS
def test_the_thread_count_changes_nothing(classifier):
    def scores(threads):
        with threadpool_limits(threads):
            return classifier().fit(X, y).decision_function(X)

    assert_array_equal(scores(1), scores(2))


@CLASSIFIERS
def test_working_sets_learn_what_whole_matrices_learn(classifier, monkeypatch):
    rows = np.random.default_rng(2).normal(size=(500, 6))
    labels = np.digitize(rows[:, 0] + rows[:, 2], [-2, 2])
    groups = {"a": [0, 1], "b": [2, 3], "c": [4, 5]}
    model = classifier(column_groups=groups, max_features=2, tol=1e-3, dtype="float64")
    with monkeypatch.context() as patch:
        patch.setattr(objective, "_MAX_WORKING_SHARE", 1)
        patch.delattr(objective._KernelAt, "matrix")
        part = clone(model).fit(rows, labels)
    monkeypatch.setattr(objective, "MIN_ROWS_FOR_WORKING_SET", np.inf)
    whole = model.fit(rows, labels)
    assert part.objective_ == pytest.approx(whole.objective_, rel=1e-5)
    assert_allclose(part.decision_function(X[:, :6]), whole.decision_function(X[:, :6]), atol=0.03)


def test_a_range_of_columns_is_the_list_of_them():
    ranges = {"a": range(3), "b": range(7, 2, -2)}
    lists = {name: list(columns) for name, columns in ranges.items()}
    first, second = (MKLClassifier(column_groups=each).fit(X, y) for each in (ranges, lists))
    assert_allclose(first.decision_function(X), second.decision_function(X))


def test_predicting_computes_each_kept_kernel_once_for_all_classes(monkeypatch):
    groups = {str(k): [k, k + 1] for k in range(0, 8, 2)}
    model = MKLClassifier(column_groups=groups, max_features=2).fit(X, y)
    expected, entries, call = model.decision_function(X), [], base.RBF.__call__

    def counted(kernel, left, right):
        entries.append(len(left) * len(right))
        return call(kernel, left, right)

    monkeypatch.setattr(base.RBF, "__call__", counted)
    monkeypatch.setattr(learner, "_TABLE_ENTRIES", 2000)
    assert_allclose(model.decision_function(X), expected)
    assert len(entries) > 2
    assert sum(entries) == 2 * len(X) * len(model.support_)


@CLASSIFIERS
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_more_columns_than_rows_give_the_same_model(classifier, kernel):
    """Constant columns widen one group, and make up another, without changing any distance."""
    padded = np.column_stack([X, np.full((90, 100), 0.1 * (kernel == "rbf"))])
    settings = {"kernel": kernel, "gamma": "mean", "normalize": True, "dtype": "float64"}
    narrow = classifier(column_groups={"a": np.arange(8), "b": [8, 9]}, **settings).fit(padded, y)
    wide = classifier(column_groups={"a": np.arange(108), "b": np.arange(8, 108)}, **settings)
    assert not len(wide._build_problem(padded, y).objectives[0].terms.factor)
    scores = wide.fit(padded, y).decision_function(padded)
    assert_allclose(scores, narrow.decision_function(padded), atol=0.02)
    assert not wide.kernel_weights_[:, 1].any()


def test_the_step_limit_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = GMKLClassifier(max_iter=1).fit(X, BINARY)
    assert not model.converged_


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"C": 0}, "C must be greater than 0"),
        ({"kernel": "gauss"}, "kernel must be .*'rbf'"),
        ({"kernel": "precomputed"}, "needs its matrix in `store`"),
        ({"store": {"K": np.eye(90)}}, "set kernel='precomputed'"),
        ({"kernel": "chi2"}, "negative"),
        ({"widths": []}, "has no kernel"),
        ({"column_groups": {}}, "groups is empty"),
        ({"column_groups": {"g": []}}, "group 'g' must be a non-empty list"),
        ({"column_groups": {"g": [8]}}, "8 is not a column index from 0 to 7"),
        ({"column_groups": {"g": ["x11"]}}, "did you mean 'x1'"),
        ({"column_groups": {"g": [0]}, "kernel": {"h": "rbf"}}, "same groups"),
        ({"initial_weights": [1, 2]}, "or 8, one per kernel"),
        ({"regularizer": "l2", "prior_mean": [1, 2]}, "or 8, one per kernel"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        GMKLClassifier(**settings).fit(X, BINARY)
