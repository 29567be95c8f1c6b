from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from r2mkl import InputError, PixelComparisonClassifier

rng = np.random.default_rng(0)
X = rng.integers(100, size=(300, 12)).astype(np.uint8)
y = (X - 50.0) @ rng.normal(size=12) > 0


def slow_adaboost(X, signs, n_rounds):
    """Return the summed votes for the training rows."""
    rules = [
        np.where(holds, sign, -sign)
        for a, b in permutations(X.T.astype(int), 2)
        for holds in (a > b, *(abs(a - b) <= tolerance for tolerance in (5, 10, 25, 50)), a == a)
        for sign in (1, -1)
    ]
    weights, total = np.full(len(X), 1 / len(X)), np.zeros(len(X))
    for _ in range(n_rounds):
        error, best = min((weights[rule != signs].sum(), i) for i, rule in enumerate(rules))
        vote = np.log((1 - error) / error) / 2
        total += vote * rules[best]
        weights *= np.exp(-vote * signs * rules[best])
        weights /= weights.sum()
    return total


def test_it_votes_as_the_slow_obvious_version_does():
    model = PixelComparisonClassifier(n_rounds=15, n_pairs=None, grey_range=255).fit(X, y)
    assert_allclose(model.decision_function(X), slow_adaboost(X, 2 * y - 1, 15), atol=1e-9)


def test_one_comparison_is_enough_when_it_made_the_labels():
    labels = abs(X[:, 3].astype(int) - X[:, 8]) <= 25
    model = PixelComparisonClassifier(grey_range=255).fit(X[:200], labels[:200])
    assert list(model.selected_) == [3, 8]
    assert model.score(X[200:], labels[200:]) == 1


@pytest.mark.parametrize("budget", range(1, 9))
def test_a_budget_counts_distinct_pixels_and_only_ends_the_boosting(budget):
    model = PixelComparisonClassifier(n_rounds=60, n_pairs=10, random_state=0)
    (full,) = clone(model).fit(X, y).votes_
    (stage,) = model.predict_path(X, y, X, [budget])
    (votes,) = model.set_params(max_features=budget).fit(X, y).votes_
    used = {pixel for vote in votes for pixel in vote.rule.features}
    assert votes == full[: len(votes)]
    assert model.n_selected_ == len(used) <= budget < len({*used, *full[len(votes)].rule.features})
    assert_array_equal(stage.predictions, model.predict(X))


def test_three_classes():
    brightest = X[:, :3].argmax(axis=1)
    model = PixelComparisonClassifier(n_rounds=20).fit(X[:200], brightest[:200])
    assert model.score(X[200:], brightest[200:]) > 0.95


def test_one_pixel_is_refused():
    with pytest.raises(InputError, match="needs two pixels"):
        PixelComparisonClassifier().fit(X[:, :1], y)
