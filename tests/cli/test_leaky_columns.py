"""Random labels score at chance, whatever column could give them away."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner

from r2mkl.cli.main import main

N = 240
RNG = np.random.default_rng(0)
SUBJECTS = np.arange(N) // 4
NOISE = pd.DataFrame(RNG.normal(size=(N, 8))).add_prefix("f")
VISITS = (0.1 * NOISE + RNG.normal(size=(60, 8))[SUBJECTS]).assign(
    y=RNG.permutation(60)[SUBJECTS] % 2
)
SORTED = NOISE.assign(u=np.arange(N), y=np.arange(N) * 2 // N)


@pytest.mark.parametrize("command", ["compare", "run"])
@pytest.mark.parametrize(
    ("frame", "file", "drop"),
    [
        (SORTED, "t.csv", []),
        (SORTED.sample(frac=1, random_state=0), "t.parquet", []),
        (VISITS.assign(patient_id=SUBJECTS), "t.csv", ["patient_id"]),
        (VISITS.assign(who=[f"w{n}" for n in SUBJECTS]), "t.csv", ["who"]),
        (VISITS.assign(who=SUBJECTS), "t.csv", []),
    ],
)
def test_random_labels_score_at_chance(tmp_path, monkeypatch, command, frame, file, drop):
    monkeypatch.chdir(tmp_path)
    getattr(frame, f"to_{Path(file).suffix[1:]}")(file, index=False)
    config = {
        "dataset": {"source": "table", "path": file, "drop": drop},
        "pipeline": ["standardize"],
        "classifiers": {"rbf": {}},
        "evaluation": {"folds": 4},
    }
    Path("c.yaml").write_text(yaml.safe_dump(config))
    arguments = {
        "run": "c.yaml",
        "compare": f"{file} --only rbf --set repeats=1 --set folds=4 --set rbf.C=1 "
        + " ".join(f"--drop {name}" for name in drop),
    }
    line = f"{command} {arguments[command]} --set figures=[] --out out"
    result = CliRunner().invoke(main, line.split())
    assert result.exit_code == 0, result.output
    assert pd.read_csv("out/results.csv")["accuracy"].mean() == pytest.approx(0.5, abs=0.16)
