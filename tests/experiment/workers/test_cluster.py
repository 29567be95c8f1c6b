import os
import signal
import socket

import numpy as np
import pytest
from click.testing import CliRunner
from pandas.testing import assert_frame_equal
from sklearn.datasets import load_digits, load_wine

from r2mkl import InputError, fit_model
from r2mkl.cli.main import main
from r2mkl.experiment.cache.store import Cache
from r2mkl.experiment.config.checks import validate
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.run import run_plan
from r2mkl.experiment.tasks import sharding

pytest.importorskip("distributed", reason="needs the cluster extra")
from r2mkl.experiment.workers import cluster as cluster_module
from r2mkl.experiment.workers.cluster import ClusterWorkers, connected

SWEEP = {
    "name": "sweep",
    "dataset": "digits",
    "pipeline": [{"views": {"scaled": "standardize", "white": "whiten"}}],
    "classifiers": {"linear": {"C": {"tune": [0.001, 0.01]}}, "r2svm": {"C": 0.01}},
    "evaluation": {"repeats": 2, "validation_size": 0.3, "sample": 300},
    "sweep": {"n_layers": [1, 2], "beta": [0.1, 0.2]},
}


def numbers(results):
    return results.table.drop(columns="fit_seconds")


def alone(config, tmp_path):
    return numbers(run_plan(make_plan(validate(config)), Cache(tmp_path / "alone")))


def tasks_done(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count)


def test_a_sweep_gives_the_table_of_one_process_and_uses_both_workers(
    cluster, tmp_path, monkeypatch
):
    sent, scatter = [], cluster.scatter
    monkeypatch.setattr(
        cluster, "scatter", lambda data, **kw: sent.extend(data) or scatter(data, **kw)
    )
    plan, before = make_plan(validate(SWEEP)), tasks_done(cluster)
    results = run_plan(plan, workers=ClusterWorkers(cluster))
    assert_frame_equal(numbers(results), alone(SWEEP, tmp_path))
    assert all(count > before[worker] for worker, count in tasks_done(cluster).items())
    # The rows went once, and no features went at all: they stayed where they were made.
    assert sum(value is plan.datasets[0].data.X for value in sent) == 1
    assert not any(isinstance(value, tuple) for value in sent)
    assert run_plan(plan).record["tasks_computed"] == 0


def test_a_killed_worker_costs_no_result(cluster, tmp_path):
    class Unlucky(ClusterWorkers):
        collected = 0

        def _collect(self, *args):
            self.collected += 1
            if self.collected == 5:
                holders = cluster.who_has(list(self._held.values())).values()
                worker = max(holders, key=lambda own: -len(own))[0]
                os.kill(cluster.run(os.getpid)[worker], signal.SIGKILL)
            return super()._collect(*args)

    before = set(tasks_done(cluster))
    results = run_plan(make_plan(validate(SWEEP)), workers=Unlucky(cluster))
    assert_frame_equal(numbers(results), alone(SWEEP, tmp_path))
    assert before - set(cluster.nthreads())


def test_a_stored_kernel_reaches_workers_that_lack_its_file(cluster, tmp_path):
    points = np.random.RandomState(0).normal(size=(40, 2))
    np.save(path := tmp_path / "kernel.npy", points @ points.T)
    np.savez(tmp_path / "rows.npz", X=np.arange(40.0)[:, None], y=points[:, 0] > 0)
    config = {"name": "stored", "dataset": {"source": "npz", "path": str(tmp_path / "rows.npz")}}
    config["classifiers"] = {"rbf": {"kernel": "precomputed", "store": str(path)}}
    expected = alone(config, tmp_path)

    class Elsewhere(ClusterWorkers):
        def _scattered(self, name, read):
            future = super()._scattered(name, read)
            if name == str(path):
                path.unlink()
            return future

    results = run_plan(make_plan(validate(config)), workers=Elsewhere(cluster))
    assert not path.exists()
    assert_frame_equal(numbers(results), expected)


def test_a_failed_task_gets_a_failed_row(cluster):
    classifiers = {"linear": {}, "rbf": {"kernel": "chi2"}}
    config = {
        "name": "x",
        "dataset": "iris",
        "pipeline": ["standardize"],
        "classifiers": classifiers,
    }
    table = run_plan(make_plan(validate(config)), workers=ClusterWorkers(cluster)).table
    assert table["status"].tolist() == ["ok", "failed"]
    assert "no negative values" in table["error"][1]


def test_a_worker_with_other_code_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(cluster_module, "installation", lambda: "r2mkl 9.9")
    refusal = pytest.raises(InputError, match=r"has r2mkl 0\..*this is r2mkl 9.9; install the same")
    with refusal, connected(cluster.scheduler.address):
        pass


def test_an_unreachable_scheduler_is_bad_input(write_config, monkeypatch):
    monkeypatch.setattr(cluster_module, "_CONNECT_SECONDS", 0.3)
    config = write_config("{dataset: iris, classifiers: {linear: }}")
    with socket.socket() as silent:  # ours, and never listening
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        result = CliRunner().invoke(main, ["run", config, "--scheduler", address])
    assert result.exit_code == 2
    assert f"cannot reach a Dask scheduler at {address}" in result.output


def test_scheduler_local_starts_a_cluster(write_config):
    config = write_config("{dataset: wine, classifiers: {majority: }}")
    result = CliRunner().invoke(main, ["run", config, "--scheduler", "local", "--jobs", "1"])
    assert result.exit_code == 0, result.output
    assert "38.9" in result.stdout


@pytest.mark.parametrize("holds_images", [False, True])
def test_a_sharded_run_encodes_on_the_workers_and_scores_as_one_process(
    cluster, tmp_path, monkeypatch, holds_images
):
    X, y = load_digits(return_X_y=True)
    X = X.reshape(-1, 8, 8) if holds_images else X
    np.savez(tmp_path / "digits.npz", X=X[:500], y=y[:500] % 2)
    coding = {"n_codes": 12, "n_rounds": 2}
    step = (
        {"patch_coding": coding | {"patch_size": 3}}
        if holds_images
        else {"threshold_coding": coding}
    )
    config = {
        "name": "sharded",
        "dataset": {"source": "npz", "path": str(tmp_path / "digits.npz")},
        "pipeline": [step, "standardize"],
        "classifiers": {"linear": {"C": {"tune": [1e-4, 1e-2]}}, "rbf": {}},
        "evaluation": {"validation_size": 0.3},
    }
    expected, sent, spread = alone(config, tmp_path), [], sharding.spread
    monkeypatch.setattr(sharding, "spread", lambda rows: sent.append(rows.shape) or spread(rows))
    plan = make_plan(validate(config | {"shard": True}))
    with pytest.raises(InputError, match="sharding needs a cluster"):
        run_plan(plan)
    results = run_plan(plan, workers=ClusterWorkers(cluster))
    assert_frame_equal(numbers(results), expected, atol=0.011)
    # Raw rows only, and for the three trainings together once.
    assert [(shape[0], np.prod(shape[1:])) for shape in sent[holds_images:]] == [
        (350, 64),
        (150, 64),
    ]


def test_a_model_fitted_on_shards_predicts_as_one_fitted_alone(cluster):
    config = {"name": "x", "dataset": "wine", "pipeline": ["standardize"]}
    config["classifiers"] = {"linear": {"C": 0.01}}
    sharded = fit_model(validate(config | {"shard": True}), workers=ClusterWorkers(cluster))
    X = load_wine().data
    expected = fit_model(validate(config)).decision_function(X)
    np.testing.assert_allclose(sharded.decision_function(X), expected, atol=0.01)


def test_the_workers_forget_one_permutation_before_the_next(cluster):
    evaluation = {"folds": 2, "permutations": 3}
    config = {"name": "x", "dataset": "iris", "classifiers": {"rbf": {}}, "evaluation": evaluation}
    workers = ClusterWorkers(cluster)
    assert len(run_plan(make_plan(validate(config)), workers=workers).permutations) == 4
    assert len(workers._held) <= 3  # the layout, and the features of two folds
