import os
import pickle
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from r2mkl import (
    InputError,
    LinearSVMClassifier,
    R2SVMClassifier,
    Standardizer,
    ThresholdCoder,
    ZCAWhitener,
)
from r2mkl.rows.cutting import row_blocks
from r2mkl.solvers.linear_svm import preconditioner

pytest.importorskip("distributed", reason="needs the cluster extra")
import dask.array as da

from r2mkl.rows import shards


def blobs(n_rows=1200, width=70, n_classes=4):
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) % n_classes
    X = 0.3 * rng.standard_normal((n_classes, width))[y] + rng.standard_normal((n_rows, width))
    return X.astype(np.float32), y


def chunked(X):
    return da.from_array(X, chunks=(-(-len(X) // 4), -1))


def objectives(model):
    return np.array([layer.objective for layer in model.layers_])


@pytest.fixture
def trips(monkeypatch):
    """Notes every round trip, and calls `after(number)` once the workers have done their part."""
    notes = SimpleNamespace(deals=[], sizes=[], after=lambda number: None)
    run = shards.Deal.run

    def noted(deal, function):
        results = run(deal, function)
        notes.deals.append(deal._name)
        notes.sizes.append(len(shards.cloudpickle.dumps(function)) + len(pickle.dumps(results)))
        notes.after(len(notes.sizes))
        return results

    monkeypatch.setattr(shards.Deal, "run", noted)
    return notes


def test_the_linear_svm_takes_any_chunks_and_weights(cluster):
    (X, y), weights = blobs(), np.random.default_rng(0).uniform(0, 2, 1200)
    X = X.astype(float) + 1e6 * (np.arange(70) == 3)
    ragged = da.from_array(X, chunks=((700, 0, 3, 497), (30, 40)))
    expected = LinearSVMClassifier(0.01).fit(X, y, weights)
    model = LinearSVMClassifier(0.01).fit(ragged, da.from_array(y), weights)
    assert_allclose(model.objective_, expected.objective_, rtol=1e-4)
    assert_allclose(model.decision_function(ragged), expected.decision_function(X), atol=1e-3)


def test_r2svm_matches_the_in_memory_objective_on_both_workers(cluster, tmp_path):
    X, y = blobs()
    expected = R2SVMClassifier(3, C=0.01, random_state=0).fit(X, y)
    model = clone(expected).set_params(checkpoint=tmp_path, memory_gb=1e-6).fit(chunked(X), y)
    assert_allclose(objectives(model), objectives(expected), rtol=1e-4)
    assert_allclose(model.decision_function(chunked(X)), model.decision_function(X), atol=1e-4)
    stages = model.predict_path(chunked(X), y, chunked(X[:100]), [1, 2])
    assert_array_equal([s.predictions for s in stages], list(model.staged_predict(X[:100]))[:2])
    processes = row_blocks(chunked(X)).gather(lambda rows: np.full(len(rows), os.getpid()))
    assert np.unique(processes, return_counts=True)[1].tolist() == [600, 600]


def test_early_stopping_holds_out_the_same_rows(cluster):
    X, y = blobs()
    expected = R2SVMClassifier(2, C=0.01, random_state=0, early_stopping=True).fit(X, y)
    model = clone(expected).fit(chunked(X), y)
    assert model.validation_scores_ == expected.validation_scores_
    assert_allclose(objectives(model), objectives(expected), rtol=1e-4)


def test_a_killed_worker_costs_no_result(cluster, trips):
    X, y = blobs()
    expected = R2SVMClassifier(3, C=0.01, random_state=0).fit(X, y)
    victim = psutil.Process(min(cluster.run(os.getpid).values()))
    middle_of_layer_two = 3 * expected.n_iter_[0] + 20
    trips.after = lambda number: number == middle_of_layer_two and victim.kill()
    model = clone(expected).fit(chunked(X), y)
    assert len(set(trips.deals)) > 1
    assert_allclose(objectives(model), objectives(expected), rtol=1e-4)


@pytest.mark.parametrize(
    "options", [{"keep_projections": True}, {"loss": "hinge", "tol": 1e-2}], ids=str
)
def test_a_step_whose_answer_is_lost_is_not_taken_twice(cluster, trips, options):
    def lose_the_answer(number):
        if number % 17 == 0:
            raise shards.ShardLostError

    X, y = blobs(n_classes=2)
    expected = R2SVMClassifier(2, C=0.01, random_state=0, **options).fit(X, y)
    trips.after = lose_the_answer
    model = clone(expected).fit(chunked(X), y)
    assert len(set(trips.deals)) > 2
    assert_array_equal(model.n_iter_, expected.n_iter_)
    assert_allclose(objectives(model), objectives(expected), rtol=1e-4)


def test_a_task_that_is_run_again_is_refused():
    shard = shards.Shard("shard", lambda n_rows: [slice(0, n_rows)], [(0, [np.ones((2, 2))])])
    assert shards.take_turn("shard", 0, pickle.dumps(id)) == id(shard)
    with pytest.raises(shards.ShardLostError):
        shards.take_turn("shard", 0, pickle.dumps(id))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_an_iteration_moves_no_more_for_more_rows_and_leaves_no_tasks(cluster, trips, monkeypatch):
    monkeypatch.setattr(preconditioner, "_MAX_MEASURED_BYTES", 0)  # plain iterations only

    def between_workers():
        return cluster.run(lambda dask_worker: dask_worker.state.transfer_incoming_count_total)

    def n_tasks():
        return cluster.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))

    def iteration_bytes(n_rows):
        X, y = blobs(n_rows, width=20)
        seen = []
        trips.sizes.clear()
        trips.after = lambda number: seen.append((between_workers(), n_tasks()))
        LinearSVMClassifier(max_iter=4, tol=1e-12).fit(chunked(X), y)
        set_up = 5  # round trips before the first iteration
        moved, tasks = zip(*seen[set_up:], strict=True)
        assert moved[-1] == moved[0]
        assert tasks[-1] <= tasks[0] + 4  # the last turns may not have been released yet
        assert len(trips.sizes[set_up:]) <= 1 + 4 * 5
        return max(trips.sizes[set_up:])

    assert iteration_bytes(40_000) == iteration_bytes(2_000) < 5_000
    deadline = time.monotonic() + 30
    while n_tasks() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert n_tasks() == 0


@pytest.mark.parametrize(
    "step",
    [
        Standardizer(),
        ZCAWhitener(),
        ThresholdCoder(8, n_rounds=3, max_rows=500, random_state=0),
        ThresholdCoder(8, codebook="random_patches", random_state=0),
    ],
    ids=repr,
)
def test_steps_fit_alike_and_leave_their_output_on_the_cluster(cluster, step):
    X = 3 * blobs(width=12)[0] + 1
    expected = clone(step).fit_transform(X)
    output = step.fit_transform(chunked(X))
    step.fit(X[:50])  # before the output has been computed
    assert isinstance(output, da.Array)
    assert (output.shape, output.dtype) == (expected.shape, expected.dtype)
    assert_allclose(output.compute(), expected, atol=1e-4)


def test_workers_can_use_a_device(cluster):
    pytest.importorskip("torch", reason="needs the torch extra")
    X, y = blobs()
    expected = R2SVMClassifier(2, C=0.01, random_state=0).fit(X, y)
    model = clone(expected).set_params(device="cpu").fit(chunked(X), y)
    assert_allclose(objectives(model), objectives(expected), rtol=1e-4)


def test_bad_arrays_are_refused(cluster):
    X, y = blobs()
    with pytest.raises(ValueError, match="expecting 70 features"):
        Standardizer().fit(X).transform(chunked(X[:, :9]))
    with pytest.raises(InputError, match="compute_chunk_sizes"):
        Standardizer().fit(chunked(X)[chunked(X)[:, 0] > 0])
    with pytest.raises(InputError, match="2-D"):
        Standardizer().fit(da.ones(5))
    X[777, 5] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        Standardizer().fit(chunked(X))
    with pytest.raises(ValueError, match="NaN"):
        LinearSVMClassifier().fit(chunked(X), y)


def test_rows_that_cannot_be_computed_again_give_an_error(cluster):
    future = cluster.scatter(blobs()[0])
    blocks = row_blocks(da.from_delayed(future, (1200, 70), np.float32))
    future.cancel()
    time.sleep(0.1)
    blocks._cluster._deal._n_turns += 1
    with pytest.raises(InputError, match="cannot compute them again"):
        blocks.sum(lambda rows: rows[0])


def test_a_dask_array_needs_a_client():
    with pytest.raises(InputError, match="Client"):
        Standardizer().fit(da.ones((5, 2)))


@pytest.mark.parametrize(
    ("holders", "expected"),
    [("abab", {"a": [0, 2], "b": [1, 3]}), ("aaaa", {"a": [0, 1], "b": [2, 3]})],
)
def test_only_the_chunks_that_unbalance_the_workers_move(holders, expected):
    assert shards.deal_out([5, 5, 5, 5], holders, ["a", "b"]) == expected


def test_neither_dask_nor_torch_is_imported_unless_used():
    script = (
        "import sys, numpy, r2mkl; X = r2mkl.ThresholdCoder(2).fit_transform(numpy.eye(4));"
        "r2mkl.R2SVMClassifier(2).fit(X, [0, 1, 0, 1]).predict(X); r2mkl.PatchCoder;"
        "assert not {'dask', 'distributed', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
