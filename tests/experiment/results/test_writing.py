"""No command loses a user's file or an earlier run."""

import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

from r2mkl.cli.main import main
from r2mkl.experiment.config.loading import load_config
from r2mkl.experiment.results.files import load_results
from r2mkl.experiment.results.manifest import MANIFEST
from r2mkl.report import build

OUT = Path("out")
RUN = "run my.yaml --out out"
FIT = "fit my.yaml --out model"


@pytest.fixture(autouse=True)
def study(write_config, monkeypatch):
    monkeypatch.setattr(build, "_figures", lambda _: [("accuracy", Figure((0.1, 0.1)))])
    write_config("dataset: {source: table, path: a.csv}\nclassifiers: {majority: }")
    Path("a.csv").write_text("x,y\n" + "".join(f"{n * n}.5,{'aab'[n % 3]}\n" for n in range(30)))


def cli(line, status=0):
    result = CliRunner().invoke(main, ["--debug"] * (not status) + line.split())
    assert result.exit_code == status, result.output
    return result.output


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def without_config(files):
    return {name: each for name, each in files.items() if name not in ("config.yaml", MANIFEST)}


def add_a_line(path):
    path.write_bytes(path.read_bytes() + b"# mine\n")
    return path.read_bytes()


def test_every_earlier_run_stays_whole_where_it_was_said_to_be():
    cli(RUN)
    kept = {}
    for seed in (1, 2, 3):
        earlier = files_in(OUT)
        said = cli(f"{RUN} --set seed={seed}")
        kept[Path(said.partition("are kept in ")[2].split()[0])] = earlier
    assert [place.name for place in kept] == ["previous", "previous-2", "previous-3"]
    for seed, (place, earlier) in enumerate(kept.items()):
        assert without_config(files_in(place)) == without_config(earlier)
        config = load_config(place / "config.yaml")
        assert (config.evaluation.seed, config.dataset) == (seed, load_config("my.yaml").dataset)


def test_a_repeat_replaces_a_run_only_if_it_has_the_same_scores(monkeypatch):
    assert "kept" not in cli(RUN) + cli(RUN)
    monkeypatch.setattr("r2mkl.experiment.results.predictions.Prediction.measure", lambda *_: 0.25)
    assert "are kept in" in cli(RUN)
    assert (OUT / "previous/results.csv").read_bytes() != (OUT / "results.csv").read_bytes()


@pytest.mark.parametrize("name", ["results.csv", "run.json", "predictions.npz", MANIFEST])
def test_a_copied_config_does_not_make_a_users_folder_ours(name):
    cli(RUN)
    (mine := Path("mine")).mkdir()
    shutil.copy(OUT / "config.yaml", mine)
    (mine / name).write_text("my own")
    before = files_in(mine)
    assert f"would overwrite {mine / name}" in cli("run mine/config.yaml --out mine", status=2)
    assert files_in(mine) == before


@pytest.mark.parametrize("name", ["summary.md", "accuracy.png", "report.html", "config.yaml"])
def test_an_edited_file_stays_and_the_new_one_is_written_beside_it(name):
    cli(RUN)
    edited, beside = add_a_line(OUT / name), OUT / name.replace(".", ".r2mkl.")
    for line in ("report out", f"{RUN} --set seed=1", f"{RUN} --set seed=2", "report out"):
        cli(line)
        assert (OUT / name).read_bytes() == edited
    assert beside.is_file()
    assert load_results(OUT).config["evaluation"]["seed"] == 2


def test_edited_results_are_not_replaced():
    cli(RUN)
    add_a_line(OUT / "results.csv")
    before = files_in(OUT)
    assert "not as r2mkl wrote it" in cli(RUN, status=2)
    assert files_in(OUT) == before


def test_files_and_links_that_a_user_adds_stay():
    cli(f"{RUN} --set comparison=true")
    (OUT / "previous").mkdir()
    mine = [OUT / name for name in ("views.png", "claims.md", "previous/notes", "previous-2")]
    for path in mine:
        path.write_text("my own")
    (OUT / "summary.md").rename("paper.md")
    (OUT / "summary.md").symlink_to("../paper.md")
    assert str(OUT / "previous-3") in cli(RUN)
    assert [path.read_text() for path in mine] == ["my own"] * 4
    assert (OUT / "summary.md").is_symlink()
    assert not (OUT / "comparison.csv").exists()


def test_the_report_and_the_kept_run_have_the_settings_that_ran():
    cli(f"{RUN} --set folds=3")
    stored = OUT / "config.yaml"
    stored.write_text(edited := stored.read_text().replace("folds: 3", "folds: 4"))
    assert "was edited after the run" in cli("report out")
    assert "3-fold" in (OUT / "report.html").read_text(encoding="utf-8")
    cli("run out/config.yaml --out out")
    assert load_config(OUT / "previous/config.yaml").evaluation.folds == 3
    cli(RUN)
    assert stored.read_text() == edited


def test_a_folder_without_a_manifest_is_copied_before_anything_is_replaced():
    cli(RUN)
    (OUT / MANIFEST).unlink()
    assert "kept" not in cli("report out")
    edited = add_a_line(OUT / "summary.md")
    assert "are kept in" in cli("report out")
    assert files_in(OUT / "previous-report") == {"summary.md": edited}
    add_a_line(OUT / "summary.tex")
    earlier = files_in(OUT)
    cli(RUN)
    assert without_config(files_in(OUT / "previous")) == without_config(earlier)


def test_fit_replaces_only_a_model_that_is_as_it_was_saved():
    cli(FIT)
    cli(FIT)
    with ZipFile("model", "a") as archive:
        archive.writestr("notes.txt", "my own")
    before = Path("model").read_bytes()
    assert "would overwrite" in cli(FIT, status=2)
    assert Path("model").read_bytes() == before


def test_clearing_the_cache_spares_a_users_arrays():
    cli(RUN)
    (tasks,) = Path("cache").iterdir()
    (tasks / "features.npz").write_text("my own")
    cli("cache clear")
    assert files_in(tasks) == {"features.npz": b"my own"}
