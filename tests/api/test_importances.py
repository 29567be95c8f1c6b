"""AutoMKL in `compare` and `fit`: what it is given, and what the report says of it."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import r2mkl

QUICK = {"folds": 2, "repeats": 1}


@pytest.fixture(scope="module")
def study():
    """The outcome falls with `dose`, which has gaps, bends with `age`, and depends on `ward`."""
    rng, n_rows = np.random.default_rng(0), 120
    dose, age = rng.uniform(-2, 2, size=(2, n_rows))
    ward = rng.choice(["east", "north", "south"], n_rows)
    y = -2 * dose + 2 * age**2 + 5 * (ward == "north") + rng.normal(0, 0.3, n_rows)
    dose[::15] = np.nan
    clinic = pd.DataFrame({"dose": dose, "age": age, "ward": ward, "luck": rng.random(n_rows)})
    noise = pd.DataFrame(rng.normal(size=(n_rows, 8))).add_prefix("n")
    return {"noise": noise, "clinic": clinic}, y


def test_a_view_of_noise_is_last_and_said_to_add_nothing(study):
    result = r2mkl.compare(*study, only=["mean", "auto_mkl"], settings=QUICK)
    assert "the view clinic helps auto_mkl; the view noise adds nothing" in result.finding
    found = result.tables["importances"]
    assert found.query("kind == 'view'")["name"].tolist() == ["clinic", "noise"]
    assert found["useful"].tolist() == (found["gain"] > found["noise"]).tolist()
    columns = found.query("kind == 'column' and useful")
    assert dict(zip(columns["name"], columns["direction"], strict=True)) == {
        "dose": "higher lowers it",
        "age": "not monotone",
        "ward": "by category",
    }
    panels = {axes.get_xlabel(): axes for axes in result.figures["effects"].axes}
    levels = [text.get_text() for text in panels["ward"].get_xticklabels()]
    assert levels[panels["ward"].lines[0].get_ydata().argmax()] == "north"
    assert len(result.figures["importances"].axes) == 2


@pytest.mark.usefixtures("no_figures")
def test_random_labels_have_no_useful_column(study, cli):
    labels = np.random.default_rng(1).choice(["a", "b"], 120)
    study[0]["clinic"].assign(label=labels).to_csv("a.csv", index=False)
    line = "compare a.csv --only majority,auto_mkl --set folds=2 --set repeats=1 --out out"
    assert "no single column clearly does more for auto_mkl" in cli(line).stdout
    before = Path("out/summary.md").read_text(encoding="utf-8")
    assert "| adds nothing |" in before
    assert "| useful |" not in before
    cli("report out")
    assert Path("out/summary.md").read_text(encoding="utf-8") == before


def test_fit_defaults_to_auto_mkl_on_the_raw_columns_and_predict_explains(study, cli):
    clinic, y = study[0]["clinic"], study[1]
    clinic.assign(y=y).to_csv("a.csv", index=False)
    assert "auto_mkl" in cli("fit a.csv --out model").stdout
    model = r2mkl.load_model("model")
    assert (list(model.steps), model.estimator.categorical) == ([], [2])
    new = {"dose": [-2, 0, np.nan], "age": [1.1, 1.1, 2], "ward": ["east", "north", "west"]}
    pd.DataFrame(new).assign(luck=0.5).to_csv("new.csv", index=False)
    shown = pd.read_csv(io.StringIO(cli("predict model new.csv --explain").stdout))
    assert shown["column_1"].tolist() == ["dose", "ward", "age"]
    assert shown["contribution_1"].gt(1).all()
    cli("fit a.csv --classifier mean --out other")
    assert "--classifier auto_mkl" in cli("predict other new.csv --explain", status=2).stderr


def test_only_an_estimator_of_raw_tables_can_do_without_the_steps(study):
    config = {"pipeline": ["one_hot", "impute"], "classifiers": {"elastic_net": {"after": "data"}}}
    with pytest.raises(r2mkl.InputError, match="start the pipeline with one_hot, impute"):
        r2mkl.run(config, *study)
