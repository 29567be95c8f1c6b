from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from sklearn.metrics import balanced_accuracy_score, f1_score

from r2mkl.cli.main import main
from r2mkl.report import build


@pytest.fixture
def compare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(build, "_figures", lambda _: [("accuracy", Figure((0.1, 0.1)))])

    def compare(labels):
        """Each clinic has eight rows, which share out its labels."""
        y = np.concatenate([np.resize(list(own), 8) for own in labels])
        x = np.random.default_rng(0).normal(size=len(y)) + 2 * (y == "b")
        rows = {"x": x, "clinic": np.repeat(range(len(labels)), 8), "label": y}
        pd.DataFrame(rows).to_csv("a.csv", index=False)
        line = "compare a.csv --groups clinic --only majority,linear --set linear.C=1 --out out"
        result = CliRunner().invoke(main, line.split())
        assert result.exit_code == 0, result.output
        scores = pd.read_csv("out/comparison.csv").set_index(["classifier", "metric"])
        return scores["estimate"], result.stdout

    return compare


@pytest.mark.parametrize(
    ("labels", "chance"),
    [(["a"] * 9 + ["ab"] * 3, 50), (["a", "b"] * 3, 50), (["a", "b", "c"] * 3, 100 / 3)],
    ids=["a class in three groups", "a class in each group", "no split has all"],
)
def test_a_split_that_lacks_a_class_distorts_no_score(compare, labels, chance):
    scores, shown = compare(labels)
    assert scores["majority", "balanced_accuracy_percent"] == pytest.approx(chance, abs=1e-3)
    rows = pd.read_csv("out/predictions.csv").query("classifier == 'linear'")
    truth, predicted = rows["truth"], rows["prediction"]
    assert scores["linear"][["balanced_accuracy_percent", "f1_percent"]].tolist() == pytest.approx(
        [
            100 * balanced_accuracy_score(truth, predicted),
            100 * f1_score(truth, predicted, average="macro"),
        ],
        abs=1e-3,
    )
    is_whole = rows.groupby(["repeat", "fold"])["truth"].nunique().eq(truth.nunique())
    table = pd.read_csv("out/results.csv").query("classifier == 'linear'")
    assert table["balanced_accuracy"].notna().tolist() == is_whole.tolist()
    assert f"missing from the test rows of {(~is_whole).sum()} of the 10 splits" in shown
    assert "pooled for balanced accuracy" in Path("out/summary.md").read_text(encoding="utf-8")
