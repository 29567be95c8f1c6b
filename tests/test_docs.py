import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest
import yaml
from click.testing import CliRunner

from r2mkl.cli.main import main
from r2mkl.experiment.config.figures import FIGURES
from r2mkl.experiment.config.loading import load_config
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.run import run_plan
from scripts import write_reference

ROOT = Path(__file__).parents[1]
PAGES = sorted([ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/**/*.md")])
RUNNING = ROOT / "docs" / "how-to" / "experiments.md"
FOLDER = ROOT / "docs" / "reference" / "results-folder.md"


def text_of(page):
    return page.read_text(encoding="utf-8")


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)


def without_examples(page):
    return re.sub(r"```.*?```", "", text_of(page), flags=re.DOTALL)


def links(page):
    """Give each local link's file and anchor."""
    targets = re.findall(r'(?:\]\(|src=")([^)"]+)', re.sub(r"`[^`]*`", "", without_examples(page)))
    parts = [target.partition("#") for target in targets if "://" not in target]
    return [((page.parent / file).resolve() if file else page, anchor) for file, _, anchor in parts]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", without_examples(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run_and_their_assertions_hold(page):
    exec("\n".join(examples(page, "python")), {"__name__": "example"})


def test_the_sharded_example_runs_as_a_script_and_learns(tmp_path, monkeypatch):
    pytest.importorskip("distributed", reason="needs the cluster extra")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    [text] = [t for t in examples(ROOT / "docs" / "how-to" / "scale-up.md", "py") if "Client(" in t]
    (script := tmp_path / "example.py").write_text(text, encoding="utf-8")
    assert float(subprocess.check_output([sys.executable, script], timeout=300)) > 0.95


@pytest.mark.parametrize("key", ["sweep:", "- views:"])
def test_the_example_configs_run(write_config, key):
    config = load_config(write_config(next(t for t in examples(RUNNING, "yaml") if key in t)))
    assert run_plan(make_plan(config)).succeeded


@pytest.mark.parametrize("text", [text for page in PAGES for text in examples(page, "yaml")])
def test_every_piece_of_a_config_is_valid(write_config, text):
    piece = yaml.safe_load(text)
    if isinstance(piece, list):
        piece = {"pipeline": piece}
    elif "linear" in piece:
        piece = {"pipeline": ["patch_coding"], "classifiers": piece}
    # The pieces leave out what the manual's first config has.
    whole = yaml.safe_load(examples(RUNNING, "yaml")[0])
    if piece.keys() & {"classifiers", "extends"}:
        whole = {} if "extends" in piece else {"dataset": whole["dataset"]}
    assert load_config(write_config(yaml.safe_dump(whole | piece, sort_keys=False))).classifiers


def test_the_readme_quotes_the_speeds_that_were_measured():
    measured = text_of(ROOT / "docs" / "performance.md")
    quoted = re.findall(r"([\d.]+)\stimes\sas\sfast\sas\s(`?[\w-]+`?)", text_of(ROOT / "README.md"))
    assert quoted
    for ratio, peer in quoted:
        rows = re.findall(rf"^\| {peer}.* ([\d,.]+)x? \|$", measured, re.MULTILINE)
        assert any(float(ratio) == pytest.approx(float(row), rel=0.02) for row in rows), peer


def test_links_and_anchors_resolve():
    broken = [
        f"{page.name}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_index_lists_every_page():
    index = ROOT / "docs" / "README.md"
    assert set(ROOT.glob("docs/**/*.md")) - {file for file, _ in links(index)} == {index}


def test_the_reference_pages_are_current():
    stale = [page.name for page, text in write_reference.pages().items() if text_of(page) != text]
    assert stale == [], "run `make docs`"


def test_every_figure_is_described():
    assert [name for name in FIGURES if f"| `{name}` |" not in text_of(FOLDER)] == []


def test_every_command_in_an_example_exists_with_its_options():
    lines = [
        line for page in PAGES for block in examples(page, "sh") for line in block.splitlines()
    ]
    calls = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("r2mkl ")]
    assert calls
    for words in calls:
        command = main
        while isinstance(command, click.Group):
            command = command.commands[words.pop(0)]
        known = {flag for option in command.params for flag in option.opts}
        assert {word for word in words if word.startswith("--")} <= known


def test_the_tutorial_runs_from_files_to_report_to_prediction(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = text_of(ROOT / "docs" / "tutorial.md")
    for language, block in re.findall(r"```(py|sh)\n(.*?)```", text, re.DOTALL):
        if language == "py":
            exec(block, {})
        for line in block.splitlines() if language == "sh" else ():
            command, _, output = line.partition(" > ")
            words = shlex.split(command)[1:]
            if words[0] == "compare":
                words += ["--set", "repeats=1", "--set", "folds=2"]  # a fifth of the work
            result = CliRunner().invoke(main, words)
            assert result.exit_code == 0, result.output
            if output:
                Path(output).write_text(result.stdout, encoding="utf-8")
    assert "only_worst" in Path("study/report.html").read_text(encoding="utf-8")
    assert Path("study/predictions.csv").exists()
