import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from r2mkl.core.threads import thread_team
from r2mkl.solvers.baselines.hsic import HSIC, rank_by_hsic


def textbook_hsic(X, y, gamma):
    n = len(y)
    members = y[:, None] == np.unique(y)
    Y = np.where(members, 1 / members.sum(axis=0), -1 / (~members).sum(axis=0))
    K, L = (matrix * (1 - np.eye(n)) for matrix in (rbf_kernel(X, gamma=gamma), Y @ Y.T))
    total = np.trace(K @ L) + K.sum() * L.sum() / ((n - 1) * (n - 2)) - 2 * (K @ L).sum() / (n - 2)
    return total / (n * (n - 3))


def textbook_scores(X, y, gamma):
    return [textbook_hsic(np.delete(X, m, axis=1), y, gamma) for m in range(X.shape[1])]


def graded(n, M, n_classes):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=n)
    return rng.normal(size=(n, M)) + y[:, None] * rng.random(M) + 1e4, y


@pytest.mark.parametrize(("n", "n_classes"), [(9, 2), (250, 2), (60, 4)])
def test_scores_follow_the_definition(n, n_classes):
    X, y = graded(n, 7, n_classes)
    with thread_team() as team:
        scores = HSIC(y).without_each(X, 0.1, team)
    np.testing.assert_allclose(scores, textbook_scores(X, y, 0.1), rtol=1e-4)


@pytest.mark.parametrize("fraction", [0.01, 0.3, 0.99])
def test_ranking_follows_the_definition(fraction):
    X, y = graded(50, 12, 2)
    remaining, dropped = list(range(12)), []
    while (m := len(remaining)) > 1:
        order = np.argsort(textbook_scores(X[:, remaining], y, 0.5 / (m - 1)))[::-1]
        dropped += [remaining[k] for k in order[: int(fraction * m) + 1]]
        remaining = [feature for feature in remaining if feature not in dropped]
    assert list(rank_by_hsic(X, y, 0.5, fraction)) == remaining + dropped[::-1]
