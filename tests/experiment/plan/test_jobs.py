import numpy as np
import pytest

from r2mkl.experiment.cache.store import Cache
from r2mkl.experiment.config.loading import load_config
from r2mkl.experiment.execute import Executor
from r2mkl.experiment.plan import jobs
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.workers.local import LocalWorkers
from r2mkl.solvers.r2svm import recursive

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


def test_a_long_search_trains_no_deeper_than_its_patience(write_config, monkeypatch):
    config = write_config("""
        dataset: iris
        pipeline: [standardize]
        classifiers: {r2svm: {C: 1, n_layers: {tune: 1..17}}}
        evaluation: {validation_size: 0.3}
    """)

    def measured():
        plan = make_plan(load_config(config))
        executor = Executor.of(plan, Cache(), LocalWorkers())
        executor.tune(plan.jobs)
        return executor.entry_of(*plan.jobs[0].trials)["measured"]

    whole, solved, solve = measured(), [], recursive.solve_linear_svm
    monkeypatch.setattr(jobs, "_LONG", 0)
    monkeypatch.setattr(recursive, "solve_linear_svm", lambda *it: solved.append(1) or solve(*it))
    cut = measured()
    depth = next(n for n in range(6, 17) if whole[n - 5 : n].max() <= whole[: n - 5].max())
    assert np.isfinite(whole).all()
    assert len(solved) == depth
    np.testing.assert_array_equal(cut, np.append(whole[:depth], [np.nan] * (17 - depth)))
