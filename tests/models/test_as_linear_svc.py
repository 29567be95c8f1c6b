"""The linear SVM in the place of scikit-learn's `LinearSVC`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC

from r2mkl import InputError, LinearSVMClassifier
from tests.models.sparse_problems import NARROW, WIDE, words

EXACT = {"tol": 1e-8, "max_iter": 100_000, "random_state": 0}


@pytest.mark.parametrize("is_dense", [False, True], ids=["sparse", "dense"])
@pytest.mark.parametrize("shape", [NARROW, WIDE], ids=str)
@pytest.mark.parametrize(
    ("n_classes", "params"),
    [
        (2, {"intercept_scaling": 1, "class_weight": {0: 4.0}}),
        (2, {"intercept_scaling": 5, "class_weight": "balanced", "C": 0.1}),
        (2, {"intercept_scaling": 1, "loss": "hinge"}),
        (3, {"intercept_scaling": 1}),
        (3, {"fit_intercept": False}),
    ],
    ids=str,
)
def test_decision_values_are_scikit_learns(n_classes, params, shape, is_dense):
    (X, y), X_new = words(shape, n_classes), words(shape, n_classes, seed=1)[0]
    X, X_new = (X.toarray(), X_new.toarray()) if is_dense else (X, X_new)
    # Before version 1.7, scikit-learn's "balanced" ignores the sample weights.
    weights = np.random.default_rng(0).uniform(0.2, 2, len(y))
    weights = None if params.get("class_weight") == "balanced" else weights
    params = {"C": 1.0} | params
    ours = LinearSVMClassifier(tol=1e-6, **params).fit(X, y, weights)
    peer = LinearSVC(**EXACT, **params).fit(X, y, weights)
    assert_allclose(ours.decision_function(X_new), peer.decision_function(X_new), atol=0.01)
    assert ours.coef_.shape == peer.coef_.shape
    assert_allclose(ours.intercept_, peer.intercept_, atol=0.01)


def test_every_parameter_and_attribute_is_there():
    X, y = words(WIDE, 3)
    peer = LinearSVC().fit(X, y)
    ours = LinearSVMClassifier(**peer.get_params()).fit(X, y)
    for name in (name for name in vars(peer) if name.endswith("_")):
        assert np.shape(getattr(ours, name)) == np.shape(getattr(peer, name))
    assert_array_equal(ours.predict(X), peer.predict(X))


@pytest.mark.parametrize(
    ("params", "remedy"),
    [({"penalty": "l1"}, "SparseSVMClassifier"), ({"multi_class": "crammer_singer"}, '"ovr"')],
)
def test_another_model_is_refused_with_what_to_use(params, remedy):
    with pytest.raises(InputError, match=remedy):
        LinearSVMClassifier(**params).fit(*words(NARROW, 2))


def test_verbose_prints_the_iterations(capsys):
    model = LinearSVMClassifier(verbose=1).fit(*words(NARROW, 2))
    assert f"{model.n_iter_} iterations" in capsys.readouterr().out


def test_a_text_search_needs_only_another_import():
    X, y = words(WIDE, 3)
    texts = [" ".join(f"word{j}" for j in np.flatnonzero(row)) for row in X.toarray()]
    topics = np.array(["art", "law", "sport"])[y]

    def search(Classifier):
        steps = [("tfidf", TfidfVectorizer()), ("svm", Classifier(dual=True, random_state=0))]
        grid = {"svm__C": [0.1, 1], "svm__loss": ["hinge", "squared_hinge"]}
        return GridSearchCV(Pipeline(steps), grid, cv=2, error_score="raise").fit(texts, topics)

    ours, peer = search(LinearSVMClassifier), search(LinearSVC)
    assert sparse.issparse(ours.best_estimator_[0].transform(texts))
    assert ours.best_score_ == pytest.approx(peer.best_score_, abs=0.02)
    assert ours.best_score_ > 0.7
