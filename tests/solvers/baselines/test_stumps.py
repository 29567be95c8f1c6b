import numpy as np
import pytest

from r2mkl.solvers.baselines.stumps import StumpLearner


def test_no_stump_does_better():
    rng = np.random.default_rng(0)
    X = rng.integers(6, size=(40, 5)).astype(float)
    every_stump = np.array([np.where(x > cut, 1, -1) for x in X.T for cut in np.unique(x)[:-1]])
    for signed_weights in rng.normal(size=(20, 40)):
        _, predictions = StumpLearner(X).best(signed_weights)
        assert predictions @ signed_weights == pytest.approx(max(abs(every_stump @ signed_weights)))


def test_cuts_between_neighbouring_floats():
    low = np.nextafter(1.0, 2)
    X, y = np.array([[low], [np.nextafter(low, 2)]]), np.array([-1.0, 1.0])
    np.testing.assert_array_equal(StumpLearner(X).best(y)[1], y)
