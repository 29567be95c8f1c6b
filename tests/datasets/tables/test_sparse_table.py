"""Wide LIBSVM files, from reading them to the commands."""

import io
import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_svmlight_file

from r2mkl import InputError, fit_model, load_model
from r2mkl.cli.main import main
from r2mkl.datasets.tables.load import table


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, n_rows, width, seed=0):
    """Column 1 or 2 tells the class, and three others are noise."""
    rng, lines = np.random.default_rng(seed), []
    for row in range(n_rows):
        columns = [1 + row % 2, *np.unique(rng.integers(3, width, 3)), width]
        entries = " ".join(f"{column}:{rng.uniform(1, 2):.4f}" for column in columns)
        lines.append(f"{['-1', '+1'][row % 2]} {entries}")
    Path(name).write_text("\n".join(lines))
    return name


def invoke(*arguments):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_wide_file_is_read_as_scikit_learn_reads_it_and_a_narrow_one_as_cells():
    data, (X, y) = table(write("wide.svm", 50, 5000)), load_svmlight_file("wide.svm")
    assert (data.X.shape, (data.X != X).nnz) == (X.shape, 0)
    assert data.y.astype(float).tolist() == y.tolist()
    assert isinstance(table(write("narrow.svm", 50, 500)).X, np.ndarray)
    assert isinstance(table("wide.svm", drop=["7"]).X, np.ndarray)


@pytest.mark.parametrize("width", [2000, 9000])
def test_a_test_file_gets_the_columns_of_training(width):
    data = table(write("train.svm", 40, 5000), test={"path": write("test.svm", 10, width, 1)})
    expected = load_svmlight_file("test.svm", n_features=9000)[0][:, :5000]
    assert (data.X[data.is_test] != expected).nnz == 0
    assert (data.is_test.sum(), data.X.format) == (10, "csr")


def test_queries_are_groups_and_a_value_that_is_no_number_is_located():
    Path("rows.svm").write_text("1 qid:7 1:1 9000:2\n0 qid:7 2:1\n1 qid:8 3:1\n")
    assert table("rows.svm").groups.tolist() == ["7", "7", "8"]
    Path("rows.svm").write_text("1 1:1 9000:2\n0 2:nan\n")
    with pytest.raises(InputError, match="line 2 has nan"):
        table("rows.svm")


def test_the_commands_never_make_it_dense():
    write("train.svm", 400, 400_000), write("new.svm", 20, 500_000, seed=1)  # 1.3 GB if dense
    fit = "fit", "train.svm", "--classifier", "linear", "--probabilities", "--out", "model"
    invoke(*fit, "--sample", "30")  # which imports and compiles
    tracemalloc.start()
    invoke(*fit)
    predicted = pd.read_csv(io.StringIO(invoke("predict", "model", "new.svm")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
    assert predicted["prediction"].tolist() == [-1, 1] * 10
    assert load_model("model").predict(load_svmlight_file("train.svm")[0][:2]).tolist() == [-1, 1]
    assert json.loads(invoke("score", "model", "new.svm", "--json"))["accuracy"] == 1
    assert "400 rows of 400000 values" in invoke("inspect", "train.svm")
    invoke("compare", "train.svm", "--only", "majority,linear", "--set", "repeats=1", "--out", "o")
    means = pd.read_csv("o/results.csv").groupby("classifier")["accuracy"].mean()
    assert means.to_dict() == {"linear": 1, "majority": 0.5}


def test_a_small_file_still_serves_what_needs_dense_rows():
    dataset = {"source": "table", "path": write("train.svm", 40, 2000)}
    config = {"dataset": dataset, "pipeline": ["standardize"], "classifiers": "elastic_net"}
    predicted = fit_model(config).predict_files(write("new.svm", 10, 2000, seed=1))
    assert predicted["prediction"].tolist() == [-1, 1] * 5
