import json

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

from r2mkl import PatchCoder, Standardizer, ThresholdCoder, ZCAWhitener
from r2mkl.experiment.cache import Cache
from r2mkl.experiment.fitted import fitted_steps, stored_steps


def test_steps_come_back_from_the_cache_and_transform_alike():
    images = np.random.default_rng(0).integers(256, size=(30, 10, 10, 3))
    steps = [
        PatchCoder(n_codes=3, n_rounds=2, random_state=0),
        Standardizer(),
        ZCAWhitener(),
        ThresholdCoder(4, random_state=0),
    ]
    expected = make_pipeline(*steps).fit(images).transform(images)
    Cache().write("key", stored_steps(steps))
    restored = make_pipeline(*fitted_steps(Cache().read("key")))
    np.testing.assert_array_equal(restored.transform(images), expected)


@pytest.mark.parametrize(
    ("module", "name"), [("fractions", "Fraction"), ("r2mkl.features.patches", "prod")]
)
def test_nothing_but_a_step_is_built(module, name):
    description = json.dumps([{"module": module, "class": name, "state": {}}])
    with pytest.raises(ValueError, match="not a pipeline step"):
        fitted_steps({"steps": np.array(description)})
