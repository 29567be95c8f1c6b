from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

import r2mkl

QUICK = {"folds": 3, "repeats": 1}
SCORES = ["classifier", "fold", "balanced_accuracy", "accuracy", "auc", "f1", "n_train"]


def compare(X, y, **options):
    options = {"classifiers": {"bayes": GaussianNB()}, "only": "majority"} | options
    return r2mkl.compare(X, y, settings=QUICK, **options)


class Broken(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        raise ArithmeticError("no luck")

    def predict(self, X):
        return X


@pytest.mark.usefixtures("no_figures")
def test_frames_joined_on_their_index_give_the_commands_table(patients, save, cli):
    views, y = patients()
    views["genes"] = views["genes"][5:][::-1]
    result = r2mkl.compare(views, y[::-1], only=["majority", "only_genes"], settings=QUICK)
    assert not list(Path().iterdir())
    files = " ".join(save("", views, y))
    cli(f"compare {files} --id id --only majority,only_genes --set folds=3 --set repeats=1 --out a")
    assert_frame_equal(result.table[SCORES], pd.read_csv("a/results.csv")[SCORES])
    assert result.save("b") == Path("b/report.html")
    assert_frame_equal(result.table, pd.read_csv("b/results.csv"))
    assert result.tables.keys() == {path.stem for path in Path("b").glob("*.csv")}


def test_every_way_to_pass_the_same_rows_gives_the_same_scores(patients):
    views, y = patients()
    X = views["genes"].assign(dose=views["clinic"]["dose"])
    expected = compare(X, y).table[SCORES]
    repeating = X.set_axis(np.arange(len(X)) % 7), y.set_axis(np.arange(len(X)) % 7)
    for arguments in [
        (X.to_numpy(), y.tolist()),
        (X.to_numpy(), y),
        (X.join(y), "dx"),
        (X.join(y), y),  # in which the label must be no feature
        repeating,
    ]:
        assert_frame_equal(compare(*arguments).table[SCORES], expected)


def test_groups_stay_whole(patients):
    views, y = patients()
    families = pd.Series(np.arange(len(y)) // 4, y.index)
    rows = compare(views["genes"], y, groups=families[::-1]).tables["predictions"]
    assert rows.groupby(rows["id"].map(families))["fold"].nunique().eq(1).all()


def test_a_result_has_figures_and_shows_itself_with_names_as_text(patients):
    views, y = patients()
    result = compare(views["clinic"], y, classifiers={"<b>": GaussianNB()})
    assert all(isinstance(figure, Figure) for figure in result.figures.values())
    assert result.figures["confusion"]._repr_png_().startswith(b"\x89PNG")
    shown = result._repr_html_()
    assert "<td>&lt;b&gt;</td>" in shown
    assert shown.count("<img") == len(result.figures)
    assert result.finding in repr(result)


def test_run_takes_frames_in_place_of_a_data_set(patients):
    X = patients()[0]["genes"]
    table = r2mkl.run({"classifiers": {"ridge": Ridge(1e-9)}}, X, X @ [1, 2, 3]).table
    assert table["r2"].tolist() == pytest.approx([1])


def test_a_failed_task_is_an_exception_that_holds_the_other_rows():
    config = {"dataset": "iris", "classifiers": {"mine": Broken(), "majority": {}}}
    with pytest.raises(r2mkl.RunError, match=r"mine failed.*no luck") as raised:
        r2mkl.run(config)
    assert raised.value.result.table["status"].tolist() == ["failed", "ok"]


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.zeros((9, 2)), [0, 1], "has 2 rows, and the others 9"),
        ("a.csv", "label", "must be a data frame"),
        (pd.DataFrame({"outcome": [0, 1]}), "outcom", "did you mean 'outcome'"),
        (np.zeros((9, 2)), np.zeros((9, 2)), "one value for each row"),
        (sparse.csr_array((1000, 10**9)), np.arange(1000) % 2, "stay sparse in a LIBSVM file"),
    ],
)
def test_bad_arguments_are_named(X, y, message):
    with pytest.raises(r2mkl.InputError, match=message):
        r2mkl.compare(X, y)


def test_further_methods_need_names():
    with pytest.raises(r2mkl.InputError, match="must be a dict by name"):
        r2mkl.compare(np.eye(9), np.arange(9) % 2, classifiers=[Ridge()])


def test_wide_views_as_coordinates_score_as_their_columns_do(patients, monkeypatch):
    views, y = patients(24)
    noise = np.random.default_rng(0).normal(size=(24, 300))
    views["genes"] = noise + 0.3 * (y == "ill").to_numpy()[:, None]
    options = {"only": ["rbf", "only_genes"], "settings": {"folds": 2, "repeats": 1}}
    quick = r2mkl.compare(views, y, **options)
    monkeypatch.setattr("r2mkl.experiment.presets.has_wide_views", lambda _: False)
    plain = r2mkl.compare(views, y, **options)
    assert quick.config["pipeline"] == [*plain.config["pipeline"], {"row_coordinates": {}}]
    assert_frame_equal(quick.tables["predictions"], plain.tables["predictions"], atol=1e-3)
