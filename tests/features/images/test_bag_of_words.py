import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from r2mkl import BagOfWords, InputError, NearestNeighbourClassifier
from r2mkl.features.images import bag_of_words as module
from r2mkl.features.images.descriptors.patches import patches

LABELS = np.array(["ring", "cross"] * 3)


def shapes(seed):
    """Rings and crosses in colour images, all of other sizes and at other places."""
    rng, images = np.random.default_rng(seed), []
    for label in LABELS:
        down, right = np.indices(rng.integers(30, 36, 2)) - rng.integers(14, 18, (2, 1, 1))
        radius = np.hypot(down, right)
        stroke = radius > 7 if label == "ring" else np.minimum(abs(down), abs(right)) < 3
        images.append((stroke & (radius < 12))[..., None] * np.uint8([200, 90, 30]))
    return images


def bag(descriptor="patches", **params):
    return BagOfWords(descriptor, 3, **{"size": 32, "random_state": 0} | params)


@pytest.mark.parametrize("descriptor", module._DESCRIPTORS)
def test_histograms_tell_new_shapes_apart(descriptor):
    step = bag(descriptor)
    histograms = step.fit_transform(shapes(0), LABELS)
    assert histograms.shape == step.output_shape((6, 32, 32, 3), n_classes=2) == (6, 6)
    assert_allclose(histograms.sum(axis=1), 1, rtol=1e-6)
    nearest = NearestNeighbourClassifier(distance="chi2").fit(histograms, LABELS)
    assert nearest.score(step.transform(shapes(1)), LABELS) == 1


def test_a_histogram_counts_the_nearest_words():
    images = np.random.default_rng(0).random((6, 32, 32), np.float32)
    step = bag().fit(images, LABELS)
    nearest = cdist(patches(images[0]), step.words_).argmin(axis=1)
    assert_allclose(step.transform(images)[0], np.bincount(nearest) / 32**2, atol=2 / 32**2)


def test_each_class_has_its_own_words():
    stripes = np.tile(np.arange(32) // 2 % 2, (32, 1))
    histograms = BagOfWords("patches", 8, size=32).fit_transform([stripes, stripes.T], ["a", "b"])
    assert_allclose(histograms.reshape(2, 2, 8).sum(axis=2), np.eye(2))


@pytest.mark.parametrize(("kept_bytes", "n_extractions"), [(2**29, 6), (1000, 12)])
def test_descriptors_are_extracted_once_if_they_fit(monkeypatch, kept_bytes, n_extractions):
    with threadpool_limits(2):
        expected = bag().fit(shapes(0), LABELS).transform(shapes(0))
    seen = []
    counting = module._Descriptor(lambda image: seen.append(image) or patches(image), 25, 0)
    monkeypatch.setitem(module._DESCRIPTORS, "patches", counting)
    monkeypatch.setattr(module, "_KEPT_BYTES", kept_bytes)
    with threadpool_limits(1):
        assert_array_equal(bag().fit_transform(shapes(0), LABELS), expected)
    assert len(seen) == n_extractions


def test_a_class_without_points_keeps_its_empty_columns():
    images = [np.full((20, 9, 3), 77), *shapes(0)]
    histograms = bag("shape_context").fit_transform(images, ["blank", *LABELS])
    assert histograms.shape == (7, 9)
    assert not histograms[0].any()
    assert not histograms[:, :3].any()


def test_faults_are_named():
    with pytest.raises(InputError, match="sift finds no point in any training image"):
        bag("sift").fit(np.zeros((6, 8, 8)), LABELS)
    for y in None, LABELS[:5], np.linspace(0, 1, 6):
        with pytest.raises(InputError, match="needs a class label"):
            bag().fit(shapes(0), y)
    with pytest.raises(InputError, match="fit again"):
        bag().fit(shapes(0), LABELS).set_params(descriptor="mr8").transform(shapes(0))
