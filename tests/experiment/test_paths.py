from r2mkl.experiment.paths import anchored, portable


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
