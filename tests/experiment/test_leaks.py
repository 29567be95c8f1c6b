"""On random labels every score must be at chance, however the samples repeat."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image

from r2mkl import fit_model
from r2mkl.cli.main import main
from r2mkl.datasets.dataset import Dataset
from r2mkl.experiment.config.loading import as_config
from r2mkl.experiment.plan.copies import find_copies
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.run import run_plan
from r2mkl.features.speech.frames import Frames

RNG = np.random.default_rng(0)
SAMPLE = RNG.permutation(np.arange(240) // 3)
X, Y = RNG.normal(size=(80, 12))[SAMPLE], np.array(["a", "b"])[np.arange(80) % 2][SAMPLE]
IDS = [f"s{row}" for row in range(240)]
CHANCE = 0.66  # three standard errors above one half, for 80 samples
MEMORISER = {"nearest_neighbour": {}, "rbf": {"C": {"tune": [10, 100]}, "gamma": 1}}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_table(name, rows, **columns):
    pd.DataFrame(rows).add_prefix(Path(name).stem).assign(**columns).to_csv(name, index=False)
    return name


def table():
    return [write_table("rows.csv", X, label=Y)]


def numbered_replicates():
    replicate = pd.Series(SAMPLE).groupby(SAMPLE).cumcount()
    return [write_table("rows.csv", X, replicate=replicate, label=Y)]


def npz():
    np.savez("rows.npz", X=X, y=Y)
    return ["rows.npz"]


def images():
    for row, pixels in enumerate(RNG.integers(256, size=(80, 8, 8), dtype=np.uint8)[SAMPLE]):
        Path("images", Y[row]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(f"images/{Y[row]}/{row}.png")
    return ["images", "--set", "pipeline=[{thumbnail: {size: [8, 8]}}]"]


def kernel():
    rounded = X + 1e-9 * RNG.normal(size=X.shape)
    K = np.exp(-np.square(rounded[:, None] - rounded).mean(axis=2))
    pd.DataFrame(K, index=pd.Index(IDS, name="id"), columns=IDS).to_csv("k.csv")
    labels = write_table("y.csv", np.empty((240, 0)), id=IDS, label=Y)
    return ["k=k.csv", labels, "--kernel", "k", "--id", "id", "--label", "label"]


def one_view_of_two():
    files = write_table("same.csv", X, id=IDS, label=Y), "own.csv"
    write_table("own.csv", RNG.normal(size=(240, 1)), id=IDS)
    return [*files, "--id", "id", "--label", "label"]


def invoke(*arguments):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize(
    "write", [table, numbered_replicates, npz, images, kernel, one_view_of_two]
)
def test_compare_scores_repeated_rows_at_chance(write):
    invoke("compare", *write(), "--only", "rbf", "--set", "repeats=1", "--out", "out")
    scores = pd.read_csv("out/results.csv")
    assert scores["n_test"].sum() == 240
    assert scores["accuracy"].mean() < CHANCE
    assert scores["validation_balanced_accuracy"].mean() < CHANCE


def run(dataset, classifiers=MEMORISER, **evaluation):
    config = {"dataset": dataset, "classifiers": classifiers, "evaluation": evaluation}
    return run_plan(make_plan(as_config(config)))


@pytest.mark.parametrize("evaluation", [{"folds": 4}, {"repeats": 4, "validation_size": 0.3}])
def test_run_scores_repeated_rows_at_chance_and_counts_them(evaluation):
    results = run({"source": "npz", "path": npz()[0]}, **evaluation)
    assert results.table["accuracy"].mean() < CHANCE
    assert results.table["validation_accuracy"].mean() < CHANCE
    (about,) = results.record["data"]
    assert (about["n_repeats"], about["n_copies"]) == (160, 160)


def test_only_a_data_set_that_says_so_is_split_row_by_row():
    results = run({"source": "npz", "path": npz()[0], "independent_rows": True}, folds=4)
    assert results.table["accuracy"].mean() > 0.9
    assert results.record["data"][0]["n_copies"] == 0


def test_a_stored_kernel_shows_its_copies():
    np.save("kernel.npy", np.exp(-np.square(X[:, None] - X).mean(axis=2)))
    np.savez("rows.npz", X=np.arange(240)[:, None], y=Y)
    svm = {"rbf": {"kernel": "precomputed", "store": "kernel.npy", "C": 100}}
    results = run({"source": "npz", "path": "rows.npz"}, svm, folds=4)
    assert results.table["accuracy"].mean() < CHANCE


def test_a_given_split_scores_all_its_test_rows_and_trains_on_no_copy_of_them():
    np.savez("rows.npz", X_train=X[60:], y_train=Y[60:], X_test=X[:60], y_test=Y[:60])
    dataset, n_others = {"source": "npz", "path": "rows.npz"}, np.sum(~np.isin(SAMPLE, SAMPLE[:60]))
    row = run(dataset).table.iloc[0]
    assert (row["n_train"], row["n_test"]) == (n_others, 60)
    assert row["accuracy"] < CHANCE
    assert f"without {180 - n_others} rows" in row["caveat"]
    assert fit_model({"dataset": dataset, "classifiers": "linear"}).about["n_train"] == n_others


def test_rows_that_are_equal_by_nature_are_split_freely_and_counted():
    bits = RNG.integers(2, size=(200, 3))
    np.savez("rows.npz", X=bits, y=bits.sum(axis=1) % 2)
    results = run({"source": "npz", "path": "rows.npz"}, folds=5)
    assert set(results.table["n_test"]) == {40}
    assert results.table["accuracy"].min() == 1
    (about,) = results.record["data"]
    assert (about["n_repeats"], about["n_copies"]) == (192, 0)


def test_probabilities_are_not_calibrated_on_copies():
    config = {"dataset": {"source": "npz", "path": npz()[0]}, "classifiers": {"rbf": {"C": 100}}}
    model = fit_model(config, probabilities=True)
    assert np.abs(model.predict_proba(RNG.normal(size=(100, 12))) - 0.5).mean() < 0.15


def test_rows_that_lack_a_view_are_no_copies_of_each_other():
    rows = RNG.normal(size=(100, 8))
    rows[:15, :4] = np.nan
    data = Dataset(rows, np.arange(100) % 2)
    views = {"some": range(4), "all": range(4, 8)}
    assert find_copies(replace(data, layout=replace(data.layout, views=views))) == (None, 0)


def test_a_recording_that_occurs_twice_is_one_sample():
    sounds = RNG.uniform(-1, 1, (3, 800))
    frames = Frames.from_waveforms(sounds[[0, 1, 0, 2]], 16_000)
    copies, n_repeats = find_copies(Dataset(frames, np.zeros(len(frames))))
    assert (copies.tolist(), n_repeats) == (np.repeat([0, 1, 0, 3], 3).tolist(), 3)
