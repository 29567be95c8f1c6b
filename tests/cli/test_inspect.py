import json
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from r2mkl.cli.main import main
from r2mkl.cli.table_options import pop_dataset, table_options
from r2mkl.experiment.checks import validate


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
    assert (dataset, groups, left) == ({"source": "table", "label": "last", **expected}, "g", {})
    config = validate({"name": "n", "dataset": dataset, "classifiers": "linear"})
    assert config.dataset == dataset
