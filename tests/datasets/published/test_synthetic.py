import numpy as np
import pytest

from r2mkl.datasets.published.synthetic import spirals


@pytest.mark.parametrize("turns", [1, 1.5])
def test_each_arm_makes_its_turns_between_the_other_s(turns):
    data = spirals(noise=0, turns=turns)
    points = data.X @ [1, 1j]
    for label in (0, 1):
        arm = points[data.y == label]
        angles = np.unwrap(np.angle(arm[np.argsort(abs(arm))]))
        assert np.ptp(angles) / (2 * np.pi) == pytest.approx(turns, abs=0.03)
    gaps = abs(points[data.y == 0, None] - points[data.y == 1])
    assert gaps.min() == pytest.approx(1, abs=0.1)


def test_spirals_are_balanced_repeatable_and_as_noisy_as_asked():
    data = spirals(noise=0.2)
    assert np.bincount(data.y).tolist() == [1000, 1000]
    np.testing.assert_equal(data.X, spirals(noise=0.2).X)
    assert np.std(data.X - spirals(noise=0).X) == pytest.approx(0.2, rel=0.05)
