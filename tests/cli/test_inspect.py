import json
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from PIL import Image

from r2mkl.cli.main import main
from r2mkl.cli.table_options import pop_dataset, table_options
from r2mkl.experiment.config.checks import validate


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("id;u;c;y\nA;1,5;7;[red]x\nB;?;7;\x1b[2Jy\nC;3;7;[red]x\n")
    Path("b.tsv").write_text("gene\tC\tA\ng1\t1\t2\n")


def inspect(*arguments, status=0):
    result = CliRunner().invoke(main, ["inspect", *arguments], catch_exceptions=False, color=True)
    assert result.exit_code == status, result.output
    return result


def test_json_is_alone_on_standard_output():
    result = inspect("a.csv", "--transpose", "rna=b.tsv", "--id", "id", "--label", "y", "--json")
    summary = json.loads(result.stdout)
    assert [summary[key] for key in ("n_samples", "n_features", "n_missing")] == [3, 3, 2]
    assert summary["classes"] == {"[red]x": 2, "\x1b[2Jy": 1}
    first, second = summary["files"]
    assert (first["separator"], first["decimal"]) == (";", ",")
    assert first["first_missing"] == ["line 3, column 'u'"]
    assert (second["name"], second["unmatched_ids"]) == ("rna", ["B"])
    assert "constant value ('c')" in summary["warnings"][-1]
    assert summary["warnings"][-1] in result.stderr


def test_a_users_text_stays_text():
    output = inspect("a.csv").output
    assert "3 samples, 2 features, 1 missing cell" in output
    assert "2  [red]x" in output
    assert "1  \\x1b[2Jy" in output
    assert "\x1b" not in output


def test_bad_input_has_the_status_two():
    assert "did you mean 'id'" in inspect("a.csv", "--id", "idd", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("a.csv --no-header --skip 0", {"path": "a.csv", "header": False, "skip": 0}),
        ("a.csv --transpose ./a.csv", {"path": "a.csv", "transpose": True}),
        (
            "a.csv rna=b.tsv --transpose rna --kernel k.npy --confound u --column-groups p.gmt",
            {
                "views": {
                    "a": {"path": "a.csv"},
                    "rna": {"path": "b.tsv", "transpose": True},
                    "k": {"path": "k.npy", "kernel": True},
                },
                "confounds": ["u"],
                "column_groups": {"path": "p.gmt"},
            },
        ),
    ],
)
def test_flags_become_a_valid_config(arguments, expected):
    @click.command()
    @click.argument("files", nargs=-1)
    @table_options
    def command(files, **options):
        return *pop_dataset(files, options), options

    dataset, groups, left = command([*arguments.split(), "--groups", "g"], standalone_mode=False)
    assert (dataset, groups, left) == ({"source": "table", **expected}, "g", {})
    config = validate({"name": "n", "dataset": dataset, "classifiers": "linear"})
    assert config.dataset == dataset


def test_a_folder_of_images():
    for name in ("cat/1", "cat/2", "dog/1"):
        Path("pets", name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (4, 5)).save(f"pets/{name}.png")
    Path("pets/cat/notes.txt").touch()
    assert "pets: 3 images of 5 x 4 x 3 values" in inspect("pets").stdout
    summary = json.loads(inspect("pets", "--json").stdout)
    assert [summary[key] for key in ("n_samples", "n_features", "n_missing")] == [3, 60, 0]
    assert summary["classes"] == {"cat": 2, "dog": 1}
    assert "notes.txt" in summary["warnings"][0]


@pytest.mark.parametrize(
    ("text", "others"),
    [
        ("gene,A,B,C\ng1,1,2,3\ng2,4,5,6\n", "a.csv --id id --label y"),
        (",A,B,C\ng1,1,2,3\ng2,4,5,6\n", "a.csv --id id --label y"),
        ("1,2,3\n4,5,7\n", "a.csv --label y"),
        ("gene,A,B,C\ng1,1,2,3\ng2,4,5,6\nstatus,ill,well,ill\n", ""),
        ("gene,A,B,C\nstatus,ill,well,ill\ng1,1,2,3\ng2,4,5,6\n", ""),
        ("gene,A,B,C\ng1,1,2,3\ng2,4,5,6\nstatus,0,1,0\n", "--label status"),
        ("gene,A,B,C\ng1,1,2,3.5\ng2,4,5,6\nclass,0,1,0\n", ""),
    ],
)
def test_a_forgotten_transpose_is_suggested_once(text, others):
    Path("t.csv").write_text(text)
    result = CliRunner().invoke(main, ["inspect", "t.csv", *others.split()])
    assert result.stderr.count("--transpose") == 1, result.output
    assert "--transpose" not in inspect("t.csv", *others.split(), "--transpose", "t.csv").output


def test_other_faults_suggest_no_transpose():
    Path("t.csv").write_text("id,v,w\nA,1.5,2\nB,oops,3\nC,2.5,4\n")
    assert "--transpose" not in inspect("a.csv", "t.csv", "--id", "id", status=2).stderr
