from pathlib import Path

import pytest

from r2mkl import R2SVMClassifierCV, fit_model
from r2mkl.experiment.config.loading import load_config
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.run import run_plan

CONFIG = """\
dataset: {source: table, path: rows.csv, label: kind}
classifiers: {r2svm_cv: {n_layers: 1, n_folds: {tune: [2, 3]}}}
evaluation: {groups: person, validation_size: 0.3}
"""


@pytest.mark.parametrize("train", [fit_model, lambda config: run_plan(make_plan(config))])
def test_an_estimator_that_tunes_itself_gets_its_rows_groups(train, write_config, monkeypatch):
    path, fit, seen = write_config(CONFIG), R2SVMClassifierCV.fit, []
    lines = [f"{row % 12 + row / 1000},p{row % 12},{'ab'[row % 2]}" for row in range(48)]
    Path("rows.csv").write_text("\n".join(["x,person,kind", *lines]))

    def spy(self, X, y, groups=None):
        seen.append(set(zip(X[:, 0].astype(int), groups, strict=True)))
        return fit(self, X, y, groups=groups)

    monkeypatch.setattr(R2SVMClassifierCV, "fit", spy)
    train(load_config(path))
    assert len(seen) == 3
    assert all(len(dict(pairs)) == len(pairs) == len({g for _, g in pairs}) for pairs in seen)
