from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.preprocessing import scale

from r2mkl.core.errors import InputError
from r2mkl.experiment.cache.store import Cache
from r2mkl.experiment.config.loading import load_config, with_changes
from r2mkl.experiment.plan.pending import pending_tasks
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.run import run_plan
from r2mkl.experiment.tasks import encode as encoding
from r2mkl.experiment.tasks import train as training
from r2mkl.solvers.r2svm import recursive as r2svm

CONFIG = """\
dataset: {source: wine}
pipeline:
  - whiten
  - threshold_coding: {n_codes: 20, n_rounds: 3}
  - standardize
classifiers:
  linear: {C: {tune: [1e-4, 0.1]}}
  r2svm: {n_layers: 3, C: 0.1}
  rbf: {}
  plain: {type: linear, after: whiten}
evaluation: {validation_size: 0.3}
"""


@pytest.fixture(autouse=True)
def config(write_config):
    write_config(CONFIG)


@pytest.fixture
def tight(monkeypatch):
    """Make a limit of 1 GB too little to store the codes, and enough for the whitened rows."""
    monkeypatch.setattr("r2mkl.experiment.plan.pipeline._STORED_SHARE", 2e-5)
    return "memory_gb=1"


def plan(*settings, axes=(), only=()):
    return make_plan(with_changes(load_config("my.yaml"), settings, axes, only))


def test_overwriting_features_and_reading_rows_in_place_change_no_result(monkeypatch, tmp_path):
    plain = plan()
    expected = run_plan(plain).table
    monkeypatch.setenv("R2MKL_CACHE", str(tmp_path / "another"))
    monkeypatch.setattr(encoding, "_MANY_VALUES", 0)
    monkeypatch.setattr("r2mkl.experiment.tasks.training_data._LARGE_BYTES", 0)
    frugal = plan()
    rows = plain.jobs[0].features.data.X.copy()
    columns = ["accuracy", "validation_accuracy", "chosen"]
    assert run_plan(frugal).table[columns].equals(expected[columns])
    assert np.array_equal(frugal.jobs[0].features.data.X, rows)
    assert frugal.jobs[0].trials[0].cost.memory < plain.jobs[0].trials[0].cost.memory


def test_codes_computed_on_demand_give_the_same_table(tight):
    whole, limited = plan(), plan(tight)
    encode = limited.jobs[0].features.task
    assert (whole.jobs[0].features.task.n_stored, encode.n_stored) == (3, 1)
    tables = [run_plan(each).table[["accuracy", "chosen"]] for each in (whole, limited)]
    assert tables[0].equals(tables[1])
    entry = Cache().read(encode.key)
    assert entry["X_test"].shape[1] == 13
    expected = Cache().read(whole.jobs[0].features.task.key)["X_test"]
    assert_allclose(np.asarray(encoding.encoded(entry, "X_test")), expected, atol=1e-9)


@pytest.mark.parametrize("kind", ["dcn", "gmkl", "l1_logreg", "uniform_mkl"])
def test_a_classifier_that_holds_its_rows_takes_them_too(tight, kind):
    assert run_plan(plan(tight, f"classifiers={{{kind}: null}}", "n_codes=8")).succeeded


def test_a_limit_is_handed_down_and_enforced():
    assert 0 < plan("memory_gb=1").jobs[1].estimator.memory_gb < 1
    with pytest.raises(InputError, match=r"needs about .* memory_gb is 0.2"):
        run_plan(plan("memory_gb=0.2"))


def test_computing_on_demand_trades_memory_for_time():
    def training(*settings):
        huge = plan("n_codes=2000000", *settings, only=["linear"])
        return pending_tasks(huge, Cache()).stages["train"][0].cost

    stored, on_demand = training(), training("memory_gb=4")
    assert on_demand.memory < stored.memory - 4 * 178 * 4e6 / 2
    assert on_demand.flops > stored.flops


def test_a_killed_training_goes_on_from_its_layers(monkeypatch):
    monkeypatch.setattr(training, "_WORTH_A_CHECKPOINT", 0)
    solve, calls = r2svm.solve_linear_svm, []

    def dies_once(*args, **options):
        calls.append(None)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return solve(*args, **options)

    monkeypatch.setattr(r2svm, "solve_linear_svm", dies_once)
    with pytest.raises(KeyboardInterrupt):
        run_plan(plan(only=["r2svm"]))
    assert run_plan(plan(only=["r2svm"])).succeeded
    assert len(calls) == 4
    assert sum(path.name.startswith("layer") for path in Cache().files()) == 3


def test_a_classifier_after_an_early_step_ignores_the_later_ones():
    table = run_plan(plan(axes=["n_codes=5,6"], only=["rbf", "plain"])).table
    rows = table[["classifier", "n_codes", "n_features"]].fillna(0).to_numpy().tolist()
    assert rows == [["rbf", 5, 10], ["plain", 0, 13], ["rbf", 6, 12]]


@pytest.mark.parametrize(
    ("axis", "settings", "n_rows"),
    [
        ("classifiers={linear: {}},{rbf: {}}", [], 4),
        ("plain.after=whiten,standardize", [], 3),
        ("plain.tol=0.1", ["plain.C={by: n_codes, 5: 1, 6: 2}"], 2),
    ],
)
def test_which_steps_matter_is_decided_at_each_point(axis, settings, n_rows):
    only = [] if axis.startswith("classifiers") else ["plain"]
    config = with_changes(load_config("my.yaml"), settings, [axis, "n_codes=5,6"])
    jobs = [job for job in make_plan(config).jobs if job.name in only or not only]
    assert sum(len(job.rows) for job in jobs) == n_rows


def test_integer_rows_become_floats_on_demand(monkeypatch):
    monkeypatch.setattr("r2mkl.experiment.plan.pipeline._STORED_SHARE", 1e-9)
    monkeypatch.setattr("r2mkl.rows.lazy.tile_rows", lambda width: 16)
    X = np.random.default_rng(0).integers(256, size=(100, 4), dtype=np.uint8)
    np.savez("rows.npz", X=X, y=np.arange(100) % 2)
    settings = [
        "classifiers=rbf",
        "pipeline=[standardize]",
        "dataset={source: npz, path: rows.npz}",
    ]
    (encode,) = plan(*settings, "memory_gb=1").encodings.values()
    rows = np.asarray(encoding.encoded(encode.run(Cache()), "X_train"))
    assert_allclose(rows, scale(X[encode.train]), atol=1e-9)


def test_the_pipeline_is_not_fitted_on_development_rows():
    rng, y = np.random.default_rng(0), np.arange(20) % 2
    train, other = rng.standard_normal((2, 20, 3))
    np.savez(
        "parts.npz", x_train=train, y_train=y, x_val=other + 9, y_val=y, x_test=other, y_test=y
    )
    settings = [
        "classifiers=rbf",
        "pipeline=[standardize]",
        "dataset={source: npz, path: parts.npz}",
    ]
    (encode,) = plan(*settings).encodings.values()
    rows = encode.run(Cache())["X_train"]
    assert_allclose(rows, (np.vstack([train, other + 9]) - train.mean(axis=0)) / train.std(axis=0))


def test_early_stopping_may_not_part_groups():
    lines = [f"{row},{row // 4},{row % 2}" for row in range(40)]
    Path("rows.csv").write_text("\n".join(["x,person,label", *lines]))
    network = "{sklearn.MLPClassifier: {early_stopping: true}}"
    with pytest.raises(InputError, match="part the groups"):
        plan("dataset={source: table, path: rows.csv}", "groups=person", f"classifiers={network}")


def test_after_names_a_step_of_the_pipeline():
    with pytest.raises(InputError, match="did you mean 'whiten'"):
        plan("plain.after=whitten")


def test_a_value_follows_the_nearest_case_of_its_key():
    switched = "linear.C={by: n_codes, 5: 0.5, 20: {tune: [1, 2]}}"
    jobs = plan(switched, axes=["n_codes=5,8,30"], only=["linear"]).jobs
    assert [(job.estimator.C, job.tuning.grid) for job in jobs] == [
        (0.5, {}),
        (0.5, {}),
        (None, {"C": [1, 2]}),
    ]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("linear.C={by: n_code, 5: 1}", "did you mean 'n_codes'"),
        ("linear.C={by: n_codes}", "needs cases"),
        ("linear.C={by: n_codes, 5: 1, 6: -1}", "greater than 0"),
        ("linear.C={by: source, iris: 1}", "no case for source 'wine'"),
        ("linear.C={by: n_layers, 3: 1}", "dataset, pipeline or evaluation"),
        ("alpha={by: n_codes, 5: 1}", "only a classifier's"),
    ],
)
def test_a_bad_switch_is_explained(setting, message):
    with pytest.raises(InputError, match=message):
        plan(setting)


def test_images_need_their_own_first_step():
    np.savez("images.npz", X=np.zeros((8, 9, 9, 3)), y=np.arange(8) % 2)
    with pytest.raises(InputError, match="start the pipeline with patch_coding"):
        plan("dataset={source: npz, path: images.npz}")
