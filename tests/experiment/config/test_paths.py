from pathlib import Path

from r2mkl.experiment.config.loading import load_config
from r2mkl.experiment.config.paths import anchored, portable
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.results.folder import default_folder
from r2mkl.experiment.run import run_plan


def test_only_files_of_the_same_project_become_relative(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    near, far = str(tmp_path / "study/a.csv"), str(tmp_path / "elsewhere/b.csv")
    config = {
        "description": "gram.npy",
        "dataset": {"path": near, "views": {"b": {"path": far}}},
        "classifiers": {"rbf": {"store": str(tmp_path / "study/gram.npy")}},
    }
    stored = portable(config, folder := tmp_path / "study/results/one")
    assert stored["dataset"] == {"path": "../../a.csv", "views": {"b": {"path": far}}}
    assert stored["classifiers"]["rbf"]["store"] == "../../gram.npy"
    assert anchored(stored, folder) == config


def test_a_tilde_that_names_no_user_is_part_of_the_name(tmp_path):
    path = anchored({"dataset": {"path": "~$book.xlsx"}}, tmp_path)["dataset"]["path"]
    assert path == str(tmp_path / "~$book.xlsx")


def test_a_project_can_be_moved_with_its_results(tmp_path, monkeypatch):
    (study := tmp_path / "study").mkdir()
    (study / "a.csv").write_text("x,y\n" + "".join(f"{n}.5,{'ab'[n % 2]}\n" for n in range(10)))
    (study / "my.yaml").write_text("dataset: {source: table, path: a.csv}\nclassifiers: majority")
    monkeypatch.chdir(study)
    run_plan(make_plan(load_config("my.yaml"))).save(folder := Path("results/my"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.chdir(study.rename(tmp_path / "moved"))
    config = load_config("my.yaml")
    assert load_config(folder / "config.yaml") == config
    assert default_folder(config.model_dump(), changed=False) == folder
