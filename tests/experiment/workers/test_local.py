import pytest

from r2mkl.experiment.cache.store import Cache
from r2mkl.experiment.config.checks import validate
from r2mkl.experiment.plan.pending import pending_tasks
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.workers import local


@pytest.mark.parametrize(
    ("device", "own_device", "n_here"),
    [(None, None, 0), ("cpu", "cpu", 0), (None, "cuda:1", 1), ("cuda", "cuda", 2)],
)
def test_tasks_on_a_gpu_start_no_processes(monkeypatch, device, own_device, n_here):
    config = {
        "name": "devices",
        "dataset": "digits",
        "device": device,
        "pipeline": [{"threshold_coding": {"n_codes": 5}}],
        "classifiers": {"linear": {"C": 1, "device": own_device}, "majority": {}},
    }
    tasks = pending_tasks(make_plan(validate(config)), Cache()).to_run
    monkeypatch.setattr(local, "run_and_store", lambda task, _: local.TaskResult(task.key, 0))
    monkeypatch.setattr(
        local, "_in_processes", lambda tasks, *_: [local.TaskResult(each.key, 1) for each in tasks]
    )
    results = list(local.LocalWorkers(jobs=4).run(tasks, Cache()))
    assert sorted(result.key for result in results) == sorted(task.key for task in tasks)
    assert [result.seconds for result in results].count(0) == n_here
