"""Estimators of scikit-learn and of plugins in the runner and in model files."""

import hashlib
import io
import json
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from sklearn.decomposition import PCA
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from r2mkl import InputError, KernelSVMClassifier, fit_model, load_model, save_model
from r2mkl.cli.main import main
from r2mkl.core.plugins import allowing
from r2mkl.experiment.cache.store import Cache
from r2mkl.experiment.config import yaml_text
from r2mkl.experiment.config.loading import as_config
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.results.files import load_results
from r2mkl.experiment.run import run_plan
from r2mkl.experiment.workers import resources
from r2mkl.experiment.workers.local import LocalWorkers

LAB = """\
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from lab_distances import distances


class Mine(ClassifierMixin, BaseEstimator):
    def __init__(self, power=2, random_state=None):
        self.power, self.random_state = power, random_state

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        noise = np.random.RandomState(self.random_state).normal(size=X.shape[1])
        self.centres_ = np.array([X[y == label].mean(axis=0) for label in self.classes_]) + noise
        return self

    def predict(self, X):
        return self.classes_[distances(X, self.centres_, self.power).argmin(axis=1)]
"""
DISTANCES = "def distances(X, centres, p):\n    return (abs(X[:, None] - centres) ** p).sum(2)\n"
THREE_KINDS = """\
dataset: wine
pipeline: [standardize, {sklearn.PCA: {n_components: 4}}]
classifiers:
  gmkl: {C: {tune: [1, 10]}, after: standardize}
  trees: {type: sklearn.ExtraTreesClassifier, n_estimators: 5, max_depth: {tune: [1, null]}}
  mine: {type: lab.Mine, power: {tune: [1, 2]}}
evaluation: {repeats: 2, validation_folds: 2}
"""


@pytest.fixture(autouse=True)
def lab(write_config):
    write_config(THREE_KINDS)
    Path("lab.py").write_text(LAB)
    Path("lab_distances.py").write_text(DISTANCES)


def plan(classifiers, dataset="wine", pipeline=(), sweep=None, **evaluation):
    config = {"dataset": dataset, "pipeline": list(pipeline), "classifiers": classifiers}
    return make_plan(as_config(config | {"evaluation": evaluation, "sweep": sweep or {}}))


def run_three_kinds(cache=None, workers=None):
    with allowing("lab.py"):
        results = run_plan(make_plan(as_config("my.yaml")), cache and Cache(Path(cache)), workers)
    assert results.succeeded, results.table["error"].dropna().tolist()
    return results.table.drop(columns="fit_seconds"), results.record


def invoke(*arguments, status=0):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == status, result.output
    return result.output


def test_two_workers_give_the_table_of_one(monkeypatch):
    monkeypatch.setattr(resources.joblib, "cpu_count", lambda: 2)
    assert_frame_equal(run_three_kinds("two", LocalWorkers(2))[0], run_three_kinds()[0])


def test_a_cluster_that_lacks_the_plugins_file_gives_the_same_table(cluster):
    from r2mkl.experiment.workers.cluster import ClusterWorkers

    assert_frame_equal(run_three_kinds("far", ClusterWorkers(cluster))[0], run_three_kinds()[0])


@pytest.mark.parametrize("edited", ["lab.py", "lab_distances.py"])
def test_editing_a_plugin_reruns_only_its_rows(edited):
    before, _ = run_three_kinds()
    assert run_three_kinds()[1]["tasks_computed"] == 0
    text = Path(edited).read_text().replace("argmin", "argmax").replace("return (", "return -(")
    Path(edited).write_text(text)
    after, record = run_three_kinds()
    assert record["tasks_computed"] == 2 * (2 + 1)  # in each repeat, two trials and a training
    is_mine = before["classifier"] == "mine"
    assert_frame_equal(after[~is_mine], before[~is_mine])
    assert after["accuracy"][is_mine].max() < 0.2 < before["accuracy"][is_mine].min()
    assert record["plugins"][Path(edited).stem] == hashlib.sha256(text.encode()).hexdigest()


def test_the_record_has_the_version_of_a_library_that_a_plugin_uses():
    Path("lab.py").write_text("import pandas\n" + LAB)
    with allowing("lab.py"):
        record = run_plan(plan({"lab.Mine": {}})).record
    assert record["versions"]["pandas"] == pd.__version__


@pytest.mark.parametrize(
    ("dataset", "load", "auc"),
    [("wine", load_wine, "roc_auc_ovr"), ("breast_cancer", load_breast_cancer, "roc_auc")],
)
@pytest.mark.parametrize(
    "estimator", [ExtraTreesClassifier(5, random_state=0), LogisticRegression(C=0.01)]
)
def test_scores_equal_cross_validate_on_the_same_folds(dataset, load, auc, estimator):
    row = {"type": f"sklearn.{type(estimator).__name__}"}
    row |= {"C": 0.01} if "C" in estimator.get_params() else {"n_estimators": 5, "random_state": 0}
    steps = ["sklearn.StandardScaler", {"sklearn.PCA": {"n_components": 2, "svd_solver": "full"}}]
    scoring = {"accuracy": "accuracy", "f1": "f1_macro", "auc": auc}
    planned = plan({"row": row}, dataset, steps, folds=3, metrics=list(scoring))
    folds = [(job.features.split.train, job.features.split.test) for job in planned.jobs]
    bunch, table = load(), run_plan(planned).table
    pipeline = make_pipeline(StandardScaler(), PCA(2, svd_solver="full"), estimator)
    labels = bunch.target_names[bunch.target]
    expected = cross_validate(pipeline, bunch.data, labels, cv=folds, scoring=scoring)
    for metric in scoring:
        assert_allclose(table[metric].to_numpy(float), expected[f"test_{metric}"])


def test_a_step_that_selects_by_the_labels_does_not_see_the_validation_rows():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(120, 2000)), np.arange(120) % 2
    np.savez("noise.npz", X=X, y=y)
    row = {"sklearn.LogisticRegression": {"C": {"tune": [0.1, 1.0]}}}
    steps = [{"sklearn.SelectKBest": {"k": 30, "score_func": "sklearn.f_classif"}}]
    planned = plan(row, {"source": "npz", "path": "noise.npz"}, steps, validation_folds=3)
    (job,), score = planned.jobs, run_plan(planned).table["validation_accuracy"][0]
    pipeline = make_pipeline(SelectKBest(k=30), LogisticRegression())
    search = GridSearchCV(pipeline, {"logisticregression__C": [0.1, 1]}, cv=job.tuning.holdouts)
    train = job.features.split.train
    assert score == pytest.approx(search.fit(X[train], y[train]).best_score_)
    assert score < 0.7


@pytest.mark.parametrize(
    ("row", "step", "message"),
    [
        ({"type": "sklearn.GausianNB"}, None, "did you mean 'sklearn.GaussianNB'"),
        ({"type": "SVC"}, None, "did you mean 'sklearn.SVC'"),
        ({"type": "random_forrest"}, None, "did you mean 'random_forest'"),
        ({"type": "random_forest", "n_estimator": 5}, None, "did you mean 'n_estimators'"),
        ({"type": "sklearn.SVC", "C": {"tune": [1, -1]}}, None, "'C' parameter of SVC must be"),
        ({"type": "sklearn.PCA"}, None, "no classifier or regressor"),
        (PCA, None, r"Give an instance, as in PCA\(\)"),
        ({"type": "sklearn.KMeans"}, None, "no classifier or regressor"),
        ({"type": "sklearn.Ridge"}, None, "predicts numbers, and the labels are classes"),
        ({"type": "sklearn.OneVsRestClassifier"}, None, "needs the key 'estimator'"),
        ({"type": "sklearn.OneVsRestClassifier", "estimator": {"type": "sklearn.SVC", "c": 1}},
         None, "did you mean 'C'"),
        ({"type": "sklearn.OneVsRestClassifier", "estimator": {"type": "sklearn.SVC"},
          "estimator__gama": 1}, None, "did you mean 'estimator__gamma'"),
        ({"type": "linear"}, "sklearn.PAC", "did you mean 'sklearn.PCA'"),
        ({"type": "linear"}, {"sklearn.PCA": {"components": 2}}, "did you mean 'n_components'"),
        ({"type": "linear"}, "sklearn.SVC", "no transformer"),
        ({"type": "lab.Mien"}, None, "did you mean 'lab.Mine'"),
        ({"type": "lab.Mine", "powr": 1}, None, "did you mean 'power'"),
        ({"type": "lab.distances"}, None, "no scikit-learn estimator"),
        ({"type": "os.system"}, None, "--plugin os"),
    ],
)  # fmt: skip
def test_a_mistake_is_refused_before_any_work(row, step, message):
    with allowing("lab.py"), pytest.raises(InputError, match=message):
        plan({"row": row}, pipeline=[step] if step else [])


def test_a_config_alone_imports_nothing(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    Path("trap.py").write_text("open('sprung', 'w')")
    Path("my.yaml").write_text("{dataset: wine, classifiers: {mine: {type: trap.Mine}}}")
    assert "--plugin trap.py" in invoke("run", "my.yaml", status=2)
    assert not Path("sprung").exists()


def test_the_flag_holds_for_one_command():
    invoke("run", "my.yaml", "--plugin", "lab.py", "--dry-run")
    assert "--plugin lab.py" in invoke("run", "my.yaml", "--dry-run", status=2)


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [("gone.py", None, "no Python file"), ("json.py", "", "rename"), ("bad.py", "1 +", "Syntax")],
)
def test_a_plugin_that_cannot_be_imported_is_named(name, code, message):
    if code is not None:
        Path(name).write_text(code)
    assert message in invoke("run", "my.yaml", "--plugin", name, status=2)
    assert sys.modules["json"] is json


def test_sweeps_reach_the_parameters_of_outside_steps_and_of_an_estimators_parts():
    inner = {"type": "sklearn.DecisionTreeClassifier"}
    row = {"type": "sklearn.BaggingClassifier", "estimator": inner, "estimator__max_depth": 1}
    sweep = {"PCA.n_components": [1, 3], "estimator__max_depth": [1, 4]}
    planned = plan({"bag": row}, pipeline=["sklearn.PCA"], sweep=sweep)
    assert [job.estimator.estimator.max_depth for job in planned.jobs] == [1, 4, 1, 4]
    assert run_plan(planned).table["n_features"].tolist() == [1, 1, 3, 3]


@pytest.mark.parametrize("kind", ["elastic_net", "random_forest", "gradient_boosting"])
def test_the_three_baselines_follow_the_labels(kind):
    small = {"random_forest": {"n_estimators": 10}, "gradient_boosting": {"max_iter": 20}}
    row = {kind: small.get(kind)}
    load_diabetes(as_frame=True).frame.to_csv("numbers.csv", index=False)
    assert run_plan(plan(row)).table["accuracy"][0] > 0.85
    assert run_plan(plan(row, {"source": "table", "path": "numbers.csv"})).table["r2"][0] > 0.2


def test_an_estimator_that_cross_validates_gets_folds_of_whole_groups(monkeypatch):
    X = np.random.default_rng(0).normal(size=(40, 1)).repeat(2, axis=0)
    np.savez("twice.npz", X=X, y=np.arange(80) // 2 % 2)
    seen = []
    monkeypatch.setattr(
        LogisticRegressionCV,
        "fit",
        lambda self, X, y: seen.extend((set(X[a, 0]), set(X[b, 0])) for a, b in self.cv),
    )
    run_plan(plan({"sklearn.LogisticRegressionCV": {}}, {"source": "npz", "path": "twice.npz"}))
    assert len(seen) == 5
    assert not any(fit & held for fit, held in seen)


def test_a_stack_of_estimators_is_a_classifier():
    parts = [
        ["bayes", {"type": "sklearn.GaussianNB"}],
        ["ridge", {"type": "sklearn.RidgeClassifier"}],
    ]
    table = run_plan(
        plan({"stack": {"type": "sklearn.StackingClassifier", "estimators": parts}})
    ).table
    assert table["accuracy"][0] > 0.9


def test_a_stall_of_another_librarys_solver_is_recorded():
    table = run_plan(plan({"sklearn.LogisticRegression": {"max_iter": 1}})).table
    assert table["converged"].tolist() == [False]


def test_objects_give_what_their_names_give_and_are_stored_as_text():
    forest = {"type": "sklearn.ExtraTreesClassifier", "n_estimators": 3}
    by_name = run_plan(plan({"a": forest}, pipeline=[{"sklearn.PCA": {"n_components": 2}}]))
    bag = {
        "type": BaggingClassifier(DecisionTreeClassifier()),
        "n_estimators": {"tune": range(1, 3)},
    }
    rows = {"a": ExtraTreesClassifier(n_estimators=3), "b": bag}
    by_object = run_plan(plan(rows, pipeline=[PCA(2)]))
    assert by_object.succeeded
    assert by_object.table["accuracy"][0] == by_name.table["accuracy"][0]
    stored = yaml_text.parse(yaml_text.dump(by_object.config), "")[0]["classifiers"]
    assert (stored["a"], stored["b"]["estimator"]) == (forest, "DecisionTreeClassifier()")


def test_a_stored_run_of_objects_does_not_count_as_edited():
    run_plan(plan({"bag": BaggingClassifier(DecisionTreeClassifier(), 2)})).save(Path("out"))
    assert not load_results(Path("out")).was_edited


def test_a_class_that_is_defined_anew_is_run_anew_and_its_own_predict_is_scored():
    def always(label):
        class Constant(KernelSVMClassifier):
            def predict(self, X):
                return np.full(len(X), label)

        return run_plan(plan({"constant": Constant()})).table["accuracy"][0]

    assert (always("class_0"), always("class_1")) == (18 / 54, 21 / 54)


def test_labels_that_do_not_exist_fail_the_row():
    class Counts(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            return self

        def predict(self, X):
            return np.zeros(len(X), int)

    assert "no training label" in run_plan(plan({"counts": Counts()})).table["error"][0]


@pytest.mark.parametrize("row", ["trees", "mine"])
def test_a_saved_model_predicts_as_before(row):
    pytest.importorskip("skops", reason="needs the skops extra")
    model, X = fit_model("my.yaml", row, plugins="lab.py"), load_wine().data
    save_model(model, "model")
    assert_array_equal(load_model("model", plugins=["lab.py"]).predict(X), model.predict(X))


def test_a_step_that_holds_a_sparse_matrix_needs_no_plugin():
    pytest.importorskip("skops", reason="needs the skops extra")
    steps = [{"sklearn.SparseRandomProjection": {"n_components": 5}}]
    model = fit_model({"dataset": "wine", "pipeline": steps, "classifiers": "nearest_neighbour"})
    save_model(model, "model")
    X = load_wine().data
    assert_array_equal(load_model("model").predict(X), model.predict(X))


def test_a_model_has_classes_even_if_its_estimator_keeps_none():
    class First(BaseEstimator):
        def fit(self, X, y):
            self.label = y[0]
            return self

        def predict(self, X):
            return np.full(len(X), self.label)

    model = fit_model({"dataset": "wine", "classifiers": {"first": First()}}, probabilities=True)
    assert model.classes_.tolist() == ["class_0", "class_1", "class_2"]
    assert model.predict_proba(load_wine().data[:1]).argmax() == 0


def test_a_model_file_alone_imports_nothing(monkeypatch, tmp_path):
    pytest.importorskip("skops", reason="needs the skops extra")
    monkeypatch.syspath_prepend(tmp_path)
    save_model(fit_model("my.yaml", "mine", plugins="lab.py"), "model")
    monkeypatch.delitem(sys.modules, "lab")
    with pytest.raises(InputError, match=r"holds a lab\.Mine.*--plugin lab\.py"):
        load_model("model")
    assert "lab" not in sys.modules


def test_a_function_that_scikit_learn_only_imports_is_not_its_own():
    skops = pytest.importorskip("skops.io", reason="needs the skops extra")
    from r2mkl.persistence.outside import load_outside

    with zipfile.ZipFile(io.BytesIO(skops.dumps(FunctionTransformer(json.dumps)))) as archive:
        schema = archive.read("schema.json").decode()
    renamed = schema.replace('"json"', '"sklearn.base"').replace('"dumps"', '"defaultdict"')
    for text in (schema, renamed):
        with zipfile.ZipFile(edited := io.BytesIO(), "w") as archive:
            archive.writestr("schema.json", text)
        with pytest.raises(InputError, match="not scikit-learn's"):
            load_outside(edited.getvalue())


def test_another_librarys_imputer_or_classifier_may_take_the_missing_cells():
    frame = load_wine(as_frame=True).frame
    frame.iloc[::7, 0] = np.nan
    frame.to_csv("gaps.csv", index=False)
    table = {"source": "table", "path": "gaps.csv"}
    assert run_plan(plan("sklearn.GaussianNB", table, ["sklearn.KNNImputer"])).succeeded
    assert run_plan(plan("sklearn.DecisionTreeClassifier", table)).succeeded
    with pytest.raises(InputError, match="missing cells; start the pipeline with impute"):
        plan("sklearn.GaussianNB", table)
