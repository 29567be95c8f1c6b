import numpy as np
import pytest

from r2mkl.experiment.config.loading import load_config
from r2mkl.experiment.plan.planner import make_plan

# By candidate (C of 1, 2, 3), then by depth. The second is never best, but best on average.
ACCURACIES = np.array([[0.9, 0.1, 0.5], [0.8, 0.8, 0.4], [0.1, 0.9, 0.5]])


@pytest.mark.parametrize(("each", "chosen"), [("true", [1, 3, 1]), ("false", [2, 2, 2])])
def test_a_sweep_is_tuned_by_point_or_as_a_whole(write_config, each, chosen):
    config = write_config(f"""
        dataset: iris
        classifiers: {{r2svm: {{C: {{tune: [1, 2, 3]}}}}}}
        evaluation: {{tune_each_point: {each}}}
        sweep: {{n_layers: 1..3}}
    """)
    (job,) = make_plan(load_config(config)).jobs
    choices = job.choose(list(ACCURACIES))
    assert [choice.settings["C"] for choice in choices] == chosen
    assert [choice.training.estimator.C for choice in choices] == chosen
    assert [choice.training.path[choice.stage] for choice in choices] == [1, 2, 3]
    assert len({choice.training.key for choice in choices}) == len(set(chosen))


@pytest.mark.parametrize(
    ("keys", "tried", "final"),
    [
        ("", {1e-2}, 1e-4),
        ("tol: 1e-5", {1e-5}, 1e-5),
        ("tol: {tune: [1e-3, 0.1]}", {1e-3, 0.1}, 1e-3),
    ],
)
def test_costly_trials_are_rough_unless_the_tolerance_is_given(write_config, keys, tried, final):
    config = write_config(f"""
        dataset: digits
        classifiers: {{r2svm: {{n_layers: {{tune: 1..3}}, min_width: 1024, {keys}}}}}
    """)
    (job,) = make_plan(load_config(config)).jobs
    assert {trial.estimator.tol for trial in job.trials} == tried
    (choice,) = job.choose(list(ACCURACIES[: len(tried)]))
    assert choice.training.estimator.tol == final


def test_cheap_trials_keep_their_tolerance(write_config):
    config = write_config("{dataset: iris, classifiers: {linear: {C: {tune: [1, 2]}}}}")
    (job,) = make_plan(load_config(config)).jobs
    assert {trial.estimator.tol for trial in job.trials} == {job.estimator.tol}
