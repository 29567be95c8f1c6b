"""Reading options for one file among several, from `inspect` through `fit` to `predict`."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from r2mkl.cli.main import main

SAMPLES = [f"S{n}" for n in range(8)]
LABELS = ["labels.csv", "--id", "sample", "--label", "group"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = "".join(f"{name},{'ab'[n % 2]}\n" for n, name in enumerate(SAMPLES))
    Path("labels.csv").write_text("sample,group\n" + labels)
    rows = "".join(f"S{n};{n * n},5;{-9 if n == 3 else n % 2}\n" for n in range(8))
    Path("lab.csv").write_bytes(("x;y;z\n1;2;3\nsample;größe;b\n" + rows).encode("cp1252"))


def run(*arguments):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("file", ["lab.csv", "./lab.csv", "lab"])
def test_an_option_can_name_its_file_or_view(file):
    own = [f"--skip={file}=2", f"--encoding={file}=cp1252", f"--missing={file}=-9"]
    summary = json.loads(run("inspect", "lab.csv", *LABELS, *own, "--missing=n=0", "--json"))
    assert [summary[key] for key in ("n_samples", "n_features", "n_missing")] == [8, 2, 1]


def test_a_file_that_was_not_given_is_named():
    result = CliRunner().invoke(main, ["inspect", "lab.csv", "--skip", "lap.csv=2"])
    assert result.exit_code == 2
    assert "one of the files: 'lab.csv'" in result.stderr


def test_predict_takes_an_option_for_one_file():
    own = ["--skip=lab=2", "--encoding=lab=cp1252"]
    run("fit", "lab.csv", *LABELS, *own, "--classifier=linear", "--out=m")
    Path("new.csv").write_bytes("x;y;z\nsample;größe;b\nP;1,5;1\n".encode("cp850"))
    printed = run("predict", "m", "new.csv", "--skip=new.csv=1", "--encoding=new.csv=cp850")
    assert printed.splitlines()[1].startswith("P,")


@pytest.mark.parametrize("chromosome", ["1", "chr1"])
def test_a_matrix_of_counts_that_fit_took_is_predicted(chromosome):
    rows = [["Geneid", "Chr", "Start", "End", "Strand", "Length", *SAMPLES]]
    for gene in range(6):
        counts = [gene + n + 50 * (n % 2) for n in range(8)]
        rows.append([f"G{gene}", chromosome, 100 * gene + 1, 100 * gene + 80, "+", 80, *counts])
    Path("counts.txt").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    run("fit", "counts.txt", "--transpose=counts.txt", *LABELS, "--classifier=linear", "--out=m")
    predicted = [line.split(",")[:2] for line in run("predict", "m", "counts.txt").splitlines()]
    assert predicted[1:] == [[name, "ab"[n % 2]] for n, name in enumerate(SAMPLES)]
