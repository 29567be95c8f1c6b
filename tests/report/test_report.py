import pandas as pd
import pytest

from r2mkl.core.errors import InputError
from r2mkl.experiment.results.files import Results, load_results
from r2mkl.report import published
from r2mkl.report.build import write_report
from r2mkl.report.claims import judge_claims
from r2mkl.report.figures.accuracy import accuracy_figure
from r2mkl.report.summary import summarize
from r2mkl.report.table import lay_out

CAVEAT = "not the official split"
USUAL = {
    "experiment": "x", "dataset": "cifar10", "classifier": "r2svm", "n_codes": 50, "repeat": 0,
    "accuracy": 0.5, "n_selected": None, "n_test": 2500, "fit_seconds": 1.0, "converged": True,
    "chosen": None, "status": "ok", "error": None, "caveat": CAVEAT,
}  # fmt: skip


def results_of(*rows, axes=(), **config):
    table = pd.DataFrame([USUAL | row for row in rows]).convert_dtypes()
    return Results({"name": "x"} | config, table, {"format_version": 1, "axes": axes})


def store(folder, *rows, **options):
    results_of(*rows, **options).save(folder)
    return folder


def test_every_table_has_the_published_figure_and_the_caveat(tmp_path):
    table = write_report(store(tmp_path, {}, {"classifier": "linear"}, {"classifier": "mine"}))
    assert [row[:3] for row in table.rows] == [
        ["r2svm", "50.0 ± 1.0", "69.3"],
        ["linear", "50.0 ± 1.0", "64.7"],
        ["mine", "50.0 ± 1.0", ""],
    ]
    for kind in ("csv", "md", "tex"):
        text = (tmp_path / f"summary.{kind}").read_text()
        assert "69.3" in text
        assert CAVEAT in text
    assert (tmp_path / "accuracy.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "accuracy.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("row", "published"),
    [
        ({"n_codes": 1600}, 79.7),
        ({"train_per_class": 25}, 42.8),
        ({"n_codes": 51}, None),
        ({"dataset": "iris"}, None),
    ],
)
def test_a_published_figure_needs_the_same_setting(tmp_path, row, published):
    assert summarize(load_results(store(tmp_path, row))).rows["published_percent"][0] == published


def test_repeats_give_the_mean_the_deviation_and_their_faults(tmp_path):
    runs = [{"accuracy": 0.6}, {"accuracy": 0.7}, {"accuracy": 0.8, "converged": False}]
    failed = {"accuracy": None, "status": "failed"}
    table = write_report(store(tmp_path, *runs, failed, failed | {"classifier": "linear"}))
    assert [row[1] for row in table.rows] == ["70.0 ± 10.0*, 1 failed", "failed"]


def test_a_sweep_of_a_published_axis_pairs_each_cell(tmp_path):
    table = write_report(
        store(tmp_path, *({"n_codes": n} for n in (50, 200, 1600)), axes=["n_codes"])
    )
    assert table.rows == [
        ["50", "50.0 ± 1.0 (69.3)"],
        ["200", "50.0 ± 1.0"],
        ["1600", "50.0 ± 1.0 (79.7)"],
    ]


def test_curves_show_the_stored_accuracies_and_the_caveat(tmp_path):
    rows = [{"n_layers": n, "accuracy": n / 8} for n in (3, 1, 2)]
    store(tmp_path, *rows, {"classifier": "linear", "n_layers": None}, axes=["n_layers"])
    figure = accuracy_figure(summarize(load_results(tmp_path)))
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[1, 12.5], [2, 25], [3, 37.5]]
    assert CAVEAT in figure.get_label()
    assert not figure.texts


def test_a_curve_of_the_paper_cites_its_own_figure_and_no_table():
    rows = [{"n_layers": n} for n in (1, 2)]
    results = results_of(*rows, axes=["n_layers"], name="cifar10_layers")
    caption = accuracy_figure(summarize(results)).get_label()
    assert "Darrell 2012, Figure 4a." in caption
    assert "Table" not in caption


def test_names_stay_text(tmp_path):
    write_report(store(tmp_path, {"classifier": r"a|b $\frac$ 5%"}, {"classifier": "NA"}))
    assert r"a\textbar{}b \$\textbackslash{}frac\$ 5\% &" in (tmp_path / "summary.tex").read_text()
    assert r"| a\|b \$\\frac\$ 5% |" in (tmp_path / "summary.md").read_text()
    assert "| NA |" in (tmp_path / "summary.md").read_text()


def test_results_of_a_later_format_are_refused(tmp_path):
    (store(tmp_path, {}) / "run.json").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="format version 99"):
        write_report(tmp_path)


def test_a_text_in_place_of_a_number_is_refused(tmp_path):
    with pytest.raises(InputError, match="abc"):
        write_report(store(tmp_path, {"accuracy": "abc"}))


def test_a_sweep_over_words_shares_one_scale(tmp_path):
    rows = [{"projection": "random"}, {"projection": "concatenate"}, {"classifier": "linear"}]
    summary = summarize(load_results(store(tmp_path, *rows, axes=["projection"])))
    (axes,) = accuracy_figure(summary).axes
    labels = [label.get_text() for label in axes.get_yticklabels()]
    assert labels == ["R2SVM, projection random", "R2SVM, projection concatenate", "linear SVM"]


def test_a_quoted_figure_stands_under_the_table_that_it_belongs_to(tmp_path, monkeypatch):
    rows = [{"where": {"n_codes": 50}, "accuracy": {"r2svm": 60}}]
    tables = [{"source": "s", "dataset": "cifar10", "quoted": {"OCR": 30.77}, "rows": rows}]
    monkeypatch.setattr(published, "_listing", lambda: {"works": [], "tables": tables})
    monkeypatch.setattr(published, "_figures", published._figures.__wrapped__)
    for dataset, is_quoted in (("cifar10", True), ("stand-in", False)):
        table = lay_out(summarize(load_results(store(tmp_path, {"dataset": dataset}))))
        assert ("Also published, and not run here: OCR 30.8." in table.notes) == is_quoted


def test_a_numeric_target_is_summed_up_by_its_own_metrics():
    runs = [{"r2": 0.5, "mae": 0.002}, {"r2": 0.7, "mae": 0.004}]
    table = pd.DataFrame([USUAL | {"accuracy": None} | run for run in runs]).convert_dtypes()
    config = {"name": "x", "claims": [{"text": "t", "classifier": "r2svm", "sd_under": 1}]}
    results = Results(config, table, {"axes": [], "metrics": ["r2", "mae"]})
    summary = summarize(results)
    assert lay_out(summary).header[:3] == ["Regressor", "R²", "MAE"]
    assert lay_out(summary).rows[0][1:3] == ["0.600 ± 0.141", "0.00300 ± 0.00141"]
    assert summary.rows["published_in"].isna().all()
    assert accuracy_figure(summary).axes[0].get_xlabel() == "Test R²"
    assert judge_claims(results)[0].verdict == "not tested"


@pytest.mark.parametrize(
    ("name", "dataset", "heading"),
    [("mine", "table", "Caveat"), ("mine", "cifar10", "Ours"), ("synthetic", "moons", "Ours")],
)
def test_a_users_results_are_ours_only_beside_published_ones(name, dataset, heading):
    table = pd.DataFrame([USUAL | {"dataset": dataset}]).convert_dtypes()
    summary = summarize(Results({"name": name}, table, {"axes": []}))
    assert summary.provenance[-1] == f"{heading}: {CAVEAT}."
