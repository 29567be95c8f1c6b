import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine

from r2mkl import InputError, KernelSVMClassifier, MKLClassifier, Standardizer, ZCAWhitener
from r2mkl.experiment.config.loading import load_config, with_changes
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.results.files import load_results
from r2mkl.experiment.run import run_plan

BRANCHED = """
    dataset: wine
    pipeline:
      - views:
          scaled: standardize
          white: [standardize, whiten]
    classifiers:
      white: {type: rbf, views: [white]}
      mkl: {gamma: mean}
    figures: [kernel_weights]
"""


def test_branches_give_what_the_steps_give_by_hand(write_config, tmp_path):
    plan = make_plan(load_config(write_config(BRANCHED)))
    run_plan(plan).save(tmp_path / "out")
    results, split = load_results(tmp_path / "out"), plan.jobs[0].features.split
    X, y = load_wine(return_X_y=True)
    scaled = Standardizer().fit(X[split.train]).transform(X)
    white = ZCAWhitener().fit(scaled[split.train]).transform(scaled)

    alone = KernelSVMClassifier().fit(white[split.train], y[split.train])
    assert_array_equal(results.predictions[0].codes, alone.predict(white[split.test]))
    groups = {"scaled": list(range(13)), "white": list(range(13, 26))}
    both = MKLClassifier(gamma="mean", column_groups=groups)
    both.fit(np.hstack([scaled, white])[split.train], y[split.train])
    assert results.weights[0] is None
    assert results.weights[1].names.tolist() == ["scaled", "white"]
    assert_allclose(results.weights[1].values, both.kernel_weights_, rtol=1e-5)
    assert results.table["n_features"].tolist() == [13, 26]


def test_changing_one_branch_leaves_the_other_cached(write_config):
    config = load_config(write_config(BRANCHED))
    first = make_plan(config).encodings
    second = make_plan(with_changes(config, ["white.whiten.epsilon=3"])).encodings
    (shared,) = first.keys() & second.keys()
    assert "scaled" in first[shared].label


def test_an_axis_inside_a_view_concerns_only_the_rows_that_get_it(write_config):
    config = load_config(write_config(BRANCHED.replace("views: [white]", "without: [white]")))
    table = run_plan(make_plan(with_changes(config, axes=["epsilon=1,2"]))).table
    assert table["classifier"].tolist() == ["white", "mkl", "mkl"]


def test_columns_keep_their_names(write_config):
    text = "{dataset: wine, pipeline: [standardize], figures: [kernel_weights], classifiers: "
    text += "{gmkl: , l1_logreg: , mkl: {column_groups: {a: [alcohol, hue], b: [proline]}}}}"
    gmkl, lasso, mkl = run_plan(make_plan(load_config(write_config(text)))).weights
    assert gmkl.names.tolist() == lasso.names.tolist() == load_wine().feature_names
    assert mkl.names.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("views: [white]", "views: [whit]", "line 7: unknown view 'whit'.*white"),
        ("views: [white]", "without: [white, scaled]", "leaves no view"),
        ("views: [white]", "views: white", "line 7: views must be a list"),
        ("standardize, whiten", "standardize, whitten", "line 5: unknown pipeline step 'whitten'"),
        ("scaled: standardize", "scaled: {views: {a: }}", "only once"),
        ("scaled: standardize", "scaled: 3", "must be a list of steps"),
        ("type: rbf", "type: mkl_regressor", "predicts numbers, and the labels are classes"),
    ],
)
def test_faults_are_named(write_config, old, new, message):
    with pytest.raises(InputError, match=message):
        make_plan(load_config(write_config(BRANCHED.replace(old, new))))
