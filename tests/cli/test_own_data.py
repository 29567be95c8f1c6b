import io
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import r2mkl
from r2mkl.cli.main import main
from r2mkl.experiment.results.files import load_results

N = 60
FILES = "genes.csv clinic.csv --id id --label status"
QUICK = "--set repeats=1 --set folds=3 --set validation_folds=2"


def cli(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line))
    assert result.exit_code == status, (result.output, result.exception)
    return result


def printed(line):
    return pd.read_csv(io.StringIO(cli(line).stdout), dtype={"id": str})


@pytest.fixture(autouse=True)
def cohort(tmp_path, monkeypatch):
    """Two views in different orders, with gaps, a category, and three subjects that lack one."""
    monkeypatch.chdir(tmp_path)
    rng, ill = np.random.RandomState(0), np.arange(N) % 3 == 0
    genes = pd.DataFrame(rng.normal(size=(N, 6)), columns=[f"g{n}" for n in range(6)])
    genes["g2"] += 3 * ill
    genes.insert(0, "id", [f"{n:03}" for n in range(N)])
    clinic = genes[["id"]].assign(
        age=rng.normal(50, 9, N),
        site=rng.choice(["north", "south"], N),
        status=np.where(ill, "ill", "well"),
    )
    clinic.loc[::7, "age"] = np.nan
    genes[3:].sample(frac=1, random_state=0).to_csv("genes.csv", index=False)
    clinic.to_csv("clinic.csv", index=False)
    return genes.merge(clinic)


def test_compare_finds_the_view_and_the_feature_and_its_config_repeats_it():
    cli(f"compare {FILES} {QUICK} --out first")
    results = load_results(Path("first"))
    scores = results.table.groupby("classifier")["balanced_accuracy"].mean()
    assert set(scores.index) == {
        *("majority", "linear", "rbf", "r2svm", "mkl", "gmkl", "mean_kernel", "gmkl_by_column"),
        *("auto_mkl", "elastic_net", "random_forest", "gradient_boosting"),
        *("only_genes", "only_clinic", "mkl_without_genes", "mkl_without_clinic"),
    }
    assert scores["only_genes"] > scores["only_clinic"] + 0.15
    assert scores["majority"] == 0.5
    leaders = {
        row: weights.names[weights.shares[0].argmax()]
        for row, weights in zip(results.table["classifier"], results.weights, strict=True)
        if weights
    }
    assert (leaders["gmkl"], leaders["gmkl_by_column"]) == ("genes", "g2")
    cli("run first/config.yaml --out second")
    assert Path("first/results.csv").read_bytes() == Path("second/results.csv").read_bytes()


def test_shuffled_labels_score_at_chance_even_with_more_columns_than_rows():
    rng = np.random.RandomState(0)
    table = pd.DataFrame(rng.normal(size=(120, 150))).add_prefix("x")
    table.assign(y=rng.permutation(120) % 2).to_csv("noise.csv", index=False)
    cli(f"compare noise.csv {QUICK} --out out")
    means = load_results(Path("out")).table.groupby("classifier")[["accuracy", "auc"]].mean()
    assert_allclose(means.astype(float), 0.5, atol=2.5 * 0.5 / 120**0.5 + 0.02)


@pytest.mark.parametrize("options", ["", "--confound site"])
def test_changing_held_out_rows_never_changes_a_folds_model(options):
    line = f"compare {FILES} {QUICK} {options} --only mkl,gmkl_by_column,r2svm --out"
    cli(f"{line} before")
    before = load_results(Path("before"))
    test = before.predictions[0].test
    changed = test.ids[::2]
    for name, cells in {
        "genes": {"g2": 1e3, "g0": np.nan},
        "clinic": {"age": -5, "site": "east"},
    }.items():
        table = pd.read_csv(f"{name}.csv", dtype=str)
        table.loc[table["id"].isin(changed), list(cells)] = list(map(str, cells.values()))
        table.to_csv(f"{name}.csv", index=False)
    cli(f"{line} after")
    after = load_results(Path("after"))
    first_fold = np.flatnonzero(before.table["fold"] == 0)
    for row in first_fold:
        old, new = before.predictions[row].scores, after.predictions[row].scores
        assert_allclose(new[1::2], old[1::2], atol=1e-6)
        assert np.abs(new[::2] - old[::2]).max() > 0.1
        if before.weights[row]:
            assert_array_equal(after.weights[row].values, before.weights[row].values)
    assert after.table["chosen"][first_fold].equals(before.table["chosen"][first_fold])


def test_groups_stay_whole(cohort):
    cohort.assign(family=np.arange(N) // 4).to_csv("all.csv", index=False)
    cli(f"compare all.csv --id id --label status --groups family {QUICK} --only linear --out out")
    families = [set(each.test.rows // 4) for each in load_results(Path("out")).predictions]
    assert sum(map(len, families)) == N // 4


def test_a_confound_that_explains_the_signal_removes_it(cohort):
    scanner = cohort["g2"] + np.random.RandomState(1).normal(0, 0.01, N)
    cohort.assign(scanner=scanner, g2=3 * scanner).to_csv("all.csv", index=False)
    line = f"compare all.csv --id id --label status {QUICK} --only linear --out"
    cli(f"{line} with"), cli(f"{line} without --confound scanner --drop g2")
    cli(f"{line} removed --confound scanner")
    kept, dropped, removed = (
        load_results(Path(name)).table["auc"].mean() for name in ("with", "without", "removed")
    )
    assert kept > 0.9
    assert max(dropped, removed) < 0.72


def test_a_number_is_compared_fitted_and_predicted_in_its_own_unit(cohort):
    cohort.assign(dose=500 + 100 * cohort["g2"]).drop(columns="status").to_csv(
        "all.csv", index=False
    )
    cli(f"compare all.csv --id id --label dose {QUICK} --out out")
    means = load_results(Path("out")).table.groupby("classifier")[["r2", "mae"]].mean()
    assert means["r2"]["gmkl"] > 0.85 > 0.05 > means["r2"]["mean"]
    cli("fit all.csv --id id --label dose --classifier linear --out model")
    assert_allclose(
        printed("predict model all.csv")["prediction"], 500 + 100 * cohort["g2"], atol=60
    )


def test_a_precomputed_kernel_is_a_view_in_comparison_and_prediction(cohort):
    points, ids = cohort[["g2"]].to_numpy(), cohort["id"]
    K = pd.DataFrame(np.exp(-np.square(points - points.T) / 8), ids, ids.tolist())
    K.iloc[:45, :45].to_csv("K.csv")
    K.iloc[45:, :45].to_csv("new_K.csv")
    cohort[["id", "age", "status"]][:45].to_csv("old.csv", index=False)
    files = "old.csv --kernel K.csv --id id --label status"
    cli(f"compare {files} {QUICK} --only only_K,mkl,mkl_without_K --out out")
    auc = load_results(Path("out")).table.groupby("classifier")["auc"].mean()
    assert min(auc["only_K"], auc["mkl"]) > 0.85 > auc["mkl_without_K"]
    cli(f"fit {files} --classifier mkl --out model")
    found = printed("predict model K=new_K.csv")
    assert (found["prediction"] == cohort["status"][45:].to_numpy()).mean() > 0.75


def test_a_saved_model_predicts_the_same_in_a_new_process(cohort):
    cli(f"fit {FILES} --classifier gmkl --probabilities --out model.bin")
    new = cohort[::-1].drop(columns="status").iloc[:, ::-1]
    new.to_csv("new.csv", index=False)
    command = [sys.executable, "-m", "r2mkl", "predict", "model.bin", "new.csv"]
    package = {"PYTHONPATH": str(Path(r2mkl.__file__).parents[1])}
    text = subprocess.run(command, capture_output=True, check=True, env=os.environ | package).stdout
    found = pd.read_csv(io.BytesIO(text), dtype={"id": str})
    assert list(found) == ["id", "prediction", "p(ill)", "p(well)"]
    assert found["id"].tolist() == new["id"].tolist()
    model = r2mkl.fit_model(comparison_config(), "gmkl", probabilities=True)
    assert_allclose(found[["p(ill)", "p(well)"]], model.predict_proba(cohort)[::-1], atol=1e-9)
    assert_array_equal(found["prediction"], np.where(found["p(ill)"] > 0.5, "ill", "well"))
    assert (found["prediction"] == cohort["status"][::-1].to_numpy()).mean() > 0.85


def comparison_config():
    cli(f"compare {FILES} --only gmkl --out out")
    return "out/config.yaml"


def test_one_views_model_ignores_the_other_and_a_view_may_be_absent():
    cli(f"fit {FILES} --classifier only_genes --out model")
    alone = printed("predict model genes.csv")
    assert alone.equals(printed("predict model genes.csv clinic.csv")[: N - 3])


def test_an_estimator_saved_from_python_predicts_by_name(cohort):
    X, y = cohort[["g1", "g2"]], cohort["status"]
    r2mkl.save_model(model := r2mkl.LinearSVMClassifier().fit(X, y), "model")
    X[["g2", "g1"]].to_csv("new.csv", index=False)
    assert_array_equal(printed("predict model new.csv")["prediction"], model.predict(X))


def test_a_model_of_images_reads_files_and_folders():
    rng = np.random.RandomState(0)
    for number in range(20):
        stripes = 200 * (np.arange(12) % 4 < 2) + rng.randint(40, size=(12, 12))
        folder = Path("new" if number > 15 else "train", "across" if number % 2 else "down")
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8(stripes.T if number % 2 else stripes)).save(
            folder / f"{number}.png"
        )
    cli("fit train --classifier linear --set n_codes=6 --set n_rounds=2 --out model")
    found = printed("predict model new train/down/0.png")
    assert len(found) == 5
    assert found["prediction"].tolist() == [Path(file).parent.name for file in found["file"]]


def test_a_model_of_audio_labels_each_frame():
    rng, time = np.random.RandomState(0), np.arange(2400) / 8000
    for number in range(6):
        (folder := Path("speech", f"speaker{number}")).mkdir(parents=True)
        tones = np.concatenate([np.sin(2 * np.pi * pitch * time) for pitch in (300, 2000)])
        soundfile.write(folder / "a.wav", tones / 2 + rng.normal(0, 0.01, 4800), 8000)
        (folder / "a.phn").write_text("0 2400 low\n2400 4800 high\n")
    options = "--set n_codes=60 --set n_rounds=2 --set states=given --set validation_folds=2"
    cli(f"fit speech --classifier linear {options} --out model")
    found = printed("predict model speech/speaker5")
    assert len(found) == 58
    assert (found["prediction"] == np.where(found["seconds"] < 0.3, "low", "high")).mean() > 0.9
    soundfile.write("fast.wav", tones, 16000)
    assert "16000 Hz, and the model at 8000" in cli("predict model fast.wav", 2).output


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"fit {FILES} --classifier gmlk --out m", "gmkl"),
        (f"fit {FILES} --classifier mkl --out genes.csv", "would overwrite a file"),
        ("fit g=genes.csv clinic.csv --id id --classifier mkl --out genes.csv", "would overwrite"),
        ("fit clinic.csv --classifier linear --out genes.csv", "would overwrite a file"),
        ("compare study.yaml", "study.yaml is a config; give it alone to `r2mkl run`"),
        ("inspect gene.csv", "did you mean 'genes.csv'?"),
        ("fit quickstart --label y --out m", "a config says how its data is read"),
        ("fit quickstart --out m", "name the classifier to fit: linear"),
        ("predict genes.csv genes.csv", "not an r2mkl model"),
        (f"compare {FILES} --set folds=30", "needs 30 rows of each class"),
        (
            f"compare {FILES} --set pipeline=[standardize]",
            "start the pipeline with one_hot, impute",
        ),
        (f"compare {FILES} --set metrics=[r2]", "r2 does not suit labels that are classes"),
        (f"compare {FILES} --shard", "sharding needs a cluster"),
    ],
)
def test_bad_input_is_named(line, message):
    assert message in cli(line, status=2).output


def test_fit_replaces_an_empty_file_and_an_earlier_model():
    Path("model").touch()
    for classifier in ("majority", "linear"):
        cli(f"fit {FILES} --classifier {classifier} --out model")
        assert r2mkl.load_model("model").about["classifier"] == classifier


@pytest.mark.parametrize(
    "pipeline",
    [
        "[impute, one_hot]",
        "[{views: {genes: , clinic: }}, one_hot, impute]",
        "[standardize, one_hot, impute]",
    ],
)
def test_table_steps_must_come_first_and_in_order(pipeline):
    result = cli(f"compare {FILES} --set 'pipeline={pipeline}'", status=2)
    assert "start the pipeline with one_hot, impute, in that order" in result.output


def test_views_end_at_a_step_that_mixes_them():
    result = cli(f"compare {FILES} --set 'pipeline=[one_hot, impute, standardize_rows]'", status=2)
    assert "a step that mixes columns" in result.output


def test_a_file_of_labels_is_no_view_and_the_report_repeats_the_datas_warnings(cohort):
    cohort[["id", "status"]].to_csv("labels.csv", index=False)
    cohort.filter(regex="id|g[0-9]").assign(hint=cohort["status"] == "ill").to_csv(
        "a.csv", index=False
    )
    cli(f"compare labels.csv a.csv --id id --label status {QUICK} --only gmkl --out out")
    assert "g2" in load_results(Path("out")).weights[0].names
    assert "may leak the label" in Path("out/report.html").read_text(encoding="utf-8")


def test_predict_speaks_up_about_an_empty_row_and_a_misspelt_view(cohort):
    cli(f"fit {FILES} --classifier nearest_neighbour --probabilities --out model")
    cohort.rename(columns=lambda name: name.replace("g", "g_") if name[0] == "g" else name).to_csv(
        "a.csv"
    )
    assert "'g_0' looks like 'g0'" in cli("predict model a.csv", status=2).output
    cohort.loc[4, cohort.columns != "id"] = np.nan
    cohort.to_csv("b.csv", index=False)
    assert "guesses: '004'" in cli("predict model b.csv").stderr


def test_a_configs_classifiers_say_that_numbered_labels_are_classes():
    labels = 10 * (np.arange(48) % 12)
    pd.DataFrame({"x": labels + 1.5, "y": labels}).to_csv("a.csv", index=False)
    Path("a.yaml").write_text("{dataset: {source: table, path: a.csv}, classifiers: {majority: }}")
    assert "12 classes" in cli("run a.yaml --dry-run").output


def test_a_device_serves_the_training_and_the_saved_model_needs_none():
    pytest.importorskip("torch", reason="needs the torch extra")
    cli(f"fit {FILES} --classifier gmkl --out host")
    cli(f"fit {FILES} --classifier gmkl --device cpu --out device")
    assert r2mkl.load_model("device").estimator.device is None
    assert printed("predict device genes.csv").equals(printed("predict host genes.csv"))
    assert "is not there" in cli(f"compare {FILES} --device cuda:99", status=2).output
