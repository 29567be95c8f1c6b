import re
import shutil
import subprocess
from pathlib import Path

import pytest

from r2mkl.report.analysis import Analysis
from r2mkl.report.latex import floats
from r2mkl.report.summary import summarize
from r2mkl.report.table import Table, lay_out
from tests.report.test_report import results_of

RESULTS = Path(__file__).parents[2] / "results"
SIGNS = "".join(map(chr, range(33, 127))) + " größe Łódź TNF-α ≥5µg 腫瘍 ħ -- '' 🙂"  # noqa: RUF001
needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")


def faults_in_compiling(texts, folder):
    """Typeset each text with only the packages that its first line names."""
    packages = {
        found for text in texts for found in re.findall(r"\\usepackage\S+", text.partition("\n")[0])
    }
    body = "\\clearpage\n".join(texts)
    head = "\\documentclass{article}" + "".join(sorted(packages))
    (folder / "paper.tex").write_text(
        f"{head}\\begin{{document}}\n{body}\\end{{document}}", "utf-8"
    )
    command = ["pdflatex", "-draftmode", "-interaction=nonstopmode", "-no-shell-escape", "paper"]
    subprocess.run(command, cwd=folder, capture_output=True, timeout=120)
    log = (folder / "paper.log").read_text("latin-1")
    assert "Here is how much of TeX's memory you used" in log
    return re.findall(r"^(?:!|Overfull|Missing character|.*Float too large).*", log, re.MULTILINE)


def grid(n_rows, n_columns, n_labels=1):
    header = [f"method {column}" for column in range(n_columns)]
    rows = [[f"{row}.{column:02} ± 1.0" for column in range(n_columns)] for row in range(n_rows)]
    return Table("Scores", header, rows, n_labels, [])


def bold_in(results):
    return re.findall(r"\\textbf\{(.*?)\}", floats.tables("x", lay_out(summarize(results))))


@needs_tex
def test_the_stored_tables_fit_the_page(tmp_path):
    texts = [path.read_text("utf-8") for path in sorted(RESULTS.glob("*/summary.tex"))]
    labels = re.findall(r"\\label\{(.*?)\}", "".join(texts))
    assert len(set(labels)) == len(labels) >= len(texts) > 30
    assert faults_in_compiling(texts, tmp_path) == []


@needs_tex
def test_any_text_and_any_shape_fits_the_page(awkward_results, tmp_path):
    analysis, long = Analysis.of(awkward_results), "W" * 70
    awkward = [
        Table(
            SIGNS, [SIGNS, long, "[a]"], [[long, SIGNS, "-0.5"], ["*", "", "(1)"]], 1, [long] * 3
        ),
        Table("Labels", [long] * 6, [[long[:20]] * 6] * 2, 5, []),
        Table("Empty", ["a", "b"], [], 1, []),
        grid(100, 12),
    ]
    texts = [
        floats.tables("x", analysis.report(), analysis.test_tables(), analysis.finding),
        floats.tables(SIGNS, awkward[0], awkward[1:], SIGNS),
    ]
    assert faults_in_compiling(texts, tmp_path) == []


@needs_tex
def test_the_check_notices_a_table_that_is_too_wide(tmp_path):
    text = floats.tables("x", grid(2, 2)).replace("method 1", "wide " * 40)
    assert faults_in_compiling([text], tmp_path)[0].startswith("Overfull")


def test_a_table_that_is_split_has_every_figure_once_beside_its_label():
    text = floats.tables("my run", grid(100, 12))
    lines = [re.findall(r"(\d+)\.(\d\d)", line) for line in text.splitlines() if "pm" in line]
    assert all(line[0][1] == "00" and {row for row, _ in line} == {line[0][0]} for line in lines)
    cells = sorted((int(row), int(column)) for line in lines for row, column in line[1:])
    assert cells == [(row, column) for row in range(100) for column in range(1, 12)]
    assert text.count(r"\begin{table}") == text.count(r"\caption{") == text.count(r"\label{") > 1
    assert r"\label{tab:my-run}" in text


def test_the_best_and_its_ties_are_bold_but_not_a_lone_score():
    scores = {"a": 0.7, "b": 0.9, "c": 0.9002, "d": None}
    rows = [{"classifier": name, "accuracy": score} for name, score in scores.items()]
    rows[-1]["status"] = "failed"
    assert bold_in(results_of(*rows)) == ["90.0", "90.0"]
    assert bold_in(results_of(rows[0])) == []


def test_each_point_of_a_sweep_has_its_own_best():
    scores = {("a", 1): 0.1, ("b", 1): 0.2, ("a", 2): 0.4, ("b", 2): 0.3}
    rows = [{"classifier": name, "C": C, "accuracy": each} for (name, C), each in scores.items()]
    assert bold_in(results_of(*rows, axes=["C"])) == ["20.0", "40.0"]


def test_the_best_error_is_the_least():
    rows = [
        {"classifier": "a", "r2": -0.5, "mae": 2.0},
        {"classifier": "b", "r2": -0.7, "mae": 1.0},
    ]
    results = results_of(*(row | {"accuracy": None} for row in rows))
    results.record["metrics"] = ["r2", "mae"]
    assert bold_in(results) == ["$-$0.500", "1.00"]
