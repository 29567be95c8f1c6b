import json
from pathlib import Path

from click.testing import CliRunner

from r2mkl.cli.main import main
from r2mkl.experiment.config import yaml_text
from r2mkl.experiment.config.loading import load_config, with_changes
from tests.fuzz.mutation import VALUES, fuzz, mutated_text, mutated_tree

CONFIG = """\
name: trial
dataset: {source: table, path: a.csv, views: {b: {path: b.csv, transpose: true}}}
pipeline:
  - impute
  - views: {a: standardize, b: [{threshold_coding: {n_codes: 20}}]}
classifiers:
  linear: {C: {by: n_codes, 10: {tune: [0.1, 1]}, 40: 2}, views: [a], after: views}
  deep: &deep {type: r2svm, beta: 1e-1, without: [b]}
  again: *deep
evaluation: {folds: 3, metrics: [auc], groups: who}
sweep: {n_layers: 1..2, dataset.path: [a.csv]}
figures: [confusion]
claims:
  - {text: Depth helps, classifier: deep, beats: [linear], where: {n_layers: 2}}
"""
KEYS = [
    *("name", "dataset", "pipeline", "classifiers", "evaluation", "sweep", "claims", "device"),
    *("source", "path", "C", "linear", "deep.type", "after", "n_codes", "folds", "sweep.beta"),
]


def loaded(text):
    """Whatever loads is stored beside the results, and must then load as the same config."""
    Path("my.yaml").write_text(text, encoding="utf-8")
    config = load_config("my.yaml")
    Path("stored.yaml").write_text(yaml_text.dump(config.model_dump()), encoding="utf-8")
    assert repr(load_config("stored.yaml")) == repr(config)
    return config


def test_a_configs_text():
    loaded(CONFIG)
    fuzz(lambda rng: loaded(mutated_text(rng, CONFIG)), 60, naming="my.yaml")


def test_a_configs_values():
    tree = yaml_text.parse(CONFIG, "")[0]
    fuzz(lambda rng: loaded(yaml_text.dump(mutated_tree(rng, tree))), 60, naming="my.yaml, line")


def test_settings_and_axes():
    config = loaded(CONFIG)

    def change(rng):
        text = f"{rng.choice(KEYS)}={json.dumps(rng.choice(VALUES))}"
        return mutated_text(rng, text) if rng.random() < 0.3 else text

    def attempt(rng):
        settings, axes = ([change(rng) for _ in range(rng.randrange(n))] for n in (3, 2))
        with_changes(config, settings, axes, rng.choice([[], ["deep"], ["linear"]]))

    fuzz(attempt, 100)


def test_whatever_loads_can_be_planned_or_is_refused():
    rows = range(24)
    Path("a.csv").write_text("x,who,y\n" + "".join(f"{n}.5,{n // 2},{n % 2}\n" for n in rows))
    Path("b.csv").write_text(f"{','.join(map(str, rows[::-1]))}\n" * 2)
    tree = yaml_text.parse(CONFIG, "")[0]

    def dry_run(tree):
        Path("my.yaml").write_text(yaml_text.dump(tree), encoding="utf-8")
        result = CliRunner().invoke(main, ["run", "my.yaml", "--dry-run"])
        assert result.exit_code in (0, 2), result.stderr.splitlines()[-1]
        return result

    assert (whole := dry_run(tree)).exit_code == 0, whole.stderr
    fuzz(lambda rng: dry_run(mutated_tree(rng, tree)), 15)
