import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn import datasets
from sklearn.model_selection import GridSearchCV

from r2mkl import InputError, LinearSVMClassifier, R2SVMClassifier, R2SVMClassifierCV
from r2mkl.models.cross_validation import held_out_folds, smoothed_accuracy
from r2mkl.models.r2svm.search import climb_to_peak


def model(**params):
    return R2SVMClassifierCV(random_state=0, n_folds=3, min_width=64).set_params(**params)


def moons(seed, n_rows=300):
    X, y = datasets.make_moons(n_rows, noise=0.15, random_state=seed)
    return (X - [0.5, 0.25]) / [0.87, 0.5], y


def faint_classes(seed, n_rows):
    """Two Gaussians in 100 dimensions, which a straight boundary parts best."""
    y = np.arange(n_rows) % 2
    return np.random.RandomState(seed).normal(size=(n_rows, 100)) + 0.2 * (y[:, None] - 0.5), y


def test_it_goes_deep_where_the_boundary_is_bent():
    fitted = model().fit(*moons(0))
    assert fitted.n_layers_ > 1
    assert fitted.score(*moons(1)) > 0.97
    assert len(fitted.validation_scores_) == fitted.n_layers_ + fitted.n_iter_no_change


def test_it_does_not_over_fit_where_the_plain_stack_does():
    trains, test = [faint_classes(seed, 200) for seed in range(4)], faint_classes(9, 4000)
    linear = GridSearchCV(LinearSVMClassifier(), {"C": [0.001, 0.01, 0.1, 1]}, cv=3)
    ours, tuned, plain = (
        np.mean([each.fit(*train).score(*test) for train in trains])
        for each in (model(), linear, R2SVMClassifier(10, random_state=0))
    )
    assert ours > tuned - 0.02
    assert ours > plain + 0.04


def test_the_scores_are_the_mean_of_the_layers_by_the_formula():
    (X, y), X_new = moons(0), moons(1)[0]
    fitted = model(n_layers=3, tol=1e-7).fit(X, y)
    assert fitted.n_layers_ == 3
    x = d = np.vstack([X, X_new])
    scores = []
    for depth, C in enumerate([fitted.C_, fitted.upper_C_, fitted.upper_C_], start=1):
        scores.append(LinearSVMClassifier(C, tol=1e-7).fit(x[: len(X)], y).decision_function(x))
        below = np.column_stack([sign * score for score in scores for sign in (-1, 1)])
        x = expit(np.tile(d, 32) + below @ fitted.wiring_.matrix(depth, np.ones((1, 2))))
    assert_allclose(fitted.decision_function(X_new), np.mean(scores, axis=0)[len(X) :], atol=5e-3)


def test_validation_scores_come_from_models_that_never_saw_the_rows():
    X, y = faint_classes(0, 90)
    fitted, ones, scores = model(n_layers=1, tol=1e-7).fit(X, y), np.ones(90), np.empty((90, 1))
    for held in held_out_folds(y, ones, None, 3, fitted.wiring_.seed):
        svm = LinearSVMClassifier(fitted.C_, tol=1e-7).fit(
            np.delete(X, held, 0), np.delete(y, held)
        )
        scores[held, 0] = svm.decision_function(X[held])
    assert fitted.validation_scores_ == [
        pytest.approx(smoothed_accuracy(scores, y, ones), abs=1e-3)
    ]


def test_neither_copies_of_a_row_nor_a_groups_rows_flatter_it():
    X, y = np.random.RandomState(0).normal(size=(40, 60)), np.arange(40) % 2
    X, y, groups = np.repeat(X, 4, axis=0), np.repeat(y, 4), np.arange(160) // 4
    assert model(n_layers=1).fit(X, y).validation_scores_[0] < 0.7
    X += np.random.RandomState(1).normal(0, 0.01, X.shape)
    assert model(n_layers=1).fit(X, y).validation_scores_[0] > 0.85
    assert model(n_layers=1).fit(X, y, groups=groups).validation_scores_[0] < 0.7


def test_a_class_of_one_row_is_never_held_out():
    folds = held_out_folds(np.repeat([0, 1, 2], [9, 1, 2]), np.ones(12), None, 3, seed=0)
    assert sorted(np.hstack(folds)) == [*range(9), 10, 11]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("copies", [1, 4])
def test_a_class_with_fewer_rows_or_groups_than_folds_is_named(copies):
    groups = np.arange(23).repeat(copies)
    X, y = moons(0)[0][groups], groups < 3
    model(n_layers=1, n_folds=3).fit(X, y, groups=groups)
    with pytest.warns(UserWarning, match="n_folds=10; the smallest has 3"):
        model(n_layers=1, n_folds=10).fit(X, y, groups=groups)


def test_a_tight_memory_budget_changes_only_rounding():
    X, y = moons(0)
    free, tight = (model(n_layers=2, tol=1e-6, memory_gb=gb).fit(X, y) for gb in (None, 1e-4))
    assert_allclose(tight.decision_function(X), free.decision_function(X), atol=0.02)


@pytest.mark.parametrize(
    ("groups", "message"), [(np.zeros(300), "one group"), (np.arange(7), r"shape \(300,\)")]
)
def test_bad_groups_are_named(groups, message):
    with pytest.raises(InputError, match=message):
        model().fit(*moons(0), groups=groups)


def test_folds_are_stratified_and_leave_out_rows_without_weight():
    labels, weights = np.repeat([0, 1, 2], [50, 10, 5]), np.repeat([1, 0], [60, 5])
    folds = held_out_folds(labels, weights, None, 5, seed=0)
    assert [np.bincount(labels[fold]).tolist() for fold in folds] == 5 * [[10, 2]]
    assert_array_equal(np.sort(np.hstack(folds)), np.arange(60))


@pytest.mark.parametrize(("n_groups", "n_held"), [(30_000, 1), (300, 1), (50, 2), (12, 5), (3, 3)])
def test_only_enough_folds_are_held_out_and_groups_stay_whole(n_groups, n_held):
    rows = np.arange(30_000)
    folds = held_out_folds(rows % 7, np.ones(len(rows)), rows % n_groups, 5, seed=0)
    assert len(folds) == n_held
    assert all(len(fold) == np.isin(rows % n_groups, fold % n_groups).sum() for fold in folds)


def test_smoothed_accuracy_is_near_the_accuracy_at_any_scale():
    rng = np.random.RandomState(0)
    labels, ones = rng.randint(4, size=5000), np.ones(5000)
    scores = rng.normal(size=(5000, 4)) + np.eye(4)[labels]
    smoothed = smoothed_accuracy(scores, labels, ones)
    assert smoothed == pytest.approx(np.mean(scores.argmax(axis=1) == labels), abs=0.005)
    assert smoothed == pytest.approx(smoothed_accuracy(scores / 1000, labels, ones))


@pytest.mark.parametrize(("top", "found"), [(-9, -5), (-2, -2), (0, 0), (3, 3), (9, 5)])
def test_the_climb_finds_the_peak_within_reach(top, found):
    assert climb_to_peak(lambda step: -abs(step - top), start=0, reach=5, slack=0.5) == found


def test_the_climb_crosses_level_ground_and_ignores_ripples():
    heights = {-3: 0.2, -2: 0, -1: -0.2, 0: 0.1, 1: 2, 2: 2.3, 3: 2.35}
    assert climb_to_peak(heights.get, start=-2, reach=9, slack=0.5) == 1
