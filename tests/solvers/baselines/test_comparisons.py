from itertools import permutations, product

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from r2mkl.solvers.baselines.comparisons import ComparisonLearner


def every_rule(X):
    for (a, b), sign in product(permutations(X.T, 2), (1, -1)):
        for holds in (a > b, *(abs(a - b) <= tolerance for tolerance in (5, 10, 25, 50))):
            yield np.where(holds, sign, -sign)


@pytest.mark.parametrize("n_pairs", [None, 15])
def test_the_best_of_all_rules_is_found(n_pairs):
    rng = np.random.RandomState(0)
    X = 5.0 * rng.randint(16, size=(37, 6))  # differences often equal zero or a tolerance
    learner = ComparisonLearner(X, np.arange(6), 255, n_pairs, rng)
    rules, kinds = np.array([*every_rule(X)]), set()
    for weights in rng.normal(size=(200, 37)):
        rule, predictions = learner.best(weights)
        assert predictions @ weights == pytest.approx((rules @ weights).max())
        assert_array_equal(predictions, rule.predict(X))
        kinds.add((rule.tolerance, rule.sign))
    assert len(kinds) == 10


def test_random_pairs_cover_all_pairs_of_distinct_pixels():
    rng = np.random.RandomState(0)
    learner = ComparisonLearner(rng.uniform(0, 255, (20, 6)), np.arange(2, 6), 255, 1, rng)
    drawn = {learner.best(rng.normal(size=20))[0].features for _ in range(200)}
    assert drawn == set(permutations(range(2, 6), 2))
