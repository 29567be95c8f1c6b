import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

from r2mkl.cli.main import main
from r2mkl.experiment.config import yaml_text
from tests.fuzz.mutation import fuzz, members_of, mutated_file, mutated_tree, zipped
from tests.fuzz.test_models import resized

pytestmark = pytest.mark.filterwarnings("ignore")
CONFIG = """\
dataset: iris
classifiers: {majority: {}, near: {type: nearest_neighbour}}
evaluation: {folds: 2}
sweep: {dataset: [iris, wine]}
claims: [{text: It learns, classifier: near, beats: [majority]}]
"""


def edited(rng, path):
    content = path.read_bytes()
    if path.suffix == ".csv" or rng.random() < 0.3:
        return mutated_file(rng, content)
    if path.suffix == ".json":
        return json.dumps(mutated_tree(rng, json.loads(content))).encode()
    if path.suffix == ".yaml":
        return yaml_text.dump(mutated_tree(rng, yaml_text.read(path)[0])).encode()
    members = members_of(content)
    name = rng.choice(list(members))
    np.save(file := io.BytesIO(), resized(rng, np.load(io.BytesIO(members[name]))))
    return zipped(members | {name: file.getvalue()})


def test_report_ends_with_tables_or_status_two(write_config, monkeypatch):
    picture = Figure((0.1, 0.1))  # rendering is the slow part
    monkeypatch.setattr(Figure, "savefig", lambda _, *a, **k: picture.canvas.print_figure(*a, **k))
    first = CliRunner().invoke(main, ["run", write_config(CONFIG), "--out", "whole"])
    assert first.exit_code == 0, first.output

    def attempt(rng):
        shutil.copytree("whole", "edited", dirs_exist_ok=True)
        name = rng.choice(["config.yaml", "results.csv", "run.json", "predictions.npz"])
        Path("edited", name).write_bytes(edited(rng, Path("whole", name)))
        result = CliRunner().invoke(main, ["report", "edited"])
        assert result.exit_code in (0, 2), result.output
        assert not result.exit_code or "edited" in result.stderr

    fuzz(attempt, 8)
