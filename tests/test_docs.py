import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from r2mkl.cli.main import main
from r2mkl.experiment.components import CLASSIFIERS, FIGURES, STEPS
from r2mkl.experiment.config import Evaluation
from r2mkl.experiment.loading import load_config
from r2mkl.experiment.plan import make_plan
from r2mkl.experiment.run import run_plan

ROOT = Path(__file__).parents[1]
RUNNING = ROOT / "docs" / "running.md"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in sorted([ROOT / "README.md", *ROOT.glob("docs/*.md")])
        if examples(page, "python")
    ],
    ids=lambda page: page.name,
)
def test_python_examples_run_and_their_assertions_hold(page):
    exec("\n".join(examples(page, "python")), {"__name__": "example"})


@pytest.mark.parametrize("key", ["sweep:", "- views:"])
def test_the_example_configs_run(write_config, key):
    config = load_config(write_config(next(t for t in examples(RUNNING, "yaml") if key in t)))
    assert run_plan(make_plan(config)).succeeded


def test_every_name_that_a_config_can_use_is_listed():
    text = RUNNING.read_text(encoding="utf-8")
    names = [*CLASSIFIERS.entries, *STEPS.entries, *FIGURES.entries, *Evaluation.model_fields]
    assert [name for name in names if f"`{name}`" not in text] == []


def test_the_tutorial_runs_from_files_to_report_to_prediction(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    for language, block in re.findall(r"```(py|sh)\n(.*?)```", text, re.DOTALL):
        if language == "py":
            exec(block, {})
        for line in block.splitlines() if language == "sh" else ():
            command, _, output = line.partition(" > ")
            result = CliRunner().invoke(main, shlex.split(command)[1:])
            assert result.exit_code == 0, result.output
            if output:
                Path(output).write_text(result.stdout, encoding="utf-8")
    assert "only_worst" in Path("study/report.html").read_text(encoding="utf-8")
    assert Path("study/predictions.csv").exists()
