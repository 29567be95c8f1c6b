"""The torch path against the default one: on a GPU if there is one, and else on torch's CPU."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from threading import get_ident

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from threadpoolctl import threadpool_limits

from r2mkl import (
    GMKLClassifier,
    GMKLRegressor,
    InputError,
    KernelSVMClassifier,
    LinearSVMClassifier,
    MKLClassifier,
    MKLRegressor,
    PatchCoder,
    R2SVMClassifier,
    ThresholdCoder,
)
from r2mkl.kernels import elementwise, tiled
from r2mkl.kernels.base import RBF, Linear
from r2mkl.kernels.learning import objective
from r2mkl.kernels.learning.families import Sum
from r2mkl.kernels.terms import training
from r2mkl.rows import lazy
from r2mkl.rows.devices import resolve_device, to_host
from r2mkl.solvers import spectrum
from r2mkl.solvers.linear_svm import preconditioner


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="needs the torch extra")


@pytest.fixture
def gpu_rules(torch):
    """Holds torch's CPU device to a GPU's rules, and notes how many values each crossing moves.

    A tensor is "there" if it was made with `device=` or from one that is. It may not meet any
    other tensor or a NumPy array, and becomes an array only by way of `.cpu()`. Its indices may not
    broadcast against each other, since CUDA would copy each to the size of the result.
    """
    from torch.utils._pytree import tree_leaves

    def is_there(value):
        return getattr(value, "_is_there", False)

    class Rules(torch.overrides.TorchFunctionMode):
        def __init__(self):
            super().__init__()
            self.sent, self.fetched = [], []

        def __torch_function__(self, function, types, args=(), kwargs=None):
            name, kwargs = function.__name__, kwargs or {}
            arrays = [
                value
                for value in tree_leaves((args, kwargs))
                if isinstance(value, np.ndarray | torch.Tensor)
            ]
            there = any(map(is_there, arrays))
            assert not there or all(map(is_there, arrays)), f"{name} mixes host and device"
            assert not there or name not in ("numpy", "__array__"), f"{name} of a device's tensor"
            if there and name in ("__getitem__", "__setitem__"):
                shapes = {each.shape for each in tree_leaves(args[1]) if is_there(each)}
                assert len(shapes) <= 1, "indices are expanded on the device"
            result = function(*args, **kwargs)
            if there and name in ("cpu", "item", "tolist", "__bool__", "__float__", "__int__"):
                self.fetched.append(args[0].numel())
                return result.clone() if name == "cpu" else result
            if "device" in kwargs and arrays and not there:
                self.sent.append(arrays[0].size)
            for value in result if isinstance(result, tuple) else [result]:
                if isinstance(value, torch.Tensor) and (there or "device" in kwargs):
                    value._is_there = True
            return result

    with Rules() as rules:
        yield rules


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(lazy, "_TILE_VALUES", 500)
    monkeypatch.setattr(lazy, "_MIN_TILE_ROWS", 50)


def blobs(n_rows=900, width=70, n_classes=4):
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) % n_classes
    X = 0.3 * rng.standard_normal((n_classes, width))[y] + rng.standard_normal((n_rows, width))
    return X.astype(np.float32), y


def best_device():
    return "cuda" if sys.modules["torch"].cuda.is_available() else "cpu"


def on_device(estimator):
    return clone(estimator).set_params(device=best_device())


def objectives(model):
    return np.array([layer.objective for layer in model.layers_])


@pytest.mark.parametrize(
    "mistake",
    [
        lambda there, torch: there + np.ones(3),
        lambda there, torch: there @ torch.ones(3, dtype=there.dtype),
        lambda there, torch: np.concatenate([there[:2], there]),
        lambda there, torch: there.diag()[there.long()[:, None], there.long()],
        lambda there, torch: torch.linalg.eigh(there.diag())[1].T.numpy(),
    ],
)
def test_the_rules_catch_what_only_a_gpu_would_refuse(torch, gpu_rules, mistake):
    there = resolve_device(best_device()).put(np.ones(3))
    assert_array_equal(to_host(there + 1) + np.ones(3), 3)
    with pytest.raises(AssertionError, match="device"):
        mistake(there, torch)


@pytest.mark.usefixtures("gpu_rules", "small_tiles")
class TestAgainstTheDefaultPath:
    @pytest.mark.parametrize(
        ("options", "shape"),
        [
            ({}, (900, 70, 4)),
            ({"loss": "hinge"}, (900, 20, 2)),
            ({"memory_gb": 1e-6, "class_weight": {0: 3.0}}, (900, 70, 30)),
            ({"C": 10.0}, (60, 200, 3)),
        ],
        ids=["plain", "hinge", "streamed", "wide"],
    )
    def test_linear_svm(self, options, shape):
        X, y = blobs(*shape)
        X, weights = X.astype(float) + 1e6 * (np.arange(shape[1]) == 3), np.arange(len(y)) % 7
        expected = LinearSVMClassifier(**{"C": 0.01} | options).fit(X, y, weights)
        model = on_device(expected).fit(X, y, weights)
        assert_allclose(model.objective_, expected.objective_, rtol=1e-4)
        assert_allclose(
            model.decision_function(X), X @ model.coef_.T.squeeze() + model.intercept_, atol=1e-6
        )

    def test_sketched_and_measured_hessians_save_as_many_iterations(self, monkeypatch):
        monkeypatch.setattr(spectrum, "_EXACT_RANK", 40)
        monkeypatch.setattr(preconditioner, "SKETCH_RANK", 20)
        monkeypatch.setattr(preconditioner, "_ITERATION_OVERHEAD", 5e6)
        X, y = blobs()
        expected = LinearSVMClassifier().fit(X, y)
        model = on_device(expected).fit(X, y)
        assert_allclose(model.objective_, expected.objective_, rtol=1e-4)
        assert abs(model.n_iter_ - expected.n_iter_) <= 2

    @pytest.mark.parametrize(
        ("options", "n_classes"),
        [
            ({}, 4),
            ({"projection": "deterministic", "early_stopping": True}, 2),
            ({"projection": "concatenate"}, 4),
            ({"memory_gb": 1e-6}, 4),
            ({"memory_gb": 1e-6, "keep_projections": True}, 4),
        ],
        ids=str,
    )
    def test_r2svm(self, options, n_classes, tmp_path):
        X, y = blobs(width=40, n_classes=n_classes)
        expected = R2SVMClassifier(3, C=0.01, random_state=0, tol=1e-5, **options).fit(X, y)
        model = on_device(expected).set_params(checkpoint=tmp_path).fit(X, y)
        assert_allclose(objectives(model), objectives(expected), rtol=1e-4)
        assert b"torch" not in pickle.dumps(model.set_params(checkpoint=None))
        for rows in (X, X.astype(float)):
            scores = model.set_params(device=best_device()).decision_function(rows)
            assert scores.dtype == rows.dtype
            assert_allclose(
                scores, model.set_params(device=None).decision_function(rows), atol=1e-4
            )

    @pytest.mark.parametrize("dtype", [np.float32, np.float64])
    def test_threshold_coder(self, dtype):
        X = blobs(width=12)[0].astype(dtype)
        expected = ThresholdCoder(9, n_rounds=3, random_state=0).fit(X)
        coder = on_device(expected).fit(X)
        assert_allclose(coder.atoms_, expected.atoms_, atol=1e-5)
        assert_allclose(coder.transform(X), expected.transform(X), atol=1e-4, strict=True)

    @pytest.mark.parametrize("channels", [(), (3,)])
    def test_patch_coder(self, channels):
        rng = np.random.default_rng(0)
        sizes = [(9, 11), (40, 31), *[(9, 11)] * 30]
        images = [rng.integers(256, size=size + channels, dtype=np.uint8) for size in sizes]
        expected = PatchCoder(3, 7, pooling=(2, 3), stride=2, n_rounds=2, random_state=0).fit(
            images
        )
        codes = on_device(expected).fit(images).transform(images)
        assert_allclose(codes, expected.transform(images), atol=1e-4, strict=True)


def test_rows_cross_once_and_an_iteration_seldom_waits(gpu_rules):
    X, y = blobs(n_rows=20_000)
    model = R2SVMClassifier(4, C=0.001, random_state=0, device=best_device()).fit(X, y)
    assert X.size < sum(gpu_rules.sent) < 1.3 * X.size
    assert sum(gpu_rules.fetched) < 0.2 * X.size
    n_rounds = model.n_iter_.sum() + 2 * model.n_layers  # with those that start a layer
    assert len(gpu_rules.fetched) < 8 * n_rounds
    gpu_rules.sent.clear()
    model.predict(X)
    assert X.size < sum(gpu_rules.sent) < 1.1 * X.size


class NumPyKernel(RBF):
    def distances(self, X, Z):
        assert type(X) is type(Z) is np.ndarray
        return np.abs(X[:, None] - Z).sum(axis=2)


class NumPyFamily(Sum):
    def matrix(self, terms, d):
        total = terms.total(d)
        assert type(total) is np.ndarray
        return total


def histograms(n_rows=90, n_classes=3):
    X, y = blobs(n_rows, 6, n_classes)
    return np.abs(X + np.eye(6)[y]), y


def outputs(model, X):
    return getattr(model, "decision_function", model.predict)(X)


@pytest.mark.usefixtures("gpu_rules")
class TestKernelsAgainstTheDefaultPath:
    @pytest.fixture(autouse=True)
    def one_thread(self):
        with threadpool_limits(1):  # the rules see no other
            yield

    @pytest.mark.parametrize("route", ["whole", "working set", "computed"])
    @pytest.mark.parametrize("family", ["sum", "product", "polynomial"])
    def test_every_kind_of_term(self, family, route, monkeypatch):
        if route != "whole":
            monkeypatch.setattr(objective, "MIN_ROWS_FOR_WORKING_SET", 0)
            monkeypatch.setattr(objective, "_MAX_WORKING_SHARE", 1)
        if route == "computed":
            monkeypatch.setattr(training, "STORED_BYTES", 0)
        X, y = histograms(60)
        expected = GMKLClassifier(
            family=family,
            column_groups={"one": [0], "some": range(1, 5)},
            kernel=["linear", "polynomial", "rbf", "chi2", NumPyKernel(0.2)],
            normalize=True,
            dtype="float64",
            tol=1e-7,
            max_iter=2,
        )
        with pytest.warns(ConvergenceWarning):
            model, expected = on_device(expected).fit(X, y), expected.fit(X, y)
        assert_allclose(model.weight_history_, expected.weight_history_, atol=1e-5)
        assert_allclose(model.decision_function(X), expected.decision_function(X), atol=1e-4)

    @pytest.mark.parametrize(
        "expected",
        [
            MKLClassifier(max_features=3),
            MKLClassifier(method="easy"),
            MKLClassifier(method="signed_alignment", column_groups={"a": [0], "b": [1, 2]}),
            MKLClassifier(column_groups={"a": [0, 1], "b": [2, 3]}, share_weights=True),
            MKLRegressor(sigma=1),
            GMKLClassifier(family=NumPyFamily()),
            GMKLClassifier(kernel="chi2", share_weights=True),
            GMKLRegressor(regularizer="log_det", sigma=0.1),
        ],
        ids=lambda model: type(model).__name__,
    )
    def test_learners_in_float32(self, expected):
        X, y = histograms()
        model, expected = on_device(expected).fit(X, y), clone(expected).fit(X, y)
        for steps, wanted in zip(
            model.objective_history_, expected.objective_history_, strict=True
        ):
            assert_allclose(steps[:3], wanted[:3], rtol=1e-3)  # later, rounding can part them
        assert_allclose(model.objective_, expected.objective_, rtol=model.tol)
        assert b"torch" not in pickle.dumps(model)
        there = outputs(model, X)
        assert_allclose(there, outputs(model.set_params(device=None), X), atol=1e-10, strict=True)

    @pytest.mark.parametrize("kind", [MKLClassifier, KernelSVMClassifier])
    def test_precomputed(self, kind):
        (X, y), rows = histograms(), np.arange(90)[:, None]
        store = RBF(0.2)(X, X) if kind is KernelSVMClassifier else {"a": RBF(0.2)(X, X)}
        expected = kind(kernel="precomputed", store=store, tol=1e-4).fit(rows, y)
        model = on_device(expected).fit(rows, y)
        assert_allclose(outputs(model, rows), outputs(expected, rows), atol=1e-2)

    @pytest.mark.parametrize(
        ("options", "dtype"),
        [
            ({}, np.float32),
            ({}, np.float64),
            ({"memory_gb": 1.2e-4}, np.float32),
            ({"kernel": "linear"}, np.float32),
            ({"kernel": Linear(0.5, np.ones(6))}, np.float32),
            ({"kernel": "polynomial"}, np.float64),
            ({"kernel": "chi2"}, np.float32),
            ({"kernel": NumPyKernel(0.2)}, np.float64),
        ],
    )
    def test_kernel_svm(self, options, dtype, gpu_rules):
        X, y = histograms(210)
        X = X.astype(dtype)
        expected = KernelSVMClassifier(tol=1e-5, **options).fit(X, y)
        model = on_device(expected).fit(X, y)
        on_host = options.get("kernel") in ("chi2", NumPyKernel(0.2))
        assert bool(gpu_rules.fetched) != on_host
        gpu_rules.fetched.clear()
        assert_allclose(outputs(model, X), outputs(expected, X), atol=1e-3, strict=True)
        assert bool(gpu_rules.fetched) != on_host
        assert b"torch" not in pickle.dumps(model)

    @pytest.mark.parametrize("kind", [MKLClassifier, GMKLClassifier])
    def test_terms_stay_and_only_the_combined_kernel_comes_back(self, kind, gpu_rules):
        X, y = histograms(200, 2)
        groups = {"a": [0], "b": [1, 2], "c": [3, 4, 5]}
        kind(column_groups=groups, kernel=["rbf", "polynomial"], device=best_device()).fit(X, y)
        assert max(gpu_rules.sent) < len(X) ** 2 / 4
        assert {size for size in gpu_rules.fetched if size > len(X)} == {len(X) ** 2}


@pytest.mark.usefixtures("gpu_rules", "small_tiles")
def test_passes_over_a_kernel_agree_with_their_formulas_across_strips():
    X, put = blobs(120, 5)[0].astype(float), resolve_device(best_device()).put
    K, norms, rows = X @ X.T, np.square(X).sum(axis=1), np.arange(119, 9, -1)
    block = elementwise.submatrix(put(K), rows, rows[::3])
    assert_array_equal(to_host(block), K[np.ix_(rows, rows[::3])])
    distances = elementwise.gram_to_distances(put(K), put(norms), put(norms))
    assert_allclose(to_host(distances), np.square(X[:, None] - X).sum(axis=2), atol=1e-12)
    A, laplacian = (K * K)[np.ix_(rows, rows)], elementwise.negative_laplacian(put(K), rows, X)
    assert_allclose(to_host(laplacian), A - np.diag(A.sum(axis=1)))


@pytest.mark.usefixtures("small_tiles")
@pytest.mark.parametrize(("room", "n_tiles"), [(2**31, 1), (tiled.tile_bytes(64, 5, 8), 4)])
def test_a_device_takes_the_largest_tiles_that_fit(gpu_rules, monkeypatch, room, n_tiles):
    monkeypatch.setattr(tiled, "_DEVICE_BYTES", room)
    X, device = blobs(250, 5)[0].astype(float), resolve_device(best_device())
    kernel = tiled.TiledKernel(RBF(0.2), tiled.central_row(X), side=32, n_threads=1)
    K = kernel.fill_within(np.empty((250, 250)), tiled.Subset.whole(X), device)
    assert_allclose(K, rbf_kernel(X, gamma=0.2), atol=1e-12)
    assert len(gpu_rules.sent) == 2 * n_tiles  # the rows and the origin
    assert max(gpu_rules.fetched) <= lazy._TILE_VALUES


@pytest.mark.usefixtures("torch")
def test_a_device_holds_one_sweep_at_a_time_and_on_one_thread():
    X, device, visitors = blobs(200, 5)[0], resolve_device(best_device()), []
    kernel = tiled.TiledKernel(RBF(0.2), tiled.central_row(X), side=2, n_threads=4)
    rows = tiled.Subset.whole(X)

    def sweep(name):
        kernel.sweep(rows, rows, lambda *_: visitors.append((name, get_ident())), device)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(sweep, "abc"))
    assert len(list(groupby(visitors))) == 3


@pytest.mark.usefixtures("torch")
@pytest.mark.parametrize("shape", [(1, 3), (3, 1), (1, 1)])
def test_a_reversed_array_reaches_the_device(shape):
    values = np.arange(np.prod(shape), dtype=float).reshape(shape)
    for view in values[::-1], values[:, ::-1]:
        assert_array_equal(to_host(resolve_device(best_device()).put(view)), view)


@pytest.mark.usefixtures("torch")
@pytest.mark.parametrize("kind", [GMKLClassifier, KernelSVMClassifier])
def test_threads_share_a_device_for_kernels(kind):
    X, y = histograms(600)
    with threadpool_limits(2):
        model = kind(device=best_device()).fit(X[:90], y[:90])
        assert_allclose(outputs(model, X), outputs(kind().fit(X[:90], y[:90]), X), atol=0.05)


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"pip install 'r2mkl\[torch\]'"):
        LinearSVMClassifier(device="cpu").fit(*blobs())


@pytest.mark.parametrize(
    ("is_built", "has_driver", "remedy"),
    [(False, False, "--index-url"), (True, False, "nvidia-smi"), (True, True, "only cuda:0$")],
)
def test_a_missing_device_names_the_remedy(torch, monkeypatch, is_built, has_driver, remedy):
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: is_built)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_driver)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: int(is_built))
    with pytest.raises(InputError, match=remedy):
        ThresholdCoder(device="cuda:1").fit(blobs()[0])


def test_an_unknown_device_is_refused():
    with pytest.raises(InputError, match="cuda"):
        resolve_device("gpu")
