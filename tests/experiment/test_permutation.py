import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from r2mkl.experiment import permutation
from r2mkl.experiment.cache.store import Cache
from r2mkl.experiment.config.checks import validate
from r2mkl.experiment.permutation import shuffled
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.results.files import load_results
from r2mkl.experiment.run import run_plan

GROUPS = np.random.RandomState(0).randint(12, size=60)


def test_groups_with_one_label_trade_it_whole():
    y = GROUPS % 3
    mixed = shuffled(y, GROUPS, seed=1)
    assert (mixed != y).any()
    assert all(len(set(mixed[group == GROUPS])) == 1 for group in GROUPS)


def test_labels_that_vary_within_groups_go_together_to_a_group_of_their_size():
    y = np.arange(60)
    mixed = shuffled(y, GROUPS, seed=1)
    assert (GROUPS[mixed] != GROUPS).any()
    blocks = [{frozenset(each[group == GROUPS]) for group in GROUPS} for each in (y, mixed)]
    assert blocks[0] == blocks[1]


def test_one_mixed_group_does_not_freeze_the_others():
    groups = np.arange(300) // 3
    y = groups % 2
    y[0] = 1
    assert np.mean(shuffled(y, groups, seed=0) != y) > 0.3


def test_shuffled_labels_score_at_chance_and_are_cached(tmp_path, monkeypatch):
    config = {
        "name": "null",
        "dataset": "wine",
        "pipeline": ["standardize"],
        "classifiers": {"rbf": {"C": {"tune": [1, 100]}}},
        "evaluation": {"folds": 3, "validation_folds": 2, "permutations": 8},
    }
    config["evaluation"]["metrics"] = ["balanced_accuracy"]
    results = run_plan(make_plan(validate(config)))
    true, *null = results.permutations["score"]
    assert true == pytest.approx(results.table["balanced_accuracy"].mean())
    assert true > 0.9
    assert len(set(null)) == 8
    assert np.mean(null) == pytest.approx(1 / 3, abs=0.04)

    results.save(tmp_path)
    monkeypatch.delattr(permutation, "_null_scores")
    again = run_plan(make_plan(validate(config))).permutations
    assert_frame_equal(load_results(tmp_path).permutations, again, check_dtype=False)


def test_a_run_shuffles_its_groups_whole(tmp_path, monkeypatch):
    path, labels = tmp_path / "visits.csv", np.array(["ill", "well"])[GROUPS % 2]
    pd.DataFrame({"x": np.sin(np.arange(60)), "patient": GROUPS, "y": labels}).to_csv(
        path, index=False
    )
    config = {
        "name": "visits",
        "dataset": {"source": "table", "path": str(path), "label": "y"},
        "classifiers": "majority",
        "evaluation": {"folds": 2, "groups": "patient", "permutations": 3},
    }
    plans = []

    def noting(*arguments):
        plans.append(make_plan(*arguments))
        return plans[-1]

    monkeypatch.setattr(permutation, "make_plan", noting)
    run_plan(make_plan(validate(config)))
    true, *mixed = (plan.datasets[0].data.y for plan in plans)
    assert (true.tolist(), len(mixed)) == (labels.tolist(), 3)
    for y in mixed:
        assert (y != labels).any()
        assert all(len(set(y[group == GROUPS])) == 1 for group in GROUPS)


def test_an_interrupted_permutation_keeps_its_tasks_and_then_leaves_none(monkeypatch):
    evaluation = {"folds": 2, "permutations": 1}
    config = {"name": "x", "dataset": "iris", "classifiers": "majority", "evaluation": evaluation}
    plan, written, write = make_plan(validate(config)), [], Cache.write

    def interrupted_once(self, key, entry):
        written.append(key)
        write(self, key, entry)
        if len(written) == 6:
            raise KeyboardInterrupt

    monkeypatch.setattr(Cache, "write", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        run_plan(plan)
    run_plan(plan)
    assert len(written) == len(set(written)) == 4 + 4 + 1
    assert len(Cache().files()) == 4 + 1
