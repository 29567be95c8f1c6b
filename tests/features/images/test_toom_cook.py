import numpy as np
import pytest
from numpy.testing import assert_allclose

from r2mkl.features.images.toom_cook import best_depth, toom_cook


@pytest.mark.parametrize("size", [1, 2, 5, 6, 11, 12, 15])
@pytest.mark.parametrize("stride", [1, 2, 3, 20])
def test_the_best_scheme_slides_a_filter_down_a_strip(size, stride):
    depth, rng = best_depth(size, stride, 3 * size, down=27), np.random.default_rng(0)
    strip, taps = rng.normal(size=size + (depth - 1) * stride), rng.normal(size=size)
    scheme = toom_cook(size, stride, depth)
    minus, plus = ((scheme.of_strip @ strip) * (scheme.of_filter @ taps)).reshape(-1, 2).T
    slid = [row @ (plus + (-1) ** (i * stride) * minus) for i, row in enumerate(scheme.of_pairs)]
    assert_allclose(slid, np.correlate(strip, taps)[::stride], atol=1e-9)


def test_strips_are_deep_only_where_patches_overlap_and_fit():
    assert best_depth(6, 1, 18, down=27) == 7
    assert best_depth(6, 1, 18, down=3) == 3
    assert best_depth(4, 8, 12, down=27) == 1
