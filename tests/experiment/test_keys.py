import numpy as np

from r2mkl.experiment.keys import digest


def test_digests_see_content_and_not_the_order_of_keys():
    assert digest({"a": 1, 2: np.arange(3)}) == digest({2: np.arange(3), "a": 1})
    variants = [np.arange(4), np.arange(4).reshape(2, 2), np.arange(4.0), np.arange(1, 5), "0123"]
    assert len(set(map(digest, variants))) == len(variants)
