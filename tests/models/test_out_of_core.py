import shutil
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from r2mkl import InputError, LinearSVMClassifier, R2SVMClassifier
from r2mkl.core.threads import thread_budget
from r2mkl.rows import lazy
from r2mkl.rows.lazy import computed
from r2mkl.solvers.r2svm import recursive

VARIANTS = [{}, {"keep_projections": True}, {"projection": "concatenate"}, {"loss": "hinge"}]


def blobs(n_rows=1500, width=70, n_classes=4):
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) % n_classes
    X = 0.3 * rng.standard_normal((n_classes, width))[y] + rng.standard_normal((n_rows, width))
    return X.astype(np.float32), y


def objectives(model):
    return np.array([layer.objective for layer in model.layers_])


def peak_while_fitting(model, X, y):
    tracemalloc.start()
    try:
        model.fit(X, y)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.fixture
def small_tiles(monkeypatch):
    def use(n_rows=200):
        monkeypatch.setattr(lazy, "_TILE_VALUES", 1)
        monkeypatch.setattr(lazy, "_MIN_TILE_ROWS", n_rows)

    return use


@pytest.fixture
def free_disk(monkeypatch):
    return lambda size: monkeypatch.setattr(
        shutil, "disk_usage", lambda _: SimpleNamespace(free=size)
    )


@pytest.mark.parametrize("disk", [1e12, 1e5], ids=["scratch file", "on demand"])
@pytest.mark.parametrize("options", VARIANTS, ids=str)
def test_every_route_reaches_the_in_memory_objective(options, disk, small_tiles, free_disk):
    X, y = blobs()
    model = R2SVMClassifier(3, C=0.01, random_state=0, tol=1e-5, **options)
    expected, scores = objectives(model.fit(X, y)), model.decision_function(X)
    small_tiles()
    free_disk(disk)
    model.set_params(memory_gb=1e-6)
    spills = disk > X.nbytes and "projection" not in options
    assert (model.estimate_cost(X.shape, 4).disk > X.nbytes / 2) == spills
    rows = computed(lambda doubled: doubled / 2, 2 * X, width=X.shape[1])
    assert_allclose(objectives(model.fit(rows, y)), expected, rtol=1e-4)
    assert_allclose(model.decision_function(rows), scores, atol=0.03)


def test_many_classes_take_the_other_products_to_the_same_optimum():
    X, y = blobs(n_classes=30)
    together = LinearSVMClassifier(C=0.1, tol=1e-6).fit(X, y)
    alone = [LinearSVMClassifier(C=0.1, tol=1e-6).fit(X, y == k).objective_[0] for k in range(30)]
    assert_allclose(together.objective_, alone, rtol=1e-5)


@pytest.mark.parametrize(
    ("dtype", "order", "stops"),
    [("f4", "C", False), ("f4", "C", True), ("f8", "C", False), ("f2", "F", False)],
)
def test_a_memory_mapped_array_is_never_held(tmp_path, small_tiles, dtype, order, stops):
    X, y = blobs(n_rows=60_000 * thread_budget(), width=64, n_classes=2)
    np.save(tmp_path / "X.npy", X.astype(dtype, order=order))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    small_tiles(1000)
    model = R2SVMClassifier(3, C=1e-3, random_state=0, memory_gb=1e-3, early_stopping=stops)
    model.fit(mapped[:500], y[:500])  # compiling takes memory too
    assert peak_while_fitting(model, mapped, y) < X.nbytes / 2
    in_memory = clone(model).set_params(memory_gb=1).fit(np.array(mapped), y)
    assert_allclose(objectives(model), objectives(in_memory), rtol=1e-4)


@pytest.mark.parametrize("model", [LinearSVMClassifier(), R2SVMClassifier(2)], ids=str)
@pytest.mark.parametrize(("dtype", "order"), [("i1", "C"), ("?", "C"), ("f8", "F")])
def test_the_budget_holds_for_input_that_must_be_converted(model, dtype, order, small_tiles):
    X, y = blobs(n_rows=30_000 * thread_budget(), width=100, n_classes=2)
    X = (X > 0).astype(dtype, order=order)
    small_tiles(1000)
    budget = 2 * X.size
    model.set_params(memory_gb=budget / 1e9, tol=0.01).fit(X[:500], y[:500])
    assert peak_while_fitting(model, X, y) < budget
    assert model.score(X, y) > 0.9


def test_scores_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(lazy, "_TILE_VALUES", 2**17)  # a twentieth of all the scores
    monkeypatch.setattr(lazy, "_MIN_TILE_ROWS", 1)
    X, y = blobs(n_rows=10_000, width=8, n_classes=24)

    def peak(n_layers):
        model = R2SVMClassifier(n_layers, tol=0.5, min_width=1, memory_gb=1e-3, random_state=0)
        return peak_while_fitting(model, X, y)

    one_layers_scores = 4 * 10_000 * 24
    assert peak(2) + one_layers_scores > peak(12)


def test_a_mapped_array_keeps_its_digits(tmp_path):
    X, y = blobs()
    np.save(tmp_path / "X.npy", np.asfortranarray(X.astype(float) + 1e9))
    model = LinearSVMClassifier().fit(np.load(tmp_path / "X.npy", mmap_mode="r"), y)
    assert_allclose(model.objective_, LinearSVMClassifier().fit(X, y).objective_, rtol=1e-4)


def test_nan_in_a_mapped_array_is_refused(tmp_path):
    X, y = blobs()
    X[1234, 5] = np.nan
    np.save(tmp_path / "X.npy", X.astype("f2"))
    with pytest.raises(ValueError, match="NaN"):
        LinearSVMClassifier().fit(np.load(tmp_path / "X.npy", mmap_mode="r"), y)


def test_no_room_for_the_scores_is_refused_before_training(free_disk):
    free_disk(0)
    with pytest.raises(InputError, match="fewer layers"):
        R2SVMClassifier(10, memory_gb=1e-6).fit(*blobs())


class TestCheckpoint:
    @pytest.fixture
    def solver(self, monkeypatch):
        """Counts the layers that are trained, and is interrupted after `limit` of them."""
        state, solve = SimpleNamespace(calls=0, limit=np.inf), recursive.solve_linear_svm

        def counting(*args, **options):
            if state.calls >= state.limit:
                raise KeyboardInterrupt
            state.calls += 1
            return solve(*args, **options)

        monkeypatch.setattr(recursive, "solve_linear_svm", counting)
        return state

    @pytest.fixture
    def model(self, tmp_path):
        return R2SVMClassifier(4, C=0.01, random_state=0, checkpoint=tmp_path / "layers")

    def test_an_interrupted_fit_goes_on_to_the_same_model(self, model, solver):
        X, y = blobs()
        expected = R2SVMClassifier(4, C=0.01, random_state=0).fit(X, y).decision_function(X)
        solver.calls, solver.limit = 0, 2
        with pytest.raises(KeyboardInterrupt):
            model.fit(X, y)
        solver.limit = np.inf
        assert_array_equal(model.fit(X, y).decision_function(X), expected)
        assert solver.calls == 4

    def test_a_damaged_layer_is_trained_again(self, model, solver):
        expected = objectives(model.fit(*blobs()))
        (third,) = model.checkpoint.glob("*-3.npz")
        third.write_bytes(third.read_bytes()[:-40])
        assert_array_equal(objectives(model.fit(*blobs())), expected)
        assert solver.calls == 4 + 2

    @pytest.mark.parametrize("change", ["cell", "label", "weight", "C", "seed"])
    def test_another_fit_does_not_use_it(self, model, solver, change):
        (X, y), weights = blobs(), np.ones(1500)
        model.fit(X, y, weights)
        X[777, 7] += change == "cell"
        y[4] += change == "label"
        weights[9] += change == "weight"
        model.set_params(C=0.01 + (change == "C"), random_state=int(change == "seed"))
        model.fit(X, y, weights)
        assert solver.calls == 8

    def test_it_needs_a_seed(self, model):
        with pytest.raises(InputError, match="random_state"):
            model.set_params(random_state=None).fit(*blobs())
