import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numba.core.registry import cpu_target
from pandas.testing import assert_frame_equal
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import StandardScaler

from r2mkl import LinearSVMClassifier, R2SVMClassifier, fit_model
from r2mkl.core.errors import InputError
from r2mkl.experiment.cache.store import Cache
from r2mkl.experiment.config.loading import load_config, with_changes
from r2mkl.experiment.plan.pending import pending_tasks
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.run import run_plan
from r2mkl.experiment.workers import resources
from r2mkl.experiment.workers.local import LocalWorkers
from r2mkl.features.standardize import Standardizer

CONFIG = """\
dataset: {source: table, path: wine.csv, label: target}
pipeline: [standardize]
classifiers:
  linear: {C: {tune: [1e-5, 0.1]}}
  r2svm: {n_layers: {tune: 1..3}, C: 0.1}
evaluation: {repeats: 2, validation_folds: 3}
"""


@pytest.fixture(autouse=True)
def wine(write_config):
    frame = load_wine(as_frame=True).frame
    frame.to_csv("wine.csv", index=False)
    write_config(CONFIG)
    return frame


def plan(*settings, axes=()):
    return make_plan(with_changes(load_config("my.yaml"), settings, axes))


def numbers(results):
    table = results.table.drop(columns="fit_seconds")
    return table.sort_values(["classifier", "repeat"], ignore_index=True)


def test_a_row_is_what_plain_scikit_learn_gives(wine):
    planned = plan()
    row, job = run_plan(planned).table.iloc[0], planned.jobs[0]
    split, X, y = job.features.split, wine.to_numpy()[:, :-1], wine["target"].to_numpy()
    scaler = StandardScaler().fit(X[split.train])
    X_train, y_train = scaler.transform(X[split.train]), y[split.train]
    validated = {
        C: np.mean(
            cross_val_predict(LinearSVMClassifier(C), X_train, y_train, cv=job.tuning.holdouts)
            == y_train
        )
        for C in (1e-5, 0.1)
    }
    assert validated[0.1] > validated[1e-5]
    assert (json.loads(row["chosen"]), row["validation_accuracy"]) == ({"C": 0.1}, validated[0.1])
    model = LinearSVMClassifier(0.1).fit(X_train, y_train)
    assert row["accuracy"] == model.score(scaler.transform(X[split.test]), y[split.test])
    assert row[["dataset", "n_train", "n_test", "status"]].tolist() == ["wine.csv", 124, 54, "ok"]


def test_test_rows_decide_nothing(wine):
    planned = plan("repeats=1")
    before = run_plan(planned).table
    wine.iloc[planned.jobs[0].features.split.test, :-1] *= -50
    wine.to_csv("wine.csv", index=False)
    after = run_plan(plan("repeats=1")).table
    assert_frame_equal(
        after[["chosen", "validation_accuracy"]], before[["chosen", "validation_accuracy"]]
    )
    assert (after["accuracy"] < before["accuracy"]).all()


def test_a_depth_sweep_trains_once_and_equals_separate_runs(monkeypatch):
    depths, grow = [], R2SVMClassifier._grow
    monkeypatch.setattr(
        R2SVMClassifier, "_grow", lambda *given: depths.append(given[-1]) or grow(*given)
    )
    table = run_plan(plan("repeats=1", "r2svm.C=1e-3", axes=["n_layers=1..4"])).table
    assert depths == [4]
    assert table["n_layers"].tolist() == [pd.NA, 1, 2, 3, 4]
    alone = [
        run_plan(plan("repeats=1", "r2svm.C=1e-3", f"n_layers={n}")).table["accuracy"][1]
        for n in range(1, 5)
    ]
    assert table["accuracy"][1:].tolist() == alone
    assert len(set(alone)) > 1


def test_sweeps_multiply_and_may_change_the_data_set():
    table = run_plan(plan("repeats=1", axes=["dataset=iris,wine", "linear.C=0.1,1"])).table
    assert table[["dataset", "classifier", "C"]].to_numpy().tolist() == [
        [name, *row]
        for name in ("iris", "wine")
        for row in (["linear", 0.1], ["r2svm", pd.NA], ["linear", 1])
    ]


def test_swapping_classifiers_changes_nothing_and_hits_the_cache(write_config):
    first = run_plan(plan())
    lines = CONFIG.splitlines(True)
    write_config("".join([*lines[:3], lines[4], lines[3], *lines[5:]]))
    second = run_plan(plan())
    assert (first.record["tasks_computed"], second.record["tasks_computed"]) == (12, 0)
    assert_frame_equal(numbers(first), numbers(second))


def test_the_record_names_the_processor_that_the_loops_are_compiled_for():
    _, processor, _ = cpu_target.target_context.codegen().magic_tuple()
    assert run_plan(plan()).record["hardware"]["processor"] == processor


def test_workers_give_the_same_numbers(tmp_path):
    together = run_plan(plan(), Cache(tmp_path / "other"), LocalWorkers(4))
    assert_frame_equal(numbers(together), numbers(run_plan(plan())))


def test_a_cached_run_reads_each_entry_once_and_no_features(monkeypatch):
    planned, opened, path = plan(), [], Cache._path
    run_plan(planned)
    monkeypatch.setattr(Cache, "_path", lambda self, key: opened.append(key) or path(self, key))
    run_plan(planned)
    assert len(opened) == len(set(opened) - set(planned.encodings)) == 10


def test_a_warning_of_a_step_is_shown_once_when_it_is_known(monkeypatch, caplog):
    fit, shown_at_training = Standardizer.fit, []

    def warns(self, *data):
        warnings.warn("too few distinct rows", ConvergenceWarning, stacklevel=1)
        return fit(self, *data)

    def fails(self, *data):
        shown_at_training.append(list(caplog.messages))
        raise ValueError

    monkeypatch.setattr(Standardizer, "fit", warns)
    with monkeypatch.context() as patch:
        patch.setattr(LinearSVMClassifier, "fit", fails)
        run_plan(plan("classifiers=linear"))
    assert shown_at_training[0] == ["too few distinct rows"]
    for run in (
        lambda: run_plan(plan()),
        lambda: run_plan(plan()),
        lambda: fit_model("my.yaml", "linear"),
    ):
        caplog.clear()
        run()
        assert caplog.messages == ["too few distinct rows"]


@pytest.mark.parametrize(
    ("settings", "axes", "message"),
    [
        (["repeats=1000000000"], [], "1,000,000,000 splits, and the limit is 10,000"),
        (["folds=1000000000", "repeats=1"], [], "1,000,000,000 splits"),
        (["permutations=1000000000"], [], "1,000,000,000 permutations"),
        (["r2svm.C={tune: 1..900}", "beta={tune: 1..900}"], [], r"1,620,0\d\d tasks"),
        (["repeats=10000"], ["beta=1..40"], "1,220,000 tasks"),
        ([], ["n_layers=1..1000000000"], "more than 10,000 values"),
    ],
)
def test_too_much_work_is_refused_before_the_data_is_read(settings, axes, message):
    Path("wine.csv").write_text("not read")
    with pytest.raises(InputError, match=message):
        plan(*settings, axes=axes)


def test_a_new_classifier_setting_reuses_the_features_and_an_edited_cell_does_not():
    run_plan(plan())
    assert run_plan(plan("linear.C=7")).record["tasks_computed"] == 2
    Path("wine.csv").write_text(Path("wine.csv").read_text().replace("14.23", "14.24"))
    assert run_plan(plan()).record["tasks_computed"] == 12


def test_an_interrupted_run_does_only_what_is_missing(tmp_path, monkeypatch):
    write = Cache.write

    def write_five(self, key, entry):
        if len(self.files()) == 5:
            raise KeyboardInterrupt
        write(self, key, entry)

    with monkeypatch.context() as patch:
        patch.setattr(Cache, "write", write_five)
        with pytest.raises(KeyboardInterrupt):
            run_plan(plan())
    resumed = run_plan(plan())
    assert resumed.record["tasks_computed"] == 7
    assert_frame_equal(numbers(resumed), numbers(run_plan(plan(), Cache(tmp_path / "other"))))


@pytest.mark.parametrize("damage", [lambda b: b[: len(b) // 2], lambda b: b[:190] + b"?" + b[191:]])
def test_damaged_entries_are_computed_again(damage):
    first = run_plan(plan())
    for path in Cache().files():
        path.write_bytes(damage(path.read_bytes()))
    second = run_plan(plan())
    assert second.record["tasks_computed"] == 12
    assert_frame_equal(numbers(first), numbers(second))


def test_stalled_fits_are_recorded_with_one_warning(caplog):
    table = run_plan(plan("linear.max_iter=1")).table
    assert table["converged"].tolist() == [False, False, True, True]
    assert len(caplog.messages) == 1
    assert "2 of 4 final fits and 4 of 6 validation trials did not converge" in caplog.messages[0]


def test_memory_limits_the_workers_or_refuses_the_run(monkeypatch):
    monkeypatch.setattr(resources.joblib, "cpu_count", lambda: 8)
    tasks = pending_tasks(plan(), Cache()).to_run
    monkeypatch.setattr(resources, "available_memory", lambda: 1e9)
    assert resources.affordable_workers(tasks, 8) == 2  # and the process that starts them
    monkeypatch.setattr(resources, "available_memory", lambda: 1e8)
    with pytest.raises(
        InputError, match=r"needs about 0\.3 GB of memory, and 0\.1 GB is available"
    ):
        run_plan(plan())
    assert not Cache().files()


def test_an_edited_kernel_file_is_noticed(wine, write_config):
    wine.reset_index()[["index", "target"]].to_csv("wine.csv", index=False)
    write_config("""
        dataset: {source: table, path: wine.csv}
        classifiers: {rbf: {kernel: precomputed, store: kernel.npy}}
    """)
    accuracies = []
    for kernel in (np.equal.outer(*[wine["target"].to_numpy()] * 2), np.eye(len(wine))):
        np.save("kernel.npy", kernel.astype(float))
        accuracies.append(run_plan(plan()).table["accuracy"][0])
    assert accuracies[0] == 1
    assert accuracies[1] < 0.5


def test_swept_data_sets_must_be_told_apart():
    with pytest.raises(InputError, match="two data sets called moons"):
        plan(axes=["dataset={source: moons, noise: 0.1},{source: moons, noise: 0.9}"])
