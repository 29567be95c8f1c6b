import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import random_array
from sklearn.base import clone
from sklearn.datasets import load_iris, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import chi2_kernel, euclidean_distances, rbf_kernel
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from r2mkl import KernelSVMClassifier
from r2mkl.core.errors import InputError
from r2mkl.kernels.base import RBF, BaseKernel
from r2mkl.models.kernel_svm.memory_plan import Resources, plan_pairs

X, y = load_iris(return_X_y=True)
ROWS = np.arange(len(X))[:, None]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        ({"kernel": "linear"}, {"kernel": "linear"}),
        ({"kernel": "polynomial", "degree": 2}, {"kernel": "poly", "degree": 2, "coef0": 1}),
        ({"kernel": "chi2", "gamma": 1}, {"kernel": chi2_kernel}),
        ({"gamma": "auto", "class_weight": {0: 3, 2: 0.1}},) * 2,
    ],
)
def test_scores_match_libsvm(ours, theirs):
    model = KernelSVMClassifier(tol=1e-7, **ours).fit(X[::2], y[::2])
    libsvm = SVC(tol=1e-7, **theirs).fit(X[::2], y[::2])
    assert_allclose(model.decision_function(X), libsvm.decision_function(X), atol=1e-3)


@pytest.mark.parametrize(
    ("kernel", "store"),
    [
        ("precomputed", rbf_kernel(X, gamma=0.5)),
        ("precomputed_distance", euclidean_distances(X, squared=True)),
    ],
)
def test_precomputed_matrices_match_features(kernel, store):
    model = KernelSVMClassifier(kernel=kernel, store=store, gamma=0.5, tol=1e-8)
    direct = KernelSVMClassifier(gamma=0.5, tol=1e-8).fit(X[::2], y[::2])
    scores = model.fit(ROWS[::2], y[::2]).decision_function(ROWS)
    assert_allclose(scores, direct.decision_function(X), atol=1e-5)


def test_float32_far_from_the_origin_keeps_its_digits():
    shifted = (X + 10_000).astype(np.float32)
    scores = KernelSVMClassifier(gamma=0.5).fit(shifted, y).decision_function(shifted)
    assert_allclose(scores, SVC(gamma=0.5).fit(X, y).decision_function(X), atol=0.01)


def test_badly_scaled_rows_end_with_a_warning_about_scale():
    rows = np.array([[1.0, 99999], [2, 99999], [1.5, 99998], [3, 5]])
    model = KernelSVMClassifier(kernel="polynomial", degree=2, gamma=1, max_iter=2)
    with pytest.warns(ConvergenceWarning), pytest.warns(UserWarning, match="at this scale"):
        model.fit(rows, [0, 1, 1, 0])
    assert not model.converged_


def test_the_thread_count_changes_nothing():
    def scores(threads):
        with threadpool_limits(threads):
            return KernelSVMClassifier().fit(X, y).decision_function(X)

    assert_array_equal(scores(1), scores(2))


@pytest.mark.parametrize(
    ("weights", "message"),
    [(np.ones(3), "shape"), (-np.ones(150), "non-negative"), (y != 1, "class 1")],
)
def test_bad_sample_weights_are_named(weights, message):
    with pytest.raises(InputError, match=message):
        KernelSVMClassifier().fit(X, y, sample_weight=weights)


def test_a_scale_that_drowns_the_margin_gets_a_warning():
    with pytest.warns(UserWarning, match="rounding exceeds the margin"):
        KernelSVMClassifier(kernel="polynomial", degree=2, gamma=1).fit(
            [[1, 99999], [2, 99999]], [0, 1]
        )


def blobs(sizes, n_features=6, dtype=np.float64):
    points, labels = make_blobs(sizes, n_features, cluster_std=7, random_state=0)
    return (np.abs(points + 20) / 15).astype(dtype), labels


SIZES = [110, 100, 90]
POINTS, LABELS = blobs(SIZES)
INDICES = np.arange(len(POINTS))[:, None]
ROUTES = {"one block": 1.0, "cache": 1e-3, "no cache": 5.2e-4, "decomposition": 3e-4}


def route_of(memory_gb):
    plan = plan_pairs(
        SIZES, Resources(n_features=6, itemsize=8, budget=1e9 * memory_gb, n_threads=1)
    )
    if plan.too_large:
        return "decomposition"
    if len(plan.blocks) == 1:
        return "one block"
    return {0: "no cache", 3: "cache"}[len(plan.cached)]


def test_the_budgets_below_take_every_route():
    assert [route_of(memory_gb) for memory_gb in ROUTES.values()] == list(ROUTES)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("kernel", "K", "store"),
    [
        ("linear", POINTS @ POINTS.T, None),
        ("polynomial", (POINTS @ POINTS.T / 2 + 1) ** 2, None),
        ("rbf", rbf_kernel(POINTS, gamma=0.5), None),
        ("chi2", chi2_kernel(POINTS, gamma=0.5), None),
        ("precomputed", rbf_kernel(POINTS), rbf_kernel(POINTS)),
        ("precomputed_distance", rbf_kernel(POINTS, gamma=0.5), euclidean_distances(POINTS) ** 2),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_kernel_on_every_route_finds_libsvms_optimum(kernel, K, store, route):
    rows = POINTS if store is None else INDICES
    model = KernelSVMClassifier(
        kernel=kernel, store=store, gamma=0.5, degree=2, tol=1e-5, memory_gb=ROUTES[route]
    ).fit(rows, LABELS)
    libsvm = SVC(kernel="precomputed", tol=1e-5, decision_function_shape="ovo").fit(K, LABELS)
    scores = model.set_params(decision_function_shape="ovo").decision_function(rows)
    assert_allclose(scores, libsvm.decision_function(K), atol=2e-3)
    clear = np.abs(scores).min(axis=1) > 2e-3
    for each in (model, libsvm):
        each.set_params(decision_function_shape="ovr")
    assert_allclose(
        model.decision_function(rows)[clear], libsvm.decision_function(K)[clear], atol=2e-3
    )

    def first_objective(svm):
        in_pair = LABELS[svm.support_] < 2
        coef, support = svm.dual_coef_[0, in_pair], svm.support_[in_pair]
        return np.abs(coef).sum() - coef @ K[np.ix_(support, support)] @ coef / 2

    assert first_objective(model) == pytest.approx(first_objective(libsvm), rel=1e-6)
    assert_array_equal(model.support_vectors_, rows[model.support_])


@pytest.mark.parametrize("sizes", [[150, 150], [200, 3, 5, 40, 1, 30, 90, 7], [6] * 30])
@pytest.mark.parametrize("memory_gb", [None, 1.5e-3, 5e-4])
def test_weighted_classes_of_any_size_match_libsvm(sizes, memory_gb):
    points, labels = blobs(sizes)
    weights = np.random.default_rng(0).uniform(5, 20, len(labels))
    model = KernelSVMClassifier(tol=1e-6, memory_gb=memory_gb).fit(points, labels, weights)
    libsvm = SVC(tol=1e-6).fit(points, labels, weights)
    assert_allclose(model.decision_function(points), libsvm.decision_function(points), atol=1e-3)


def peak_memory_of_fit(model, points, labels):
    clone(model).fit(points[::10].copy(), labels[::10])  # loads the compiled code
    tracemalloc.start()
    try:
        with threadpool_limits(2):
            tracemalloc.reset_peak()
            model.fit(points, labels)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "params", [{"kernel": "linear"}, {"kernel": "polynomial"}, {}, {"multi_class": "ovr"}], ids=str
)
@pytest.mark.parametrize(
    ("sizes", "n_features", "memory_gb"),
    [
        ([400, 400], 20, 1e-3),
        ([200] * 4, 20, 1.5e-3),
        ([30] * 4, 4000, 5e-3),
        ([50] * 8, 900, 1.3e-3),
    ],
)
def test_the_budget_bounds_memory(params, sizes, n_features, memory_gb):
    points, labels = blobs(sizes, n_features, np.float32)
    model = KernelSVMClassifier(gamma=1 / n_features, memory_gb=memory_gb, C=0.1, **params)
    assert peak_memory_of_fit(model, points, labels) <= 1e9 * memory_gb
    assert model.estimate_cost(points.shape, len(sizes)).memory <= 1e9 * memory_gb


@pytest.mark.parametrize("dtype", [np.int8, bool])
def test_the_budget_holds_for_integers(dtype):
    points = np.random.default_rng(0).integers(0, 2, (400, 2500)).astype(dtype)
    model, labels = KernelSVMClassifier(memory_gb=5e-3), points[:, 0]
    assert peak_memory_of_fit(model, points, labels) <= 5e6  # as float64 they take 8e6
    floats = KernelSVMClassifier().fit(points.astype(float), labels)
    assert_allclose(model.decision_function(points[:9]), floats.decision_function(points[:9]), 0.01)


def test_sparse_rows_are_never_made_dense():
    points = random_array((300, 200_000), density=1e-4, format="csr", random_state=0)
    model = KernelSVMClassifier(memory_gb=0.02)
    assert peak_memory_of_fit(model, points, np.arange(300) % 4) <= 2e7  # twelve dense rows


@pytest.mark.parametrize("memory_gb", [None, 4e-4])
def test_one_vs_all_is_an_svm_for_each_class_against_the_rest(memory_gb):
    model = KernelSVMClassifier(multi_class="ovr", tol=1e-6, memory_gb=memory_gb).fit(
        POINTS, LABELS
    )
    expected = OneVsRestClassifier(SVC(tol=1e-6)).fit(POINTS, LABELS).decision_function(POINTS)
    assert_allclose(model.decision_function(POINTS), expected, atol=1e-4)
    K = model.kernel_(POINTS, model.support_vectors_)
    assert_allclose(K @ model.dual_coef_.T + model.intercept_, expected, atol=1e-4)


def test_one_vs_all_weighs_each_row_by_its_own_class():
    weights, factors = np.linspace(0.5, 3, len(LABELS)), np.array([2, 1, 0.3])
    model = KernelSVMClassifier(multi_class="ovr", class_weight=dict(enumerate(factors)), tol=1e-6)
    scores = model.fit(POINTS, LABELS, weights).decision_function(POINTS)
    for label in range(3):
        libsvm = SVC(tol=1e-6).fit(POINTS, np.equal(LABELS, label), weights * factors[LABELS])
        assert_allclose(scores[:, label], libsvm.decision_function(POINTS), atol=1e-4)


def test_a_budget_that_holds_nothing_is_refused():
    with pytest.raises(InputError, match="memory_gb of at least"):
        KernelSVMClassifier(memory_gb=1e-6).fit(X, y)


def test_less_memory_is_estimated_to_cost_more_work():
    costs = [
        KernelSVMClassifier(memory_gb=memory_gb).estimate_cost((45_000, 400), 10)
        for memory_gb in (4, 0.45, 0.2)
    ]
    assert costs[0].flops < costs[1].flops < costs[2].flops
    assert costs[0].memory > costs[1].memory > costs[2].memory


class Counting(BaseKernel):
    """An RBF kernel on row indices, which notes the tiles that it is asked for."""

    def __init__(self, points):
        self.points, self.tiles = points, []

    def __call__(self, X, Z):
        rows, columns = X[:, 0].astype(int), Z[:, 0].astype(int)
        self.tiles.append(np.ix_(rows, columns))
        return RBF()(self.points[rows], self.points[columns])


@pytest.mark.parametrize("sizes", [[300, 300], [150] * 4, [20] * 30])
@pytest.mark.parametrize(("multi_class", "memory_gb"), [("ovo", 5e-3), ("ovr", 8e-3)])
def test_a_path_computes_each_entry_once(sizes, multi_class, memory_gb):
    points, labels = blobs(sizes)
    kernel, n = Counting(np.vstack([points, points[:5]])), len(points)
    rows = np.arange(n + 5)[:, None]
    model = KernelSVMClassifier(kernel=kernel, multi_class=multi_class, memory_gb=memory_gb)
    list(model.predict_path(rows[:n], labels, rows[n:], [0.1, 1, 10]))
    counts = np.zeros((n + 5, n + 5), int)
    for tile in kernel.tiles:
        counts[tile] += 1
    assert counts.max() == 1
    assert counts[:n, :n].sum() < 0.65 * n**2  # only tiles on the diagonal hold both halves


@pytest.mark.parametrize("route", ROUTES)
def test_a_stage_is_a_plain_fit(route):
    points, values = POINTS.astype(np.float32), [10, 0.1, 1000, 1]
    model = KernelSVMClassifier(memory_gb=ROUTES[route])
    stages = list(model.predict_path(points, LABELS, points + 0.1, values))
    assert not hasattr(model, "classes_")
    for C, stage in zip(values, stages, strict=True):
        plain = model.set_params(C=C).fit(points, LABELS)
        assert_array_equal(stage.predictions, plain.predict(points + 0.1))
        assert stage.converged


def test_a_path_checks_its_values():
    with pytest.raises(InputError, match="C must be"):
        list(KernelSVMClassifier().predict_path(X, y, X, [1, -1]))


@pytest.mark.parametrize("route", ROUTES)
def test_threads_change_nothing_on_any_route(route):
    def coef(threads):
        with threadpool_limits(threads):
            return KernelSVMClassifier(memory_gb=ROUTES[route]).fit(POINTS, LABELS).dual_coef_

    assert_array_equal(coef(1), coef(3))


def test_decomposition_stops_at_max_iter():
    model = KernelSVMClassifier(memory_gb=ROUTES["decomposition"], max_iter=5)
    with pytest.warns(ConvergenceWarning):
        model.fit(POINTS, LABELS)
    assert model.n_iter_.tolist() == [5, 5, 5]


def test_the_model_owns_its_support_vectors():
    points = POINTS.copy()
    model = KernelSVMClassifier().fit(points, LABELS)
    before = model.decision_function(POINTS)
    points[:] = 0
    assert_array_equal(model.decision_function(POINTS), before)
