"""Sparse rows go through the runner as they are."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import MaxAbsScaler as Reference

from r2mkl import InputError, MaxAbsScaler
from r2mkl.datasets.dataset import Dataset
from r2mkl.experiment.config.loading import as_config
from r2mkl.experiment.default_methods import default_methods
from r2mkl.experiment.plan.data import LoadedData
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.run import run_plan

N_ROWS, WIDTH = 600, 100_000  # 480 MB if dense
RNG = np.random.default_rng(0)
Y = np.arange(N_ROWS) % 2
WORDS = np.column_stack(
    [Y * 5 + RNG.integers(5, size=N_ROWS), RNG.integers(10, WIDTH, (N_ROWS, 3))]
)
X = sparse.csr_array(
    (
        RNG.uniform(1, 9, WORDS.size),
        WORDS.ravel().astype("i4"),
        np.arange(N_ROWS + 1, dtype="i4") * 4,
    ),
    shape=(N_ROWS, WIDTH),
)


def plan(classifiers, pipeline=("scale_max_abs",), rows=X, **evaluation):
    config = {"dataset": "iris", "pipeline": list(pipeline), "classifiers": classifiers}
    config = as_config(config | {"evaluation": {"validation_folds": 2} | evaluation})
    return make_plan(config, lambda config: LoadedData.of(config, Dataset(rows, Y)))


def test_a_run_never_makes_them_dense_and_the_cache_knows_them():
    rows = {"majority": {}, "bayes": {"type": "sklearn.MultinomialNB", "alpha": {"tune": [1, 0.1]}}}
    planned = plan(rows)
    tracemalloc.start()
    table = run_plan(planned).table.set_index("classifier")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert max(peak, *(task.cost.memory for task in planned.encodings.values())) < 50e6
    split = planned.jobs[0].features.split
    scaler = Reference().fit(X[split.train])
    bayes = MultinomialNB().fit(scaler.transform(X[split.train]), Y[split.train])
    assert table["accuracy"]["bayes"] == bayes.score(scaler.transform(X[split.test]), Y[split.test])
    assert run_plan(plan(rows)).record["tasks_computed"] == 0
    assert run_plan(plan(rows, rows=2 * X)).record["tasks_computed"] > 0


@pytest.mark.parametrize(
    ("classifier", "step", "message"),
    [
        ("gradient_boosting", "scale_max_abs", "HistGradientBoostingClassifier needs dense rows"),
        ("mkl", "scale_max_abs", "the type mkl needs dense rows"),
        ("majority", "standardize", "the step standardize needs dense rows; use scale_max_abs"),
    ],
)
def test_what_needs_dense_rows_is_refused_before_any_work(classifier, step, message):
    with pytest.raises(InputError, match=message):
        plan(classifier, [step])


def test_a_step_that_makes_few_dense_columns_opens_every_classifier():
    steps = [{"sklearn.TruncatedSVD": {"n_components": 10}}, "standardize"]
    table = run_plan(plan("sklearn.GaussianNB", steps, rows=X[:, :500])).table
    assert table["n_features"][0] == 10
    assert table["accuracy"][0] > 0.6


@pytest.mark.parametrize("hold", [np.asarray, sparse.csr_array, sparse.csc_matrix])
def test_scaling_keeps_zeros_and_silences_columns_that_were_constant(hold):
    trained = np.array([[0.0, 0, 3, -8], [2, 0, 3, 4]])
    scaled = MaxAbsScaler().fit(hold(trained)).transform(hold(np.array([[0.0, 5, 7, 2]])))
    assert sparse.issparse(scaled) == (hold is not np.asarray)
    assert_allclose(sparse.csr_array(scaled).toarray(), [[0, 0, 0, 0.25]])


def test_the_default_forest_gets_no_empty_columns():
    (loaded,) = plan({"majority": {}}).datasets
    forest = default_methods(loaded)["random_forest"] | {"model__n_estimators": 10}
    planned = plan({"forest": forest})
    assert run_plan(planned).table["accuracy"][0] > 0.9
    assert planned.jobs[0].estimator[:-1].fit_transform(X).shape[1] == len(np.unique(WORDS))
