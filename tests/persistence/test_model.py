"""A saved model of a table gives one answer, whatever holds the rows."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

from r2mkl import InputError, fit_model, load_model, save_model
from r2mkl.cli.main import main

N = 90


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.WARNING, "r2mkl")


def fitted(frame, row=None, probabilities=False, steps=(), **dataset):
    frame.to_csv("t.csv", index=False)
    config = {
        "dataset": {"source": "table", "path": "t.csv", **dataset},
        "pipeline": ["one_hot", "impute", *steps, "standardize"],
        "classifiers": {"it": row or {"type": "linear"}},
    }
    save_model(fit_model(config, probabilities=probabilities), "model")
    return load_model("model")


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    u = rng.normal(size=N).round(3)
    income = rng.integers(20_000, 90_000, N)
    return pd.DataFrame({"u": u, "income": income, "y": np.where(u > 0, "ill", "well")})


def test_every_container_gives_the_same_scores(frame):
    rng, grade = np.random.default_rng(1), np.arange(N) % 3 + 1
    frame = frame.assign(grade=grade, y=np.where(grade == 2, "yes", "no"), flag=frame["u"] > 1)
    frame.insert(0, "age", rng.normal(size=N))
    frame.insert(0, "id", [f"s{n}" for n in range(N)])
    frame["town"], frame["note"] = rng.choice(["a", "b", None], N), "long ago"
    frame.loc[::9, "u"] = -999
    options = {"categorical": ["grade"], "confounds": ["age"], "drop": ["note"], "missing": [-999]}
    model = fitted(frame, steps=["remove_confounds"], id="id", label="y", **options)
    assert_array_equal(model.predict_files("t.csv")["prediction"], frame["y"])
    expected = model.decision_function(frame)
    for left_out in ([], ["y"], ["y", "id"], ["y", "id", "note"]):
        rows = frame.drop(columns=left_out)
        for X in (
            *(rows.iloc[:, ::-1], rows.convert_dtypes(), rows.astype({"grade": "category"})),
            *(rows.to_numpy(), rows.to_numpy().tolist(), pd.DataFrame(rows.to_numpy())),
            rows.to_dict("records"),
        ):
            assert_allclose(model.decision_function(X), expected)
    with pytest.raises(InputError, match="this one has 2; the model takes 6"):
        model.predict([[1, 2]])


def test_an_array_of_numbers_holds_categories_as_they_are_written(frame):
    X = frame[["u"]].assign(grade=np.arange(N) % 3 + 1)
    y = np.where(X["grade"] == 2, "yes", "no")
    assert_array_equal(fitted(X.assign(y=y), categorical=["grade"]).predict(X.to_numpy()), y)


@pytest.mark.parametrize("labels", [[0, 1], [2, 10, -1], [0.5, 1.0], [False, True], ["a", "1"]])
def test_the_labels_keep_their_type_and_order(frame, labels):
    y = np.array(labels)[np.arange(N) % len(labels)]
    frame = pd.get_dummies(y, dtype=float).add_prefix("c").add(frame["u"] / 99, axis=0).assign(y=y)
    model = fitted(frame, probabilities=True)
    assert model.classes_.tolist() == sorted(labels)
    assert model.predict(frame).dtype.kind == y.dtype.kind
    assert_array_equal(model.predict(frame), y)
    assert_array_equal(model.predict_files("t.csv")["prediction"], y)
    assert_array_equal(model.classes_[model.predict_proba(frame).argmax(axis=1)], y)


def test_signed_labels_are_printed_as_written_and_scored_in_their_order(frame):
    is_ill = frame["u"] > 0
    model = fitted(frame.assign(y=np.where(is_ill, "+1", "-1")))
    assert ((model.decision_function(frame) > 0) == is_ill).mean() > 0.9
    printed = CliRunner().invoke(main, ["predict", "model", "t.csv"]).stdout
    assert set(printed.split()) == {"prediction", "+1", "-1"}


@pytest.mark.parametrize("share", [0.08, 0.5])
def test_probabilities_change_no_prediction(share):
    rng = np.random.default_rng(0)
    y = rng.random(400) < share
    frame = pd.DataFrame({"u": rng.normal(size=400) + y, "y": y})
    row = {"type": "linear", "class_weight": "balanced"}
    model = fitted(frame, row, probabilities=True)
    predictions, p_true = model.predict(frame), model.predict_proba(frame)[:, 1]
    assert_array_equal(predictions, fitted(frame, row).predict(frame))
    assert p_true.mean() == pytest.approx(y.mean(), abs=0.02)
    assert (predictions == (p_true > 0.5)).all() == (share == 0.5)
    if share < 0.5:
        assert_array_equal(replace(model, predicts_most_probable=True).predict(frame), p_true > 0.5)


def test_constant_and_empty_columns_have_no_effect_and_need_not_be_there(frame, caplog):
    model = fitted(frame.assign(year=2023, remark=np.nan, site="a"), {"type": "rbf"})
    caplog.clear()
    expected = model.decision_function(frame)
    changed = frame.assign(year=2030, remark="smoker", site="b")
    for X in (changed, changed.drop(columns="y").to_numpy(), frame[["u", "income"]].to_numpy()):
        assert_allclose(model.decision_function(X), expected)
    assert (model.predict(changed) == frame["y"]).mean() > 0.9
    assert not caplog.text


@pytest.mark.parametrize(
    ("column", "change", "rows"),
    [
        ("u", lambda values: values.mask(values.index.isin([1, 4]), -999), "rows 2, 5"),
        ("u", lambda values: values.mask(values.index == 7, 40), "row 8"),
        ("u", lambda values: values / 1000, "rows 1, 2, 3"),
        ("u", lambda values: values / 10, "rows 1, 2, 3"),
        ("income", lambda values: values.mask(values.index == 2, 45), "row 3"),
        ("income", lambda values: values.mask(values.index == 2, -999), "row 3"),
        ("income", lambda values: values * 12, "rows 1, 2, 3"),
    ],
)
def test_values_far_outside_are_named_by_column_and_row(frame, caplog, column, change, rows):
    model = fitted(frame)
    new = frame[:30].assign(**{column: change(frame[column][:30])})
    new.to_csv("new.csv", index=False)
    for predict in (lambda: model.predict(new), lambda: model.predict(new.to_numpy()[:, :2])):
        caplog.clear()
        predict()
        assert f"{column!r} in " in caplog.text
        assert rows in caplog.text
    flagged = model.predict_files("new.csv")["outside training range"] == column
    assert_array_equal(flagged, new[column] != frame[column][:30])


def test_a_code_in_new_rows_counts_as_missing(frame):
    model = fitted(frame)
    assert_allclose(model.decision_function([[-999, 3e4]]), model.decision_function([[None, 3e4]]))


def test_rows_like_the_training_rows_raise_no_alarm(caplog):
    rng = np.random.default_rng(0)
    columns = [rng.normal(size=(400, 8)), rng.poisson(2, (400, 8)), rng.random((400, 8))]
    frame = pd.DataFrame(np.hstack(columns)).add_prefix("f").assign(y=rng.integers(2, size=400))
    model = fitted(frame[:200])
    caplog.clear()
    for rows in (frame[200:], *(frame[n : n + 3] for n in range(200, 230, 3))):
        model.predict(rows)
    assert not caplog.text


def test_a_view_that_the_model_ignores_need_not_be_given(frame, caplog):
    frame[["income"]].to_csv("other.csv", index=False)
    views = {"other": {"path": "other.csv"}}
    model = fitted(frame[["u", "y"]], {"type": "linear", "views": ["t"]}, views=views)
    caplog.clear()
    Path("other.csv").write_text("income\n" + "unknown\n" * N)
    assert model.predict_files("t.csv").equals(model.predict_files("t.csv", "other.csv"))
    assert not caplog.text


def test_an_estimators_own_probabilities_need_no_calibrator(frame):
    model = fitted(frame, {"type": "linear", "probability": True})
    assert_array_equal(model.classes_[model.predict_proba(frame).argmax(1)], model.predict(frame))
    with pytest.raises(InputError, match="--probabilities"):
        fitted(frame).predict_proba(frame)


def test_an_array_holds_several_views_in_their_order(frame):
    frame[["income"]].assign(u=1.5).to_csv("other.csv", index=False)
    model = fitted(frame[["u", "y"]], views={"other": {"path": "other.csv"}})
    expected = model.predict_files("t.csv", "other.csv")["prediction"]
    for X in (frame[["u", "income"]], frame[["u", "y", "income"]].assign(v=9)):
        assert_array_equal(model.predict(X.to_numpy()), expected)
