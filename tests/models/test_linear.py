import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize, nnls
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import scale
from sklearn.svm import SVC, LinearSVC
from sklearn.utils import compute_sample_weight
from threadpoolctl import threadpool_limits

from r2mkl import LinearSVMClassifier
from r2mkl.core.errors import InputError
from r2mkl.solvers import spectrum
from r2mkl.solvers.linear_svm import preconditioner


def objectives(model, X, y, C, weights=1):
    signs = np.where(y[:, None] == model.classes_[-len(model.coef_) :], 1, -1)
    slack = np.maximum(0, 1 - signs * (X @ model.coef_.T + model.intercept_))
    return (model.coef_**2).sum(axis=1) / 2 + C * (weights * slack.T**2).sum(axis=1)


def dual_optimum(X, signs, C):
    """Solve the dual as non-negative least squares; a stiff row enforces sum(alpha y) = 0."""
    Z = signs[:, None] * (X - X.mean(axis=0))
    root = np.sqrt(2 * C * np.ones(len(X)))
    stiffness = 1e4 * (1 + np.abs(Z).max() + 1 / root.min())
    A = np.vstack([np.linalg.qr(Z.T, mode="r"), np.diag(1 / root), stiffness * signs])
    target = np.concatenate([np.zeros(len(A) - len(X) - 1), root, [0]])
    alpha = nnls(A, target, maxiter=100 * len(X))[0]
    return alpha.sum() - np.square(alpha @ Z).sum() / 2 - np.square(alpha / root).sum() / 2


def problem(name):
    rng = np.random.default_rng(0)
    digits, labels = datasets.load_digits(n_class=3, return_X_y=True)
    digits, labels = digits[:200], labels[:200]
    cancer, diagnosis = (part[::3] for part in datasets.load_breast_cancer(return_X_y=True))
    return {
        "standardised": lambda: (scale(cancer), diagnosis),
        "scales from 0.001 to 1000": lambda: (cancer, diagnosis),
        "raw pixels": lambda: (16 * digits, labels),
        "repeated and constant columns": lambda: (
            np.hstack([digits, digits, np.full((200, 2), 99999)]),
            labels,
        ),
        "large offset": lambda: (scale(cancer) + 1e6, diagnosis),
        "wide": lambda: (rng.standard_normal((50, 20_000)), np.arange(50) % 3),
        "wide, low rank": lambda: (digits[:90] @ rng.standard_normal((64, 300)) / 99, labels[:90]),
        "all rows alike": lambda: (np.ones((10, 30)), np.arange(10) % 3),
        "two rows": lambda: (np.array([[1, 99999.0], [2, 99999]]), np.array([0, 1])),
    }[name]()


@pytest.mark.parametrize("C", [1e-3, 1, 30])
@pytest.mark.parametrize(
    "name",
    [
        "standardised",
        "scales from 0.001 to 1000",
        "raw pixels",
        "repeated and constant columns",
        "large offset",
        "wide",
        "wide, low rank",
        "all rows alike",
        "two rows",
    ],
)
def test_reaches_the_optimum_of_the_dual(name, C):
    X, y = problem(name)
    model = LinearSVMClassifier(C=C).fit(X, y)
    positives = model.classes_[-len(model.coef_) :]
    optima = [dual_optimum(X, np.where(y == k, 1.0, -1.0), C) for k in positives]
    assert model.converged_
    assert_allclose(objectives(model, X, y, C), optima, rtol=1e-4)
    assert_allclose(model.objective_, optima, rtol=2e-4)


@pytest.mark.parametrize("shape", [(20_000, 110), (1500, 1400)], ids=["tall", "sketched"])
def test_matches_liblinear_over_several_blocks_on_any_number_of_threads(shape):
    X, y = datasets.make_classification(*shape, n_informative=20, n_classes=3, random_state=0)
    X, C = scale(X), 0.003
    with threadpool_limits(1):
        alone = LinearSVMClassifier(C=C).fit(X.astype(np.float32), y)
    with threadpool_limits(3):
        together = LinearSVMClassifier(C=C).fit(X.astype(np.float32), y)
    peer = LinearSVC(C=C, dual=False, tol=1e-6, intercept_scaling=100).fit(X, y)
    assert_allclose(objectives(alone, X, y, C), objectives(peer, X, y, C), rtol=1e-4)
    assert_array_equal(alone.coef_, together.coef_)


def test_a_sketch_that_is_refined_on_the_way_leads_to_the_same_optimum(monkeypatch):
    X, y = datasets.make_classification(300, 80, n_informative=60, random_state=0)
    expected = LinearSVMClassifier(C=0.1).fit(X, y)
    ranks = []

    def sketch(sample, *, rank, **settings):
        ranks.append(rank)
        return spectrum.estimate_spectrum(sample, rank=rank, **settings)

    monkeypatch.setattr(spectrum, "_EXACT_RANK", 40)
    monkeypatch.setattr(preconditioner, "SKETCH_RANK", 20)
    monkeypatch.setattr(preconditioner, "_ITERATIONS_PER_DIGIT", 0)
    monkeypatch.setattr(preconditioner, "_ITERATION_OVERHEAD", 0)  # or Hessians are measured first
    monkeypatch.setattr(preconditioner, "_PASSES_PER_SKETCH", 1)
    monkeypatch.setattr(preconditioner, "estimate_spectrum", sketch)
    model = LinearSVMClassifier(C=0.1).fit(X, y)
    assert ranks == [10, 20]
    assert_allclose(model.objective_, expected.objective_, rtol=1e-4)


def test_sample_weights_are_repeated_rows():
    X, y = datasets.load_wine(return_X_y=True)
    X, weights = scale(X), np.random.default_rng(0).integers(0, 4, len(y))
    weighted = LinearSVMClassifier(tol=1e-8).fit(X, y, sample_weight=weights)
    repeated = LinearSVMClassifier(tol=1e-8).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(weighted.coef_, repeated.coef_, atol=1e-4)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 9.0, 2: 0.1}])
def test_class_weights_weigh_the_rows_of_their_class(class_weight):
    X, y = datasets.load_wine(return_X_y=True)
    X = scale(X[:, :3])
    by_class = LinearSVMClassifier(class_weight=class_weight).fit(X, y)
    by_row = LinearSVMClassifier().fit(X, y, compute_sample_weight(class_weight, y))
    assert_allclose(by_class.coef_, by_row.coef_, atol=1e-4)
    assert np.abs(by_class.coef_ - LinearSVMClassifier().fit(X, y).coef_).max() > 1e-2


def test_an_iteration_cap_is_reported():
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        model = LinearSVMClassifier(max_iter=2).fit(*problem("raw pixels"))
    assert (model.converged_, model.n_iter_) == (False, 2)


def test_data_frames_and_text_labels():
    frame = pd.DataFrame({"height": [0.0, 1, 4, 5], "weight": [1.0, 0, 1, 0]})
    model = LinearSVMClassifier().fit(frame, ["low", "low", "high", "high"])
    assert model.predict(frame).tolist() == ["low", "low", "high", "high"]
    assert (model.coef_.shape, model.intercept_.shape) == ((1, 2), (1,))


@pytest.mark.parametrize(
    ("params", "X", "y", "weights", "message"),
    [
        ({"C": -1}, [[0], [1]], [0, 1], None, "C must be greater than 0; got -1"),
        ({"C": "1"}, [[0], [1]], [0, 1], None, "C must be a valid number"),
        ({}, [[0], [1]], [1, 1], None, "two classes"),
        ({}, [[0], [1]], [0, 1], [1, 0], "class 1 has a sample weight of zero"),
        ({}, [[0], [1]], [0, 1], [1, -1], "non-negative"),
        ({}, [[-1e200], [1e200]], [0, 1], None, "too large"),
    ],
)
def test_bad_input_names_its_cause(params, X, y, weights, message):
    with pytest.raises(InputError, match=message):
        LinearSVMClassifier(**params).fit(X, y, weights)


@pytest.mark.parametrize("views", [[np.ones((4, 2)), np.ones((4, 3))], 2 * [np.eye(4)]])
def test_a_list_of_views_or_kernels_is_told_where_to_go(views):
    with pytest.raises(InputError, match=r"column_groups.*store"):
        LinearSVMClassifier().fit(views, [0, 1, 0, 1])


def hinge_optimum(X, signs, C):
    """Solve the primal by a general solver, in a basis of the rows; the variables are w, b, xi."""
    X = X - X.mean(axis=0)
    X = X @ np.linalg.svd(X, full_matrices=False)[2].T
    (n, d), A = X.shape, np.column_stack([signs[:, None] * X, signs, np.eye(len(X))])
    return minimize(
        lambda v: (v[:d] @ v[:d] / 2 + C * v[d + 1 :].sum(), np.r_[v[:d], 0, np.full(n, C)]),
        np.r_[np.zeros(d + 1), np.ones(n)],
        jac=True,
        method="SLSQP",
        bounds=[(None, None)] * (d + 1) + [(0, None)] * n,
        constraints={"type": "ineq", "fun": lambda v: A @ v - 1, "jac": lambda v: A},
        options={"ftol": 1e-12, "maxiter": 1000},
    ).fun


@pytest.mark.parametrize("C", [1e-3, 1, 30])
@pytest.mark.parametrize(
    "name", ["standardised", "large offset", "wide", "wide, low rank", "all rows alike", "two rows"]
)
def test_the_plain_hinge_reaches_its_optimum(name, C):
    X, y = (part[:60] for part in problem(name))
    y = y == y[0]
    model, signs = LinearSVMClassifier(C=C, loss="hinge").fit(X, y), np.where(y, 1, -1)
    loss = np.maximum(0, 1 - signs * (X @ model.coef_[0] + model.intercept_)).sum()
    reached = np.square(model.coef_).sum() / 2 + C * loss
    assert_allclose([reached, model.objective_[0]], hinge_optimum(X, signs, C), rtol=1.5e-4)


def test_the_plain_hinge_agrees_with_libsvm_on_weighted_classes():
    X, y = datasets.load_digits(n_class=3, return_X_y=True)
    X, weights = scale(X)[:, :20], np.random.default_rng(0).uniform(0, 2, len(y))
    model = LinearSVMClassifier(C=0.1, loss="hinge", tol=1e-5).fit(X, y, weights)
    for label in range(3):
        peer = SVC(C=0.1, kernel="linear", tol=1e-6).fit(X, y == label, weights)
        assert_allclose(model.coef_[label], peer.coef_[0], atol=5e-3)
