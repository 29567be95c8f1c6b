import json

import pytest

from r2mkl.experiment.config.loading import load_config
from r2mkl.experiment.plan.grid_edges import edges_of
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.run import run_plan
from r2mkl.report.analysis import Analysis
from tests.report.test_report import results_of


@pytest.mark.parametrize(
    ("classifier", "scores", "edges"),
    [
        ("linear: {C: {tune: [1, 0.1, 10]}}", [[1], [0], [0]], {}),
        ("linear: {C: {tune: [1, 0.1, 10]}}", [[0], [0], [1]], {"C": "highest"}),
        ("linear: {C: {tune: [1, 3, 10]}}", [[1], [0], [0]], {"C": "lowest"}),
        ("r2svm: {n_layers: {tune: 1..3}}", [[0, 0, 1]], {"n_layers": "highest"}),
        ("r2svm: {n_layers: {tune: 1..3}}", [[1, 0, 0]], {}),  # there is no shallower one
        ("r2svm: {n_layers: {tune: 2..4}}", [[1, 0, 0]], {"n_layers": "lowest"}),
        ("rbf: {gamma: {tune: [auto, scale]}}", [[1], [0]], {}),
        ("a: {type: sklearn.SVC, C: {tune: [1, 2]}}", [[0], [1]], {"C": "highest"}),
        ("sklearn.ExtraTreeClassifier: {max_depth: {tune: [1, 2, null]}}", [[0], [1], [0]], {}),
    ],
)
def test_a_choice_is_at_the_edge_if_its_grid_could_go_further(
    write_config, classifier, scores, edges
):
    config = load_config(write_config(f"dataset: iris\nclassifiers: {{{classifier}}}"))
    (job,) = make_plan(config).jobs
    assert edges_of(job, *job.choose(scores)) == edges


def test_a_run_flags_the_edge_in_its_summary_and_beside_the_claim(write_config):
    text = """
        dataset: iris
        classifiers:
          tree: {type: sklearn.DecisionTreeClassifier, max_depth: {tune: [1, 2]}}
          majority: {}
        claims:
          - {text: It learns, classifier: tree, beats: majority}
          - {text: It is steady, classifier: majority, sd_under: 1}
        evaluation: {repeats: 2}
    """
    analysis = Analysis.of(run_plan(make_plan(load_config(write_config(text)))))
    report, frames = analysis.report(), dict(analysis.frames())
    assert [row[1].endswith("†") for row in report.rows] == [True, False]
    assert [row[2].endswith("†") for row in report.claims.rows] == [True, True, False, False]
    for table in (report, report.claims):
        assert any(note.endswith("tree (highest max_depth).") for note in table.notes)
    assert frames["summary"]["at_edge"].tolist() == ["highest max_depth", ""]
    assert frames["claims"]["at_edge"].tolist() == ["tree (highest max_depth)", ""]


@pytest.mark.parametrize(
    ("ends", "flag"),
    [(["lowest", "lowest", None], "lowest C"), (["lowest", "highest", None], "")],
)
def test_most_runs_must_choose_the_same_edge(ends, flag):
    runs = [{"at_edge": end and json.dumps({"C": end})} for end in ends]
    assert Analysis.of(results_of(*runs)).summary.rows["at_edge"].tolist() == [flag]
