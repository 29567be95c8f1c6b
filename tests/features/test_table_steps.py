import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression

from r2mkl import InputError, MKLClassifier, Standardizer, Views
from r2mkl.core.layout import Layout
from r2mkl.features.table_steps import CategoryEncoder, ConfoundRemover, KernelFeatures, MeanImputer

NAN = np.nan


def test_only_the_training_rows_categories_get_columns():
    layout = Layout(["age", "site"], {"v": [0, 1]}, categories={1: ["a", "b", "c"]})
    encoder = CategoryEncoder(layout).fit([[30, 0], [40, 2], [50, NAN]])
    new = [[1, 2], [NAN, 1], [3, NAN], [4, -1]]
    assert_array_equal(encoder.transform(new), [[1, 0, 1], [NAN, 0, 0], [3, NAN, NAN], [4, 0, 0]])
    names = ["age", "site=a", "site=c"]
    assert encoder.output_layout(layout) == Layout(names, {"v": [0, 1, 2]})


def test_gaps_get_the_training_mean_and_an_empty_column_stays_zero():
    X = np.random.RandomState(0).normal(size=(20, 3))
    X[::3, 0], X[:, 2] = NAN, NAN
    filled = MeanImputer().fit(X).transform([[NAN, 5, 7]])
    assert_allclose(filled, [[pd.Series(X[:, 0]).mean(), 5, 0]])


def test_confounds_are_regressed_out_with_the_training_fit():
    rng = np.random.RandomState(0)
    site = np.eye(3)[rng.randint(3, size=60)]  # collinear with the intercept
    confounds = np.column_stack([1e4 * rng.normal(size=60), site, np.ones(60)])
    features = confounds @ rng.normal(size=(5, 2)) + rng.normal(size=(60, 2))
    X = np.hstack([features, confounds])
    cleaned = ConfoundRemover(Layout(confounds=[2, 3, 4, 5, 6])).fit(X[:40]).transform(X[40:])
    fit = LinearRegression().fit(confounds[:40, :3], features[:40])
    expected = features[40:] - fit.predict(confounds[40:, :3]) + features[:40].mean(axis=0)
    assert_allclose(cleaned, expected, atol=1e-6)


def test_confounds_with_gaps_ask_for_imputation():
    with pytest.raises(InputError, match="put impute before it"):
        ConfoundRemover(Layout(confounds=[0])).fit([[1, NAN], [2, 3]])


def test_kernel_features_reproduce_the_kernel_from_training_subjects_alone():
    points = np.random.RandomState(0).normal(size=(12, 2))
    K = np.exp(-np.square(points[:, None] - points).sum(axis=2))
    X = np.column_stack([points[:, 0], np.arange(12), K])
    X[0, 1:] = NAN  # a subject without this view
    layout = Layout(views={"plain": [0], "K": list(range(1, 14))}, kernels=["K"])
    train, test = np.arange(0, 12, 2), np.arange(1, 12, 2)
    step = KernelFeatures(layout).fit(X[train])
    X[:, 2 + test] = NAN
    known, new = step.transform(X[train[1:]])[:, 1:], step.transform(X[test])[:, 1:]
    scale = known[0] @ known[0]
    assert_allclose(new @ known.T / scale, K[np.ix_(test, train[1:])], atol=1e-9)
    assert known.var(axis=0).mean() == pytest.approx(1)
    assert step.output_layout(layout).views == {"plain": [0], "K": [1, 2, 3, 4, 5]}


def test_views_put_their_branches_side_by_side_for_kernel_learning():
    X = np.random.RandomState(0).normal(3, 2, size=(30, 2))
    views = Views({"raw": [], "scaled": [Standardizer()]}).fit(X)
    assert_allclose(views.transform(X), np.hstack([X, (X - X.mean(0)) / X.std(0)]))
    model = MKLClassifier(column_groups=views.column_groups_).fit(views.transform(X), X[:, 0] > 3)
    assert model.kernel_names_.tolist() == ["raw", "scaled"]
