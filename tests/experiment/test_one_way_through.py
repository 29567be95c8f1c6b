"""What a run scores is what `fit` saves, and a task's key covers all the code that it runs."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from r2mkl import fit_model
from r2mkl.core import code_digest
from r2mkl.experiment.cache import keys
from r2mkl.experiment.cache.store import Cache
from r2mkl.experiment.config.loading import as_config
from r2mkl.experiment.execute import Executor
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.run import run_plan
from r2mkl.experiment.workers.local import LocalWorkers

RNG = np.random.default_rng(0)
X = RNG.normal(size=(160, 5))
Y = (X[:, 0] * X[:, 1] + X[:, 2] + RNG.normal(size=160) > 0).astype(int)
ROWS = {
    "linear": {"C": {"tune": [0.001, 1]}},
    "rbf": {"C": {"tune": [0.1, 1, 10]}},
    "r2svm": {"n_layers": {"tune": [2, 3]}, "beta": {"tune": [0.1, 0.5]}},
    "gmkl": {"max_features": {"tune": [2, 3]}},
    "dcn": {"n_layers": {"tune": [1, 2]}, "n_hidden": 8},
    "random_forest": {"n_estimators": 5, "max_depth": {"tune": [1, 4]}},
}


@pytest.fixture
def config(tmp_path):
    np.savez(
        tmp_path / "rows.npz", X_train=X[:100], y_train=Y[:100], X_test=X[100:], y_test=Y[100:]
    )
    return {
        "dataset": {"source": "npz", "path": str(tmp_path / "rows.npz")},
        "pipeline": [{"threshold_coding": {"n_codes": 3}}, "standardize"],
        "evaluation": {"seed": 7, "validation_folds": 2, "metrics": ["accuracy", "auc"]},
    }


@pytest.mark.parametrize("name", ROWS)
def test_the_saved_model_is_the_one_that_was_scored(config, name):
    config |= {"classifiers": {name: ROWS[name]}}
    results = run_plan(make_plan(as_config(config)))
    (scored,), model = results.predictions, fit_model(config, probabilities=True)
    assert model.about["validation_accuracy"] == results.table["validation_accuracy"][0]
    assert_array_equal(model.predict(X[100:]), scored.test.classes[scored.codes])
    assert_allclose(model.decision_function(X[100:]), scored.scores[:, 0], atol=1e-5)


@contextmanager
def modules_run():
    """Collect the package's files in which a function is called. Importing does not count."""
    files = set()

    def note(frame, event, _):
        if event == "call":
            files.add(frame.f_code.co_filename)

    sys.setprofile(note)
    try:
        yield (modules := set())
    finally:
        sys.setprofile(None)
    paths = [Path(file) for file in files if Path(file).is_relative_to(code_digest.PACKAGE)]
    modules.update(path.relative_to(code_digest.PACKAGE) for path in paths)


@pytest.fixture
def editing(tmp_path, monkeypatch):
    """Give a scope in which digests see one module of the package with a line added."""
    ignored = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(code_digest.PACKAGE, tmp_path / "r2mkl", ignore=ignored)

    def forget_digests():
        code_digest.source_digest.cache_clear()
        keys.code_digest.cache_clear()

    @contextmanager
    def edited(module):
        text = (package / module).read_text(encoding="utf-8")
        (package / module).write_text(text + "EDITED = True\n", encoding="utf-8")
        with monkeypatch.context() as patch:
            patch.setattr(code_digest, "PACKAGE", package)
            forget_digests()
            yield
        (package / module).write_text(text, encoding="utf-8")

    yield edited
    forget_digests()


def test_editing_any_module_that_a_task_runs_changes_its_key(config, editing):
    config |= {"classifiers": {"gmkl": ROWS["gmkl"]}}
    plan = make_plan(as_config(config))
    (job,), executor = plan.jobs, Executor.of(plan, Cache(), LocalWorkers(1))
    ((_, choice),) = executor.tune([job])
    encode, readers = job.features.task, [job.trials[0], choice.training]

    def key_now(task):
        needs = tuple(replace(encode).key for _ in task.needs)
        return replace(task, needs=needs).key

    run_by, before = {}, [task.key for task in (encode, *readers)]
    for task in (encode, *readers):
        with modules_run() as modules:
            task.run(Cache())
        for module in modules:
            run_by.setdefault(module, []).append(task)
    reached_by_registries = {"features/coding.py", "models/kernel_learning/gmkl.py"}
    assert reached_by_registries <= {module.as_posix() for module in run_by}
    for module, tasks in run_by.items():
        with editing(module):
            assert all(key_now(task) != task.key for task in tasks), module
    with editing(Path("report/page.py")):
        assert [key_now(task) for task in (encode, *readers)] == before


CENTROID = '''\
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Positive


@estimator_class()
class CentroidClassifier(ClassifierMixin, BaseEstimator):
    """Predicts the class whose mean is nearest."""

    power: Positive = 2.0

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.means_ = np.array([X[y == label].mean(axis=0) for label in self.classes_])
        return self

    def predict(self, X):
        return self.classes_[(abs(X[:, None] - self.means_) ** self.power).sum(2).argmin(1)]
'''
USE_CENTROID = """\
from sklearn.datasets import load_iris
from r2mkl import InputError, fit_model, load_model, save_model
from r2mkl.experiment.config.loading import as_config
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.run import run_plan

config = {"dataset": "iris", "classifiers": {"centroid": {"power": {"tune": [1, 2]}}}}
print(run_plan(make_plan(as_config(config))).table["accuracy"][0] > 0.8)
save_model(fit_model(config), "model")
print(load_model("model").predict(load_iris().data[:1])[0])
try:
    as_config(config | {"classifiers": {"centroid": {"power": 0}}})
except InputError as error:
    print(error)
"""


def test_adding_an_estimator_takes_one_file_and_one_registry_line(tmp_path):
    models = shutil.copytree(code_digest.PACKAGE, tmp_path / "r2mkl") / "models"
    (models / "centroid.py").write_text(CENTROID)
    line = '"centroid": "r2mkl.models.centroid:CentroidClassifier",\n'
    registry = (models / "registry.py").read_text()
    (models / "registry.py").write_text(registry.replace('"dcn":', f'{line}"dcn":'))
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    command = [sys.executable, "-c", USE_CENTROID]
    printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    assert printed.splitlines() == ["True", "setosa", "power must be greater than 0; got 0"]
