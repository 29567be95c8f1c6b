import os
import subprocess
import sys

import numpy as np
import psutil

from r2mkl.core.cost import Cost
from r2mkl.experiment.cache.store import Cache
from r2mkl.experiment.execute import Executor
from r2mkl.experiment.tasks.base import Task
from r2mkl.experiment.workers import resources
from r2mkl.experiment.workers.local import LocalWorkers


def test_a_task_that_kills_its_worker_fails_alone(monkeypatch):
    class Trial(Task):
        def _definition(self):
            return self.label

        def _compute(self, cache):
            return os._exit(1) if self.label == "fatal" else {"answer": np.array(42)}

    monkeypatch.setattr(resources.joblib, "cpu_count", lambda: 2)
    tasks = [Trial(label, (), Cost(1, 1)) for label in ("fatal", "a", "b", "c", "d", "e")]
    executor = Executor(Cache(), {}, LocalWorkers(jobs=2))
    executor.ensure("testing", tasks)
    assert "worker process died" in executor.error_of(tasks[:1])
    assert [Cache().read(task.key)["answer"] for task in tasks[1:]] == [42] * 5


def test_a_worker_ends_when_its_run_is_killed():
    worker = (
        "import os, time; from r2mkl.core.processes import serve; "
        "serve(os.getppid(), None); print(os.getpid(), flush=True); time.sleep(60)"
    )
    run = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {worker!r}])"
    with subprocess.Popen([sys.executable, "-c", run], stdout=subprocess.PIPE) as parent:
        assert psutil.pid_exists(int(parent.stdout.readline()))
        parent.kill()
        parent.communicate(timeout=30)  # the pipe closes only when the worker has ended too
