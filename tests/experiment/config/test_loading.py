import re
from itertools import permutations

import pytest

from r2mkl.core.errors import InputError
from r2mkl.core.folders import shipped_configs
from r2mkl.experiment.config.loading import load_config, with_changes
from r2mkl.experiment.config.schema import Config

GOOD = """\
dataset: iris
pipeline:
  - standardize
classifiers:
  linear:
    C: 1e-3
  deep: {type: r2svm, n_layers: 3}
evaluation: {seed: 010}
"""


@pytest.mark.parametrize("name", shipped_configs())
def test_shipped_configs_load_by_name(name):
    config = load_config(name)
    assert config.name == name
    assert config.description


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "classifiers:",
            "clasifiers:",
            "line 4: unknown key 'clasifiers'; did you mean 'classifiers'",
        ),
        ("seed", "sead", "line 8: unknown key 'sead'; did you mean 'seed'"),
        ("n_layers", "layers", "line 7: unknown r2svm key 'layers'; did you mean 'n_layers'"),
        ("C:", "c:", "line 6: unknown linear key 'c'; did you mean 'C'"),
        ("linear:", "lineal:", "line 5: unknown classifier type 'lineal'; did you mean 'linear'"),
        ("standardize", "standardise", "line 3: unknown pipeline step 'standardise'; did you mean"),
        ("iris", "irs", "line 1: unknown data source 'irs'"),
        ("iris", "npz", "line 1: npz needs the key 'path'"),
        ("1e-3", "-1", "line 6: C must be greater than 0; got -1"),
        ("1e-3", "[1, 2]", "line 6: C must be a valid number; got [1, 2]"),
        ("1e-3", "{tune: [1, 0]}", "line 6: C must be greater than 0; got 0"),
        ("1e-3", "{tune: []}", "line 6: the list of values is empty"),
        ("- standardize", "- whiten: {epsilon: {tune: [1]}}", "line 3: only a classifier's values"),
        ("010", "ten", "line 8: evaluation.seed must be a valid integer; got 'ten'"),
        ("seed: 010", "groups: who", "line 8: the source iris has no groups"),
        ("seed: 010", "folds: 3, test_size: 0.2", "line 8: give either folds or test_size"),
        ("010}", "1}\nsweep: {n_layer: 1..3}", "line 9: unknown key 'n_layer'; did you mean"),
        (
            "010}",
            "1}\nsweep: {n_layers: 0..3}",
            "line 9: n_layers must be greater than or equal to 1",
        ),
        ("010}", "1}\nsweep: {n_layers: 3..1}", "line 9: the range 3..1 must rise"),
        ("010}", "1}\nname: ../up", "line 9: name must"),
        ("010}", "1}\nversion: 2", "line 9: version must be 1"),
        ("dataset: iris\n", "", "line 1: the key 'dataset' is missing"),
    ],
)
def test_a_fault_gives_file_line_and_remedy(write_config, old, new, message):
    with pytest.raises(InputError, match=re.escape(f"my.yaml, {message}")):
        load_config(write_config(GOOD.replace(old, new)))


@pytest.mark.parametrize(
    ("setting", "linear", "deep"),
    [
        ("classifiers.deep.C=1e-2", 0.001, 0.01),
        ("deep.C=010", 0.001, 10),
        ("C=2", 2, 2),
        ("linear.C={tune: [1, 2]}", {"tune": [1, 2]}, None),
    ],
)
def test_settings_by_whole_or_short_key(write_config, setting, linear, deep):
    classifiers = with_changes(load_config(write_config(GOOD)), [setting]).classifiers
    assert (classifiers["linear"]["C"], classifiers["deep"].get("C")) == (linear, deep)


@pytest.mark.parametrize(
    "key", ["n_codes", "pipeline.patch_coding.n_codes", "pipeline.0.patch_coding.n_codes"]
)
def test_a_step_is_addressed_by_name(key):
    assert with_changes(load_config("cifar10_50"), [f"{key}=9"]).steps[0].params["n_codes"] == 9


@pytest.mark.parametrize(
    ("changes", "sweep"),
    [
        ({"axes": ["n_layers=1..60"]}, {"n_layers": "1..60"}),
        ({"axes": ["n_layers=1..3,9"]}, {"n_layers": ["1..3", 9]}),
        ({"axes": ["pooling=[1,1],[2,2]"]}, {"n_layers": "1..60", "pooling": [[1, 1], [2, 2]]}),
        ({"settings": ["n_layers=3"]}, {}),
    ],
)
def test_the_command_line_replaces_an_axis(changes, sweep):
    assert with_changes(load_config("cifar10_layers"), **changes).sweep == sweep


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"settings": ["beta"]}, "beta: expected KEY=VALUE"),
        ({"settings": ["r2svm.betta=1"]}, "did you mean 'r2svm.beta'"),
        ({"settings": ["beta=-1"]}, "beta=-1: beta must be"),
        ({"settings": ["r2svm.n_layers=3"]}, "the sweep over n_layers would override this"),
        ({"only": ["r2svn"]}, "--only: unknown classifier 'r2svn'; did you mean 'r2svm'"),
    ],
)
def test_a_bad_change_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        with_changes(load_config("cifar10_layers"), **changes)


def test_only_drops_an_axis_that_no_longer_applies(write_config):
    config = load_config(write_config(GOOD + "sweep: {n_layers: 1..3}"))
    assert with_changes(config, only=["linear"]).sweep == {}


def test_paths_are_relative_to_the_config(tmp_path):
    (tmp_path / "my.yaml").write_text(GOOD.replace("iris", "{source: table, path: a.csv}"))
    assert load_config(tmp_path / "my.yaml").dataset["path"] == str(tmp_path / "a.csv")


def test_extending_replaces_whole_sections_and_keeps_the_parents_paths(tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base/a.yaml").write_text(GOOD.replace("iris", "{source: table, path: a.csv}"))
    (tmp_path / "b.yaml").write_text("extends: base/a.yaml\nevaluation: {repeats: 2}")
    config = load_config(tmp_path / "b.yaml")
    assert (config.name, config.dataset["path"]) == ("b", str(tmp_path / "base/a.csv"))
    assert (config.evaluation.repeats, config.evaluation.seed) == (2, 0)


def test_a_config_cannot_extend_itself(write_config):
    with pytest.raises(InputError, match="line 2: a config cannot extend itself"):
        load_config(write_config("name: a\nextends: my.yaml"))


def test_settings_are_checked_together_in_any_order(write_config):
    config = load_config(write_config(GOOD.replace("seed: 010", "test_size: 0.2")))
    for settings in permutations(["folds=3", "test_size=~"]):
        assert with_changes(config, settings).evaluation.folds == 3
    assert with_changes(config, ["dataset=npz", "path=a.npz"]).source.type == "npz"
    assert with_changes(config, ["linear.C=-1", "linear.C=2"]).classifiers["linear"] == {"C": 2}


@pytest.mark.parametrize("bad", ["beta=-1", "deep.type=rsvm", "seed=x", "sead=1", "dataset=npz"])
def test_the_setting_at_fault_is_named_among_others(write_config, bad):
    with pytest.raises(InputError, match=f"^{bad}: "):
        with_changes(load_config(write_config(GOOD)), ["repeats=2", bad, "linear.C=1"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["device=gpu"], "device must be cuda, cpu, or a GPU such as cuda:1; got 'gpu'"),
        (["name=a/b"], "name must be a short name of letters"),
        (["dataset=table", "separator=ab"], "separator must be one character, tab or whitespace"),
    ],
)
def test_a_form_is_described_in_words(write_config, settings, message):
    with pytest.raises(InputError, match=message):
        with_changes(load_config(write_config(GOOD)), settings)


def test_every_key_has_a_description():
    schema = Config.model_json_schema()
    for section in (schema, *schema["$defs"].values()):
        assert all(key.get("description") for key in section["properties"].values())


def test_a_setting_is_read_as_the_file_is(write_config):
    settings = ["dataset=table", "label=no", "seed=010", "linear.C=1e-3"]
    config = with_changes(load_config(write_config(GOOD)), settings)
    assert (config.dataset["label"], config.evaluation.seed) == ("no", 10)
    assert config.classifiers["linear"]["C"] == 0.001


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dataset: wine", "line 9: the key 'dataset' is already given on line 1"),
        (r'description: "\ud800"', "line 9: .* no character"),
        (r'description: "\UFFFFFFFF"', "not valid YAML"),
    ],
)
def test_what_yaml_would_let_through_is_refused(write_config, text, message):
    with pytest.raises(InputError, match=f"my.yaml.*{message}"):
        load_config(write_config(GOOD + text))
