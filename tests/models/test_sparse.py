"""Sparse input to the linear SVM and to R2SVM."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from r2mkl import (
    InputError,
    LinearSVMClassifier,
    R2SVMClassifier,
    R2SVMClassifierCV,
    load_model,
    save_model,
)
from r2mkl.solvers.linear_svm import solve
from tests.models.sparse_problems import NARROW, WIDE, words

each_shape = pytest.mark.parametrize("shape", [NARROW, WIDE], ids=str)


def size_of(X):
    return X.data.nbytes + X.indices.nbytes + X.indptr.nbytes


def peak_of(work):
    work()  # compiling takes memory too
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@each_shape
@pytest.mark.parametrize("loss", ["squared_hinge", "hinge"])
@pytest.mark.parametrize("C", [1e-3, 1, 100])
def test_it_reaches_the_objective_of_dense_rows(shape, loss, C):
    (X, y), weights = words(shape, 3), np.random.default_rng(0).choice([0, 0.5, 2], shape[0])
    model = LinearSVMClassifier(C, loss=loss, class_weight="balanced").fit(X, y, weights)
    exact = LinearSVMClassifier(C, loss=loss, class_weight="balanced", tol=5e-5)
    assert_allclose(model.objective_, exact.fit(X.toarray(), y, weights).objective_, rtol=1.5e-4)


def test_the_primal_solver_takes_over_where_the_dual_one_stalls(monkeypatch):
    X, y = words(WIDE, 2)
    expected = LinearSVMClassifier().fit(X, y).objective_
    monkeypatch.setattr(solve, "_MAX_DUAL_PASSES", 1)
    assert_allclose(LinearSVMClassifier().fit(X, y).objective_, expected, rtol=1e-4)


def test_an_iteration_cap_is_reported():
    with pytest.warns(ConvergenceWarning):
        model = LinearSVMClassifier(max_iter=2).fit(*words(WIDE, 2))
    assert (model.converged_, model.n_iter_) == (False, 2)


def with_long_indices(X):
    return sparse.csr_array((X.data, X.indices.astype("i8"), X.indptr.astype("i8")), X.shape)


def in_unsorted_thirds(X):
    parts = np.repeat(X.data[::-1] / 3, 3), np.repeat(X.indices[::-1], 3)
    return sparse.csr_array((*parts, 3 * (X.nnz - X.indptr[::-1])), X.shape)[::-1]


@each_shape
@pytest.mark.parametrize(
    "container",
    [sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix, with_long_indices, in_unsorted_thirds],
)
def test_every_container_gives_the_same_model_and_is_left_alone(shape, container):
    X, y = words(shape, 2)
    given, before = container(X), container(X)
    expected = LinearSVMClassifier().fit(X, y).decision_function(X.toarray())
    found = LinearSVMClassifier().fit(given, y).decision_function(given)
    assert_allclose(found, expected, atol=1e-4)
    assert_array_equal(given.data, before.data)


def test_bad_input_names_its_cause():
    X, y = words(WIDE, 2)
    with pytest.raises(InputError, match="leave the device out"):
        LinearSVMClassifier(device="cpu").fit(X, y)
    with pytest.raises(InputError, match="sparse_width"):
        R2SVMClassifier(2, projection="deterministic").fit(X, y)
    X.indices[-1] = X.shape[1]
    with pytest.raises(InputError, match="malformed"):
        LinearSVMClassifier().fit(X, y)


@pytest.mark.parametrize("width", [100, 30_000, 2**21])
def test_memory_is_within_three_times_the_input_and_the_weights(width):
    X, y = words((10_000, width), 2, length=50)
    model = LinearSVMClassifier(tol=1e-2)
    assert peak_of(lambda: model.fit(X, y).predict(X)) < 3 * size_of(X) + 8 * width


def test_r2svm_on_few_columns_is_that_of_dense_rows():
    X, y = words(NARROW, 3)
    model = R2SVMClassifier(3, random_state=0, tol=1e-7)
    expected = model.fit(X.toarray(), y).decision_function(X.toarray())
    assert_allclose(model.decision_function(X), expected, atol=1e-6)
    assert_allclose(model.fit(X, y).decision_function(X), expected, atol=5e-3)


@pytest.mark.parametrize(
    "model",
    [
        R2SVMClassifier(),
        R2SVMClassifier(3, keep_projections=True, probability=True),
        R2SVMClassifier(3, early_stopping=True, projection="concatenate"),
        R2SVMClassifierCV(3, n_folds=2, min_width=64),
    ],
    ids=str,
)
def test_r2svm_on_hashed_columns_keeps_up_with_the_linear_svm(model, tmp_path):
    (X, y), (X_new, y_new) = words(WIDE, 2), words(WIDE, 2, seed=1)
    model.set_params(sparse_width=64, random_state=0).fit(X, y)
    assert model.score(X_new, y_new) > LinearSVMClassifier().fit(X, y).score(X_new, y_new) - 0.05
    save_model(model, tmp_path / "model.r2mkl")
    again = load_model(tmp_path / "model.r2mkl").decision_function(X_new.toarray())
    assert_allclose(again, model.decision_function(X_new), atol=1e-9)


def test_r2svm_never_makes_wide_rows_dense(tmp_path):
    X, y = words((1000, 100_000), 2)
    model = R2SVMClassifier(2, sparse_width=64, random_state=0, checkpoint=tmp_path)
    assert peak_of(lambda: model.fit(X, y).predict(X)) < 4 * np.prod(X.shape) / 20
    assert model.layers_[1].coef.shape == (1, 64)
