import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from sklearn.datasets import load_wine

from r2mkl.solvers.baselines.boosting import Constant, boost, tally
from r2mkl.solvers.baselines.stumps import StumpLearner

X, classes = load_wine(return_X_y=True)


def test_each_vote_minimises_the_exponential_loss():
    y = np.where(classes == 1, 1.0, -1.0)
    votes = boost(StumpLearner(X), y, 15)
    assert len(votes) == 15

    def loss(weight, scores, predictions):
        return np.exp(-y * (scores + weight * predictions)).sum()

    for done, vote in enumerate(votes):
        best = minimize_scalar(loss, args=(tally(votes[:done], X), vote.rule.predict(X)))
        assert vote.weight == pytest.approx(best.x, abs=1e-6)


def test_a_perfect_rule_ends_it():
    (vote,) = boost(StumpLearner(X), np.where(X[:, 3] > 20, 1.0, -1.0), 50)
    assert vote.rule.features == (3,)
    assert np.isfinite(vote.weight)


def test_useless_features_leave_the_majority_class():
    (vote,) = boost(StumpLearner(np.ones((5, 2))), np.array([-1.0, 1, 1, 1, -1]), 50)
    assert vote.rule == Constant(1)
