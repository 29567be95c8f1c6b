import re
from pathlib import Path

import pytest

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


def test_the_example_config_runs(write_config):
    config = load_config(write_config(examples(RUNNING, "yaml")[0]))
    assert run_plan(make_plan(config)).succeeded


def test_every_name_that_a_config_can_use_is_listed():
    text = RUNNING.read_text(encoding="utf-8")
    names = [*CLASSIFIERS.entries, *STEPS.entries, *FIGURES.entries, *Evaluation.model_fields]
    assert [name for name in names if f"`{name}`" not in text] == []
