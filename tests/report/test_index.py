import html
import re
from pathlib import Path
from urllib.parse import unquote

import pytest
from click.testing import CliRunner

from r2mkl.cli.main import main
from r2mkl.core.folders import shipped_configs
from r2mkl.report import build, published
from r2mkl.report.index.agreement import agreement, differences_of
from r2mkl.report.summary import summarize
from tests.report.test_report import results_of, store

ROOT = Path("results")


@pytest.fixture
def index(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(build, "_figures", lambda analysis: [])

    def write(status=0):
        result = CliRunner().invoke(main, ["report"])
        assert result.exit_code == status, result.output
        return Path(re.search("Index: (.*)", result.output)[1]).read_text(encoding="utf-8")

    return write


def words_in(page):
    return " ".join(html.unescape(re.sub("<.*?>", " ", page.partition("<body>")[2])).split())


def test_a_users_folder_lists_its_own_experiments_and_no_paper(index):
    store(ROOT / "a #1" / "first", {"dataset": "mine"}, description="<script>x</script>")
    store(ROOT / "synthetic", {"dataset": "mine"}, name="synthetic")
    page = index()
    assert "<script>" not in page
    assert "Vinyals" not in page
    assert "a #1/first : <script>x</script> The test accuracy is 50.0%" in words_in(page)
    assert "r2mkl run './a #1/first/config.yaml' --out './a #1/first'" in words_in(page)
    links = re.findall('href="(.*?)"', page)
    assert [(ROOT / unquote(link)).is_file() for link in links] == [True, True]


def test_a_reproduction_stands_beside_the_paper_and_the_rest_is_not_run(index):
    rows = {"accuracy": 0.69, "caveat": ""}, {"classifier": "rbf", "accuracy": 0.7, "caveat": ""}
    store(ROOT / "cifar10_table1", *rows, name="cifar10_table1")
    store(ROOT / "cifar10_table1-0123abcd", {"accuracy": 0.2}, name="cifar10_table1")
    text = words_in(index())
    assert "Table 1: CIFAR-10 partly reproduced r2mkl run cifar10_table1" in text
    assert "1 level, 0 above and 1 below. The largest shortfall is 4.4 points (RBF SVM)." in text
    assert "R2SVM 69.0 ± 0.9 69.3" in text
    assert "Table 3: phone states of TIMIT not run r2mkl run timit_2000" in text
    assert "Running it needs the TIMIT corpus" in text
    assert "2000 50.1 53.5" in text
    assert "Other experiments" in text
    assert "Rakesh Babu" not in text


@pytest.mark.parametrize(
    ("accuracies", "verdict"),
    [
        ([0.675], "reproduced"),  # 1.8 under 69.3, where two standard errors are 2.6
        ([0.66], "not reproduced"),
        ([0.9], "reproduced"),
        ([0.674, 0.675, 0.676], "not reproduced"),
        ([0.645, 0.675, 0.705], "reproduced"),
    ],
)
def test_a_shortfall_counts_if_it_is_beyond_the_noise(accuracies, verdict):
    summary = summarize(results_of(*({"accuracy": each} for each in accuracies)))
    assert agreement(list(differences_of(summary))) == verdict


def test_a_damaged_folder_is_named_and_the_others_are_listed(index):
    store(ROOT / "whole", {})
    (store(ROOT / "damaged", {}) / "run.json").write_text("{")
    page = index(status=2)
    assert "are left out: damaged." in page
    assert "whole/report.html" in page


def test_only_an_index_that_is_as_it_was_written_is_replaced(index):
    store(ROOT / "first", {})
    index()
    store(ROOT / "second", {})
    edited = index().replace("Results", "My results")
    assert [path.name for path in ROOT.glob("*.html")] == ["index.html"]
    (ROOT / "index.html").write_text(edited, encoding="utf-8")
    assert index() == index() != edited
    assert (ROOT / "index.html").read_text(encoding="utf-8") == edited
    assert {path.name for path in ROOT.glob("*.html")} == {"index.html", "index.r2mkl.html"}


def test_every_published_table_is_an_exhibit_with_shipped_configs():
    exhibits = {each.source: each for work in published.works() for each in work.exhibits}
    for table in published._listing()["tables"]:
        assert table["dataset"] in exhibits[table["source"]].datasets
    for each in exhibits.values():
        assert {*each.configs, *each.stand_ins} <= shipped_configs().keys()
