"""The slips of a new user, each of which must be told its remedy."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal

from r2mkl import InputError, fit_model, load_model, save_model
from r2mkl.cli.main import main
from r2mkl.experiment.results.files import load_results
from r2mkl.report import build

CONFIG = "dataset: iris\nclassifiers: {linear: , r2svm: {n_layers: 2}}\n"
OWN = {
    "dataset": {"source": "table", "path": "all.csv"},
    "pipeline": ["one_hot", "standardize"],
    "classifiers": {"nearest_neighbour": {}},
}


@pytest.fixture(autouse=True)
def frame(write_config, monkeypatch):
    monkeypatch.setattr(build, "_figures", lambda _: [])  # rendering is most of a report's time
    write_config(CONFIG)
    age, bmi = np.random.RandomState(0).normal(size=(2, 24))
    frame = pd.DataFrame({"age": age, "bmi": bmi, "site": [*"ns"] * 12, "y": [*"abc"] * 8})
    frame.to_csv("all.csv", index=False)
    return frame


@pytest.fixture
def model(frame):
    save_model(model := fit_model(OWN), "my.model")
    return model


def cli(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("run my", "did you mean my.yaml?"),
        ("run done", f"did you mean {Path('done/config.yaml')}?"),
        ("run all.csv", "`r2mkl compare all.csv`"),
        ("run book.xlsx", "`r2mkl compare book.xlsx`"),
        ("run photos", "`r2mkl compare photos`"),
        ("run my.model", "my.model is a model"),
        ("run my.yaml --set 'C=[0.1, 1]'", "`C: {tune: [0.1, 1]}`"),
        ("run my.yaml --set n_layers=1..3", "`n_layers: {tune: 1..3}`"),
        ("run quickstart --set dataset=moons --set 'noise=[0, 1]'", "values, `sweep: {noise: "),
        ("sweep my.yaml --layers 1-3", "is written 1..3"),
        ("sweep my.yaml --param seed=0:4", "is written 0..4"),
        ("sweep my.yaml --codes 5", "no step of this config has it; add one that does (patch_"),
        ("sweep my.yaml --param sigma=1,2", "no classifier of this config has it"),
        ("predict all.csv my.model", "`r2mkl predict my.model all.csv`"),
        ("predict my.model my.yaml", "my.yaml is a config"),
        ("inspect my.model", "my.model is a model"),
        ("compare all.csv other=my.model", "my.model is a model"),
        ("inspect my.yaml", "my.yaml is a config"),
        ("inspect all.csv --drop age,bmi", "--drop age --drop bmi"),
        ("inspect all.csv --confound 'age, site'", "--confound age --confound site"),
        ("fit my.yaml --out m2", "--classifier"),
        ("run my.yaml --set 'dataset={source: table, path: all.csv}'", "one_hot, before any"),
    ],
)
def test_a_slip_on_the_command_line(model, line, remedy):
    for folder in ("done", "photos"):
        Path(folder).mkdir()
    Path("done/config.yaml").write_text(CONFIG)
    Path("book.xlsx").write_bytes(b"PK\3\4\xff")
    assert remedy in cli(line, status=2)


def test_tuning_is_not_suggested_for_values_that_are_wrong_anyway():
    assert "tune" not in cli("run my.yaml --set 'C=[-1, 1]'", status=2)


def test_a_column_may_have_a_comma_in_its_name(frame):
    frame.insert(0, "age,bmi", 1)
    frame.to_csv("all.csv", index=False)
    assert "constant" not in cli("inspect all.csv --drop age,bmi")


@pytest.mark.parametrize("axis", ["", "--layers 1..2", "--set sweep.n_layers=1..2"])
def test_a_sweep_without_an_axis_says_so(axis):
    assert ("nothing is swept" in cli(f"sweep my.yaml --dry-run {axis}")) == (not axis)


@pytest.mark.parametrize(
    ("slip", "remedy"),
    [
        (lambda model, frame: fit_model(frame, "linear"), "got a DataFrame"),
        (lambda model, frame: fit_model("x" * 300), "there is no file"),
        (lambda model, frame: fit_model({"dataset": "iris"}), "'classifiers' is missing"),
        (lambda model, frame: fit_model("my.yaml", ["linear"]), "unknown classifier"),
        (lambda model, frame: model.predict("all.csv"), "predict_files('all.csv')"),
        (lambda model, frame: model.predict(frame.iloc[0]), "frame.iloc[[0]]"),
        (lambda model, frame: model.predict(np.zeros((2, 9))), "give it a data frame"),
        (lambda model, frame: model.predict(None), "give it a data frame"),
        (lambda model, frame: model.predict_files(["all.csv"]), "predict_files(*names)"),
        (lambda model, frame: model.predict_files(frame), "`predict` takes data frames"),
        (lambda model, frame: model.predict_files(), "each file's name"),
        (lambda model, frame: model.predict_files("all.csv", sep=","), "separator"),
        (lambda model, frame: model.predict_files("all.csv", transpose="all.csv"), "a list"),
        (lambda model, frame: save_model("x.model", model), "and then a path"),
        (lambda model, frame: save_model(model, None), "path must be"),
        (lambda model, frame: load_model(model), "path must be"),
    ],
)
def test_a_slip_in_python(model, frame, slip, remedy):
    with pytest.raises(InputError) as raised:
        slip(model, frame)
    assert remedy in str(raised.value)


def test_a_dict_is_a_config(model, frame, write_config):
    assert_array_equal(model.predict(frame), frame["y"])
    heir = {"extends": "my.yaml", "classifiers": {"majority": {}}}
    assert fit_model(heir).about["n_train"] == 150
    assert "extends" in heir


@pytest.mark.parametrize("change", ["name=other", "dataset=wine", "seed=1"])
def test_another_experiments_results_are_kept(change):
    run = "run my.yaml --set 'classifiers={majority: }' --out out"
    assert "previous" not in cli(run) + cli(f"{run} --set description=new")
    earlier = Path("out/results.csv").read_bytes()
    assert f"of 'my', are kept in {Path('out/previous')}" in cli(f"{run} --set {change}")
    assert Path("out/previous/results.csv").read_bytes() == earlier
    assert load_results(Path("out")).config != load_results(Path("out/previous")).config
    cli(run)
    assert not Path("out/previous/previous").exists()


@pytest.mark.parametrize("line", ["run my.yaml", "fit my.yaml --classifier linear --out new/m"])
def test_work_that_is_cut_short_leaves_no_folder(monkeypatch, line):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("r2mkl.experiment.execute.Executor.of", interrupt)
    cli(line, status=130)
    assert {path.name for path in Path().iterdir()} - {"cache"} == {"all.csv", "my.yaml"}


def test_the_results_of_data_that_has_changed_are_kept(frame):
    compare = "compare all.csv --only majority --set folds=2 --out out"
    cli(compare)
    assert "No method beyond the baseline" in Path("out/report.html").read_text(encoding="utf-8")
    frame[:18].to_csv("all.csv", index=False)
    assert "are kept in" in cli(compare)
    assert load_results(Path("out/previous")).table["n_test"].eq(12).all()


def test_an_edited_config_is_not_taken_for_the_one_that_ran():
    cli("run my.yaml --set 'classifiers={majority: }' --set folds=3 --out results/my")
    stored = Path("results/my/config.yaml")
    stored.write_text(stored.read_text().replace("description: ''", "description: Irises"))
    assert "was edited" not in cli("report")
    stored.write_text(stored.read_text().replace("folds: 3", "folds: 4"))
    assert "was edited after the run" in cli("report")
    assert "was edited" not in cli("run results/my/config.yaml")
    assert [len(load_results(Path("results/my", f)).table) for f in ("", "previous")] == [4, 3]


def test_new_rows_in_other_units_or_shifted_columns_get_a_warning(frame, caplog):
    frame.assign(age=frame["age"] + 50).to_csv("all.csv", index=False)
    cli("fit all.csv --classifier linear --out my.model")
    assert "far outside" not in cli("predict my.model all.csv")
    frame.to_csv("new.csv", index=False)
    assert "'age' in 24 rows (rows 1, 2," in cli("predict my.model new.csv")
    frame[["bmi", "age", "site"]].to_csv("new.csv", index=False, header=False)
    assert "read by position, as 'age', 'bmi', 'site'" in cli("predict my.model new.csv")
    frame.assign(bmi=np.nan).to_csv("new.csv", index=False)
    assert "24 missing cells, in 'bmi'" in cli("predict my.model new.csv")
    caplog.clear()
    load_model("my.model").predict(frame)
    assert "far outside" in caplog.text


@pytest.mark.parametrize(
    ("spoil", "warning"),
    [
        (lambda frame: frame.assign(bmi=frame["bmi"].clip(0).replace(0, -999)), "=-999"),
        (lambda frame: frame.assign(y=["1.1", "1.10", "2.5"] * 8), "equal as numbers"),
    ],
)
def test_a_table_that_would_mislead_gets_a_warning(frame, spoil, warning):
    spoil(frame).to_csv("spoilt.csv", index=False)
    assert warning in cli("inspect spoilt.csv")


def test_rows_that_coincide_by_chance_or_share_a_group_get_none(frame):
    pd.concat([frame.assign(who=range(24))] * 3).to_csv("copies.csv", index=False)
    assert "repeat" not in cli("inspect copies.csv --label y --groups who")
    frame.assign(age=frame["age"] > 0, bmi=frame["bmi"] > 0).to_csv("coarse.csv", index=False)
    assert "repeat" not in cli("inspect coarse.csv")


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        ("compare all.csv --groups site --only majority", "--set folds=2"),
        ("run comma.yaml", "write a number as 0.1"),
        ("run windows.yaml", "in single quotes"),
        ("inspect first.csv second.csv --id id --label y", "stack batches into one file"),
        ("predict folder all.csv", "`r2mkl fit`"),
    ],
)
def test_a_refusal_has_the_remedy_for_its_cause(frame, command, remedy):
    Path("comma.yaml").write_text("dataset: iris\nclassifiers: {linear: {C: 0,1}}")
    Path("windows.yaml").write_text(r'dataset: {source: table, path: "C:\Users\me.csv"}')
    frame[:12].to_csv("first.csv", index_label="id")
    frame[12:].to_csv("second.csv", index_label="id")
    Path("folder").mkdir()
    assert remedy in cli(command, status=2)
