import pytest

from r2mkl.core.errors import InputError
from r2mkl.experiment.config.checks import validate
from r2mkl.experiment.config.overrides import sweep_points
from r2mkl.experiment.plan.refusals import require_plannable


def points(sweep):
    """Each has 200 splits with 100 trials."""
    config = {
        "name": "large",
        "dataset": "iris",
        "classifiers": {"r2svm": {"C": {"tune": list(range(1, 101))}}},
        "evaluation": {"repeats": 20, "folds": 10},
        "sweep": sweep,
    }
    return [point for _, point in sweep_points(validate(config))]


def test_trials_count_once_along_a_path_and_at_every_other_sweep_point():
    require_plannable(points({"n_layers": "1..60"}))
    with pytest.raises(InputError, match="1,212,000 tasks"):
        require_plannable(points({"beta": list(range(1, 61))}))
