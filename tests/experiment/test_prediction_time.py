from r2mkl.experiment.config.loading import load_config
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.run import run_plan
from r2mkl.report.figures.accuracy import prediction_time_figure
from r2mkl.report.summary import summarize

CONFIG = """
name: timed
dataset: {source: moons}
pipeline: [standardize]
classifiers:
  r2svm: {n_layers: 2}
  rbf: {}
  r2svm_finetuned: {n_epochs: 1, n_channels: 2, n_rectifiers: 4}
figures: [prediction_time]
"""


def test_classifiers_with_and_without_a_path_are_timed_without_a_sweep(write_config):
    results = run_plan(make_plan(load_config(write_config(CONFIG))))
    assert results.table["predict_seconds"].notna().tolist() == [True] * 3
    _, times = prediction_time_figure(summarize(results)).axes
    assert len(times.texts) == 3
