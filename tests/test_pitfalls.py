"""What trips up SVM and MKL packages, tried on every public estimator to which it applies."""

import tracemalloc

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning

import r2mkl
from r2mkl import InputError
from r2mkl.kernels.elementwise import add_rows, submatrix
from r2mkl.solvers.kernel_svm.smo import subtract_rows
from tests.shipped import ON_TABLES, PREDICTORS, each_of, having, output, quick

rng = np.random.default_rng(0)
y = np.arange(30) % 3
X = rng.normal(size=(30, 3)) + 3 * np.eye(3)[y]
PIXELS = np.clip(100 + 30 * np.hstack([X, X[::-1]]), 0, 255).astype(np.uint8)
ROWS, GRAM = np.arange(30)[:, None], X @ X.T


def on_kernel(estimator, matrix):
    store = {"mine": matrix} if "column_groups" in estimator.get_params() else matrix
    return quick(estimator, kernel="precomputed", store=store)


@each_of(having("degree"))
@pytest.mark.parametrize("groups", [None, {"both": [0, 1]}])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_kernel_of_huge_values_ends_with_a_warning_about_scale(estimator, groups):
    model = quick(estimator, kernel="polynomial", degree=2, gamma=1)
    if "column_groups" in model.get_params():
        model.set_params(column_groups=groups)
    with pytest.warns(UserWarning, match="standardise"):
        model.fit([[1, 99999], [2, 99999]], [0, 1])


# On so few rows one iteration of kernel ridge is exact; its own tests have enough for a warning.
@each_of([each for each in having("max_iter") if type(each) is not r2mkl.KernelRidgeClassifier])
def test_an_iteration_cap_on_raw_pixels_gives_one_warning_and_is_recorded(estimator):
    with pytest.warns(ConvergenceWarning) as caught:
        model = quick(estimator, max_iter=1).fit(PIXELS, y)
    assert [each.category for each in caught].count(ConvergenceWarning) == 1
    assert model.converged_ is False


def test_fine_tuning_records_whether_its_start_converged(monkeypatch):
    def capped(self, seed):
        return r2mkl.R2SVMClassifier(2, max_iter=1)

    assert quick(r2mkl.FineTunedR2SVMClassifier()).fit(X, y).converged_
    monkeypatch.setattr(r2mkl.FineTunedR2SVMClassifier, "_r2svm", capped)
    with pytest.warns(ConvergenceWarning):
        assert not quick(r2mkl.FineTunedR2SVMClassifier()).fit(X, y).converged_


@each_of(ON_TABLES)
def test_repeated_and_constant_float32_columns_do_no_harm(estimator):
    awkward = np.hstack([X, X, np.full((30, 1), 0.1), np.zeros((30, 1))], dtype=np.float32)
    model = quick(estimator).fit(awkward, y)
    assert np.isfinite(output(model, awkward)).all()
    assert not hasattr(model, "score") or model.score(awkward, y) > 0.7
    constant = awkward[:, -2:]
    assert np.isfinite(output(quick(estimator).fit(constant, y), constant)).all()


@each_of([each for each in ON_TABLES if hasattr(each, "estimate_cost")])
def test_nothing_grows_with_the_square_of_the_columns(estimator):
    n_rows, width = 50, 20_000
    assert estimator.estimate_cost((n_rows, width), 2).memory < 2 * width**2


def peak_bytes(estimator, n_rows, width):
    """Count NumPy's arrays during a fit and a prediction."""
    labels = np.arange(n_rows) % 2
    rows = np.random.default_rng(0).standard_normal((n_rows, width)) + labels[:, None]
    tracemalloc.start()
    try:
        output(quick(estimator).fit(rows, labels), rows)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@each_of(ON_TABLES)
def test_a_fit_of_wide_rows_holds_no_matrix_of_the_columns(estimator):
    assert peak_bytes(estimator, 20, 4000) < 2 * 4000**2


@each_of(
    [
        r2mkl.LinearSVMClassifier(),
        r2mkl.R2SVMClassifier(),
        r2mkl.DCNClassifier(),
        r2mkl.ApproximateGMKLClassifier(),
    ]
)
def test_a_fit_at_linear_cost_holds_no_matrix_of_the_rows(estimator):
    assert peak_bytes(estimator, 8000, 10) < 2 * 8000**2


def test_kernel_entries_past_two_to_the_31():
    K = np.zeros((2**17 + 3, 2**14), np.float32)  # untouched pages take no memory
    K[-1], last = 1, np.array([len(K) - 1])
    total, residual = np.zeros((1, 2**14), np.float32), np.zeros(2**14)
    add_rows(total, K, last, 2.0)
    subtract_rows(residual, K, np.bincount(last, [3.0]))
    assert (submatrix(K, last, np.array([5]))[0, 0], total.min(), residual.max()) == (1, 2, -3)


@each_of(having("early_stopping"))
def test_a_class_too_small_to_hold_out_is_a_message(estimator):
    with pytest.raises(InputError, match="too few rows to hold some out"):
        quick(estimator, early_stopping=True).fit(X, [3, *y[1:]])


@each_of([each for each in PREDICTORS if is_classifier(each)])
def test_weights_have_a_row_for_each_binary_problem(estimator):
    for labels, n_problems in (y, 3), (y > 0, 1):
        model = quick(estimator).fit(X, labels)
        assert model.decision_function(X).shape == ((30, 3) if n_problems == 3 else (30,))
        for name, rest in {"kernel_weights_": (3,), "coef_": (3,), "intercept_": ()}.items():
            assert not hasattr(model, name) or getattr(model, name).shape == (n_problems, *rest)


@each_of(having("store"))
def test_mixing_up_features_and_kernels_names_the_expected_shape(estimator):
    with pytest.raises(InputError, match=r"`store`.* \(n, 1\)|\(n, 1\).* `store`"):
        quick(estimator, kernel="precomputed").fit(X, y)
    with pytest.raises(InputError, match=r"must be square.* got shape \(30, 3\)"):
        on_kernel(estimator, X).fit(ROWS, y)
    with pytest.raises(InputError, match=r"must have shape \(n, 1\).* got shape \(30, 3\)"):
        on_kernel(estimator, GRAM).fit(X, y)
    model = on_kernel(estimator, GRAM).fit(ROWS[:20], y[:20])
    with pytest.raises(InputError, match=r"must have shape \(n, 1\).* got shape \(10, 10\)"):
        model.predict(GRAM[20:, 20:])


@each_of(having("store"))
def test_an_indefinite_kernel_is_named(estimator):
    with pytest.raises(InputError, match=r"the kernel '\w+' is not positive semi-definite"):
        on_kernel(estimator, np.array([[1.0, 2], [2, 1]])).fit(ROWS[:2], [0, 1])
